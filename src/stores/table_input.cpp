#include "stores/table_input.h"

#include <fmt/core.h>

#include <condition_variable>
#include <deque>
#include <thread>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/names.h"
#include "stores/asker.h"
#include "stores/records.h"

namespace tenon::stores {
namespace {

constexpr std::size_t blocks_ahead = 4;

Bindings bind(const Table& table, const plan::Source& source, const run::Wanted& wanted) {
  Bindings bindings;
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    const plan::SourceColumn& column = source.columns[i];
    if (wanted.columns[i] || (wanted.records && !column.expression))
      bindings.push_back({column.field, table.column(column.field.name)});
  }
  return bindings;
}

class RecordBlock final : public run::Block {
 public:
  RecordBlock(const RecordDecoder& decoder, Buffer<char> records, std::uint64_t first_row)
      : decoder_(decoder), records_(std::move(records)), first_row_(first_row) {}

  run::Decoded decode() override { return decoder_.decode(std::move(records_), first_row_); }

 private:
  const RecordDecoder& decoder_;
  Buffer<char> records_;
  std::uint64_t first_row_;
};

class TablePartition final : public run::Partition {
 public:
  TablePartition(const Server& server, const Table& table, const plan::Source& source,
                 const run::Wanted& wanted, const connect::Surroundings& surroundings)
      : name_(source.name),
        table_(table),
        columns_(bind(table, source, wanted)),
        connect_(server.for_purpose({})),
        decoder_(source, wanted),
        outage_(server_for(server.kind, source.name), surroundings) {
    if (wanted.resumption) resume(*wanted.resumption);
  }

  const std::string& name() const override { return name_; }
  std::uint64_t size_hint() const override { return 0; }
  void on_arrival(const std::function<void()>& wake) override { wake_ = wake; }
  run::PartitionHealth health() const override { return {.is_connected = !outage_.is_on()}; }
  std::string record_as_json(std::string_view text) const override { return decoder_.record_as_json(text); }

  run::Start start() const override { return start_.value(); }

  run::Read read(std::size_t bytes) override {
    if (was_read_before_) return {.supply = run::Supply::ended};
    run::Read read = read_on(bytes);
    if (start_ && read.supply == run::Supply::ended) {
      read.block = no_rows();
      read.position = position(true);
    }
    return read;
  }

 private:
  /// Another scan would find other rows, or these in another order, so a part of one has no position. An
  /// empty block before the rows takes the position away, and one after them gives it back.
  std::unique_ptr<run::Block> no_rows() const {
    return std::make_unique<RecordBlock>(decoder_, Buffer<char>(), 1);
  }

  std::uint64_t identity() const { return hash_bytes(table_.relation, 0); }

  std::string position(bool is_finished) const {
    ByteWriter writer;
    writer.put(identity(), is_finished);
    return writer.string();
  }

  void resume(const run::Resumption& resumption) {
    const bool has_bookmark = !resumption.bookmarks.empty();
    if (has_bookmark && !resumption.rereads) {
      ByteReader saved(resumption.bookmarks[0].position);
      if (saved.get<std::uint64_t>() != identity()) {
        throw Error(fmt::format(
            "\"{}\" is another table or query than the checkpoint has read. To read it, run with --rebuild",
            printable(name_)));
      }
      was_read_before_ = saved.get<bool>();
    }
    start_ = {position(was_read_before_), has_bookmark ? std::optional<std::size_t>(0) : std::nullopt};
  }

  run::Read read_on(std::size_t bytes) {
    if (!fetcher_.joinable())
      fetcher_ = std::jthread([this, bytes](const std::stop_token& stop) { fetch(bytes, stop); });
    const std::lock_guard lock(mutex_);
    if (failure_) throw Error(fmt::format("cannot read \"{}\": {}", printable(name_), *failure_));
    run::Read read;
    if (!blocks_.empty()) {
      read.block = std::move(blocks_.front());
      blocks_.pop_front();
      has_room_.notify_one();
    } else if (has_ended_) {
      read.supply = run::Supply::ended;
    }
    return read;
  }

  void fetch(std::size_t block_bytes, const std::stop_token& stop) {
    ignore_broken_pipes();
    std::optional<std::string> failure;
    try {
      Link<Database>(connect_, {}, outage_, stop).run([&](Database& database) {
        fetch_rest(database, block_bytes, stop);
      });
      hand_over(stop);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    {
      const std::lock_guard lock(mutex_);
      failure_ = std::move(failure);
      has_ended_ = true;
    }
    if (!stop.stop_requested()) wake_();
  }

  void fetch_rest(Database& database, std::size_t block_bytes, const std::stop_token& stop) {
    const std::uint64_t rows_before = rows_;
    try {
      database.read(table_, columns_, last_key_, [&](std::string_view record) {
        if (rows_++ == rows_before) outage_.succeeded();
        records_.append(record);
        if (records_.size() >= block_bytes) hand_over(stop);
      });
    } catch (const Failure& failure) {
      if (failure.outlook == Failure::Outlook::final || rows_ == 0 || !last_key_.empty()) throw;
      throw Failure(
          Failure::Outlook::final,
          fmt::format("{}. That was after {}, and only a table that has a primary key can be read on "
                      "from where it stopped",
                      failure.what(), counted(rows_, "row")));
    }
  }

  void hand_over(const std::stop_token& stop) {
    if (records_.empty()) return;
    {
      std::unique_lock lock(mutex_);
      has_room_.wait(lock, stop, [this] { return blocks_.size() < blocks_ahead; });
      if (stop.stop_requested()) throw Failure::interrupted();
      if (start_ && rows_handed_over_ == 0) blocks_.push_back(no_rows());
      blocks_.push_back(
          std::make_unique<RecordBlock>(decoder_, std::exchange(records_, {}), rows_handed_over_ + 1));
    }
    rows_handed_over_ = rows_;
    wake_();
  }

  const std::string name_;
  const Table table_;
  const Bindings columns_;
  const Link<Database>::Connect connect_;
  const RecordDecoder decoder_;
  connect::Outage outage_;
  std::function<void()> wake_;
  /// If positions are wanted.
  std::optional<run::Start> start_;
  bool was_read_before_ = false;

  // The fetcher's own.
  std::vector<std::string> last_key_;
  Buffer<char> records_;
  std::uint64_t rows_ = 0;
  std::uint64_t rows_handed_over_ = 0;

  std::mutex mutex_;
  std::condition_variable_any has_room_;
  std::deque<std::unique_ptr<run::Block>> blocks_;
  std::optional<std::string> failure_;
  bool has_ended_ = false;
  std::jthread fetcher_;
};

struct TableQuestion {
  Table table;
  Bindings columns;
  Bindings key;
};

class TableAsker final : public Asker {
 public:
  TableAsker(TableQuestion question, std::unique_ptr<Database> database)
      : question_(std::move(question)), database_(std::move(database)) {}

  void ask(const Batch& keys, std::span<run::Answer> answers) override {
    database_->look_up(question_.table, question_.columns, question_.key, keys, answers);
  }

 private:
  const TableQuestion question_;
  std::unique_ptr<Database> database_;
};

}  // namespace

std::unique_ptr<run::Partition> read_table(const Server& server, const Table& table,
                                           const plan::Source& source, const run::Wanted& wanted,
                                           const connect::Surroundings& surroundings) {
  return std::make_unique<TablePartition>(server, table, source, wanted, surroundings);
}

std::unique_ptr<run::Store> ask_table(const Server& server, const Table& table, const plan::Lookup& lookup,
                                      const std::vector<bool>& columns,
                                      const connect::Surroundings& surroundings) {
  TableQuestion question{table, bind(table, lookup.store, {columns})};
  for (const plan::Lookup::Question& part : lookup.questions) {
    const Field& field = lookup.store.columns[part.column].field;
    question.key.push_back({field, table.column(field.name)});
  }
  const auto connect = server.for_purpose({.timeout = std::chrono::nanoseconds(lookup.asking.timeout_ns)});
  return make_store(lookup, columns, server.kind, surroundings,
                    [question, connect](const std::stop_token& stop) {
                      return std::make_unique<TableAsker>(question, connect(stop));
                    });
}

}  // namespace tenon::stores
