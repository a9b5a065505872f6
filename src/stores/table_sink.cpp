#include "stores/table_sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "base/limits.h"
#include "base/names.h"
#include "connect/option_values.h"
#include "data/compare.h"
#include "data/gather.h"
#include "stores/asker.h"
#include "stores/checkpoint_table.h"
#include "stores/options.h"

namespace tenon::stores {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

const Spellings size_names = {"batch_size", "sink.buffer-flush.max-rows"};
const Spellings wait_names = {"max_wait", "sink.buffer-flush.interval"};
const Spellings retries_names = {"retries", "sink.max-retries"};

class TableSink final : public run::Sink, private run::Transactional {
 public:
  TableSink(const Server& server, const SinkTables& tables, const plan::Sink& sink, const Schema& schema,
            const connect::Surroundings& surroundings)
      : name_(sink.name),
        destination_(
            fmt::format("the {} table {} of the sink \"{}\"", server.kind, tables.results, sink.name)),
        checkpoints_relation_(tables.checkpoints),
        schema_(schema),
        batching_(sink.options.value()),
        surroundings_(surroundings),
        target_{.relation = tables.results, .key = sink.primary_key},
        outage_(server_for(server.kind, sink.name), surroundings),
        link_(server.for_purpose({.writes = true}), batching_.retries, outage_, stop_.get_token()) {
    if (batching_.warning)
      surroundings.warn(fmt::format("the sink \"{}\" {}", printable(name_), *batching_.warning));
    if (!server.exists) return;
    try {
      bind(*server.connect({.writes = true}, {}));
    } catch (const Error& error) {
      throw UsageError(cannot_write(error.what()));
    }
  }

  run::Encoded encode(const Batch& batch) const override {
    for (const std::size_t part : target_.key) {
      const Column& column = *batch.columns[part];
      for (std::size_t row = 0; column.may_have_nulls() && row < batch.rows; ++row) {
        if (column.is_null(row))
          throw Error(cannot_write(fmt::format("a row's key \"{}\" is NULL", printable(schema_[part].name))));
      }
    }
    return {.batch = batch};
  }

  void write(run::Encoded encoded) override {
    gather(encoded.batch, [this] { commit_waiting(); });
  }

  void tick() override {
    if (!waiting_.empty() && Clock::now() - waiting_since_ >= batching_.max_wait) commit_waiting();
  }

  void interrupt() override { stop_.request_stop(); }

  void prepare() override {
    if (!waiting_.empty()) return commit_waiting();
    if (target_.columns.empty()) run([](Database& /*database*/) {});
  }

  void commit() override {}
  run::Transactional* transactional() override { return this; }

 private:
  struct Changes {
    Batch rows;
    Batch deletes;
  };

  std::string destination() const override { return destination_; }

  std::uint64_t last_delivered(const std::string& job) override {
    CheckpointTable& checkpoints = checkpoints_.emplace(checkpoints_relation_, job, destination_);
    std::uint64_t checkpoint = 0;
    ask([&](Database& database) { checkpoint = checkpoints.last_committed(database); });
    return checkpoint;
  }

  void deliver(std::uint64_t checkpoint, Results results) override {
    run([&](Database& database) {
      const auto write_waiting = [&] {
        const Changes changes = take_waiting();
        database.write(target_, changes.rows, changes.deletes);
      };
      checkpoints_.value().commit_once(database, checkpoint, [&] {
        forget_waiting();
        results([&](const run::Encoded& encoded) { gather(encoded.batch, write_waiting); });
        if (!waiting_.empty()) write_waiting();
      });
    });
  }

  std::string cannot_write(std::string_view cause) const {
    return fmt::format("cannot write to \"{}\": {}", printable(name_), cause);
  }

  /// Does nothing if the table is not there.
  void bind(Database& database) {
    const std::optional<Table> table = database.describe(target_.relation);
    if (!table) return;
    Target target = target_;
    for (const Field& field : schema_) target.columns.push_back({field, table->column(field.name)});
    database.check_write(target);
    target_.columns = std::move(target.columns);
  }

  void create(Database& database) {
    std::string columns = joined(schema_.size(), ", ", [&](std::size_t i) {
      return quoted_name(schema_[i].name) + " " + database.column_type(schema_[i].type);
    });
    const auto key_name = [this](std::size_t part) { return quoted_name(schema_[target_.key[part]].name); };
    if (!target_.key.empty())
      columns += fmt::format(", PRIMARY KEY ({})", joined(target_.key.size(), ", ", key_name));
    create_table(database, target_.relation, fmt::format("CREATE TABLE {} ({})", target_.relation, columns));
    bind(database);
    if (target_.columns.empty()) throw Error("the table was dropped as soon as it was created");
  }

  void ask(FunctionRef<void(Database&)> request) {
    try {
      link_.run(request);
    } catch (const run::Overtaken&) {
      throw;
    } catch (const Error& error) {
      throw Error(cannot_write(error.what()));
    }
  }

  /// Once the table is there.
  void run(FunctionRef<void(Database&)> request) {
    surroundings_.note_delivery();
    ask([&](Database& database) {
      if (target_.columns.empty()) create(database);
      request(database);
    });
  }

  /// `on_full` takes the rows that wait.
  void gather(const Batch& batch, FunctionRef<void()> on_full) {
    for (std::size_t first = 0; first < batch.rows;) {
      const std::size_t count = std::min(batch.rows - first, batching_.size - waiting_rows_);
      if (waiting_.empty()) waiting_since_ = Clock::now();
      waiting_.push_back(count == batch.rows ? batch : slice(batch, first, count));
      waiting_rows_ += count;
      first += count;
      for (const ColumnPtr& column : waiting_.back().columns)
        waiting_bytes_ += column ? column->allocated_bytes() : 0;
      if (waiting_rows_ == batching_.size || waiting_bytes_ >= limits::sink_batch_bytes) on_full();
    }
  }

  void forget_waiting() {
    waiting_.clear();
    waiting_rows_ = waiting_bytes_ = 0;
  }

  Changes take_waiting() {
    Changes changes{concatenate(waiting_)};
    forget_waiting();
    if (!target_.key.empty()) changes.deletes = keep_last_of_each_key(changes.rows);
    return changes;
  }

  void commit_waiting() {
    const Changes changes = take_waiting();
    run([&](Database& database) {
      database.begin();
      database.write(target_, changes.rows, changes.deletes);
      database.commit([&] { warn_of_doubt(changes.rows.rows); });
    });
  }

  // Under a key, writing a batch twice does no harm.
  void warn_of_doubt(std::size_t rows) const {
    if (!target_.key.empty()) return;
    surroundings_.warn(
        fmt::format("the connection of \"{}\" was lost during a commit. Its {} will be written again, and "
                    "may stand twice; a "
                    "PRIMARY KEY on the sink would prevent that.",
                    printable(name_), counted(rows, "row")));
  }

  /// Leaves the rows that no later one replaces or deletes, and returns the keys whose last word is a delete.
  Batch keep_last_of_each_key(Batch& rows) const {
    const ColumnPtr deletes = std::move(rows.columns.back());
    rows.columns.pop_back();
    Batch keys{rows.rows};
    for (const std::size_t part : target_.key) keys.columns.push_back(rows.columns[part]);
    std::unordered_set<std::string> seen(rows.rows);
    std::array<Buffer<std::uint32_t>, 2> kept_and_deleted;
    Buffer<char> bytes;
    for (auto row = static_cast<std::uint32_t>(rows.rows); row-- > 0;) {
      bytes.clear();
      for (const ColumnPtr& part : keys.columns) append_key_bytes(*part, row, bytes);
      const bool is_delete = deletes && deletes->values<std::uint8_t>()[row] != 0;
      if (seen.emplace(bytes.begin(), bytes.end()).second) kept_and_deleted[is_delete ? 1 : 0].push_back(row);
    }
    std::ranges::reverse(kept_and_deleted[0]);
    rows = take(rows, kept_and_deleted[0]);
    return take(keys, kept_and_deleted[1]);
  }

  const std::string name_;
  const std::string destination_;
  const std::string checkpoints_relation_;
  const Schema schema_;
  const Batching batching_;
  const connect::Surroundings surroundings_;
  /// It has no columns until the table is there.
  Target target_;
  std::stop_source stop_;
  connect::Outage outage_;
  Link<Database> link_;
  std::optional<CheckpointTable> checkpoints_;

  std::vector<Batch> waiting_;
  std::size_t waiting_rows_ = 0;
  std::size_t waiting_bytes_ = 0;
  Clock::time_point waiting_since_;
};

}  // namespace

Batching::Batching(const plan::Options& options) {
  constexpr std::uint64_t most = 1'000'000;
  const plan::Option* given_size = find_any(options, size_names);
  if (given_size != nullptr) size = connect::count_value(*given_size, 1, most);
  if (const plan::Option* wait = find_any(options, wait_names)) max_wait = connect::span_value(*wait);
  if (const plan::Option* count = find_any(options, retries_names))
    retries.count = connect::count_value(*count, 0, most);
  const std::string pair =
      fmt::format("has batches of {} and a wait of {}", counted(size, "row"), span_text(max_wait.count()));
  if (given_size != nullptr && size > 100 && max_wait < 1s)
    warning = pair + ", so few batches may fill before they go.";
  if (size < 10 && max_wait > 10s) warning = pair + ", so a row may wait long for very few others.";
}

std::vector<std::string> Batching::option_names() {
  std::vector<std::string> all;
  for (const Spellings names : {size_names, wait_names, retries_names})
    all.insert(all.end(), names.begin(), names.end());
  return all;
}

std::unique_ptr<run::Sink> write_table(const Server& server, const SinkTables& tables, const plan::Sink& sink,
                                       const Schema& schema, const connect::Surroundings& surroundings) {
  return std::make_unique<TableSink>(server, tables, sink, schema, surroundings);
}

}  // namespace tenon::stores
