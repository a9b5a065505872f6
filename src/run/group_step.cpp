#include <fmt/core.h>

#include <atomic>

#include "base/limits.h"
#include "data/row_store.h"
#include "join/grouping.h"
#include "join/saved.h"
#include "run/aggregator.h"
#include "run/held_watermarks.h"
#include "run/keyed_input.h"
#include "run/saved_rows.h"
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

/// The columns of saved groups. The slots of the results follow, with the keys in them.
enum GroupColumn : std::uint8_t {
  first_window_column = KeyDictionary::Speller::columns,
  last_window_column,
  accumulators_column,
  group_keys_column,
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

class GroupStep final : public Stateful {
 public:
  GroupStep(const plan::Group& group, const Context& context)
      : group_(group),
        context_(context),
        needs_(context.needs),
        problems_(context.problems),
        dictionary_(/*nulls_match=*/true, context.shards),
        aggregator_(wanted_aggregates(group, context.needs), context.shards),
        input_(as_side(group), aggregator_.arguments(), dictionary_, context, 0, name()),
        timed_keys_(timed_keys(group, context.needs)),
        held_(input_.time(), needs(0)),
        keys_(context.slots().count()) {
    for (std::size_t shard = 0; shard < context.shards; ++shard) {
      shards_.push_back(
          std::make_unique<join::Grouping>(aggregator_.measures(), group.windows.per_row(), shard));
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
    rows->keyed->find_shards(shards_.size());
    rows->batch = rows->keyed->batch;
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
    has_rows_ = true;
    dictionary_.number(keyed.keys, in_parallel(outlet));
    keyed.find_shards(shards_.size());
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
    if (inputs[0].ended && !has_rows_ && group_.keys.empty() && !group_.time) add_empty_group();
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

  Fit fit() const override {
    const join::Windows& windows = group_.windows;
    Fit fit{.shape = {{"kind", "group"},
                      {"keys", signature(group_.keys)},
                      {"time", signature(group_.time)},
                      {"windows", fmt::format("{} {} {} {}", windows.size, windows.slide, windows.offset,
                                              group_.inherits_windows)},
                      {"aggregates", fmt::format("{} {}", aggregator_.signature(), needs_.slots().width)},
                      {"input's columns", std::to_string(context_.input_schema(0).size())}},
            .conduct = std::to_string(static_cast<int>(group_.on_late))};
    const Schema& results = context_.node.schema;
    for (std::size_t key = 0; key < group_.keys.size(); ++key) {
      const std::size_t column = first_key_column(group_) + key;
      if (needs_.has(column)) fit.kept.push_back(fmt::format("{} {}", key, results[column].name));
    }
    return fit;
  }

  std::optional<Division> division() const override {
    if (group_.keys.empty()) return std::nullopt;
    return Division{.keys = {group_.keys}, .nulls_match = true};
  }

  void save(Saver& saver, Outlet& outlet) override {
    if (!saved_.empty()) work(outlet);
    ByteWriter head;
    head.put(watermark_, has_rows_);
    held_.save(head);
    saver.head(head.view());
    const KeyDictionary::Speller speller(dictionary_);
    for (std::size_t shard = 0; shard < shards_.size(); ++shard) save_shard(shard, speller, saver);
  }

  void load_head(ByteReader& head, Outlet& /*outlet*/) override {
    watermark_ = later(watermark_, head.get<Watermark>());
    has_rows_ |= head.get<bool>();
    held_.load(head);
    closed_before_ = first_open_ = group_.windows.first_open(watermark_.time);
  }

  void load_rows(Batch batch, Outlet& outlet) override {
    Batch key_values = saved_columns(batch, group_keys_column, needs_.slots().count());
    require_rows(key_values, context_.node.schema, needs_, [this](std::size_t column) {
      return column < first_key_column(group_) || column >= first_key_column(group_) + group_.keys.size();
    });
    needs_.prune(key_values);
    const RowAddress first = keys_.append(std::move(key_values));
    KeyWords keys = dictionary_.from_spelling(batch.columns);
    dictionary_.number(keys, in_parallel(outlet));
    Buffer<join::WindowRange> windows(batch.rows);
    std::ranges::transform(saved_words<std::int64_t>(batch, first_window_column),
                           saved_words<std::int64_t>(batch, last_window_column), windows.begin(),
                           [](std::int64_t from, std::int64_t to) { return join::WindowRange{from, to}; });
    for (const join::WindowRange range : windows) join::require_possible(group_.windows, range);
    const Column& accumulators = saved_texts(batch, accumulators_column);
    const join::KeyShards key_shards(keys.words, shards_.size());
    for (std::size_t shard = 0; shard < shards_.size(); ++shard) {
      for (const FoldStep& step : shards_[shard]->add({keys.words, windows.data(), first, &key_shards}))
        aggregator_.merge_saved(shard, step.target, accumulators.text(step.source));
    }
  }

 private:
  void save_shard(std::size_t shard, const KeyDictionary::Speller& speller, Saver& saver) {
    Buffer<join::Key> keys;
    Buffer<RowAddress> rows;
    Buffer<join::WindowRange> windows;
    auto accumulators = make_column(Type::string());
    const auto flush = [&] {
      if (keys.empty()) return;
      Batch batch{keys.size(), std::vector<ColumnPtr>(group_keys_column)};
      speller.spell(word_column(keys, std::identity()), batch.columns);
      batch.columns[first_window_column] = word_column(windows, &join::WindowRange::first);
      batch.columns[last_window_column] = word_column(windows, &join::WindowRange::last);
      batch.columns[accumulators_column] = std::exchange(accumulators, make_column(Type::string()));
      std::ranges::move(keys_.view().gather(rows).columns, std::back_inserter(batch.columns));
      saver.rows(std::move(batch));
      keys.clear();
      rows.clear();
      windows.clear();
    };
    shards_[shard]->export_panes(
        [&](join::Key key, RowAddress row, join::WindowRange range, std::uint32_t slot) {
          keys.push_back(key);
          rows.push_back(row);
          windows.push_back(range);
          aggregator_.save(shard, slot, *accumulators);
          if (keys.size() == limits::chunk_rows || accumulators->data.size() > limits::block_bytes) flush();
        });
    flush();
  }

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
            groups.add({keyed.keys.words, rows.windows.data(), rows.first, keyed.arrivals().key_shards});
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
  const Context context_;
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

  bool has_rows_ = false;
  GroupReport counts_;
  std::atomic<std::uint64_t> emitted_ = 0;
};

}  // namespace

std::unique_ptr<Stateful> make_step(const plan::Group& group, const Context& context) {
  return std::make_unique<GroupStep>(group, context);
}

}  // namespace tenon::run
