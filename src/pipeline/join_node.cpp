// Runs a join's kernel over a user's items: it holds them, and turns the kernel's row ids back into
// addresses.

#include <algorithm>

#include "join/kernel.h"
#include "join/saved.h"
#include "pipeline/graph.h"
#include "pipeline/intake.h"
#include "pipeline/join_rules.h"
#include "pipeline/reporting.h"
#include "pipeline/saving.h"
#include "pipeline/watermarks.h"

namespace tenon::detail {
namespace {

using join::Family;
using join::left;
using join::right;
using join::Side;

class JoinNode final : public Node, private join::Host {
 public:
  JoinNode(const KeyedInput& left_input, const KeyedInput& right_input, const JoinSpec& spec)
      : Node(left_input.node->graph, join_node_kind(join::kind_name(spec.family)),
             {left_input.node, right_input.node}, &pair_type_),
        spec_(spec),
        rules_(kernel_rules(spec)),
        pair_type_(pair_type(*inputs[left]->type, *inputs[right]->type, rules_.type)),
        watermarks_(*this),
        words_(*left_input.key.type, false),
        intakes_{Intake(*this, left, left_input.key, words_, rules_.is_timed()),
                 Intake(*this, right, right_input.key, words_, rules_.is_timed())},
        held_{HeldItems(left_input, left), HeldItems(right_input, right)},
        results_(pair_type_),
        tested_(pair_type_) {
    const bool pairs_once = rules_.one_to_one && rules_.windows.size == rules_.windows.slide;
    pair_type_.sides[left].is_given_up =
        pairs_once || spec.family == Family::asof || spec.family == Family::latest;
    pair_type_.sides[right].is_given_up = pairs_once;
    pair_type_.has_window = spec.family == Family::window;
  }

  void add_condition(FunctionPtr test) {
    refuse_unless(!condition_, "it has a condition already; put both into one function");
    refuse_unless(!test->appetite.takes && !test->appetite.needs_window,
                  "its condition must take the two items as const, and nothing else");
    condition_.emplace(*this, std::move(test), pair_type_);
  }

  Demand demand(std::size_t input) const override {
    const bool is_table = input == right && rules_.enriches();
    return {.appetite = {.takes = true},
            .keeps_items = true,
            .times = rules_.is_timed() || gives_times_of(input),
            .order = is_table && rules_.family != Family::all,
            .interleaving = rules_.follows_arrival(),
            .first = is_table && !rules_.is_timed(),
            .first_on_ties = is_table,
            .reach = input == right ? reach_of_right() : std::nullopt};
  }
  bool keeps_order() const override { return false; }
  bool has_ledger() const override { return true; }

  void prepare() override {
    check(*this, spec_);
    kernel_ = join::make_kernel({.rules = rules_, .host = this, .has_condition = condition_.has_value()});
  }

  void accept(std::size_t input, const Chunk& chunk) override {
    const auto side = static_cast<Side>(input);
    const bool has_own_watermark = side == right && rules_.family == Family::asof;
    join::Arrivals arrivals =
        intakes_[side].admit(!rules_.is_timed()  ? chunk
                             : has_own_watermark ? watermarks_.stamp_by_own_input(side, chunk)
                                                 : watermarks_.stamp(side, chunk));
    if (arrivals.size == 0) return;
    arrivals.rows = held_[side].keep(intakes_[side].chunk(), gives_times_of(side));
    kernel_->push(side, arrivals);
  }

  void advance() override {
    Progress own = watermarks_.advance();
    std::array states = {watermarks_.state(left), watermarks_.state(right)};
    // To a two-sided join that only says how soon to release, which can wait for the step's last item.
    if (context.has_backlog && !rules_.enriches()) states[left].caught_up = states[right].caught_up = false;
    kernel_->advance(states);
    kernel_->flush();
    collect(context.has_backlog || !own.is_caught_up, own.has_ended());
    if (!own.has_ended()) hold_back(own);
    progress = own;
  }

  Time deadline() const override {
    return rules_.is_timed() && held_items() > 0 ? watermarks_.next_tick() : end_of_time;
  }

  void count(NodeReport& report) const override {
    Node::count(report);
    std::ranges::copy(kernel_->tally().counts, report.sides.begin());
  }

  void describe(Traits& traits) const override {
    traits.add_type("left items", held_[left].codec());
    traits.add_type("right items", held_[right].codec());
    words_.describe(traits);
    detail::describe(traits, rules_);
  }

  void save(ByteWriter& out) const override {
    watermarks_.save(out);
    const join::Tally tally = kernel_->tally();
    for (const join::InputState& input : kernel_->inputs()) join::save(input, out);
    for (const Counts& counts : tally.counts) put_counts(out, counts);
    out.put(tally.emitted);
  }

  void save_holdings(HoldingsWriter& out) override {
    kernel_->visit_records([&](const join::Record& record) {
      out.record().put(static_cast<std::uint8_t>(record.kind), static_cast<std::uint8_t>(record.side),
                       record.flags, record.row_flags,
                       record.kind == join::Record::Kind::answer ? 0 : words_.save(out, record.key),
                       record.time, record.window, record.sequence, held_[record.side].save(out, record.row),
                       held_[right].save(out, record.partner));
    });
  }

  void restore(Restoring& in) override {
    watermarks_.restore(in);
    join::Snapshot snapshot;
    for (join::InputState& input : snapshot.inputs) input = join::load_input_state(in.state);
    for (Counts& counts : snapshot.tally.counts) counts = get_counts(in.state);
    in.state.into(snapshot.tally.emitted);
    in.holdings.for_each_record([&](ByteReader& saved) {
      join::Record& record = snapshot.records.emplace_back();
      record.kind = get_enum(saved, join::Record::Kind::answer);
      record.side = get_enum(saved, right);
      saved.into(record.flags, record.row_flags, record.key, record.time, record.window, record.sequence,
                 record.row, record.partner);
      if (record.kind != join::Record::Kind::answer) record.key = words_.restore(in.holdings, record.key);
      record.row = held_[record.side].restore(in.holdings, record.row);
      record.partner = held_[right].restore(in.holdings, record.partner);
      join::require_possible(rules_, record);
    });
    kernel_->import_state(snapshot);
  }

 private:
  bool gives_times_of(std::size_t side) const {
    return wants_times && (side == left || rules_.type.unmatched[right]);
  }
  std::optional<Time> reach_of_right() const {
    if (rules_.family == Family::window) return rules_.windows.size;
    return rules_.family == Family::interval ? std::optional(-rules_.interval.lower) : std::nullopt;
  }
  std::size_t held_items() const { return held_[left].store().size() + held_[right].store().size(); }

  // By what it may still emit, so that its own results are never late.
  void hold_back(Progress& own) const {
    own.watermark = end_of_time - 1;
    for (const Side side : join::both_sides) {
      if (!gives_times_of(side)) continue;
      own.watermark = std::min({own.watermark, watermarks_[side], kernel_->output_watermark(side)});
      if (own.idle_since && kernel_->tally().counts[side].held() > 0) own.idle_since.reset();
    }
    own.watermark = wants_times ? std::max(own.watermark, progress.watermark) : start_of_time;
  }

  void collect(bool has_backlog, bool has_ended) {
    for (const Side side : join::both_sides) {
      ItemStore& store = held_[side].store();
      // That kernel keeps both sides in one pool.
      const std::size_t overhead = rules_.follows_arrival() ? held_[join::other(side)].store().end() / 8 : 0;
      if (!store.wants_sweep(has_backlog, overhead) && !has_ended) continue;
      kernel_->visit_rows(side, [&store](const RowId& id) { store.mark(id); });
      store.sweep();
    }
    words_.collect_if_due(has_backlog, held_items(), [this](FunctionRef<void(join::Key)> visit) {
      kernel_->visit_records([visit](const join::Record& record) {
        if (record.kind != join::Record::Kind::answer) visit(record.key);
      });
    });
  }

  void write_pairs(const RowId* lefts, const RowId* rights, std::size_t count, Pair* pairs) const {
    for (const Side side : join::both_sides) {
      const RowId* ids = side == left ? lefts : rights;
      const ItemStore& store = held_[side].store();
      for (std::size_t i = 0; i < count; ++i) {
        void* const item = ids[i] == join::no_row ? nullptr : store[ids[i]];
        if (item != nullptr) __builtin_prefetch(item);
        pairs[i].items[side] = item;
      }
    }
  }

  void deliver(join::Results& results) override {
    Pair* const pairs = results_.data<Pair>();
    for (std::size_t first = 0; first < results.size(); first += chunk_items) {
      const std::size_t count = std::min(chunk_items, results.size() - first);
      const RowId* const lefts = results.rows[left].data() + first;
      const RowId* const rights = results.rows[right].data() + first;
      write_pairs(lefts, rights, count, pairs);
      for (std::size_t i = 0; pair_type_.has_window && i < count; ++i) {
        const std::int64_t window = results.windows[first + i];
        pairs[i].window = window == join::no_window ? Window() : window_at(rules_.windows, window);
      }
      if (!wants_times) {
        emit({results_.items(), count, true});
        continue;
      }
      for (std::size_t i = 0; i < count; ++i) {
        const bool has_left = lefts[i] != join::no_row;
        const HeldItems& held = held_[has_left ? left : right];
        const RowId id = has_left ? lefts[i] : rights[i];
        timed_.add(pairs + i, held.time(id), held.stamp(id));
      }
      emit(timed_.take(true, true, false));
    }
  }

  void test(std::span<const RowId> lefts, std::span<const RowId> rights, std::uint8_t* holds) override {
    for (std::size_t first = 0; first < lefts.size(); first += chunk_items) {
      const std::size_t count = std::min(chunk_items, lefts.size() - first);
      write_pairs(lefts.data() + first, rights.data() + first, count, tested_.data<Pair>());
      condition_->apply({tested_.items(), count});
      const bool* answer = condition_->results().data<bool>();
      std::span<const std::size_t> dropped = condition_->dropped();
      for (std::size_t i = 0; i < count; ++i) {
        const bool is_dropped = !dropped.empty() && dropped[0] == i;
        if (is_dropped) dropped = dropped.subspan(1);
        holds[first + i] = !is_dropped && *answer++ ? 1 : 0;
      }
    }
  }

  void late(Side side, RowId row, Time in_time_until) override {
    intakes_[side].report_late(held_[side].position_of(row), in_time_until, rules_.on_late);
  }

  void duplicate(Side side, RowId row) override {
    set_aside(intakes_[side].subject(held_[side].position_of(row)), DeadLetter::Reason::duplicate,
              std::string("its key has matched already, or is waiting on the ") +
                  (side == left ? "left" : "right"));
  }

  const JoinSpec spec_;
  const join::Rules rules_;
  ItemType pair_type_;
  Watermarks watermarks_;
  KeyWords words_;
  std::array<Intake, 2> intakes_;
  std::array<HeldItems, 2> held_;
  std::optional<Call> condition_;
  std::unique_ptr<join::Kernel> kernel_;
  /// Room for pairs, which need no destruction.
  ItemBuffer results_;
  ItemBuffer tested_;
  ChunkBuilder timed_;
};

Node& add(const KeyedInput& left_input, const KeyedInput& right_input, const JoinSpec& spec) {
  return left_input.node->graph.add<JoinNode>(left_input, right_input, spec);
}

}  // namespace

Node& add_join(const KeyedInput& left, const KeyedInput& right, const JoinOptions& options) {
  return add(left, right, {Family::keyed, options});
}

Node& add_join(const KeyedInput& left, const KeyedInput& right, const Interval& interval,
               const JoinOptions& options) {
  return add(left, right, {Family::interval, options, interval});
}

Node& add_join(const KeyedInput& left, const KeyedInput& right, const Windows& windows,
               const JoinOptions& options) {
  return add(left, right, {.family = Family::window, .options = options, .windows = windows});
}

Node& add_join(const KeyedInput& left, const KeyedInput& right, const AsofOptions& options) {
  return add(left, right,
             {.family = Family::asof,
              .options = {.type = options.type, .on_late = options.on_late},
              .asof = options});
}

Node& add_join(const KeyedInput& left, const KeyedInput& right, const LatestOptions& options,
               bool pairs_with_all) {
  return add(left, right, {pairs_with_all ? Family::all : Family::latest, {.type = options.type}});
}

void add_condition(Node& node, FunctionPtr test) {
  node.graph.check_is_open();
  auto* join = dynamic_cast<JoinNode*>(&node);
  node.refuse_unless(join != nullptr, "only a join takes a condition; use filter");
  join->add_condition(std::move(test));
}

}  // namespace tenon::detail
