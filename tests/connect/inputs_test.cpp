#include <fcntl.h>
#include <unistd.h>

#include <semaphore>

#include "base/scoped_limit.h"
#include "connect/compression.h"
#include "connect/folder_test.h"
#include "data/text.h"

namespace tenon::connect {
namespace {

using Lines = std::vector<std::string>;
using Partitions = std::vector<std::unique_ptr<run::Partition>>;

std::string archive(Compression compression, std::string_view text) {
  Buffer<char> bytes;
  bytes.append(text);
  bytes = compressed(compression, std::move(bytes));
  return {bytes.begin(), bytes.end()};
}

// The first column of each row, and its file.
Lines rows_of(run::Block& block) {
  const Batch batch = block.decode().batch;
  Lines rows;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    rows.push_back(value_text(*batch.columns.back(), row) + ':' + value_text(*batch.columns.front(), row));
  }
  return rows;
}

/// Reads a partition as the engine does: after a read that gave nothing, only once it has woken.
class Awaited {
 public:
  explicit Awaited(run::Partition& partition) : partition_(partition) {
    partition.on_arrival([wakes = wakes_] { wakes->release(); });
  }

  run::Read read(run::Supply until = run::Supply::ended) {
    for (;; wakes_->acquire()) {
      run::Read read = partition_.read(4096);
      if (read.block || read.supply == until) return read;
    }
  }

 private:
  run::Partition& partition_;
  std::shared_ptr<std::counting_semaphore<>> wakes_ = std::make_shared<std::counting_semaphore<>>(0);
};

class Inputs : public FolderTest {
 protected:
  Partitions open(const plan::Options& options) {
    plan::Source source{.name = "t", .options = options};
    for (const Field& field : connectors_.describe_input(options, {}).columns) {
      source.columns.push_back({.field = field, .inferred = true});
    }
    source.columns.push_back({{"filename", Type::string()}, plan::SourceColumn::From::metadata});
    return connectors_.open_source(source, {std::vector<bool>(source.columns.size(), true)}).partitions;
  }

  Lines read(const Lines& paths) {
    Lines rows;
    for (const auto& partition : open({{"path", paths}})) {
      while (const auto block = partition->read(4096).block)
        std::ranges::copy(rows_of(*block), std::back_inserter(rows));
    }
    return rows;
  }

  // Open for reading too, so that opening it does not wait.
  Descriptor make_pipe(const std::string& name) {
    mkfifo(path(name).c_str(), 0600);
    return Descriptor::open(path(name), O_RDWR);
  }

  static void send(const Descriptor& pipe, std::string_view bytes) {
    ASSERT_EQ(write(pipe.number(), bytes.data(), bytes.size()), static_cast<ssize_t>(bytes.size()));
  }
};

TEST_F(Inputs, GlobsGiveFilesInNameOrderAndListsInTheirOwn) {
  save("d/b.csv", "n\n2\n");
  save("d/a.csv", "n\n1\n");
  save("d/.hidden.csv", "n\n9\n");
  save("d/folder.csv/deep/c.csv", "n\n3\n");
  save("x[1].csv", "n\n4\n");
  std::filesystem::create_directory_symlink(path("d"), path("d/circle"));
  EXPECT_EQ(read({"d/*.csv"}), (Lines{"d/a.csv:1", "d/b.csv:2"}));
  EXPECT_EQ(read({"d/**/?.csv"}), (Lines{"d/a.csv:1", "d/b.csv:2", "d/folder.csv/deep/c.csv:3"}));
  EXPECT_EQ(read({"x[1].csv", "d/[a].csv"}), (Lines{"x[1].csv:4", "d/a.csv:1"}));
}

TEST_F(Inputs, WrongOptionsSayWhatToDo) {
  save("orders.csv", "n\n1\n");
  const plan::Option orders = {"path", {"orders.csv"}};
  const std::vector<std::pair<plan::Options, std::string>> cases = {
      {{{"path", {"order.csv"}}}, "Did you mean \"orders.csv\""},
      {{{"path", {"*.json"}}}, "no file matches"},
      {{{"path", {"."}}}, "./*.csv"},
      {{{"path", {"s3://bucket/orders.csv"}}}, "local file"},
      {{{"paht", {"orders.csv"}}}, "Did you mean \"path\""},
      {{{"format", {"csv"}}}, "a path is needed"},
      {{orders, {"format", {"avro"}}}, "'avro'"},
      {{orders, {"time_zone", {"Mars/Olympus"}}}, "Mars/Olympus"},
      {{orders, {"follow", {"yes"}}}, "true or false"}};
  for (const auto& [options, piece] : cases) {
    EXPECT_TRUE(fails_with<plan::OptionError>(piece, [&] { connectors_.describe_input(options, {}); }));
  }
  EXPECT_FALSE(connectors_.describe_input({orders, {"connector", {"filesystem"}}}, {}).endless);
}

TEST_F(Inputs, FormatAndCompressionComeFromTheContent) {
  save("a.log",
       archive(Compression::gzip, "\n {\"n\": 1}\n") + archive(Compression::gzip, "{\"n\": 2}\n") + '\0');
  save("b.csv", archive(Compression::zstd, "n\n3") + archive(Compression::zstd, "4\n"));
  save("c.csv", "PK\x03\x04");
  EXPECT_EQ(read({"a.log", "b.csv"}), (Lines{"a.log:1", "a.log:2", "b.csv:34"}));
  EXPECT_TRUE(fails_with<Error>("zip archive", [&] { read({"c.csv"}); }));
  save("d.csv", "PAR1\x15");
  EXPECT_TRUE(fails_with<Error>("format = 'parquet'", [&] { read({"d.csv"}); }));
}

TEST_F(Inputs, AnArchiveThatIsCutShortOrDamagedIsAnError) {
  std::string text = "n\n";
  for (int i = 0; i < 50'000; ++i) text += std::to_string(i * 7919) + '\n';
  for (const Compression compression : {Compression::gzip, Compression::zstd}) {
    std::string bytes = archive(compression, text);
    const std::string name = compression == Compression::gzip ? "gzip" : "zstd";
    save(name + "-whole", bytes);
    save(name + "-short", bytes.substr(0, bytes.size() - 1));
    bytes[bytes.size() - 2] ^= 1;
    save(name + "-damaged", bytes);
    EXPECT_EQ(read({name + "-whole"}).size(), 50'000);
    EXPECT_TRUE(fails_with<Error>("cut short", [&] { read({name + "-short"}); }));
    EXPECT_TRUE(fails_with<Error>("damaged:", [&] { read({name + "-damaged"}); }));
  }
}

TEST_F(Inputs, MoreFilesThanDescriptorsCanBePartlyRead) {
  constexpr std::size_t files = 100;
  constexpr std::size_t rows = 100;
  std::string text = "n,padding\n";
  for (std::size_t row = 0; row < rows; ++row) text += "1," + std::string(1000, 'x') + '\n';
  for (std::size_t i = 0; i < files; ++i) save(std::to_string(i) + ".csv", text);
  const ScopedLimit limit(RLIMIT_NOFILE, 40);
  const Partitions partitions = open({{"path", {"*.csv"}}});
  std::size_t total = 0;
  for (const auto& partition : partitions) total += partition->read(1).block->decode().batch.rows;
  ASSERT_LT(total, files * rows);
  for (const auto& partition : partitions) {
    while (const auto block = partition->read(1 << 16).block) total += block->decode().batch.rows;
  }
  EXPECT_EQ(total, files * rows);
}

TEST_F(Inputs, AFileThatIsReplacedIsNotReadInItsPlace) {
  save("a.csv", "n\n1\n");
  save("b.csv", "n\n2\n");
  const Partitions partitions = open({{"path", {"a.csv"}}});
  std::filesystem::rename(path("b.csv"), path("a.csv"));
  EXPECT_TRUE(fails_with<Error>("was replaced", [&] { partitions[0]->read(4096); }));
}

TEST_F(Inputs, ALateValueAsksForAWiderType) {
  std::string text = "n,padding\n";
  while (text.size() < 2 * format::sample_bytes) text += "1," + std::string(200, 'x') + '\n';
  save("t.csv", text + "1.5,x\n");
  try {
    read({"t.csv"});
    FAIL();
  } catch (const plan::InferredTooNarrow& narrow) {
    EXPECT_EQ(narrow.wider.source + '.' + narrow.wider.column + ' ' + narrow.wider.type.name(), "t.n DOUBLE");
  }
}

TEST_F(Inputs, APipeGivesItsSampleAndThenWhatArrives) {
  for (const Compression compression : {Compression::none, Compression::gzip, Compression::zstd}) {
    const std::string name = "pipe" + std::to_string(static_cast<int>(compression));
    Descriptor pipe = make_pipe(name);
    const std::string second = archive(compression, "2\n");
    send(pipe, archive(compression, "n\n1\n") + second.front());
    EXPECT_TRUE(connectors_.describe_input({{"path", {name}}}, {}).endless);
    const Partitions partitions = open({{"path", {name}}});
    Awaited pipe_rows(*partitions[0]);
    EXPECT_EQ(rows_of(*pipe_rows.read().block), Lines{name + ":1"});
    send(pipe, second.substr(1));
    EXPECT_EQ(rows_of(*pipe_rows.read().block), Lines{name + ":2"});
    pipe = Descriptor();
    EXPECT_EQ(pipe_rows.read().supply, run::Supply::ended);
    EXPECT_TRUE(fails_with<UsageError>("is a pipe", [&] { open({{"path", {name}}}); }));
    EXPECT_TRUE(fails_with<UsageError>("is a pipe", [&] { open({{"path", {"./" + name}}}); }));
  }
}

TEST_F(Inputs, APipeThatStopsWithinARowCatchesUpWithoutIt) {
  const Descriptor pipe = make_pipe("pipe");
  send(pipe, "n\n1\n23");
  const Partitions partitions = open({{"path", {"pipe"}}});
  Awaited pipe_rows(*partitions[0]);
  const run::Read first = pipe_rows.read();
  EXPECT_EQ(rows_of(*first.block), Lines{"pipe:1"});
  EXPECT_TRUE(first.is_live);
  EXPECT_EQ(pipe_rows.read(run::Supply::caught_up).block, nullptr);
  send(pipe, "4\n");
  EXPECT_EQ(rows_of(*pipe_rows.read().block), Lines{"pipe:234"});
}

}  // namespace
}  // namespace tenon::connect
