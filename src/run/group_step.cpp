#include <atomic>

#include "base/limits.h"
#include "data/row_store.h"
#include "join/grouping.h"
#include "run/aggregator.h"
#include "run/held_watermarks.h"
#include "run/keyed_input.h"
#include "run/steps.h"
#include "run/window_columns.h"

namespace tenon::run {
namespace {

/// Rows are saved up until there are enough to be worth sharing among threads.
constexpr std::size_t most_saved_rows = 8 * limits::chunk_rows;

struct GroupRows : Parcel {
  std::unique_ptr<KeyedRows> keyed;
  /// Empty if there are no windows.
  Buffer<join::WindowRange> windows;
  RowAddress first = 0;
};

/// A key that may be a bound of inherited windows, and so an event time of the results.
struct TimedKey {
  std::size_t key = 0;
  EventTime time;
};

std::vector<TimedKey> timed_keys(const plan::Group& group, const Needs& needs) {
  std::vector<TimedKey> keys;
  for (std::size_t key = 0; group.inherits_windows && key < group.keys.size(); ++key) {
    if (needs.has(needs.slots().stamp(key))) keys.push_back({key, EventTime(group.keys[key])});
  }
  return keys;
}

bool assigns_windows(const plan::Group& group) { return group.time && !group.inherits_windows; }
std::size_t first_key_column(const plan::Group& group) { return assigns_windows(group) ? 2 : 0; }

std::vector<Aggregator::Wanted> wanted_aggregates(const plan::Group& group, const Needs& needs) {
  std::vector<Aggregator::Wanted> wanted;
  std::size_t column = first_key_column(group) + group.keys.size();
  for (const expr::Aggregate& aggregate : group.aggregates) {
    if (needs.has(column)) wanted.push_back({aggregate, column});
    ++column;
  }
  return wanted;
}

plan::JoinSide as_side(const plan::Group& group) {
  plan::JoinSide side{.time = group.time};
  for (const expr::ExprPtr& key : group.keys) side.key.push_back({key, /*nulls_match=*/true});
  return side;
}

class GroupStep final : public Operator {
 public:
  GroupStep(const plan::Group& group, const Context& context)
      : group_(group),
        needs_(context.needs),
        problems_(context.problems),
        dictionary_(/*nulls_match=*/true, context.shards),
        aggregator_(wanted_aggregates(group, context.needs), context.shards),
        input_(as_side(group), aggregator_.arguments(), dictionary_, context, 0, name()),
        timed_keys_(timed_keys(group, context.needs)),
        held_(input_.time(), needs(0)),
        keys_(context.slots().count()) {
    for (std::size_t shard = 0; shard < context.shards; ++shard) {
      shards_.push_back(std::make_unique<join::Grouping>(aggregator_.measures(), group.windows.per_row(),
                                                         shard, context.shards));
    }
    if (assigns_windows(group)) window_columns_.emplace(group.windows, group.time->type, needs_, 0);
  }

  std::string name() const override { return group_.time ? "the windowed GROUP BY" : "the GROUP BY"; }

  Needs needs(std::size_t /*input*/) const override {
    Needs needs = input_.needs();
    for (const TimedKey& timed : timed_keys_) timed.time.add_needs(needs);
    return needs;
  }

  Reading reading() const override { return {.ordered = {aggregator_.depends_on_arrival()}}; }

  std::unique_ptr<Parcel> prepare(std::size_t /*input*/, Batch batch) const override {
    auto rows = std::make_unique<GroupRows>();
    rows->keyed = input_.prepare(std::move(batch));
    if (const ColumnPtr& times = rows->keyed->times) {
      rows->windows.resize(times->size);
      for (std::size_t row = 0; row < times->size; ++row) {
        rows->windows[row] = times->is_null(row)
                                 ? join::WindowRange()
                                 : group_.windows.joined_by(times->values<Time>()[row], start_of_time);
      }
    }
    return rows;
  }

  void accept(std::size_t /*input*/, std::unique_ptr<Parcel> parcel, Outlet& outlet) override {
    auto& rows = static_cast<GroupRows&>(*parcel);
    KeyedRows& keyed = *rows.keyed;
    if (keyed.batch.rows == 0) return;
    counts_.rows += keyed.batch.rows;
    dictionary_.number(keyed.keys, [&](std::size_t tasks, FunctionRef<void(std::size_t)> task) {
      outlet.parallel_for(tasks, task);
    });
    if (group_.time) leave_closed_windows(rows);
    if (!timed_keys_.empty()) held_.note(keyed);
    rows.first = keys_.append(key_columns(keyed));
    saved_rows_ += keyed.batch.rows;
    saved_.push_back(std::move(rows));
    if (saved_rows_ >= most_saved_rows) work(outlet);
  }

  Progress finish_step(std::span<const Progress> inputs, Outlet& outlet) override {
    watermark_ = later(watermark_, input_.time().watermark(inputs[0]));
    first_open_ = group_.windows.first_open(watermark_.time);
    if (inputs[0].ended && counts_.rows == 0 && group_.keys.empty() && !group_.time) add_empty_group();
    const auto is_due = [&](const auto& shard) { return shard->has_window_before(first_open_); };
    if (first_open_ > closed_before_ && (!saved_.empty() || std::ranges::any_of(shards_, is_due)))
      work(outlet);

    Progress progress = combined(inputs, needs_.slots().width);
    if (window_columns_)
      window_columns_->pass(progress, {group_.windows.open_from(watermark_.time), watermark_.mover});
    Progress held = inputs[0];
    held_.pass(inputs[0], watermark_.time, held, 0);
    for (const TimedKey& timed : timed_keys_) progress.watermarks[timed.key] = timed.time.watermark(held);
    return progress;
  }

  std::size_t state_bytes() const override {
    std::size_t bytes =
        dictionary_.allocated_bytes() + aggregator_.allocated_bytes() + keys_.allocated_bytes();
    for (const auto& shard : shards_) bytes += shard->allocated_bytes();
    return bytes;
  }

  std::string memory_advice() const override {
    return group_.time ? "Declare a WATERMARK on its input, shorten its windows, or raise --memory."
                       : "Group by windows of an input that has a WATERMARK, or raise --memory.";
  }

  void report(Report& report) const override {
    if (group_.time) report.groups.push_back({counts_.rows, counts_.late, counts_.null_time, emitted_});
  }

 private:
  /// Takes each row out of the windows that its stamp has closed, and reports those that are left with none.
  void leave_closed_windows(GroupRows& rows) {
    KeyedRows& keyed = *rows.keyed;
    input_.arrive(keyed, watermark_);
    const join::Arrivals arrivals = keyed.arrivals();
    for (std::size_t row = 0; row < arrivals.size; ++row) {
      if ((arrivals.flag(row) & join::null_time) != 0) {
        ++counts_.null_time;
        continue;
      }
      const Time stamp = arrivals.stamp(row, watermark_.time);
      if (stamp <= arrivals.times[row]) continue;
      join::WindowRange& windows = rows.windows[row];
      windows = group_.windows.joined_by(arrivals.times[row], stamp);
      if (!windows.empty()) continue;
      ++counts_.late;
      input_.report_late(keyed, row, group_.windows.end(windows.last) - 1, group_.on_late);
    }
  }

  /// The keys, where they stand in the results.
  Batch key_columns(const KeyedRows& rows) const {
    Batch keys = needs_.slots().empty_batch(rows.batch.rows);
    for (std::size_t key = 0; key < group_.keys.size(); ++key)
      keys.columns[first_key_column(group_) + key] = rows.values[key];
    for (const TimedKey& timed : timed_keys_)
      keys.columns[needs_.slots().stamp(timed.key)] = timed.time.stamps(rows.batch);
    needs_.prune(keys);
    return keys;
  }

  // It is made by a row whose steps are never run.
  void add_empty_group() {
    const join::Key key = 0;
    shards_[join::shard_of(key, shards_.size())]->add({.keys = {&key, 1}});
  }

  /// Adds the saved rows, and gives the windows that have closed.
  void work(Outlet& outlet) {
    const RowStore::View keys = keys_.view();
    outlet.parallel_for(shards_.size(), [&](std::size_t shard) {
      join::Grouping& groups = *shards_[shard];
      for (const GroupRows& rows : saved_) {
        const KeyedRows& keyed = *rows.keyed;
        const std::span<const FoldStep> steps =
            groups.add({keyed.keys.words, rows.windows.data(), rows.first});
        aggregator_.update(shard, {.steps = steps, .slots = groups.slots(), .times = keyed.arrivals().times},
                           std::span(keyed.values).subspan(group_.keys.size()));
      }
      groups.close_before(first_open_, [&](const join::Grouping::Results& results) {
        emitted_ += results.rows.size();
        emit_answers(
            answers_of(shard, results),
            [keys, rows = std::vector(results.rows.begin(), results.rows.end())] {
              return keys.gather(rows);
            },
            problems_, outlet);
      });
    });
    saved_.clear();
    saved_rows_ = 0;
    closed_before_ = first_open_;
    if (first_open_ != end_of_time) collect();
  }

  AggregateAnswers answers_of(std::size_t shard, const join::Grouping::Results& results) {
    AggregateAnswers answers{needs_.slots().empty_batch(results.rows.size())};
    aggregator_.run(shard, results.tape, {}, answers);
    if (window_columns_) window_columns_->fill(answers.batch, results.windows, nullptr);
    return answers;
  }

  void collect() {
    const auto visit_groups = [&](FunctionRef<void(join::Key, RowAddress&)> visit) {
      for (const auto& shard : shards_) shard->visit_groups(visit);
    };
    if (keys_.wants_collection()) {
      keys_.collect(
          [&](auto visit) { visit_groups([&](join::Key /*key*/, RowAddress& row) { visit(row); }); });
    }
    if (group_.time && dictionary_.wants_collection()) {
      dictionary_.collect(
          [&](auto visit) { visit_groups([&](join::Key key, RowAddress& /*row*/) { visit(key); }); });
    }
  }

  const plan::Group& group_;
  const Needs& needs_;
  Problems& problems_;
  KeyDictionary dictionary_;
  Aggregator aggregator_;
  KeyedInput input_;
  std::vector<TimedKey> timed_keys_;
  HeldWatermarks held_;
  std::optional<WindowColumns> window_columns_;
  /// The `key_columns` of a row of each group.
  RowStore keys_;
  std::vector<std::unique_ptr<join::Grouping>> shards_;

  std::vector<GroupRows> saved_;
  std::size_t saved_rows_ = 0;
  Watermark watermark_;
  std::int64_t first_open_ = start_of_time;
  std::int64_t closed_before_ = start_of_time;

  GroupReport counts_;
  std::atomic<std::uint64_t> emitted_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_step(const plan::Group& group, const Context& context) {
  return std::make_unique<GroupStep>(group, context);
}

}  // namespace tenon::run
