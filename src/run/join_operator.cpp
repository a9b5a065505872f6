// Runs a join's kernel: feeds it keys, times and row ids, and turns what it says into batches and reports.

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "base/names.h"
#include "data/text.h"
#include "join/saved.h"
#include "run/held_watermarks.h"
#include "run/join_records.h"
#include "run/steps.h"
#include "run/unmatched_log.h"

namespace tenon::run {
namespace {

using join::Family;
using join::left;
using join::right;
using join::Side;

const expr::Expr& without_widening(const expr::Expr& value) {
  const bool widens = value.name == "cast" && value.form == expr::Expr::Form::call &&
                      value.type.kind() == Kind::integer && value.arguments[0]->type.kind() == Kind::integer;
  return widens ? *value.arguments[0] : value;
}

// The primary key of a table, unless the join's key does the same work.
std::vector<expr::ExprPtr> separate_primary_key(const plan::Join& join) {
  const plan::JoinSide& table = join.sides[right];
  if (join.rules.family != Family::latest && join.rules.family != Family::current) return {};
  const auto is_in_key = [&](const expr::ExprPtr& column) {
    return std::ranges::any_of(table.key, [&](const plan::KeyPart& part) {
      return expr::same_expression(without_widening(*part.value), *column);
    });
  };
  const bool is_the_key =
      table.key.size() == table.primary_key.size() && std::ranges::all_of(table.primary_key, is_in_key);
  return is_the_key ? std::vector<expr::ExprPtr>() : table.primary_key;
}

join::Rules kernel_rules(join::Rules rules, const Context& context) {
  if (passes_changes(context)) rules.type = {.pairs = true, .unmatched = {true, false}};
  return rules;
}

/// A batch on its way to the kernel.
struct JoinParcel : KeyedRows {
  Side side = left;
  /// Only for a table whose primary key is not the join's key.
  KeyWords primary_keys;
  /// Left for later where stamps may be added when the rows arrive.
  std::optional<RowStore::Segment> segment;
  Buffer<join::RowId> ids;

  join::Arrivals with_ids() const {
    join::Arrivals rows = arrivals();
    rows.rows = ids.data();
    rows.primary_keys = primary_keys.words.data();
    return rows;
  }
  std::size_t position_of(join::RowId id) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(ids, id) - ids.begin());
  }
  const std::int64_t* turns() const {
    const ColumnPtr& turns = batch.columns[Slots::of(batch).turn()];
    return turns ? turns->values<std::int64_t>() : nullptr;
  }
};

class JoinOperator final : public Stateful, private join::Host {
 public:
  JoinOperator(const plan::Join& join, const Context& context)
      : join_(join),
        context_(context),
        primary_key_(separate_primary_key(join)),
        keys_(any_nulls_match(join.sides[left].key), context.shards),
        primary_keys_(false, 1),
        inputs_{input(left), input(right)},
        rows_(join, context),
        records_(join.rules, rows_, keys_, primary_keys_),
        held_{HeldWatermarks(inputs_[left].time(), rows_.kept(left)),
              HeldWatermarks(inputs_[right].time(), rows_.kept(right))},
        log_(context, join.number, join.rules.enriches() ? 1 : 2),
        kernel_(join::make_kernel({.rules = kernel_rules(join.rules, context),
                                   .host = this,
                                   .observer = log_.observer(),
                                   .has_condition = join.condition != nullptr,
                                   .has_primary_key = !primary_key_.empty(),
                                   .shards = context.shards})),
        dates_deletes_(join.rules.family == Family::asof && !join.deletes_have_times &&
                       (context.input_facts(right).changes ||
                        std::ranges::any_of(context.plan.changes, &plan::Change::deletes))) {
    for (const Side side : join::both_sides) states_[side].live = context.input_facts(side).live;
  }

  std::string name() const override {
    return fmt::format("the {} join of {} and {}", join_.kind(), printable(join_.sides[left].name),
                       printable(join_.sides[right].name));
  }

  Needs needs(std::size_t input) const override {
    Needs needs = inputs_[input].needs();
    needs.add(rows_.kept(static_cast<Side>(input)));
    if (join_.rules.one_to_one && join_.rules.one_to_one->on_duplicate == join::OnDuplicate::dead_letter)
      needs.add_origin();
    if (input == right && join_.rules.enriches()) needs.add(needs.slots().deletes());
    if (takes_turns()) needs.add(needs.slots().turn());
    return needs;
  }

  Reading reading() const override {
    if (join_.rules.follows_arrival()) return {.ordered = {true, true}, .interleaved = true};
    if (!join_.rules.enriches()) return {.reach_ns = reach_ns()};
    const bool can_stream = join_.rules.family == Family::asof && clock(right) != Clock::none;
    return {.ordered = {false, join_.rules.family != Family::all},
            .load_first = can_stream ? std::nullopt : std::optional(right)};
  }

  std::unique_ptr<Parcel> prepare(std::size_t input, Batch batch) const override {
    auto rows = std::make_unique<JoinParcel>();
    static_cast<KeyedRows&>(*rows) = std::move(*inputs_[input].prepare(std::move(batch)));
    rows->side = static_cast<Side>(input);
    if (input == right && !primary_key_.empty()) {
      rows->primary_keys =
          primary_keys_.encode(std::span(rows->values).last(primary_key_.size()), rows->batch.rows);
    }
    if (!context_.input_facts(input).live) rows->segment = rows_.prepare(rows->side, *rows);
    return rows;
  }

  void accept(std::size_t /*input*/, std::unique_ptr<Parcel> parcel, Outlet& outlet) override {
    if (parcel->batch.rows == 0) return;
    start(outlet);
    std::unique_ptr<JoinParcel> rows(static_cast<JoinParcel*>(parcel.release()));
    enter(*rows);
    if (takes_turns() && rows->turns() != nullptr) {
      in_turn_.push_back(std::move(rows));
      return;
    }
    push(*rows, rows->with_ids());
    if (in_turn_.empty()) collect_if_due();
  }

  Progress finish_step(std::span<const Progress> inputs, Outlet& outlet) override {
    start(outlet);
    push_in_turn(inputs);
    for (const Side side : join::both_sides) {
      states_[side] = inputs_[side].state(inputs[side]);
      watermarks_[side] = inputs_[side].time().watermark(inputs[side]);
    }
    kernel_->advance(states_);
    kernel_->flush();
    log_unmatched();
    collect_if_due();

    Progress progress = combined(inputs, context_.slots().width);
    for (const Side side : join::both_sides) {
      const Time watermark = kernel_->output_watermark(side);
      held_[side].pass(inputs[side], watermark, progress, rows_.first_column(side));
      if (const auto& windows = rows_.window_columns(side))
        windows->pass(progress, {watermark, watermarks_[side].mover});
    }
    return progress;
  }

  std::size_t state_bytes() const override {
    return kernel_->allocated_bytes() + rows_.allocated_bytes() + keys_.allocated_bytes() +
           primary_keys_.allocated_bytes() + (loaded_together_.size() * sizeof(join::Record));
  }

  std::string memory_advice() const override {
    if (has_cap())
      return "A cap counts over all keys, so it can't spill to disk. Lower the cap, or raise --memory.";
    if (join_.sides[left].key.empty())
      return "It has no equality to divide its rows by, so it can't spill to disk. Add one to ON, or raise "
             "--memory.";
    if (join_.rules.family == Family::keyed)
      return "Raise --memory, or bound the join by a time condition or by max_capacity.";
    if (!join_.rules.is_timed()) return "Raise --memory, or select fewer columns of its right side.";
    if (clock(left) == Clock::none || clock(right) == Clock::none) {
      return "Raise --memory, or declare a WATERMARK on both its times, so that it can let go of old rows.";
    }
    return "Raise --memory, or shorten its time span or the WATERMARK delays.";
  }

  void report(Report& report) const override {
    join::Tally tally = kernel_->tally();
    tally.emitted -= rows_.deletes_made();
    tally.counts[left].rows -= left_deletes_;
    tally.counts[left].unmatched -= std::min(left_deletes_ + loaded_deletes_, tally.counts[left].unmatched);
    report.joins.push_back(
        {join_.number,
         std::string(join_.kind()),
         tally.emitted,
         {{join_.sides[left].name, tally.counts[left]}, {join_.sides[right].name, tally.counts[right]}}});
  }

  Fit fit() const override { return fit_of(join_, context_, rows_); }
  bool goes_by_clock() const override { return join_.rules.has_grace(); }

  std::optional<Division> division() const override {
    if (has_cap() || join_.sides[left].key.empty()) return std::nullopt;
    return Division{.keys = {values_of(join_.sides[left].key), values_of(join_.sides[right].key)},
                    .nulls_match = any_nulls_match(join_.sides[left].key),
                    .keeps_left_order = join_.rules.enriches(),
                    .live_rows_overtake = join_.rules.may_wait_for_ever(),
                    .has_left_been_caught_up =
                        states_[left].has_been_caught_up || kernel_->inputs()[left].has_been_caught_up,
                    .primary_key = primary_key_,
                    .version_time = dates_deletes_ ? join_.sides[right].time : nullptr,
                    .greatest_version = greatest_version_};
  }

  bool can_save() const override { return in_turn_.empty(); }

  void save(Saver& saver, Outlet& outlet) override {
    outlet_ = &outlet;
    kernel_->flush();
    ByteWriter head;
    head.put(greatest_version_);
    for (const Side side : join::both_sides) {
      join::save(kernel_->inputs()[side], head);
      head.put(watermarks_[side]);
      held_[side].save(head);
    }
    saver.head(head.view());
    records_.save(*kernel_, saver);
  }

  void load_head(ByteReader& head, Outlet& outlet) override {
    outlet_ = &outlet;
    greatest_version_ = std::max(greatest_version_, head.get<Time>());
    std::array<join::InputState, 2> inputs;
    for (const Side side : join::both_sides) {
      inputs[side] = join::load_input_state(head);
      // What has come since is not known until the next step ends.
      inputs[side].caught_up = inputs[side].ended();
      inputs[side].live = states_[side].live;
      watermarks_[side] = later(watermarks_[side], head.get<Watermark>());
      held_[side].load(head);
    }
    loaded_frontier_.advance(inputs);
    std::ranges::copy(loaded_frontier_.inputs(), states_.begin());
  }

  void load_rows(Batch batch, Outlet& outlet) override {
    join::Snapshot snapshot{states_, {}, records_.load(batch, in_parallel(outlet))};
    std::erase_if(snapshot.records, [this](const join::Record& record) {
      if (!join::must_come_together(join_.rules, record)) return false;
      loaded_together_.push_back(record);
      loaded_deletes_ += is_barred_delete(record) ? 1 : 0;
      return true;
    });
    kernel_->import_state(snapshot);
  }

  void finish_loading(Outlet& /*outlet*/) override {
    kernel_->import_state({states_, {}, std::exchange(loaded_together_, {})});
  }

  void expect_numbers() override { records_.expect_numbers(); }

 private:
  bool has_cap() const {
    return join_.rules.max_capacity || (join_.rules.one_to_one && join_.rules.one_to_one->max_matched_keys);
  }

  bool is_barred_delete(const join::Record& record) const {
    return !join_.rules.is_timed() && record.kind == join::Record::Kind::row &&
           (record.row_flags & join::null_time) != 0;
  }

  KeyedInput input(Side side) const {
    return {join_.sides[side],
            side == right ? primary_key_ : std::vector<expr::ExprPtr>(),
            keys_,
            context_,
            side,
            fmt::format("the {} side of {}", side == left ? "left" : "right", name())};
  }

  Clock clock(Side side) const { return inputs_[side].time().clock(context_.input_facts(side).clocks); }

  std::optional<std::array<Int128, 2>> reach_ns() const {
    if (clock(left) != Clock::reading || clock(right) != Clock::reading) return std::nullopt;
    const join::Rules& rules = join_.rules;
    const Int128 tick_ns = join_.sides[left].time->type.tick_ns();
    if (rules.family == Family::window) return {{rules.windows.size * tick_ns, rules.windows.size * tick_ns}};
    return {{rules.interval.upper * tick_ns, -rules.interval.lower * tick_ns}};
  }

  // A live row of a table that is joined with itself is looked up before it is added.
  bool takes_turns() const {
    const std::vector<std::size_t>& lefts = context_.input_facts(left).sources;
    const bool has_shared_source =
        std::ranges::find_first_of(lefts, context_.input_facts(right).sources) != lefts.end();
    return join_.rules.follows_arrival() ||
           (join_.rules.enriches() && !join_.rules.is_timed() && states_[left].live && has_shared_source);
  }

  void start(Outlet& outlet) {
    outlet_ = &outlet;
    if (!std::exchange(has_started_, true)) kernel_->advance(states_);
  }

  void enter(JoinParcel& rows) {
    const Side side = rows.side;
    if (side == right && dates_deletes_) date_deletes(rows);
    if (side == left) bar_deletes(rows);
    const bool has_own_watermark = side == right && join_.rules.family == Family::asof;
    inputs_[side].arrive(
        rows, has_own_watermark ? watermarks_[right] : earlier(watermarks_[left], watermarks_[right]));
    keys_.number(rows.keys, in_parallel(*outlet_));
    primary_keys_.number(rows.primary_keys, in_parallel(*outlet_));
    held_[side].note(rows);
    rows.ids = rows_.keep(side, rows.segment ? std::move(*rows.segment) : rows_.prepare(side, rows));
    inputs_[side].show(rows, join_.number, side, rows.with_ids());
  }

  // A delete of a left row goes through in its turn, as a row that can match nothing and is never late.
  void bar_deletes(KeyedRows& rows) {
    for (std::uint8_t& flags : rows.flags) {
      if ((flags & join::deletes) == 0) continue;
      flags = join::null_key | join::null_time;
      ++left_deletes_;
    }
  }

  // A delete's time in the join's column is mostly NULL, or that of the row that it removes. It then stands
  // at the greatest so far.
  void date_deletes(KeyedRows& rows) {
    auto times = make_column(rows.times->type);
    rows.flags.resize(rows.batch.rows, 0);
    const ColumnPtr& greatest_of_all = rows.batch.columns[Slots::of(rows.batch).number()];
    for (std::size_t row = 0; row < rows.batch.rows; ++row) {
      const Time time = rows.times->values<Time>()[row];
      if (greatest_of_all)
        greatest_version_ = std::max(greatest_version_, greatest_of_all->values<Time>()[row]);
      std::uint8_t& flags = rows.flags[row];
      if ((flags & join::null_time) == 0) greatest_version_ = std::max(greatest_version_, time);
      times->append_value((flags & join::deletes) != 0 ? greatest_version_ : time);
      if ((flags & join::deletes) != 0) flags &= ~(join::null_time | join::fails_condition);
    }
    rows.times = std::move(times);
  }

  void log_unmatched() {
    log_.write(states_, [this](std::size_t side, std::span<const join::RowId> rows) {
      return rows_.places(static_cast<Side>(side), rows);
    });
  }

  void push(const JoinParcel& rows, const join::Arrivals& arrivals) {
    pushing_ = &rows;
    kernel_->push(rows.side, arrivals);
    // Shards find them in any order.
    std::ranges::sort(late_rows_);
    for (const auto& [row, in_time_until] : late_rows_) {
      inputs_[rows.side].report_late(rows, row, in_time_until, join_.rules.on_late);
    }
    late_rows_.clear();
    log_unmatched();
  }

  /// Gives the kernel the step's rows one by one, in the order in which they were read.
  void push_in_turn(std::span<const Progress> inputs) {
    if (in_turn_.empty()) return;
    struct Turn {
      std::int64_t rank;
      std::uint32_t batch;
      std::uint32_t row;
    };
    std::vector<Turn> order;
    for (std::uint32_t batch = 0; batch < in_turn_.size(); ++batch) {
      const std::int64_t* turns = in_turn_[batch]->turns();
      const auto sorted = static_cast<std::ptrdiff_t>(order.size());
      for (std::uint32_t row = 0; row < in_turn_[batch]->ids.size(); ++row) {
        order.push_back({(2 * turns[row]) + in_turn_[batch]->side, batch, row});
      }
      std::ranges::inplace_merge(order, order.begin() + sorted, {}, &Turn::rank);
    }
    const std::array<bool, 2> keeps_pace = {clock(left) == Clock::reading, clock(right) == Clock::reading};
    const std::array<Time, 2> reached = {inputs_[left].time().watermark(inputs[left]).time,
                                         inputs_[right].time().watermark(inputs[right]).time};
    for (const Turn& turn : order) {
      const JoinParcel& rows = *in_turn_[turn.batch];
      const join::Arrivals row = rows.with_ids().part(turn.row, 1);
      // The next row comes from the partition with the least watermark, so its stamp is every input's floor,
      // unless a partition that is caught up stands further back.
      if (row.stamps != nullptr && keeps_pace[rows.side]) {
        for (const Side side : join::both_sides) {
          if (keeps_pace[side])
            states_[side].watermark = std::max(states_[side].watermark, std::min(*row.stamps, reached[side]));
        }
        kernel_->advance(states_);
      }
      push(rows, row);
    }
    in_turn_.clear();
  }

  void collect_if_due() {
    if (context_.problems.tracer() != nullptr) return;
    if (!rows_.wants_collection() && !keys_.wants_collection() && !primary_keys_.wants_collection()) return;
    kernel_->flush();
    rows_.collect(*kernel_);
    const auto collect = [this](KeyDictionary& dictionary, join::Key join::Record::* key) {
      if (!dictionary.wants_collection()) return;
      dictionary.collect([&](FunctionRef<void(join::Key)> visit) {
        kernel_->visit_records([&](const join::Record& record) { visit(record.*key); });
      });
    };
    collect(keys_, &join::Record::key);
    collect(primary_keys_, &join::Record::primary_key);
  }

  void deliver(join::Results results) override { outlet_->emit(rows_.defer(std::move(results))); }

  void test(std::span<const join::RowId> left_rows, std::span<const join::RowId> right_rows,
            std::uint8_t* holds) override {
    outlet_->unwind_if_stopping();
    rows_.test(left_rows, right_rows, holds);
  }

  void late(Side /*side*/, join::RowId row, Time in_time_until) override {
    const std::lock_guard lock(late_mutex_);
    late_rows_.emplace_back(pushing_->position_of(row), in_time_until);
  }

  void duplicate(Side side, join::RowId row) override {
    std::string key;
    for (std::size_t part = 0; part < join_.sides[side].key.size(); ++part) {
      key += (part == 0 ? "" : ", ") + value_text(*pushing_->values[part], pushing_->position_of(row));
    }
    context_.problems.duplicate(
        pushing_->batch, pushing_->position_of(row),
        fmt::format("a duplicate on the {} side of {}: the key {} has matched already, or is waiting there",
                    side == left ? "left" : "right", name(), printable(key)));
  }

  void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task) override {
    outlet_->parallel_for(count, task);
  }

  const plan::Join& join_;
  Context context_;
  const std::vector<expr::ExprPtr> primary_key_;
  KeyDictionary keys_;
  KeyDictionary primary_keys_;
  std::array<KeyedInput, 2> inputs_;
  JoinRows rows_;
  JoinRecords records_;
  std::array<HeldWatermarks, 2> held_;
  UnmatchedLog log_;
  std::unique_ptr<join::Kernel> kernel_;
  const bool dates_deletes_;

  Outlet* outlet_ = nullptr;
  bool has_started_ = false;
  std::array<join::InputState, 2> states_;
  std::array<Watermark, 2> watermarks_;
  std::uint64_t left_deletes_ = 0;
  Time greatest_version_ = start_of_time + 1;
  std::vector<std::unique_ptr<JoinParcel>> in_turn_;
  const JoinParcel* pushing_ = nullptr;
  std::mutex late_mutex_;
  std::vector<std::pair<std::size_t, Time>> late_rows_;

  join::Frontier loaded_frontier_{2};
  std::vector<join::Record> loaded_together_;
  /// They were waiting when it was loaded, so another operator has taken them off its rows.
  std::uint64_t loaded_deletes_ = 0;
};

}  // namespace

std::unique_ptr<Stateful> make_step(const plan::Join& join, const Context& context) {
  return std::make_unique<JoinOperator>(join, context);
}

}  // namespace tenon::run
