#include "live/stage.h"

#include <gtest/gtest.h>

#include <sstream>

#include "data/text.h"
#include "run/dead_letters.h"
#include "sql/compile.h"

namespace tenon::live {
namespace {

class Block final : public run::Block {
 public:
  explicit Block(run::Decoded rows) : rows_(std::move(rows)) {}
  run::Decoded decode() override { return std::move(rows_); }

 private:
  run::Decoded rows_;
};

void append(Column& column, const std::string& text) {
  if (text.empty()) return column.append_null();
  if (column.type.is_timestamp()) return column.append_value(std::stoll(text) * 1'000'000);
  ASSERT_TRUE(append_parsed(column, text)) << text;
}

std::string text_of(const Column& column, std::size_t row) {
  if (column.is_null(row)) return "";
  return column.type.is_timestamp() ? std::to_string(column.values<Time>()[row] / 1'000'000)
                                    : value_text(column, row);
}

}  // namespace

class Stage::Partition final : public run::Partition {
 public:
  Partition(Stage& stage, std::string name, const plan::Source& source)
      : stage_(stage), name_(std::move(name)), source_(source) {}
  ~Partition() override { set_wake(nullptr); }

  const std::string& name() const override { return name_; }
  std::uint64_t size_hint() const override { return 0; }
  std::string record_as_json(std::string_view text) const override { return '"' + std::string(text) + '"'; }
  void commit() override { ++stage_.commits; }
  void on_arrival(const std::function<void()>& wake) override { set_wake(wake); }

  run::Read read(std::size_t /*bytes*/) override {
    constexpr std::size_t block_rows = 100;
    const std::lock_guard lock(stage_.mutex_);
    Queue& queue = stage_.queues_[name_];
    auto& rows = queue.rows_and_liveness;
    stage_.looks_ = 0;
    if (rows.empty()) return {.supply = queue.supply};

    const bool is_live = rows.front().second;
    std::vector<std::shared_ptr<Column>> columns;
    for (const plan::SourceColumn& column : source_.columns)
      columns.push_back(make_column(column.field.type));
    const auto deletes = make_column(Type::boolean());
    const auto records = make_column(Type::string());
    Buffer<std::uint64_t> lines;
    for (; !rows.empty() && rows.front().second == is_live && lines.size() < block_rows; rows.pop_front()) {
      const std::string& row = rows.front().first;
      deletes->append_value<std::uint8_t>(row.starts_with('-') ? 1 : 0);
      std::istringstream values(row.substr(row.starts_with('-') ? 1 : 0));
      for (const auto& column : columns) {
        std::string value;
        std::getline(values, value, ',');
        append(*column, value);
      }
      records->append_text(row);
      lines.push_back(++queue.lines);
    }
    run::Decoded decoded{{lines.size(), {columns.begin(), columns.end()}}, std::move(lines), records};
    if (source_.changes) decoded.deletes = deletes;
    return {std::make_unique<Block>(std::move(decoded)), rows.empty() ? queue.supply : run::Supply::backlog,
            is_live};
  }

 private:
  void set_wake(std::function<void()> wake) {
    const std::lock_guard lock(stage_.mutex_);
    stage_.queues_[name_].wake = std::move(wake);
  }

  Stage& stage_;
  std::string name_;
  const plan::Source& source_;
};

class Stage::Sink final : public run::Sink {
 public:
  Sink(Stage& stage, std::size_t width) : stage_(stage), width_(width) {}

  run::Encoded encode(const Batch& batch) const override { return {.batch = batch}; }
  void prepare() override {}
  void commit() override {}

  void write(run::Encoded encoded) override {
    const Batch& batch = encoded.batch;
    const ColumnPtr deletes = batch.columns.size() > width_ ? batch.columns.back() : nullptr;
    const std::lock_guard lock(stage_.mutex_);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const bool is_delete = deletes && deletes->values<std::uint8_t>()[row] != 0;
      std::string line = is_delete ? "-" : "";
      for (std::size_t i = 0; i < (is_delete ? 1 : width_); ++i)
        line += (i == 0 ? "" : ",") + text_of(*batch.columns[i], row);
      stage_.results_.push_back(line);
    }
  }

  void tick() override {
    const std::lock_guard lock(stage_.mutex_);
    stage_.looks_ = 0;
  }

 private:
  Stage& stage_;
  std::size_t width_;
};

Stage::~Stage() = default;

plan::InputDescription Stage::describe_input(const plan::Options& options, const Schema& declared) {
  using Changes = plan::InputDescription::Changes;
  return {.columns = declared,
          .endless = true,
          .changes = options.back().name == "changes" ? Changes::always : Changes::never};
}

run::OpenSource Stage::open_source(const plan::Source& source, const run::Wanted& /*wanted*/) {
  run::OpenSource opened;
  for (const std::string& name : source.options->front().values)
    opened.partitions.push_back(std::make_unique<Partition>(*this, name, source));
  return opened;
}

std::unique_ptr<run::Sink> Stage::open_sink(const plan::Sink& /*sink*/, const Schema& schema) {
  return std::make_unique<Sink>(*this, schema.size());
}

std::string Stage::check(const std::string& script) {
  try {
    plan_ = sql::compile(script, *this, {"script"});
    return plan_.notices.empty() ? "" : plan_.notices.front();
  } catch (const sql::ScriptError& error) {
    return error.what();
  }
}

void Stage::start(const std::string& script) {
  plan_ = sql::compile(script, *this, {"script"});
  is_running_ = true;
  thread_ = std::jthread([this](const std::stop_token& drain) {
    const auto note = [this](Lines& lines, const std::string& line) {
      const std::lock_guard lock(mutex_);
      lines.push_back(line);
    };
    run::Settings settings{.drain = drain, .status = &status};
    settings.on_warning = [&](const std::string& warning) { note(warnings_, warning); };
    settings.on_unmatched = [&](const run::UnmatchedRow& row) { note(unmatched_, as_json(row)); };
    settings.now_ns = [this] {
      const std::lock_guard lock(mutex_);
      ++looks_;
      changed_.notify_all();
      return now_ns_.load();
    };
    EXPECT_NO_THROW(report_ = run::execute(plan_, *this, settings));
    const std::lock_guard lock(mutex_);
    is_running_ = false;
    changed_.notify_all();
  });
}

Lines Stage::send(const std::string& partition, const Lines& rows) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[partition];
  for (const std::string& row : rows) queue.rows_and_liveness.emplace_back(row, is_running_);
  const run::Supply supply = queue.supply;
  lock.unlock();
  return set(partition, supply);
}

Lines Stage::set(const std::string& partition, run::Supply supply) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[partition];
  queue.supply = supply;
  const std::function<void()> wake = queue.wake;
  lock.unlock();
  if (wake) wake();
  return settle();
}

Lines Stage::wait(std::int64_t seconds) {
  now_ns_ += seconds * ns_per_second;
  return settle();
}

// On one thread, the run is at rest when it has looked at the clock a few times and done nothing in between.
Lines Stage::settle() {
  constexpr int idle_looks = 4;
  std::unique_lock lock(mutex_);
  now_ns_ += limits::tick_ns;
  looks_ = 0;
  changed_.wait(lock, [this] { return looks_ >= idle_looks || !is_running_; });
  return std::exchange(results_, {});
}

run::Report Stage::drain() {
  thread_.request_stop();
  thread_.join();
  return report_;
}

Lines Stage::warnings() {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

Lines Stage::unmatched() {
  const std::lock_guard lock(mutex_);
  return unmatched_;
}

}  // namespace tenon::live
