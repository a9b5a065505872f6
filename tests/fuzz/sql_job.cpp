#include <fmt/core.h>

#include "data/text.h"
#include "fuzz/saved_jobs.h"
#include "run/engine.h"
#include "sql/compile.h"

namespace tenon::fuzz {
namespace {

constexpr auto queries = std::to_array<std::string_view>({
    "a.id, b.tags FROM a FULL JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts - 3s AND a.ts + 9s",
    "a.k, b.price FROM a FULL JOIN b ON a.id = b.id AND a.price < b.price + 1",
    "a.id, b.id AS b FROM hop(a, ts, 5s, 10s) a LEFT ONE TO ONE JOIN hop(b, ts, 5s, 10s) b ON a.k = b.k",
    "a.id, b.ts FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.ts >= b.ts WITH (wait = 'watermark')",
    "a.id, b.price FROM a LATEST JOIN b ON a.k = b.k",
    "a.id, p.id AS p FROM a LEFT JOIN p ON a.k = p.k",
    "key, sum(a.id) AS s, list(b.k) AS l FROM a FULL AGGREGATE JOIN b ON a.k = b.k WITHIN 20s WITH (wait = "
    "'watermark')",
    "k, avg(price), min(k), set(id), stddev_pop(id), count(*) FROM hop(a, ts, 10s, 30s) GROUP BY k, "
    "window_start",
    "approx_count_distinct(id), count(DISTINCT k), sum(price), last(tags) FROM a",
    "id, tags FROM a ORDER BY k, id LIMIT 7",
    "id FROM a UNION ALL SELECT id FROM b LIMIT 12",
    "a.id, b.k FROM a LEFT LATEST JOIN b ON a.id = b.id + 2 WITH (grace = '1s')",
    "a.tags, b.id FROM a FULL JOIN b ON a.k = b.k WITH (max_capacity = 3)",
    "a.id, max(b.ts), median(b.price), set(b.tags) FROM a LEFT AGGREGATE JOIN b ON a.k = b.k WITHIN 20s WITH "
    "(slice = '5s')",
});

/// Blocks of two rows. A position is the number of the next block.
class CountingPartition final : public run::Partition {
 public:
  CountingPartition(const plan::Source& source, const run::Resumption& resumption, bool ends)
      : source_(source), is_known_(!resumption.bookmarks.empty()), ends_(ends) {
    if (is_known_ && !resumption.rereads)
      next_ = ByteReader(resumption.bookmarks[0].position).get<std::uint8_t>();
  }

  const std::string& name() const override { return source_.name; }
  std::uint64_t size_hint() const override { return 0; }
  std::string record_as_json(std::string_view /*text*/) const override { return "{}"; }
  run::Start start() const override {
    return {position(), is_known_ ? std::optional<std::size_t>(0) : std::nullopt};
  }

  run::Read read(std::size_t /*bytes*/) override {
    const int blocks = ends_ ? 5 : 3;
    if (next_ >= blocks) return {.supply = ends_ ? run::Supply::ended : run::Supply::caught_up};
    auto block = std::make_unique<TwoRows>(source_, 2 * next_++);
    return {.block = std::move(block), .is_live = next_ > 2, .position = position()};
  }

 private:
  struct TwoRows final : run::Block {
    TwoRows(const plan::Source& source, int first) {
      std::vector<std::shared_ptr<Column>> columns;
      for (const auto& column : source.columns) columns.push_back(make_column(column.field.type));
      for (const int id : {first, first + 1}) {
        append_parsed(*columns[0], std::to_string(id));
        columns[1]->append_text(id % 3 == 0                         ? "a key too long for a word"
                                : source.name == "b" && id % 3 == 1 ? "x"
                                                                    : "y");
        append_parsed(*columns[2], fmt::format("2025-01-01 00:00:{:02}", id * 4));
        append_parsed(*columns[3], fmt::format("{}.25", id));
        columns[4]->children[0]->append_text("t");
        columns[4]->finish_nested();
        rows.lines.push_back(id + 1);
      }
      rows.batch = {2, {columns.begin(), columns.end()}};
    }
    run::Decoded decode() override { return std::move(rows); }

    run::Decoded rows;
  };

  std::string position() const { return {static_cast<char>(next_)}; }

  const plan::Source& source_;
  bool is_known_;
  bool ends_;
  int next_ = 0;
};

class PrintingSink final : public run::Sink {
 public:
  explicit PrintingSink(bool is_whole_file) : is_whole_file_(is_whole_file) {}

  run::Encoded encode(const Batch& batch) const override {
    run::Encoded encoded;
    for (const ColumnPtr& column : batch.columns) {
      for (std::size_t row = 0; row < batch.rows; ++row) append_json(*column, row, encoded.bytes);
    }
    return encoded;
  }
  void write(run::Encoded /*encoded*/) override {}
  void prepare() override {}
  void commit() override {}
  std::optional<std::string> whole_file() const override {
    return is_whole_file_ ? std::optional("out") : std::nullopt;
  }

 private:
  bool is_whole_file_;
};

class SqlJob final : private plan::Catalog, private run::Connectors {
 public:
  SqlJob(std::uint8_t query, std::uint8_t manner) : manner_(manner) {
    static std::array<std::optional<plan::Plan>, queries.size()> plans;
    std::optional<plan::Plan>& plan = plans[query % queries.size()];
    if (!plan) plan = compile(queries[query % queries.size()]);
    plan_ = &*plan;
  }

  void run(state::FileSystem& disk, bool to_end) {
    constexpr int ticks_to_read_all = 40;
    ends_ = to_end;
    state::CheckpointFolder folder(saved_folder, state::Author::sql, disk);
    state::ScratchShelf scratch(disk, "scratch");
    std::stop_source drain;
    std::int64_t ticks = 0;
    run::Settings settings{.memory_bytes = std::uint64_t{1} << 28,
                           .skip_bad_rows = true,
                           .drain = drain.get_token(),
                           .scratch = &scratch};
    if (has(spills)) settings.spilling = {2, 2, 3};
    settings.now_ns = [&] {
      if (!to_end && ticks > ticks_to_read_all) drain.request_stop();
      return ++ticks;
    };
    using Purpose = run::Checkpointing::Purpose;
    settings.checkpointing = {.folder = &folder,
                              .every_ns = has(saves_once) || to_end ? limits::default_checkpoint_ns : 1,
                              .purpose = has(rebuilds) && to_end ? Purpose::rebuild : Purpose::resume,
                              .commits_beside_run = false};
    run::execute(*plan_, *this, settings);
  }

 private:
  bool has(Manner manner) const { return (manner_ & manner) != 0; }

  plan::Plan compile(std::string_view query) {
    return sql::compile(
        fmt::format("CREATE STREAM a ({0}, WATERMARK FOR ts AS ts - 9s) WITH (path = 'a');"
                    "CREATE STREAM b ({0}, WATERMARK FOR ts AS ts - 9s) WITH (path = 'b');"
                    "CREATE STREAM p ({0}, PRIMARY KEY (id)) WITH (path = 'p'); SELECT {1}",
                    "id INT, k STRING, ts TIMESTAMP(3), price DECIMAL(9, 2), tags ARRAY<STRING>", query),
        *this, {});
  }

  plan::InputDescription describe_input(const plan::Options& /*options*/, const Schema& declared) override {
    return {.columns = declared, .endless = true};
  }
  void check_sink(const plan::Options& /*options*/, bool /*has_primary_key*/) override {}

  run::OpenSource open_source(const plan::Source& source, const run::Wanted& wanted) override {
    run::OpenSource open;
    open.partitions.push_back(std::make_unique<CountingPartition>(source, wanted.resumption.value(), ends_));
    return open;
  }
  std::unique_ptr<run::Sink> open_sink(const plan::Sink& /*sink*/, const Schema& /*schema*/) override {
    return std::make_unique<PrintingSink>(has(writes_at_end));
  }

  const std::uint8_t manner_;
  const plan::Plan* plan_;
  bool ends_ = false;
};

}  // namespace

void run_sql_job(std::uint8_t query, std::uint8_t manner, state::FileSystem& disk, bool to_end) {
  SqlJob(query, manner).run(disk, to_end);
}

}  // namespace tenon::fuzz
