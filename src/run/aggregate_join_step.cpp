#include <fmt/core.h>

#include <atomic>

#include "base/names.h"
#include "join/aggregate_join.h"
#include "join/saved.h"
#include "run/aggregate_records.h"
#include "run/held_watermarks.h"
#include "run/keyed_input.h"
#include "run/saved_rows.h"
#include "run/steps.h"
#include "run/tickets.h"
#include "run/unmatched_log.h"

namespace tenon::run {
namespace {

/// Where the parts of a result stand.
struct ResultColumns {
  explicit ResultColumns(const plan::AggregateJoin& join)
      : event_time(join.branches[0].key.size()),
        branch(event_time + 1),
        aggregates(branch + 1),
        first_input(aggregates + join.aggregates.size()) {}

  std::size_t event_time;
  std::size_t branch;
  std::size_t aggregates;
  std::size_t first_input;
};

/// The join is most of its query's work, so every thread gets a share of it.
std::size_t shards_for(const Context& context) { return 2 * context.shards; }

std::string join_name(const plan::AggregateJoin& join) {
  std::string name = "the aggregate join of ";
  for (std::size_t i = 0; i < join.branches.size(); ++i) {
    if (i > 0) name += i + 1 == join.branches.size() ? " and " : ", ";
    name += printable(join.branches[i].name);
  }
  return name;
}

std::vector<Branch> make_branches(const plan::AggregateJoin& join, const KeyDictionary& dictionary,
                                  const Context& context) {
  std::vector<std::vector<Aggregator::Wanted>> wanted(join.branches.size());
  std::size_t column = ResultColumns(join).aggregates;
  for (plan::BranchAggregate one : join.aggregates) {
    // A range must know its values to let them go, so the exact count costs no more.
    if (one.aggregate.kind == expr::AggregateKind::approx_count_distinct) {
      one.aggregate.kind = expr::AggregateKind::count_distinct;
    }
    if (context.needs.has(column)) wanted[one.branch].push_back({one.aggregate, column, one.length});
    ++column;
  }
  std::vector<Branch> branches;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    Aggregator aggregator(std::move(wanted[i]), shards_for(context));
    KeyedInput input(join.branches[i], aggregator.arguments(), dictionary, context, i, join_name(join));
    // The log needs each row's origin and record.
    const bool logs = context.problems.logs_unmatched();
    HeldValues values(aggregator.arguments(), logs || context.problems.tracer() != nullptr, logs ? 2 : 0);
    branches.push_back({std::move(aggregator), std::move(input), std::move(values)});
  }
  return branches;
}

join::AggregateRules rules_of(const plan::AggregateJoin& join, const std::vector<Branch>& branches) {
  join::AggregateRules rules{.length = join.length,
                             .slices = {join.slice},
                             .single_sided = join.single_sided,
                             .wait = join.wait,
                             .on_late = join.on_late};
  for (const Branch& branch : branches) rules.measures.push_back(branch.aggregator.measures());
  return rules;
}

Needs with_origin_if_needed(Needs needs, const std::vector<Branch>& branches) {
  for (const Branch& branch : branches) {
    if (branch.aggregator.can_overflow()) needs.add_origin();
  }
  return needs;
}

class AggregateJoinStep final : public Stateful {
 public:
  AggregateJoinStep(const plan::AggregateJoin& join, const Context& context)
      : join_(join),
        context_(context),
        columns_(join),
        problems_(context.problems),
        dictionary_(any_nulls_match(join.branches[0].key), context.shards),
        branches_(make_branches(join, dictionary_, context)),
        log_(context, join.number, join.branches.size()),
        kernel_(rules_of(join, branches_), shards_for(context), log_.observer()),
        needs_(with_origin_if_needed(context.needs, branches_)),
        tickets_(context.node.schema, columns_.event_time, needs_),
        records_(kernel_, branches_, tickets_, dictionary_, needs_) {
    if (join.single_sided) held_.emplace(branches_[0].input.time(), needs(0));
  }

  std::string name() const override { return join_name(join_); }

  Needs needs(std::size_t input) const override {
    Needs needs = branches_[input].input.needs();
    if (input > 0) return needs;
    for_each_passed_slot(needs.slots(), [&](std::size_t from, std::size_t to) {
      if (needs_.has(to)) needs.add(from);
    });
    return needs;
  }

  Reading reading() const override {
    Reading reading;
    for (const Branch& branch : branches_) reading.ordered.push_back(branch.aggregator.depends_on_arrival());
    return reading;
  }

  std::unique_ptr<Parcel> prepare(std::size_t input, Batch batch) const override {
    return branches_[input].input.prepare(std::move(batch));
  }

  void accept(std::size_t input, std::unique_ptr<Parcel> parcel, Outlet& outlet) override {
    auto& rows = static_cast<KeyedRows&>(*parcel);
    const std::size_t count = rows.batch.rows;
    if (count == 0) return;
    Branch& branch = branches_[input];
    dictionary_.number(rows.keys, in_parallel(outlet));
    branch.input.arrive(rows, watermark_);
    if (held_ && input == 0) held_->note(rows);

    const auto arguments = std::span(rows.values).subspan(columns_.event_time);
    Batch kept{count, {arguments.begin(), arguments.end()}};
    if (const Slots slots = Slots::of(rows.batch); problems_.logs_unmatched())
      kept.columns.insert(kept.columns.end(),
                          {rows.batch.columns[slots.origin()], rows.batch.columns[slots.record()]});
    const Buffer<RowAddress> values =
        branch.values.keep(std::move(kept), [&](auto visit) { kernel_.visit_rows(input, visit); });
    Buffer<RowAddress> tickets;
    if (kernel_.rules().gives_results(input))
      tickets = tickets_.keep(own_columns(input, rows), rows.keys.words);

    join::Arrivals arrivals = rows.arrivals();
    arrivals.rows = values.data();
    branch.input.show(rows, join_.number, input, arrivals);
    kernel_.add(input, arrivals, tickets.data(), [&](std::size_t row) {
      branch.input.report_late(rows, row, arrivals.times[row], join_.on_late);
    });
  }

  Progress finish_step(std::span<const Progress> inputs, Outlet& outlet) override {
    std::vector<join::InputState> states;
    Watermark least{end_of_time};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      states.push_back(branches_[i].input.state(inputs[i]));
      least = earlier(least, branches_[i].input.time().watermark(inputs[i]));
    }
    watermark_ = later(watermark_, least);
    advance(states, outlet);
    log_unmatched(states);
    if (problems_.tracer() == nullptr) collect();

    if (kernel_.output_watermark() == watermark_.time) passed_ = watermark_;
    Progress progress = combined(inputs, needs_.slots().width);
    progress.watermarks[columns_.event_time] = passed_;
    if (held_) held_->pass(inputs[0], passed_.time, progress, columns_.first_input);
    return progress;
  }

  std::size_t state_bytes() const override {
    std::size_t bytes =
        kernel_.allocated_bytes() + dictionary_.allocated_bytes() + tickets_.allocated_bytes();
    for (const Branch& branch : branches_)
      bytes += branch.values.allocated_bytes() + branch.aggregator.allocated_bytes();
    return bytes;
  }

  std::string memory_advice() const override {
    return "Declare a WATERMARK on each input, shorten WITHIN, add an option such as slice = 1m, or raise "
           "--memory.";
  }

  void report(Report& report) const override {
    JoinReport own{join_.number, "aggregate", emitted_};
    const std::vector<join::Counts> counts = kernel_.counts();
    for (std::size_t i = 0; i < counts.size(); ++i) own.sides.push_back({join_.branches[i].name, counts[i]});
    report.joins.push_back(std::move(own));
  }

  Fit fit() const override {
    Fit fit{.shape = {{"kind", fmt::format("aggregate {} {}", join_.single_sided, branches_.size())},
                      {"slice", std::to_string(join_.slice.value_or(0))},
                      {"number of aggregates", std::to_string(needs_.slots().width)}},
            .conduct = fmt::format("{} {} {}", join_.length, static_cast<int>(join_.wait),
                                   static_cast<int>(join_.on_late))};
    for (std::size_t i = 0; i < branches_.size(); ++i) {
      const plan::JoinSide& side = join_.branches[i];
      const Aggregator& aggregator = branches_[i].aggregator;
      fit.shape.push_back({"inputs' columns", std::to_string(context_.input_schema(i).size())});
      fit.shape.push_back({"key", signature(side.key)});
      fit.shape.push_back({"times", signature(side.time)});
      // Whole rows serve any aggregate of their values, and slices only their own.
      fit.shape.push_back(
          {"aggregates", join_.slice ? aggregator.signature() : signature(aggregator.arguments())});
      fit.conduct += fmt::format("|{} {}", signature(side.condition), aggregator.lengths());
    }
    Needs own_columns(needs_.slots().width);
    for (std::size_t column = 0; column < needs_.slots().width; ++column) {
      if (needs_.has(column) && (column < columns_.aggregates || column >= columns_.first_input))
        own_columns.add(column);
    }
    list_columns(own_columns, context_.node.schema, 0, fit.kept);
    return fit;
  }

  std::optional<Division> division() const override {
    if (join_.branches[0].key.empty()) return std::nullopt;
    Division division{.nulls_match = any_nulls_match(join_.branches[0].key)};
    for (const plan::JoinSide& branch : join_.branches) division.keys.push_back(values_of(branch.key));
    return division;
  }

  void save(Saver& saver, Outlet& /*outlet*/) override {
    ByteWriter head;
    head.put(watermark_);
    for (const join::InputState& input : kernel_.frontier()) join::save(input, head);
    if (held_) held_->save(head);
    saver.head(head.view());
    records_.save(saver);
  }

  void load_head(ByteReader& head, Outlet& /*outlet*/) override {
    watermark_ = later(watermark_, head.get<Watermark>());
    std::vector<join::InputState> inputs(branches_.size());
    for (join::InputState& input : inputs) input = join::load_input_state(head);
    kernel_.import_frontier(inputs);
    if (held_) held_->load(head);
  }

  void load_rows(Batch batch, Outlet& outlet) override {
    const auto is_aggregate = [this](std::size_t column) {
      return column >= columns_.aggregates && column < columns_.first_input;
    };
    records_.load(
        batch,
        [&](const Batch& tickets) { require_rows(tickets, context_.node.schema, needs_, is_aggregate); },
        in_parallel(outlet));
  }

 private:
  /// Gives each slot of the first input that a single-sided join passes on, with its slot in the results.
  void for_each_passed_slot(Slots input, FunctionRef<void(std::size_t, std::size_t)> visit) const {
    if (!join_.single_sided) return;
    for (std::size_t column = 0; column < input.width; ++column) {
      visit(column, columns_.first_input + column);
      visit(input.stamp(column), needs_.slots().stamp(columns_.first_input + column));
    }
  }

  /// The columns of the rows' results that are known already: all but the aggregates.
  Batch own_columns(std::size_t input, const KeyedRows& rows) const {
    const Slots from = Slots::of(rows.batch);
    const Slots& to = needs_.slots();
    Batch own = to.empty_batch(rows.batch.rows);
    std::copy_n(rows.values.begin(), columns_.event_time, own.columns.begin());
    own.columns[columns_.event_time] = rows.times;
    own.columns[to.stamp(columns_.event_time)] = rows.stamps;
    if (needs_.has(columns_.branch))
      own.columns[columns_.branch] = repeated_text(join_.branches[input].name, own.rows);
    own.columns[to.origin()] = rows.batch.columns[from.origin()];
    own.columns[to.record()] = rows.batch.columns[from.record()];
    for_each_passed_slot(from, [&](std::size_t slot, std::size_t own_slot) {
      own.columns[own_slot] = rows.batch.columns[slot];
    });
    needs_.prune(own);
    return own;
  }

  void advance(std::span<const join::InputState> states, Outlet& outlet) {
    const Tickets::View tickets = tickets_.view();
    std::vector<HeldValues::View> values;
    for (const Branch& branch : branches_) values.push_back(branch.values.view());
    const auto deliver = [&](const join::AggregateResults& results) {
      AggregateAnswers answers{needs_.slots().empty_batch(results.tickets.size())};
      for (std::size_t i = 0; i < branches_.size(); ++i) {
        const join::FoldTape& tape = results.tapes[i];
        branches_[i].aggregator.run(results.shard, tape, values[i].gather(tape.rows()), answers);
      }
      emitted_ += results.tickets.size();
      emit_answers(std::move(answers), tickets.redeem(results), problems_, outlet);
    };
    kernel_.advance(states, in_parallel(outlet), deliver);
  }

  void log_unmatched(std::span<const join::InputState> states) {
    log_.write(states, [this](std::size_t branch, std::span<const join::RowId> rows) {
      const std::vector<ColumnPtr> values = branches_[branch].values.view().gather(rows);
      const Slots slots{0};
      Batch places = slots.empty_batch(rows.size());
      std::ranges::copy(std::span(values).last(2), &places.columns[slots.origin()]);
      return places;
    });
  }

  void collect() {
    tickets_.collect_if_due([&](auto visit) { kernel_.visit_tickets(visit); });
    for (std::size_t i = 0; i < branches_.size(); ++i) {
      branches_[i].values.collect_if_due([&](auto visit) { kernel_.visit_rows(i, visit); });
    }
    if (dictionary_.wants_collection()) dictionary_.collect([&](auto visit) { kernel_.visit_keys(visit); });
  }

  const plan::AggregateJoin& join_;
  const Context context_;
  ResultColumns columns_;
  Problems& problems_;
  KeyDictionary dictionary_;
  std::vector<Branch> branches_;
  UnmatchedLog log_;
  join::AggregateJoin kernel_;
  Needs needs_;
  /// The `own_columns` of the rows that wait for their results.
  Tickets tickets_;
  AggregateRecords records_;
  /// The join's watermark, and the one that it has passed on.
  Watermark watermark_;
  Watermark passed_;
  /// Those of the first input's columns, if the join is single-sided.
  std::optional<HeldWatermarks> held_;
  std::atomic<std::uint64_t> emitted_ = 0;
};

}  // namespace

std::unique_ptr<Stateful> make_step(const plan::AggregateJoin& join, const Context& context) {
  return std::make_unique<AggregateJoinStep>(join, context);
}

}  // namespace tenon::run
