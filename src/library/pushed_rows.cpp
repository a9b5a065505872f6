#include "library/pushed_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "base/names.h"
#include "library/values.h"
#include "run/piece.h"
#include "sql/graph.h"

namespace tenon::detail {
namespace {

class DecodedBlock final : public run::Block {
 public:
  explicit DecodedBlock(run::Decoded rows) : rows_(std::move(rows)) {}
  run::Decoded decode() override { return std::move(rows_); }

 private:
  run::Decoded rows_;
};

/// A row's place is its stream's name and its number there.
class StoredPartition final : public run::Partition {
 public:
  StoredPartition(std::string name, std::deque<run::Decoded> blocks)
      : name_(std::move(name)), blocks_(std::move(blocks)) {}

  const std::string& name() const override { return name_; }
  std::uint64_t size_hint() const override { return 0; }
  std::string record_as_json(std::string_view text) const override { return std::string(text); }

  run::Read read(std::size_t /*bytes*/) override {
    if (blocks_.empty()) return {.supply = run::Supply::ended};
    auto block = std::make_unique<DecodedBlock>(std::move(blocks_.front()));
    blocks_.pop_front();
    return {std::move(block)};
  }

 private:
  std::string name_;
  std::deque<run::Decoded> blocks_;
};

}  // namespace

void PushedRows::add_stream(std::size_t number, const plan::Source& source) {
  const std::lock_guard lock(mutex_);
  Stream& stream = streams_[number];
  stream.source = source;
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    stream.width += source.columns[i].expression ? 0 : 1;
    if (same_name(source.columns[i].field.name, sql::insert_time_column)) stream.time_column = i;
  }
}

PushResult PushedRows::push(std::size_t number, std::span<const SqlValue> row, bool may_wait) {
  std::unique_lock lock(mutex_);
  Stream& stream = streams_.at(number);
  const auto can_go_on = [&] { return is_over_ || stream.is_closed || live_rows_ < capacity_; };
  if (may_wait && !is_inside_run) has_room_.wait(lock, can_go_on);
  if (is_over_ || stream.is_closed) return PushResult::closed;
  if (!may_wait && !can_go_on()) return PushResult::full;

  std::deque<Stretch>& queue = has_started_ ? live_ : stream.stored;
  if (!queue.empty() && queue.back().stream == number && queue.back().numbers.size() < limits::chunk_rows) {
    append(stream, row, queue.back());
  } else {
    Stretch stretch{number};
    for (const plan::SourceColumn& column : stream.source.columns)
      stretch.columns.push_back(make_column(column.field.type));
    append(stream, row, stretch);
    queue.push_back(std::move(stretch));
    if (wake_ && queue.size() == 1) wake_();
  }
  if (has_started_) ++live_rows_;
  return PushResult::accepted;
}

void PushedRows::append(Stream& stream, std::span<const SqlValue> row, Stretch& stretch) {
  const auto place = [&] { return fmt::format("{}:{}", printable(stream.source.name), stream.rows + 1); };
  const bool lacks_time = stream.time_column && row.size() + 1 == stream.width;
  if (row.size() != stream.width && !lacks_time) {
    throw Error(fmt::format("{}: this row has {} values, and the stream takes {}", place(), row.size(),
                            stream.width - (stream.time_column ? 1 : 0)));
  }
  if (lacks_time) {
    last_time_ = std::max<MicrosecondTime>(
        last_time_, std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
  }
  const SqlValue now(last_time_);
  for (std::size_t i = 0, given = 0; i < stretch.columns.size(); ++i) {
    Column& column = *stretch.columns[i];
    if (stream.source.columns[i].expression) {
      column.append_null();
      continue;
    }
    const std::string problem =
        append_value(column, lacks_time && i == stream.time_column ? now : row[given++]);
    if (problem.empty()) continue;
    for (const auto& begun : stretch.columns) begun->truncate(stretch.numbers.size());
    throw Error(fmt::format("{}: column \"{}\": {}", place(), printable(stream.source.columns[i].field.name),
                            problem));
  }
  stretch.numbers.push_back(++stream.rows);
}

void PushedRows::close(std::size_t stream) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(streams_.at(stream).is_closed, true)) return;
  live_.push_back({stream});
  has_room_.notify_all();
  if (wake_) wake_();
}

void PushedRows::start() {
  const std::lock_guard lock(mutex_);
  has_started_ = true;
}

void PushedRows::finish() {
  const std::lock_guard lock(mutex_);
  is_over_ = true;
  has_room_.notify_all();
}

run::Decoded PushedRows::decoded(const Stream& stream, Stretch stretch) {
  run::Decoded rows{{stretch.numbers.size(), {stretch.columns.begin(), stretch.columns.end()}},
                    std::move(stretch.numbers)};
  if (stream.wants_records) rows.records = run::records_as_json(stream.source, rows.batch);
  return rows;
}

std::unique_ptr<run::Partition> PushedRows::open_stored(std::size_t number, const run::Wanted& wanted) {
  const std::lock_guard lock(mutex_);
  Stream& stream = streams_.at(number);
  stream.wants_records = wanted.records;
  std::deque<run::Decoded> blocks;
  for (Stretch& stretch : stream.stored) blocks.push_back(decoded(stream, std::move(stretch)));
  stream.stored.clear();
  return std::make_unique<StoredPartition>(stream.source.name, std::move(blocks));
}

std::optional<run::Pushes::Arrival> PushedRows::take() {
  const std::lock_guard lock(mutex_);
  if (live_.empty()) return std::nullopt;
  Stretch stretch = std::move(live_.front());
  live_.pop_front();
  Arrival arrival{stretch.stream};
  if (stretch.columns.empty()) return arrival;
  live_rows_ -= stretch.numbers.size();
  has_room_.notify_all();
  arrival.rows = decoded(streams_.at(arrival.source), std::move(stretch));
  return arrival;
}

void PushedRows::on_arrival(std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  wake_ = std::move(wake);
}

}  // namespace tenon::detail
