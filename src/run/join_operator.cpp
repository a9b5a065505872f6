// Runs a join's kernel: feeds it keys, times and row ids, and turns what it says into batches and reports.

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "base/limits.h"
#include "base/names.h"
#include "data/text.h"
#include "join/saved.h"
#include "run/held_watermarks.h"
#include "run/join_parcel.h"
#include "run/join_plan.h"
#include "run/join_records.h"
#include "run/steps.h"
#include "run/unmatched_log.h"

namespace tenon::run {
namespace {

using join::Family;
using join::left;
using join::right;
using join::Side;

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
        shards_(kernel_->parts()),
        clocks_(side_clocks(join, context)),
        dates_deletes_(dates_deletes(join, context)),
        takes_turns_(takes_turns(join, context)) {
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
    if (takes_turns_) needs.add(needs.slots().turn());
    return needs;
  }

  Reading reading() const override { return reading_of(join_, context_); }

  std::unique_ptr<Parcel> prepare(std::size_t input, Batch batch) const override {
    auto rows = std::make_unique<JoinParcel>();
    static_cast<KeyedRows&>(*rows) = std::move(*inputs_[input].prepare(std::move(batch)));
    rows->side = static_cast<Side>(input);
    if (input == right && !primary_key_.empty()) {
      rows->primary_keys =
          primary_keys_.encode(std::span(rows->values).last(primary_key_.size()), rows->batch.rows);
    }
    if (!takes_turns_) rows->find_shards(shards_);
    if (!context_.input_facts(input).live) rows->segment = rows_.prepare(rows->side, *rows);
    return rows;
  }

  void accept(std::size_t /*input*/, std::unique_ptr<Parcel> parcel, Outlet& outlet) override {
    if (parcel->batch.rows == 0) return;
    start(outlet);
    std::unique_ptr<JoinParcel> rows(static_cast<JoinParcel*>(parcel.release()));
    enter(*rows);
    if (takes_turns_ && rows->turns() != nullptr) {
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
    flush();
    log_unmatched();
    // Rows that take turns are not pushed in the order in which they were kept.
    if (frees_rows() && !takes_turns_) rows_.trim(*kernel_);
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

  std::string memory_advice() const override { return memory_advice_for(join_, context_); }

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
    if (join_.rules.has_cap() || join_.sides[left].key.empty()) return std::nullopt;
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
    flush();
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

  void start(Outlet& outlet) {
    outlet_ = &outlet;
    if (!std::exchange(has_started_, true)) kernel_->advance(states_);
  }

  void enter(JoinParcel& rows) {
    const Side side = rows.side;
    if (side == right && dates_deletes_) rows.date_deletes(greatest_version_);
    if (side == left) left_deletes_ += rows.bar_deletes();
    const bool has_own_watermark = side == right && join_.rules.family == Family::asof;
    inputs_[side].arrive(
        rows, has_own_watermark ? watermarks_[right] : earlier(watermarks_[left], watermarks_[right]));
    keys_.number(rows.keys, in_parallel(*outlet_));
    primary_keys_.number(rows.primary_keys, in_parallel(*outlet_));
    held_[side].note(rows);
    rows.ids = rows_.keep(side, rows.segment ? std::move(*rows.segment) : rows_.prepare(side, rows));
    inputs_[side].show(rows, join_.number, side, rows.with_ids());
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
    const std::array<bool, 2> keeps_pace = {clocks_[left] == Clock::reading,
                                            clocks_[right] == Clock::reading};
    const std::array<Time, 2> reached = {inputs_[left].time().watermark(inputs[left]).time,
                                         inputs_[right].time().watermark(inputs[right]).time};
    for (const JoinTurn& turn : reading_order(in_turn_)) {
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

  /// A tracer names rows by their places in memory.
  bool frees_rows() const { return context_.problems.tracer() == nullptr; }

  void collect_if_due() {
    if (!frees_rows()) return;
    if (!rows_.wants_collection() && !keys_.wants_collection() && !primary_keys_.wants_collection()) return;
    flush();
    rows_.collect(*kernel_, in_parallel(*outlet_));
    const auto collect = [this](KeyDictionary& dictionary, join::Key join::Record::* key) {
      if (!dictionary.wants_collection()) return;
      dictionary.collect([&](FunctionRef<void(join::Key)> visit) {
        kernel_->visit_records([&](const join::Record& record) { visit(record.*key); });
      });
    };
    collect(keys_, &join::Record::key);
    collect(primary_keys_, &join::Record::primary_key);
  }

  /// Each shard has a few results left over. They go on together, as every later stage pays by the batch.
  void flush() {
    is_flushing_ = true;
    kernel_->flush();
    is_flushing_ = false;
    if (left_over_.size() > 0) emit(std::exchange(left_over_, {}));
  }

  void deliver(join::Results& results) override {
    if (!is_flushing_) {
      emit(std::move(results));
      return;
    }
    left_over_.append(results);
    if (left_over_.size() >= limits::chunk_rows) emit(std::exchange(left_over_, {}));
  }

  void emit(join::Results results) { outlet_->emit(rows_.defer(std::move(results))); }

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
  const std::size_t shards_;
  const std::array<Clock, 2> clocks_;
  const bool dates_deletes_;
  const bool takes_turns_;

  Outlet* outlet_ = nullptr;
  bool has_started_ = false;
  bool is_flushing_ = false;
  join::Results left_over_;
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
