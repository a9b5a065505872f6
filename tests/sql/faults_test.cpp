#include <gtest/gtest.h>

#include "sql/planning.h"

namespace tenon::sql {
namespace {

/// A script whose one fault is between « and », and a piece of the message.
using Cases = std::initializer_list<std::pair<std::string_view, std::string_view>>;

ScriptError error_of(std::string_view script) {
  try {
    plan_of(script);
  } catch (const ScriptError& error) {
    return error;
  }
  return {"", "", {}};
}

void expect_faults(Cases cases) {
  for (const auto& [marked, message] : cases) {
    std::string script(marked);
    for (const std::string_view mark : {"«", "»"}) script.erase(script.find(mark), mark.size());
    const ScriptError error = error_of(streams + script);
    EXPECT_EQ(error.diagnostics.size(), 1U) << marked << "\n" << error.what();
    if (error.diagnostics.empty()) continue;
    const Diagnostic& fault = error.diagnostics.front();
    script.insert(fault.span.end - streams.size(), "»").insert(fault.span.begin - streams.size(), "«");
    EXPECT_EQ(script, marked);
    EXPECT_NE(fault.message.find(message), std::string::npos) << marked << "\n" << fault.message;
  }
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  for (std::size_t i = 0; i < times; ++i) result += text;
  return result;
}

TEST(Faults, Syntax) {
  expect_faults({
      {"«SELCT» 1", "Did you mean \"SELECT\""},
      {"SELECT k FROM l «WEHRE v» > 1", "Did you mean \"WHERE\""},
      {"SELECT k FROM l WHERE v > «>» 1", "Expected a value"},
      {"SELECT k FROM«»", "the end of the script"},
      {"SELECT «order» FROM l", "keyword"},
      {"SELECT «'open»", "never closed"},
      {"SELECT 1 «/* open»", "never closed"},
      {"SELECT «‘»a’", "curly"},
      {"SELECT «'\xff'»", "UTF-8"},
      {"SELECT «5x»", "not an interval"},
      {"SELECT «999999d»", "not an interval"},
      {"SELECT 1 < 2 «<» 3", "chained"},
      {"SELECT 1 FROM «orders».csv", "single quotes"},
      {"SELECT 1 FROM l JOIN r «WHERE» true", "ON or USING"},
      {"SELECT 1 FROM l «LEFT RIGHT JOIN» r ON true", "both LEFT and RIGHT"},
      {"SELECT 1 FROM l «RIGHT SEMI JOIN» r ON true", "only be LEFT"},
      {"SELECT 1::«INTGER»", "Did you mean \"INTEGER\""},
      {"SELECT 1::DECIMAL(«39», 0)", "from 1 to 38"},
      {"CREATE STREAM t (a «BIGNIT»); SELECT a FROM t", "BIGINT"},
      {"CREATE VIEW x AS SELECT 1«»", "no query"},
  });
}

TEST(Faults, WhatIsNotAvailable) {
  expect_faults({
      {"SELECT 1 FROM l «FULL LOOKUP JOIN» p USING (k)", "only left rows"},
      {"SELECT 1 FROM l «LOOKUP LATEST JOIN» p USING (k)", "both LATEST and LOOKUP"},
      {"SELECT 1 FROM l JOIN r USING (k) WITH («cache_ttl = 1m»)", "LOOKUP joins"},
      {"«DESCRIBE» l", "tenon shell"},
      {"«SET» 'a' = 'b'", "WITH (...)"},
      {"SELECT 1 FROM l «EMIT PERIODIC» 2s", "no EMIT"},
      {"CREATE «MATERIALIZED» VIEW v AS SELECT 1", "CREATE a SINK"},
      {"SELECT «proctime()» FROM l", "LOOKUP JOIN"},
      {"SELECT «arg_max(v, k)» FROM l", "first and last"},
      {"SELECT sum(v) «OVER» () FROM l", "AGGREGATE JOIN"},
      {"SELECT 1 FROM l WHERE k IN («SELECT» k FROM r)", "SEMI"},
  });
}

TEST(Faults, NamesAndTypes) {
  expect_faults({
      {"SELECT «amuont» FROM 'orders.csv'", "Did you mean \"Amount\""},
      {"SELECT l.«id» FROM l, p", "Did you mean \"p.id\""},
      {"SELECT «x».k FROM l", "no input called \"x\""},
      {"SELECT 1 FROM l WHERE k = «\"text\"»", "single quotes"},
      {"SELECT «ts» FROM l, r", "l.ts or r.ts"},
      {"SELECT 1 FROM l, r, s WHERE l.v = r.v AND «ts» = r.ts", "ambiguous"},
      {"SELECT 1 FROM «ll»", "Did you mean \"l\""},
      {"SELECT 1 FROM l, «l»", "Two inputs"},
      {"SELECT * EXCLUDE («z») FROM l", "no column"},
      {"SELECT «lowr(k)» FROM l", "lower"},
      {"SELECT 1 FROM l WHERE «v»", "true or false"},
      {"SELECT 1 FROM l WHERE «ts > 'soon'»", "soon"},
      {"SELECT «1 // 0» FROM l", "zero"},
      {"SELECT «INTERVAL '1' MONTH»", "no fixed length"},
      {"SELECT k FROM l UNION ALL «SELECT k, v FROM r»", "as many columns"},
      {"SELECT ts FROM l UNION ALL «SELECT v FROM r»", "by position"},
      {"SELECT 1 FROM l, UNNEST(«k»)", "array"},
      {"SELECT 1 FROM l LIMIT «-1»", "not negative"},
  });
}

TEST(Faults, Grouping) {
  expect_faults({
      {"SELECT k, «v + 1» FROM l GROUP BY k", "\"l.v\" must be in GROUP BY"},
      {"SELECT 1 FROM l WHERE «sum(v)» > 1", "can't stand here"},
      {"SELECT sum(v) AS t FROM l WHERE «t > 1»", "HAVING"},
      {"SELECT sum(«max(v)») FROM l", "inside another"},
      {"SELECT k FROM l GROUP BY «2»", "from 1 to 1"},
      {"SELECT DISTINCT k FROM l ORDER BY «v»", "DISTINCT"},
      {"SELECT sum(v) WITHIN «1s» FROM l", "only in an AGGREGATE JOIN"},
      {"SELECT 1 FROM tumble(l, ts, «0s»)", "above zero"},
      {"SELECT 1 FROM tumble(l, «v», 1s)", "TIMESTAMP"},
      {"SELECT 1 FROM hop(l, ts, «2s», 1s)", "slide comes first"},
      {"SELECT 1 FROM hop(l, ts, «1ms», 1d)", "limit is 100000"},
  });
}

TEST(Faults, Joins) {
  expect_faults({
      {"SELECT 1 FROM l JOIN r ON «l.k = l.k»", "r.k"},
      {"SELECT 1 FROM l, r WHERE «r.k = r.k»", "l.k"},
      {"SELECT 1 FROM l JOIN p USING («v»)", "the right has no such column"},
      {"SELECT 1 FROM l JOIN r ON «l.k = r.v»", "compare"},
      {"SELECT 1 FROM l JOIN r ON «r.ts BETWEEN l.ts + 2s AND l.ts»", "enclose nothing"},
      {"SELECT 1 FROM l JOIN r ON «r.ts >= l.ts» AND r.ts < l.ts", "enclose nothing"},
      {"SELECT 1 FROM tumble(l, ts, 1s) «JOIN» tumble(r, ts, 2s) USING (k)", "1s windows"},
      {"SELECT 1 FROM l «RIGHT LATEST JOIN» r USING (k)", "can't be RIGHT or FULL"},
      {"SELECT 1 FROM l «ASOF JOIN» r ON l.k = r.k", "inequality"},
      {"SELECT 1 FROM l ASOF JOIN r ON «l.k >= r.k»", "two times or two numbers"},
      {"SELECT 1 FROM l JOIN «'payments.csv'» FOR SYSTEM_TIME AS OF l.ts ON true", "ts or settled"},
      {"SELECT 1 FROM l «JOIN» p ON v = id AND day BETWEEN ts AND ts; DELETE FROM p", "DELETE on \"p\""},
      {"SELECT «l.v» FROM l FULL AGGREGATE JOIN r USING (k) WITHIN 1s", "inside an aggregate"},
      {"SELECT «sum(l.v + r.v)» FROM l FULL AGGREGATE JOIN r USING (k) WITHIN 1s", "one branch"},
      {"SELECT sum(l.v) WITHIN «2s» FROM l FULL AGGREGATE JOIN r USING (k) WITHIN 1s", "the join's 1s"},
      {"SELECT 1 FROM l «FULL AGGREGATE JOIN» r USING (k)", "WITHIN"},
      {"SELECT 1 FROM l «AGGREGATE JOIN» r USING (k) WITHIN 1s", "FULL AGGREGATE JOIN"},
      {"SELECT 1 FROM l FULL AGGREGATE JOIN r USING (k) FULL AGGREGATE JOIN s ON «l.v = s.v» WITHIN 1s",
       "one key"},
      {"SELECT 1 FROM l «FULL AGGREGATE JOIN» r USING (k) WITHIN 1s JOIN s ON true", "subquery"},
  });
}

TEST(Faults, Options) {
  expect_faults({
      {"SELECT 1 FROM l JOIN r USING (k) WITH («max_capcity» = 1)", "max_capacity"},
      {"SELECT 1 FROM l JOIN r USING (k) WITH («max_capacity = -1»)", "1 or more"},
      {"SELECT 1 FROM l JOIN r USING (k) WITH («on_duplicate = 'drop'»)", "ONE TO ONE"},
      {"SELECT 1 FROM l JOIN r USING (k) WITH («on_late = 'drop'»)", "keyed join"},
      {"SELECT 1 FROM l JOIN r USING (k) SETTINGS «tolerance» = 1s", "ASOF"},
      {"SELECT 1 FROM l ONE TO ONE JOIN r USING (k) WITH («on_duplicate = 'dead_letter'»)", "--dead-letter"},
      {"SELECT 1 FROM l ASOF JOIN r USING (ts) WITH («on_late = 'match'»)", "'match': interval joins"},
      {"SELECT 1 FROM l ASOF JOIN r USING (ts) WITH («wait = 'ever'»)", "'caught_up' or 'watermark'"},
      {"SELECT 1 FROM l ASOF JOIN r USING (ts) WITH («tolerance = 5»)", "interval"},
      {"SELECT 1 FROM l ASOF JOIN r USING (v) WITH («tolerance = 5s»)", "number"},
      {"SELECT 1 FROM l ASOF JOIN r ON l.ts < r.ts WITH («direction = 'nearest'»)", ">="},
      {"CREATE SINK o WITH (path = 'a', «path» = 'b'); SELECT 1", "twice"},
      {"CREATE SINK o WITH («path = '${UNSET}'»); SELECT 1", "--set UNSET="},
      {"CREATE SINK o WITH (path = 'a', «url = 'me:${SECRET}@host'»); SELECT 1", "url = me:${SECRET}@host"},
      {"SELECT * FROM «'${SECRET}.csv'»", "no file ${SECRET}.csv"},
  });
}

TEST(Faults, Statements) {
  expect_faults({
      {"CREATE VIEW «L» AS SELECT 1; SELECT 1", "already exists"},
      {"CREATE STREAM t (a INT, «A» INT); SELECT * FROM t", "twice"},
      {"CREATE STREAM t (a INT, WATERMARK FOR «a» AS a); SELECT * FROM t", "TIMESTAMP"},
      {"CREATE STREAM t (a DATE, WATERMARK FOR a AS «a + 1s»); SELECT * FROM t", "less a delay"},
      {"CREATE STREAM t WITH (path = 'orders.csv', «max_jump = 1s»); SELECT * FROM t", "WATERMARK"},
      {"CREATE VIEW x AS SELECT «z» FROM l; SELECT * FROM x", "no column"},
      {"INSERT INTO l (k, v) VALUES ('a', 1), «('b')»; SELECT 1", "needs 2 values"},
      {"INSERT INTO l (v) VALUES («'ten'»); SELECT 1", "ten"},
      {"INSERT INTO «l» SELECT * FROM r", "CREATE SINK"},
      {"CREATE STREAM t WITH (path = '-'); DELETE FROM «t»; SELECT 1", "no WITH"},
      {"SELECT 1; «SELECT 2»", "only one"},
  });
}

TEST(Faults, EachStatementIsReportedWithItsPlace) {
  EXPECT_STREQ(error_of("\xEF\xBB\xBF"
                        "SELECT 'é',\tx1;\r\nINSERT \x1b;")
                   .what(),
               "job.sql:1:13: There is no column \"x1\".\n"
               "  SELECT 'é', x1;\n"
               "              ^~\n"
               "job.sql:2:8: The character \"\\x1b\" has no meaning here.\n"
               "  INSERT \\x1b;\n"
               "         ^~~~");
}

TEST(Faults, NestingAndGrowthPastTheLimitsAreRefused) {
  constexpr std::size_t far = 5000;
  std::string doubling = "SELECT v AS a0";
  for (int i = 0; i < 60; ++i)
    doubling += ", a" + std::to_string(i) + " + a" + std::to_string(i) + " AS a" + std::to_string(i + 1);
  for (const std::string& script : {
           "SELECT " + repeated("(", far),
           "SELECT " + repeated("NOT ", far),
           "SELECT " + repeated("- ", far),
           "SELECT " + repeated("abs(", far),
           "SELECT " + repeated("CASE WHEN ", far),
           "SELECT 1" + repeated(" + 1", far),
           "SELECT [1]" + repeated("[1]", far),
           "SELECT 1::" + repeated("ARRAY<", far),
           "SELECT 1::INT" + repeated("[]", far),
           "SELECT " + repeated("(", 40) + "true" + repeated(" BETWEEN true AND true)", 40),
           "SELECT 1 FROM " + repeated("(", far),
           repeated("SELECT * FROM (", far),
           "SELECT 1 FROM l" + repeated(" CROSS JOIN r", far),
           repeated("CREATE OR REPLACE VIEW l AS SELECT v + 1 AS v FROM l;", 1000) + "SELECT 1",
           doubling + " FROM l",
           repeated("CREATE OR REPLACE VIEW l AS SELECT ROW(v, v) AS v FROM l;", 60) + "SELECT 1",
       }) {
    const ScriptError error = error_of(streams + script);
    ASSERT_EQ(error.diagnostics.size(), 1U) << script.substr(0, 60);
    const std::string& message = error.diagnostics.front().message;
    EXPECT_TRUE(message.find("limit") != std::string::npos || message.find("at most") != std::string::npos)
        << message;
  }
}

std::string numbered(std::string_view before, std::string_view after, std::size_t times) {
  std::string result;
  for (std::size_t i = 0; i < times; ++i) result.append(before).append(std::to_string(i)).append(after);
  return result;
}

TEST(Faults, ListsPastTheLimitsAreRefused) {
  const std::string wide = "CREATE STREAM w (" + numbered("c", " INT, ", 500) + "z INT);";
  for (const auto& [script, message] : std::initializer_list<std::pair<std::string, std::string_view>>{
           {numbered("CREATE STREAM t", " (v INT);", 10'001), "10000 streams, views and sinks"},
           {"SELECT 1 SETTINGS " + numbered("o", " = 1, ", 1001), "1000 options"},
           {"SELECT 1 FROM l GROUP BY v" + repeated(", v", 10'000), "10000 keys"},
           {wide + repeated("CREATE OR REPLACE VIEW x AS SELECT * FROM w;", 2001), "1000000 columns"},
           {repeated("?;", 5000), "and at least 80 more."},
       }) {
    const std::string said = error_of(streams + script).what();
    EXPECT_NE(said.find(message), std::string::npos) << said.substr(0, 500);
  }
}

TEST(Faults, LongListsAreNotDeep) {
  const plan::Plan plan = plan_of(streams + "SELECT v FROM l WHERE v = 0" + repeated(" OR v = 1", 1000) +
                                  repeated(" UNION ALL SELECT v FROM r", 1000));
  EXPECT_EQ(plan.nodes[plan.sinks[0].input].inputs.size(), 1001U);
}

}  // namespace
}  // namespace tenon::sql
