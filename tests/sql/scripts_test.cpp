// Literals, types, declarations, inserted rows, and what holds for a script as a whole.

#include <gtest/gtest.h>

#include "base/time.h"
#include "sql/planning.h"

namespace tenon::sql {
namespace {

using Cases = std::initializer_list<std::pair<std::string, std::string_view>>;

TEST(Scripts, ExpressionsHaveTheirValues) {
  for (const auto& [expression, value] : Cases{
           {"1 + 2 * 3 - -4, (1 + 2) * 3, 7 // 2 % 2, 2 ^ 3, 1_000, .5, 1e2", "11,9,1,8.0,1000,0.5,100.0"},
           {"'it''s' || 1 + 1 /* a /* nested */ comment */ -- and another\n", "it's2"},
           {"NOT 1 = 2 AND 1 != 2 OR 1 == 2, 1 = 2 IS FALSE, NULL IS NOT TRUE, 1 IS DISTINCT FROM NULL",
            "true,true,true,true"},
           {"2 NOT BETWEEN 1 AND 3, 2 IN (1, 2), 2 NOT IN (1, NULL), 'Ab' ILIKE 'a%', 'a_' NOT LIKE 'a!_' "
            "ESCAPE '!'",
            "false,true,NULL,true,false"},
           {"CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END, CASE WHEN false THEN 1 // 0 END", "b,NULL"},
           {"'12'::INT + 1, CAST(1 AS STRING), TRY_CAST('x' AS INT)", "13,1,NULL"},
           {"5m, INTERVAL '5 minutes', INTERVAL '5' MINUTE, INTERVAL 5 MINUTES, INTERVAL (2 + 3) MINUTE",
            "5m,5m,5m,5m,5m"},
           {"INTERVAL '0.010' SECOND, -1h30m, INTERVAL '1 02:00' DAY TO MINUTE, INTERVAL '10' SECOND(3)",
            "10ms,-90m,26h,10s"},
           {"(DATE '2024-01-31' + INTERVAL '1' MONTH)::DATE, (DATE '2024-03-02' - INTERVAL '1 year 1 "
            "day')::DATE",
            "2024-02-29,2023-03-01"},
           {"EXTRACT(YEAR FROM TIMESTAMP '2025-01-02 03:04:05'), epoch_ns(TIMESTAMP '1970-01-01 "
            "00:00:00.000000001')",
            "2025,1"},
           {"hour(TIMESTAMP WITH TIME ZONE '2025-01-01 00:00:00Z' AT TIME ZONE 'Europe/Berlin')", "1"},
           {"SUBSTRING('hello' FROM 2 FOR 3), substring('hello', 4), POSITION('l' IN 'hello'), left('hello', "
            "1)",
            "ell,lo,3,h"},
           {"TRIM(BOTH 'x' FROM 'xax'), TRIM(LEADING 'x' FROM 'xax'), TRIM(TRAILING FROM 'a '), trim(' a ')",
            "a,ax,a,a"},
           {"[1, 2][2], ARRAY['a'][1], {a: 1, 'b': [3]}.b[1], MAP['k', 4]['k'], MAP {'k': 5}['k'], ROW(1, 2) "
            "= (1, 2)",
            "2,a,3,4,5,true"},
       }) {
    EXPECT_EQ(rows_text(plan_of("\xEF\xBB\xBF"
                                "VALUES (" +
                                expression + ")")
                            .changes.front()
                            .rows),
              value)
        << expression;
  }
}

TEST(Scripts, TypesHaveTheSpellingsOfOtherSystems) {
  for (const auto& [spelling, name] : Cases{
           {"float64", "DOUBLE"},
           {"DOUBLE PRECISION NOT NULL", "DOUBLE"},
           {"uint32", "UINTEGER"},
           {"int8", "BIGINT"},
           {"BIGINT UNSIGNED", "UBIGINT"},
           {"NUMERIC(12, 2)", "DECIMAL(12, 2)"},
           {"CHARACTER VARYING(10)", "STRING"},
           {"nullable(low_cardinality(string))", "STRING"},
           {"datetime64(3, 'UTC')", "TIMESTAMP(3)"},
           {"TIMESTAMP_LTZ(9)", "TIMESTAMPTZ(9)"},
           {"TIMESTAMP(3) WITH LOCAL TIME ZONE", "TIMESTAMPTZ(3)"},
           {"TIME(0) WITHOUT TIME ZONE", "TIME"},
           {"INT[][]", "ARRAY<ARRAY<INTEGER>>"},
           {"STRUCT(a TEXT, b map(string, bool))", "ROW<a STRING, b MAP<STRING, BOOLEAN>>"},
           {"ARRAY<ROW<a DATE>>", "ARRAY<ROW<a DATE>>"},
       }) {
    EXPECT_EQ(plan_of("CREATE TABLE t (c " + spelling + "); SELECT c FROM t")
                  .sources[0]
                  .columns[0]
                  .field.type.name(),
              name);
  }
}

TEST(Scripts, ADeclarationMayAddToInferredColumns) {
  const plan::Plan plan = plan_of(R"(
      CREATE STREAM o (late AS ts + 1s, later AS late + 1s,
                       WATERMARK FOR later AS later - INTERVAL '2' SECOND, PRIMARY KEY (id) NOT ENFORCED)
        WITH (path = '${SECRET}/orders.csv', NULLS = ['a', 5, TRUE], max_jump = 1m);
      SELECT * FROM o)");
  const plan::Source& source = plan.sources.at(0);
  EXPECT_EQ(column_names(plan), "id,code,Amount,ts,late,later");
  EXPECT_EQ(source.options, (plan::Options{{"path", {"hunter2/orders.csv"}}, {"nulls", {"a", "5", "true"}}}));
  EXPECT_TRUE(source.columns[0].inferred);
  EXPECT_EQ(expr::to_sql(*source.columns[5].expression), "ts + 1s + 1s");
  EXPECT_EQ(source.columns[6].from, plan::SourceColumn::From::metadata);
  EXPECT_EQ(source.watermark->column, 5U);
  EXPECT_EQ(source.watermark->delay_ns, 2 * ns_per_second);
  EXPECT_EQ(source.max_jump_ns, ns_per_minute);
  EXPECT_EQ(source.primary_key, std::vector<std::size_t>{0});
}

TEST(Scripts, AWatermarkReadsAnInferredNumberAsUnixTime) {
  const plan::Plan plan =
      plan_of("CREATE STREAM t (WATERMARK FOR unix AS unix) WITH (path = '-'); SELECT * FROM t");
  EXPECT_EQ(plan.sources[0].columns[2].field.type, Type::timestamp(9));
}

TEST(Scripts, AnInferredKeyThatMeetsTextIsReadAsText) {
  FakeCatalog catalog;
  Environment environment = test_environment();
  environment.retypes = {{"orders.csv", "id", Type::string()}, {"orders.csv", "id", Type::real()}};
  const plan::Plan plan = compile(
      "SELECT 1 FROM (SELECT code AS c FROM 'orders.csv' WHERE id = '7') JOIN 'payments.csv' p ON c = p.code",
      catalog, environment);
  EXPECT_EQ(plan.sources[0].columns[0].field.type, Type::real());
  EXPECT_EQ(plan.sources[0].columns[1].field.type, Type::string());
  EXPECT_EQ(catalog.descriptions, 2);
}

TEST(Scripts, InferredColumnsTakeTheTypesThatTheirUseNeeds) {
  for (const auto& [query, types] : Cases{
           {"SELECT * FROM 'empty.jsonl'", "STRING STRING STRING ROW<zones ARRAY<BIGINT>>"},
           {"SELECT 1 FROM 'empty.jsonl' e JOIN l ON who.zones[1] = l.k",
            "STRING STRING STRING ROW<zones ARRAY<STRING>>"},
           {"SELECT 1 FROM 'empty.jsonl' ASOF JOIN l USING (k, v, ts)", "STRING BIGINT TIMESTAMP ROW"},
           {"SELECT e.v * 1.5 FROM 'empty.jsonl' e JOIN l ON l.ts <= e.ts + 1s",
            "STRING DOUBLE TIMESTAMP ROW"},
           {"SELECT sum(v) FROM tumble('empty.jsonl', ts, 1s)", "STRING BIGINT TIMESTAMP ROW"},
           {"CREATE STREAM e (WATERMARK FOR ts AS ts) WITH (path = 'empty.jsonl'); SELECT k FROM e",
            "STRING STRING TIMESTAMP ROW"},
       }) {
    const plan::Plan plan = plan_of(streams + query);
    std::string found;
    for (const plan::SourceColumn& column : plan.sources[0].columns) found += column.field.type.name() + " ";
    EXPECT_EQ(found.substr(0, types.size()), types) << query;
  }
}

TEST(Scripts, OnlyATimedStepGivesAnEndlessInputADelay) {
  for (const auto& [query, delay] : Cases{
           {"SELECT 1 FROM (SELECT ts AS t FROM '-') JOIN l ON l.ts BETWEEN t AND t + 1s", "yes"},
           {"SELECT count(*) FROM tumble('-', ts, 1s) WHERE window_end > ts GROUP BY window_start", "yes"},
           {"SELECT key FROM '-' FULL AGGREGATE JOIN l USING (k) WITHIN 1s", "yes"},
           {"SELECT 1 FROM '-' ASOF JOIN l USING (k, ts)", "no"},
           {"CREATE VIEW unused AS SELECT 1 FROM tumble('-', ts, 1s) GROUP BY window_end; SELECT k FROM '-'",
            "no"},
       }) {
    const plan::Plan plan = plan_of(streams + query);
    const std::optional<plan::Watermark>& watermark = plan.sources[0].watermark;
    EXPECT_EQ(watermark && watermark->column == 1 && watermark->delay_ns == 5 * ns_per_minute, delay == "yes")
        << query;
    EXPECT_EQ(plan.notices.size(), delay == "yes" ? 1U : 0U) << query;
  }
}

TEST(Scripts, DeletesCarryTheCurrentRowsAtTheirOwnTime) {
  const plan::Plan plan =
      plan_of(streams + R"(CREATE STREAM t (id INT PRIMARY KEY, name STRING, twice AS id * 2);
      INSERT INTO t VALUES (1, 'a'), (2, 'b'),
                           (1, 'c');
      SELECT 1 FROM l JOIN t ON v = id;
      INSERT INTO t (id) VALUES (3);
      DELETE FROM t WHERE name = 'a';
      DELETE FROM t WHERE twice < 6;
      DELETE FROM t)");
  std::string text;
  Time last = 0;
  for (plan::Change change : plan.changes) {
    const Time time = change.rows.columns.back()->values<Time>()[0];
    EXPECT_GT(time, std::exchange(last, time));
    change.rows.columns.pop_back();
    text += std::to_string(change.lines.back()) + (change.live ? " live" : "") +
            (change.deletes ? " -" : " +") + rows_text(change.rows) + "|";
  }
  EXPECT_EQ(text, "3 +1,a,2;2,b,4;1,c,2|5 live +3,NULL,6|7 live -2,b,4;1,c,2|8 live -3,NULL,6|");
}

TEST(Scripts, ThePlanHasEachUsedInputAndViewOnce) {
  const plan::Plan plan = plan_of(streams + R"(
      CREATE VIEW j AS SELECT k FROM s JOIN r USING (k);
      CREATE SINK a WITH (path = 'a.csv');
      INSERT INTO l (k) VALUES ('unused');
      INSERT INTO a (name) SELECT k FROM j;
      SELECT 1 FROM 'orders.csv' x JOIN 'orders.csv' y USING (id) CROSS JOIN j;
      INSERT INTO a SELECT k FROM s)");
  std::string text;
  for (const plan::Source& source : plan.sources) text += source.name + " ";
  for (const plan::Node& node : plan.nodes) {
    if (const auto* join = std::get_if<plan::Join>(&node.step))
      text += join->sides[1].name + std::to_string(join->number) + " ";
  }
  EXPECT_EQ(text, "s r orders.csv r0 y1 j2 ");
  EXPECT_TRUE(plan.changes.empty());
  EXPECT_EQ(column_names(plan), "name");
  EXPECT_EQ(outline(plan, 0), "union <keyed P s: key=k r: key=k <s, r>, s>");
  EXPECT_FALSE(plan.sinks.at(1).options);
}

TEST(Scripts, ANameMayBeReplacedOrKept) {
  EXPECT_EQ(column_names(plan_of(R"(
      CREATE VIEW v AS SELECT 1 AS a;
      CREATE OR REPLACE VIEW V AS SELECT a, 2 AS b FROM v;
      CREATE VIEW IF NOT EXISTS v AS SELECT 3 AS c;
      WITH v (x) AS (SELECT * FROM v) SELECT * FROM v)")),
            "x,b");
}

}  // namespace
}  // namespace tenon::sql
