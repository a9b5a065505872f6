// Runs the aggregate join over a user's items and accumulators.

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "join/aggregate_join.h"
#include "join/saved.h"
#include "pipeline/folding.h"
#include "pipeline/graph.h"
#include "pipeline/intake.h"
#include "pipeline/saving.h"
#include "pipeline/watermarks.h"

namespace tenon::detail {
namespace {

/// What an item's result needs beside the aggregates, in the word that the kernel gives back with it.
struct Ticket {
  static Ticket from(RowId word) { return {word >> 17, (word >> 1) & 0xFFFF, (word & 1) != 0}; }
  RowId word() const { return (item << 17) | (branch << 1) | (has_null_key ? 1 : 0); }

  RowId item;
  std::size_t branch;
  bool has_null_key;
};

struct Branch {
  Branch(Node& node, std::size_t input, const AggregatedInput& given, KeyWords& words)
      : within(given.within),
        intake(node, input, given.input.key, words, true),
        held(given.input, input),
        folds(node, given.accumulation) {}

  std::optional<Duration> within;
  Intake intake;
  HeldItems held;
  FoldRunner folds;
  /// An item is added to many accumulators, and is given up only once.
  std::unordered_set<RowId> failed;
};

std::vector<Node*> nodes_of(const std::vector<AggregatedInput>& branches) {
  std::vector<Node*> nodes;
  for (const AggregatedInput& branch : branches) nodes.push_back(branch.input.node);
  return nodes;
}

class AggregateJoinNode final : public Node {
 public:
  AggregateJoinNode(const std::vector<AggregatedInput>& branches, const AggregateJoinOptions& options,
                    bool is_single_sided, const FunctionPtr& finish)
      : Node(branches[0].input.node->graph, "aggregate join", nodes_of(branches), finish->result),
        options_(options),
        is_single_sided_(is_single_sided),
        watermarks_(*this),
        words_(*branches[0].input.key.type, false),
        finisher_(*this, finish, words_),
        states_(branches.size()) {
    for (const AggregatedInput& branch : branches)
      branches_.emplace_back(*this, branches_.size(), branch, words_);
  }

  Demand demand(std::size_t /*input*/) const override {
    return {.appetite = {.takes = true}, .keeps_items = true, .times = true};
  }
  bool keeps_order() const override { return false; }
  bool has_ledger() const override { return true; }

  void prepare() override {
    const Duration zero = Duration::zero();
    refuse_unless(options_.within > zero, "say how far it looks back: within must be positive");
    refuse_unless(!options_.slice || *options_.slice > zero, "its slice must be positive");
    refuse_unless(options_.on_late != OnLate::match, "OnLate::match is only for interval joins");
    join::AggregateRules rules{.length = options_.within.count(),
                               .single_sided = is_single_sided_,
                               .wait = options_.wait,
                               .on_late = options_.on_late};
    if (options_.slice) rules.slices.size = options_.slice->count();
    for (const Branch& side : branches_) {
      const Duration within = side.within.value_or(options_.within);
      refuse_unless(within > zero && within <= options_.within,
                    "how far a branch looks back must be positive, and at most the join's within");
      refuse_unless(!options_.slice || side.folds.method() == FoldMethod::merge,
                    "with a slice, each accumulator needs a method merge");
      rules.measures.push_back(
          {{within.count(), side.folds.method(), side.folds.method() == FoldMethod::scan}});
    }
    kernel_.emplace(std::move(rules), 1, nullptr);
  }

  void accept(std::size_t input, const Chunk& chunk) override {
    Branch& side = branches_[input];
    join::Arrivals items = side.intake.admit(watermarks_.stamp(input, chunk));
    items.rows = side.held.keep(side.intake.chunk(), wants_times);
    for (std::size_t i = 0; i < items.size; ++i)
      tickets_[i] = Ticket{items.rows[i], input, (items.flag(i) & join::null_key) != 0}.word();
    kernel_->add(input, items, kernel_->rules().gives_results(input) ? tickets_.data() : nullptr,
                 [&](std::size_t i) { side.intake.report_late(i, items.times[i], options_.on_late); });
  }

  void advance() override {
    Progress own = watermarks_.advance();
    for (std::size_t i = 0; i < states_.size(); ++i) states_[i] = watermarks_.state(i);
    kernel_->advance(states_, one_by_one, [this](const join::AggregateResults& results) { give(results); });
    collect(context.has_backlog || !own.is_caught_up, own.has_ended());
    own.watermark = std::max(progress.watermark, kernel_->output_watermark());
    if (held_items() > 0) own.idle_since.reset();
    progress = own;
  }

  Time deadline() const override { return held_items() > 0 ? watermarks_.next_tick() : end_of_time; }

  void count(NodeReport& report) const override {
    Node::count(report);
    report.sides = kernel_->counts();
  }

  void describe(Traits& traits) const override {
    for (std::size_t branch = 0; branch < branches_.size(); ++branch) {
      const std::string which = "branch " + std::to_string(branch);
      traits.add_type(which + " items", branches_[branch].held.codec());
      if (options_.slice) traits.add_type(which + " accumulators", branches_[branch].folds.codec());
    }
    words_.describe(traits);
    traits.add("join type", {is_single_sided_});
    traits.add("slice", {options_.slice.value_or(Duration::zero()).count()});
  }

  void save(ByteWriter& out) const override {
    watermarks_.save(out);
    for (const join::InputState& input : kernel_->frontier()) join::save(input, out);
    for (const Counts& counts : kernel_->counts()) put_counts(out, counts);
  }

  void save_holdings(HoldingsWriter& out) override {
    kernel_->export_shard(0, [&](const join::AggregateRecord& record) {
      Branch& side = branches_[record.branch];
      ByteWriter& saved = out.record();
      saved.put(static_cast<std::uint8_t>(record.stage), static_cast<std::uint16_t>(record.branch),
                words_.save(out, record.key), record.time, record.rows, record.unseen);
      if (record.stage == Stage::slice)
        return side.folds.save(out, saved, static_cast<std::uint32_t>(record.handle));
      saved.put(side.held.save(out, record.handle), record.ticket != join::no_row,
                Ticket::from(record.ticket).has_null_key, side.failed.contains(record.handle));
    });
  }

  void restore(Restoring& in) override {
    watermarks_.restore(in);
    for (join::InputState& input : states_) input = join::load_input_state(in.state);
    kernel_->import_frontier(states_);
    std::vector<Counts> counts(branches_.size());
    for (Counts& own : counts) own = get_counts(in.state);
    kernel_->import_counts(counts);
    in.holdings.for_each_record([&](ByteReader& saved) { restore_record(in.holdings, saved); });
  }

 private:
  using Stage = join::AggregateRecord::Stage;

  void restore_record(HoldingsReader& in, ByteReader& saved) {
    join::AggregateRecord record{get_enum(saved, Stage::slice), saved.get<std::uint16_t>(),
                                 words_.restore(in, saved.get<std::uint64_t>())};
    saved.into(record.time, record.rows, record.unseen);
    ByteReader::require(record.branch < branches_.size());
    Branch& side = branches_[record.branch];
    if (record.stage == Stage::slice) {
      ByteReader::require(options_.slice.has_value());
      return side.folds.restore(saved, kernel_->import_record(record));
    }
    record.handle = side.held.restore(in, saved.get<std::uint64_t>());
    const bool has_ticket = saved.get<bool>();
    const Ticket ticket{record.handle, record.branch, saved.get<bool>()};
    if (has_ticket) record.ticket = ticket.word();
    if (saved.get<bool>()) side.failed.insert(record.handle);
    kernel_->import_record(record);
  }

  std::size_t held_items() const {
    std::size_t items = 0;
    for (const Branch& side : branches_) items += side.held.store().size();
    return items;
  }

  void fold(std::size_t branch, const join::FoldTape& tape) {
    Branch& side = branches_[branch];
    side.folds.run(tape.tracks()[0].steps, tape.slots(), [&](void* accumulator, std::uint32_t number) {
      const RowId id = tape.rows()[number];
      if (!side.failed.empty() && side.failed.contains(id)) return;
      const AnyItem item{inputs[branch]->type, side.held.store()[id]};
      if (!side.folds.add(accumulator, item.address, [&] { return Subject{item, branch}; }))
        side.failed.insert(id);
    });
  }

  void give(const join::AggregateResults& results) {
    const auto flush = [this] { finisher_.flush([this](const Chunk& chunk) { emit(chunk); }); };
    for (std::size_t branch = 0; branch < branches_.size(); ++branch) fold(branch, results.tapes[branch]);
    for (std::size_t i = 0; i < results.tickets.size(); ++i) {
      const Ticket ticket = Ticket::from(results.tickets[i]);
      const HeldItems& held = branches_[ticket.branch].held;
      const Time time = results.times[i];
      Totals& totals = finisher_.add(results.keys[i], ticket.has_null_key, time, held.stamp(ticket.item));
      if (time != no_time) totals.time = Timestamp(Duration(time));
      totals.branch = ticket.branch;
      totals.item = held.store()[ticket.item];
      for (const Branch& side : branches_) finisher_.add_accumulator(side.folds.answer(i));
      if (finisher_.is_full()) flush();
    }
    flush();
    for (Branch& side : branches_) side.folds.clear_answers();
  }

  void collect(bool has_backlog, bool has_ended) {
    for (std::size_t branch = 0; branch < branches_.size(); ++branch) {
      ItemStore& store = branches_[branch].held.store();
      if (!store.wants_sweep(has_backlog, kernel_->held_entries() / 4) && !has_ended) continue;
      kernel_->visit_rows(branch, [&store](const RowId& id) { store.mark(id); });
      store.sweep();
      std::erase_if(branches_[branch].failed, [&store](RowId id) { return !store.holds(id); });
    }
    words_.collect_if_due(has_backlog, kernel_->held_entries(),
                          [this](auto visit) { kernel_->visit_keys(visit); });
  }

  const AggregateJoinOptions options_;
  const bool is_single_sided_;
  Watermarks watermarks_;
  KeyWords words_;
  std::deque<Branch> branches_;
  Finisher finisher_;
  std::optional<join::AggregateJoin> kernel_;
  std::vector<join::InputState> states_;
  std::array<RowId, chunk_items> tickets_;
};

}  // namespace

Node& add_aggregate_join(const std::vector<AggregatedInput>& branches, const AggregateJoinOptions& options,
                         bool is_single_sided, const FunctionPtr& finish) {
  return branches[0].input.node->graph.add<AggregateJoinNode>(branches, options, is_single_sided, finish);
}

}  // namespace tenon::detail
