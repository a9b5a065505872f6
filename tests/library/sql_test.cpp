#include "tenon/sql.h"

#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "pipeline/support.h"

namespace tenon::test {
namespace {

/// Each result as its values, with spaces between them.
auto into(Lines& lines) {
  return [&lines](const SqlBatch& batch) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      std::string& line = lines.emplace_back();
      for (std::size_t column = 0; column < batch.columns().size(); ++column)
        line.append(column == 0 ? "" : " ").append(batch.get<std::string_view>(row, column).value_or("NULL"));
    }
  };
}

/// Pushes from the first result on, so that the rows are live and their order is known.
template <class Push>
Report run_then_push(SqlScript& script, Lines& lines, Push push) {
  bool has_pushed = false;
  return script.run([&](const SqlBatch& batch) {
    into(lines)(batch);
    if (!std::exchange(has_pushed, true)) push();
  });
}

TEST(Sql, ValuesGoInAndComeOutAsTheirTypes) {
  SqlScript script(R"(CREATE STREAM s (b BOOLEAN, i INT, u UBIGINT, d DECIMAL(6, 2), t TIMESTAMP(3), day DATE,
                                       text STRING, twice AS i * 2);
                      SELECT *, [i] AS list FROM s)");
  const Timestamp noon(std::chrono::hours(12));
  script.stream("s").push(
      {true, 21, ~std::uint64_t{0}, "1.50", noon, "9999-12-31", std::optional<std::string>()});
  std::optional<SqlBatch> kept;
  EXPECT_TRUE(script.run([&kept](const SqlBatch& batch) { kept = batch; }).is_complete);
  ASSERT_EQ(kept.value().size(), 1U);
  EXPECT_EQ(kept->columns()[3].type, "DECIMAL(6, 2)");
  EXPECT_EQ(kept->get<bool>(0, "b"), true);
  EXPECT_EQ(kept->get<std::int64_t>(0, "TWICE"), 42);
  EXPECT_EQ(kept->get<std::uint64_t>(0, "u"), ~std::uint64_t{0});
  EXPECT_EQ(kept->get<double>(0, "d"), 1.5);
  EXPECT_EQ(kept->get<Timestamp>(0, "t"), noon);
  EXPECT_EQ(kept->get<std::string_view>(0, "text"), std::nullopt);
  EXPECT_EQ(kept->get<std::string_view>(0, "list"), "[21]");
  EXPECT_THAT(message_of([&] { kept->get<std::int64_t>(0, "u"); }), HasSubstr("column \"u\": \"1844"));
  EXPECT_THAT(message_of([&] { kept->get<bool>(0, "txet"); }), HasSubstr("Did you mean \"text\"?"));
  EXPECT_THROW(kept->get<bool>(1, 0), Error);
}

TEST(Sql, ARowThatDoesNotFitIsRefusedWhole) {
  SqlScript script("CREATE STREAM s (name STRING, n TINYINT); SELECT * FROM s");
  const SqlStream stream = script.stream("s");
  stream.push({"a", 1});
  EXPECT_THAT(message_of([&] { stream.push({"b", 300}); }), HasSubstr("s:2: column \"n\": \"300\" is not a"));
  EXPECT_THAT(message_of([&] { stream.push({"\xFF", 1}); }), HasSubstr("not valid UTF-8"));
  EXPECT_THAT(message_of([&] { stream.push({"c"}); }), HasSubstr("has 1 values, and the stream takes 2"));
  stream.push({"d", 4});
  stream.close();
  Lines lines;
  script.run(into(lines));
  EXPECT_THAT(lines, ElementsAre("a 1", "d 4"));
  EXPECT_FALSE(stream.push({"e", 5}));
}

TEST(Sql, ATimeOutsideItsRangeIsRefused) {
  using std::chrono::sys_seconds;
  SqlScript script(
      "CREATE STREAM s (fine TIMESTAMP(9), coarse TIMESTAMP(6), span INTERVAL); SELECT * FROM s");
  const SqlStream stream = script.stream("s");
  const auto refusal = [&stream](SqlValue fine, SqlValue coarse, SqlValue span) {
    return message_of([&] { stream.push({fine, coarse, span}); });
  };
  const sys_seconds year_10000(seconds(253'402'300'800));
  for (const Timestamp time : {Timestamp::min(), Timestamp::max()})
    EXPECT_THAT(refusal(time, {}, {}),
                HasSubstr("s:1: column \"fine\": it is out of the range of TIMESTAMP"));
  for (const sys_seconds time : {sys_seconds::min(), sys_seconds::max(), year_10000})
    EXPECT_THAT(refusal({}, time, {}), HasSubstr("column \"coarse\": it is out of the range of TIMESTAMP"));
  for (const seconds span : {seconds::min(), seconds::max()})
    EXPECT_THAT(refusal({}, {}, span), HasSubstr("column \"span\": it is out of the range of INTERVAL"));
  stream.push({Timestamp(Duration(1)), year_10000 - seconds(1), minutes(-90)});
  stream.close();
  std::optional<SqlBatch> kept;
  script.run([&kept](const SqlBatch& batch) { kept = batch; });
  ASSERT_EQ(kept.value().size(), 1U);
  EXPECT_EQ(kept->get<Timestamp>(0, "fine"), Timestamp(Duration(1)));
  EXPECT_THAT(std::string(kept->get<std::string_view>(0, "coarse").value()), HasSubstr("9999-12-31"));
  EXPECT_EQ(kept->get<Duration>(0, "span"), minutes(-90));
}

TEST(Sql, MistakesAreRefusedBeforeTheRun) {
  EXPECT_THAT(message_of<UsageError>([] { SqlScript("SELECT nothing"); }), HasSubstr("<script>:1:8"));
  SqlScript script("CREATE STREAM own (n INT); INSERT INTO own VALUES (1); SELECT * FROM own");
  EXPECT_THAT(message_of<UsageError>([&] { static_cast<void>(script.stream("onw")); }),
              HasSubstr("Did you mean"));
  EXPECT_THAT(message_of<UsageError>([&] { static_cast<void>(script.stream("own")); }), HasSubstr("INSERT"));
  EXPECT_THAT(message_of<UsageError>([&] { script.run(); }), HasSubstr("needs a function"));
}

TEST(Sql, EachLiveRowIsJudgedByTheWatermarkAtItsArrival) {
  Lines letters;
  SqlScript script(
      R"(CREATE STREAM l (id INT, ts TIMESTAMP(0), WATERMARK FOR ts AS ts);
                      CREATE STREAM r (id INT, ts TIMESTAMP(0), WATERMARK FOR ts AS ts);
                      SELECT l.id, r.id FROM l LEFT JOIN r ON l.id = r.id AND r.ts BETWEEN l.ts AND l.ts + 1m)",
      {.on_dead_letter = [&](const SqlDeadLetter& letter) { letters.push_back(letter.place + letter.row); },
       .on_warning = [](std::string_view) {}});
  const SqlStream left = script.stream("l");
  const SqlStream right = script.stream("r");
  const auto at = [](int second) { return Timestamp(seconds(second)); };
  left.push({1, at(0)});
  right.push({1, at(50)});
  Lines lines;
  const Report report = run_then_push(script, lines, [&] {
    // The right side has got only to 50, so 60 is in time, and 40 is not.
    for (const int second : {70, 60, 40}) left.push({second, at(second)});
    right.push({60, at(61)});
    left.close();
    right.close();
  });
  EXPECT_THAT(lines, ElementsAre("1 1", "40 NULL", "60 60", "70 NULL"));
  EXPECT_THAT(letters, ElementsAre(HasSubstr("l:4{\"id\":40")));
  EXPECT_EQ(report["interval join"].sides[0], (Counts{.rows = 4, .matched = 2, .unmatched = 1, .late = 1}));
}

TEST(Sql, ALiveRowSeesTheReferenceRowsThatCameBeforeIt) {
  SqlScript script(R"(CREATE STREAM s (k INT, v INT);
                      SELECT l.v, r.v FROM s l LEFT LATEST JOIN s r ON l.k = r.k)");
  const SqlStream stream = script.stream("s");
  stream.push({0, 0});
  Lines lines;
  run_then_push(script, lines, [&] {
    for (const int value : {1, 2, 3}) stream.push({1, value});
    stream.close();
  });
  EXPECT_THAT(lines, ElementsAre("0 0", "1 NULL", "2 1", "3 2"));
}

TEST(Sql, ThreadsPushWithBackPressure) {
  SqlScript script(R"(CREATE STREAM l (n BIGINT); CREATE STREAM r (n BIGINT);
                      SELECT count(*), sum(l.n) FROM l JOIN r USING (n))",
                   {.threads = 3, .capacity = 10});
  std::vector<std::jthread> producers;
  const std::vector<SqlStream> streams = {script.stream("l"), script.stream("r")};
  for (const SqlStream& stream : streams) {
    producers.emplace_back([stream] {
      for (int n = 1; n <= 20'000; ++n) stream.push({n});
      stream.close();
    });
  }
  Lines lines;
  script.run(into(lines));
  EXPECT_THAT(lines, ElementsAre("20000 200010000"));
}

TEST(Sql, StopsWhileItWaitsAndReleasesNothing) {
  SqlScript script("CREATE STREAM l (n INT); CREATE STREAM r (n INT); SELECT n FROM l LEFT JOIN r USING (n)",
                   {.capacity = 1});
  const SqlStream left = script.stream("l");
  const SqlStream right = script.stream("r");
  left.push({1});
  left.push({2});
  right.push({2});
  std::promise<void> has_result;
  Report report;
  std::jthread runner([&](const std::stop_token& stop) {
    report = script.run(
        [&](const SqlBatch&) {
          EXPECT_EQ(right.try_push({7}), PushResult::accepted);
          EXPECT_EQ(right.try_push({8}), PushResult::full);
          has_result.set_value();
        },
        stop);
  });
  has_result.get_future().wait();
  runner = {};
  EXPECT_FALSE(report.is_complete);
  EXPECT_EQ(report["join"].sides[0].held(), 1U);
  EXPECT_EQ(left.try_push({3}), PushResult::closed);
}

TEST(Sql, ReadsAndWritesFilesAndWidensInferredTypes) {
  const std::filesystem::path folder = testing::TempDir() + "sql_test_" + std::to_string(getpid());
  std::filesystem::create_directories(folder);
  {
    std::ofstream file(folder / "in.csv");
    file << "n\n";
    for (int row = 0; row < 1'000'000; ++row) file << "1\n";
    file << "0.5\n";
  }
  SqlScript script(
      R"(CREATE STREAM s WITH (path = '${DIR}/in.csv'); CREATE SINK total WITH (path = '${DIR}/out.csv');
                      INSERT INTO total SELECT sum(n) AS n FROM s)",
      {.variables = {{"DIR", folder}}});
  EXPECT_EQ(script.run()["total"].received, 1U);
  std::string header;
  std::string total;
  std::ifstream(folder / "out.csv") >> header >> total;
  EXPECT_EQ(total, "1000000.5");
  std::filesystem::remove_all(folder);
}

TEST(Sql, TheReportCountsTheRowsWhoseLookupHasFailed) {
  const std::string path = testing::TempDir() + "sql_test_" + std::to_string(getpid()) + ".db";
  const std::string table = " WITH (connector = 'sqlite', path = '" + path + "', table = 'p');";
  SqlScript(
      "CREATE STREAM s (id INT, age STRING); INSERT INTO s VALUES (1, '30'), (2, 'old'); CREATE SINK p" +
      table + "INSERT INTO p SELECT * FROM s")
      .run();
  Lines reasons;
  SqlScript script(
      "CREATE STREAM e (k INT); INSERT INTO e VALUES (1), (2); CREATE TABLE p (id INT, age INT)" + table +
          "SELECT age FROM e LOOKUP JOIN p ON k = id",
      {.on_dead_letter = [&](const SqlDeadLetter& letter) { reasons.push_back(letter.reason); }});
  Lines lines;
  const Report report = script.run(into(lines));
  std::filesystem::remove(path);
  EXPECT_THAT(lines, ElementsAre("30"));
  EXPECT_THAT(reasons, ElementsAre("lookup_failed"));
  const NodeReport& lookup = report["lookup join"];
  EXPECT_EQ(lookup.failed, 1U);
  EXPECT_EQ(lookup.received, lookup.sides[0].rows + lookup.sides[1].rows + 1);
}

TEST(Sql, WhatTheResultsFunctionThrowsEndsTheRun) {
  SqlScript script("SELECT 1");
  EXPECT_THROW(script.run([](const SqlBatch&) { throw std::domain_error("no"); }), std::domain_error);
}

}  // namespace
}  // namespace tenon::test
