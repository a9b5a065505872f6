#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/scoped_limit.h"
#include "connect/folder_test.h"
#include "data/text.h"

namespace tenon::connect {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;
using Texts = std::vector<std::optional<std::string>>;

Batch batch_of(const Texts& notes, std::size_t columns = 1) {
  auto column = make_column(Type::string());
  for (const auto& note : notes) note ? column->append_text(*note) : column->append_null();
  return {notes.size(), std::vector<ColumnPtr>(columns, column)};
}

plan::Sink sink_at(const std::string& path) {
  return {.name = "out", .options = plan::Options{{"path", {path}}}};
}

class Outputs : public FolderTest {
 protected:
  std::unique_ptr<run::Sink> start(const std::string& name, const Texts& notes, std::size_t columns = 1) {
    const Schema both = {{"note", Type::string()}, {"again", Type::string()}};
    auto sink =
        connectors_.open_sink(sink_at(name), Schema(both.begin(), both.begin() + static_cast<int>(columns)));
    sink->write(sink->encode(batch_of(notes, columns)));
    return sink;
  }

  static void finish(const std::unique_ptr<run::Sink>& sink) {
    sink->prepare();
    sink->commit();
  }

  Texts read_back(const std::string& name) {
    const plan::Source source{
        .name = "t", .columns = {{{"note", Type::string()}}}, .options = sink_at(name).options};
    Texts notes;
    const auto partitions = connectors_.open_source(source, {{true}}).partitions;
    while (const auto block = partitions[0]->read(4096).block) {
      const Batch batch = block->decode().batch;
      for (std::size_t row = 0; row < batch.rows; ++row) {
        const Column& column = *batch.columns[0];
        notes.push_back(column.is_null(row) ? std::nullopt : std::optional(value_text(column, row)));
      }
    }
    return notes;
  }

  void begin(const std::vector<std::string>& sinks, const std::vector<std::string>& others = {}) {
    plan::Plan plan;
    for (const std::string& name : sinks) plan.sinks.push_back(sink_at(name));
    connectors_.begin_run(plan, others);
  }

  // Past what is gathered, held back or reserved for.
  const Texts large_ = {std::string(3 << 20, 'x')};
};

TEST_F(Outputs, AFileAppearsOnlyOnCommit) {
  start("failed.csv", large_)->prepare();
  const auto sink = start("out.csv", large_);
  sink->prepare();
  EXPECT_FALSE(listing().contains("out.csv"));
  EXPECT_TRUE(connectors_.can_run_again());
  sink->commit();
  EXPECT_EQ(listing(), Names{"out.csv"});
  EXPECT_TRUE(contents("out.csv") == "note\n" + *large_[0] + '\n');
  save("plain", "");
  EXPECT_EQ(fs::status(path("out.csv")).permissions(), fs::status(path("plain")).permissions());
}

TEST_F(Outputs, WritesOfAnySizeKeepTheirOrder) {
  const auto sink = start("out.csv", {});
  std::string expected = "note\n";
  char letter = 'a';
  // With the header and their line breaks, the first two end just where a write to the file does.
  for (const std::size_t size : {65'530U, 65'535U, 1U, 40'000U, 40'000U, 200'000U, 65'536U, 7U}) {
    const std::string note(size, letter++);
    sink->write(sink->encode(batch_of({note})));
    expected += note + '\n';
  }
  finish(sink);
  EXPECT_TRUE(contents("out.csv") == expected);
}

TEST_F(Outputs, AnEndlessRunShowsItsRowsAtOnce) {
  connectors_.begin_run({.sources = {{.endless = true}}}, {});
  start("out.csv", {"a"});
  EXPECT_EQ(contents("out.csv"), "note\na\n");
  EXPECT_FALSE(connectors_.can_run_again());
}

TEST_F(Outputs, ReplacingKeepsLinksAndPermissions) {
  save("target.csv", "old");
  fs::permissions(path("target.csv"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("target.csv", path("link.csv"));
  fs::create_symlink("new.csv", path("dangling.csv"));
  const auto sink = start("link.csv", {"a"});
  EXPECT_EQ(contents("target.csv"), "old");
  finish(sink);
  finish(start("dangling.csv", {"b"}));
  EXPECT_EQ(contents("target.csv") + contents("new.csv"), "note\na\nnote\nb\n");
  EXPECT_TRUE(fs::is_symlink(path("link.csv")));
  EXPECT_EQ(fs::status(path("target.csv")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(listing().size(), 4);
}

TEST_F(Outputs, AHiddenFileIsPublishedOrRemoved) {
  constexpr auto hidden = StagedFile::Naming::hidden;
  {
    const StagedFile dropped("a", path("a"), hidden);
  }
  StagedFile("b", path("b"), hidden).publish();
  const StagedFile interrupted("c", path("c"), hidden);
  EXPECT_EQ(listing().size(), 2);
  remove_staged_files();
  EXPECT_EQ(listing(), Names{"b"});
}

TEST_F(Outputs, WhatIsWrittenIsReadBack) {
  const Texts notes = {{}, "", "NA", "007", " a ", "a;b;c", "a|b", "\"", "x\r\ny", "\t", "\\N", "é", {}, {}};
  for (const std::size_t columns : {1U, 2U}) {
    for (const char* extension : {".csv", ".tsv", ".jsonl", ".csv.gz", ".json.zst"}) {
      const std::string name = std::to_string(columns) + extension;
      finish(start(name, notes, columns));
      EXPECT_EQ(read_back(name), notes) << name;
      finish(start("empty" + name, {}, columns));
      EXPECT_EQ(read_back("empty" + name), Texts()) << name;
    }
  }
  EXPECT_TRUE(contents("empty1.json.zst").starts_with("\x28\xB5\x2F\xFD"));
  EXPECT_TRUE(contents("1.csv.gz").starts_with("\x1F\x8B"));
}

TEST_F(Outputs, NoOutputMayBeAnInputTheScriptOrAnotherOutput) {
  save("in.csv", "n\n1\n");
  save("job.sql", "");
  fs::create_hard_link(path("in.csv"), path("alias.csv"));
  fs::create_directory_symlink(".", path("here"));
  connectors_.describe_input({{"path", {"in.*"}}}, {});
  EXPECT_TRUE(fails_with<UsageError>("also the input \"in.csv\"", [&] { begin({"alias.csv"}); }));
  EXPECT_TRUE(fails_with<UsageError>("the script itself", [&] { begin({}, {path("job.sql")}); }));
  EXPECT_TRUE(fails_with<UsageError>("the same file", [&] { begin({"new.csv"}, {path("here/new.csv")}); }));
  EXPECT_TRUE(fails_with<UsageError>("standard output", [&] { begin({"-", "-"}); }));
  EXPECT_NO_THROW(begin({"/dev/null", "/dev/null", "a.csv", "b.csv"}));
}

TEST_F(Outputs, WrongOptionsSayWhatToDo) {
  const plan::Option out = {"path", {"out.csv"}};
  const std::vector<std::pair<plan::Options, std::string>> cases = {
      {{{"path", {"missing/out.csv"}}}, "no folder"},
      {{{"path", {"."}}}, "is a directory"},
      {{{"path", {"a.csv", "b.csv"}}}, "one value"},
      {{{"path", {"out.xlsx"}}}, ".jsonl"},
      {{out, {"compresion", {"gzip"}}}, "Did you mean \"compression\""},
      {{out, {"compression", {"xz"}}}, "'zstd'"},
      {{out, {"separator", {":"}}}, "separator"},
      {{out, {"format", {"json"}}, {"header", {"false"}}}, "option of CSV"}};
  for (const auto& [options, piece] : cases) {
    EXPECT_TRUE(fails_with<plan::OptionError>(piece, [&] { connectors_.check_sink(options, false); }));
  }
  EXPECT_EQ(listing(), Names());
}

TEST_F(Outputs, AFailedWriteNamesTheFileAndLeavesNothing) {
  std::signal(SIGXFSZ, SIG_IGN);
  const ScopedLimit limit(RLIMIT_FSIZE, 1 << 20);
  EXPECT_TRUE(
      fails_with<Error>("cannot write \"out.csv\": file too large", [&] { start("out.csv", large_); }));
  EXPECT_EQ(listing(), Names());
}

TEST_F(Outputs, AFifoIsWrittenInPlaceUntilItsReaderGoes) {
  std::signal(SIGPIPE, SIG_IGN);
  mkfifo(path("pipe").c_str(), 0600);
  Descriptor reader = Descriptor::open(path("pipe"), O_RDONLY | O_NONBLOCK);
  finish(start("pipe", {"a"}));
  std::array<char, 16> got{};
  EXPECT_EQ(read(reader.number(), got.data(), got.size()), 7);
  EXPECT_STREQ(got.data(), "note\na\n");
  EXPECT_FALSE(connectors_.can_run_again());
  const auto sink = start("pipe", {"b"});
  reader = Descriptor();
  EXPECT_THROW(sink->prepare(), OutputClosed);
}

TEST_F(Outputs, AFullPipeThatDoesNotBlockGetsEveryByte) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(fcntl(ends[1], F_SETFL, O_NONBLOCK), 0);
  // What it does not take of the first part and of the second must be offered again.
  std::string sent;
  while (sent.size() < (3 << 20)) sent += std::to_string(sent.size());
  std::string got;
  std::thread reader([&] {
    std::array<char, 5000> bytes{};
    for (ssize_t count = 0; (count = read(ends[0], bytes.data(), bytes.size())) > 0;)
      got.append(bytes.data(), static_cast<std::size_t>(count));
  });

  Destination destination("", "-");
  destination.standard_descriptor = ends[1];
  Delivery delivery;
  OutputFile file(destination, delivery);
  EXPECT_EQ(fcntl(ends[1], F_SETPIPE_SZ, 1 << 16), 1 << 16);
  file.write(std::span(sent).first(500'000));
  file.write(std::span(sent).subspan(500'000));
  file.prepare();
  close(ends[1]);
  reader.join();
  close(ends[0]);
  EXPECT_TRUE(got == sent);
}

TEST_F(Outputs, WhatIsDiscardedNeverStopsASecondAttempt) {
  finish(start("/dev/null", large_));
  EXPECT_TRUE(connectors_.can_run_again());
}

}  // namespace
}  // namespace tenon::connect
