// The plan that each kind of query compiles to. Times are in microseconds unless they are cast to
// TIMESTAMP(9).

#include <gtest/gtest.h>

#include "sql/planning.h"

namespace tenon::sql {
namespace {

struct Case {
  std::string_view query;
  std::string_view expected;
};

void expect_each(std::initializer_list<Case> cases, std::string (*describe)(const plan::Plan&)) {
  for (const auto& [query, expected] : cases) {
    try {
      EXPECT_EQ(describe(plan_of(streams + "\n" + std::string(query))), expected) << query;
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

void expect_outlines(std::initializer_list<Case> cases) {
  expect_each(cases, [](const plan::Plan& plan) { return outline(plan); });
}

TEST(Plans, JoinWordsComeInAnyOrder) {
  expect_outlines({
      {"SELECT 1 FROM l JOIN r ON l.k = r.k", "keyed P l: key=k r: key=k <l, r>"},
      {"SELECT 1 FROM l OUTER FULL JOIN r USING (k)", "keyed PLR l: key=k r: key=k <l, r>"},
      {"SELECT 1 FROM l ANTI JOIN r USING (k)", "keyed L l: key=k r: key=k <l, r>"},
      {"SELECT 1 FROM l ANTI RIGHT JOIN r USING (k)", "keyed R l: key=k r: key=k <l, r>"},
      {"SELECT 1 FROM l FULL ANTI JOIN r USING (k)", "keyed LR l: key=k r: key=k <l, r>"},
      {"SELECT 1 FROM l LEFT SEMI JOIN r USING (k)", "keyed P1 l: key=k r: key=k <l, r>"},
      {"SELECT 1 FROM l NATURAL JOIN p", "current P l: key=k p: key=k primary=id <l, p>"},
      {"SELECT 1 FROM l a ONE TO ONE LEFT JOIN l b USING (k) WITH (on_duplicate = 'unmatched', "
       "max_matched_keys = 2, max_capacity = ${N})",
       "keyed PL capacity=7 1:1_unmatched keys=2 a: key=k b: key=k <l, l>"},
  });
}

TEST(Plans, ConditionsAreDivided) {
  expect_outlines({
      {"SELECT 1 FROM l JOIN r ON r.v + 1 = l.v AND l.k IS NOT DISTINCT FROM r.k",
       "keyed P l: key=v nullkey=k r: key=v + 1 nullkey=k <l, r>"},
      {"SELECT 1 FROM l JOIN r ON l.v > 1 AND (r.k = 'x' AND l.v <> r.v) AND true",
       "keyed P l: if=v > 1 r: if=k = 'x' on=v <> v <l, r>"},
      {"SELECT 1 FROM l JOIN r ON l.k = r.k OR l.v = r.v", "keyed P l: r: on=k = k OR v = v <l, r>"},
      {"SELECT 1 FROM l JOIN r ON l.ts = r.ts", "keyed P l: key=ts r: key=ts <l, r>"},
      {"SELECT 1 FROM l JOIN r ON l.ts <= r.ts", "keyed P l: r: on=ts <= ts <l, r>"},
      {"SELECT 1 FROM l JOIN r ON CAST(l.v AS INT) = r.v",
       "keyed P l: key=CAST(CAST(v AS INTEGER) AS BIGINT) r: key=v <l, r>"},
      {"SELECT 1 FROM l LATEST JOIN r ON l.k = r.k AND r.v > 1 AND l.v > 2",
       "latest P l: key=k if=v > 2 r: key=k on=v > 1 <l, r>"},
  });
}

TEST(Plans, TwoBoundsMakeAnInterval) {
  expect_outlines({
      {"SELECT 1 FROM l JOIN r ON r.ts BETWEEN l.ts AND l.ts + 5ms WITH (on_late = 'match')",
       "interval P late_match [0,5000] l: time=ts r: time=ts <l, r>"},
      {"SELECT 1 FROM l JOIN r ON l.ts > r.ts - 5ms AND l.ts + 1ms < 3ms + r.ts",
       "interval P (-2000,5000) l: time=ts r: time=ts <l, r>"},
      {"SELECT 1 FROM l JOIN r ON r.ts - l.ts <= 5ms AND l.ts - r.ts < 1ms",
       "interval P (-1000,5000] l: time=ts r: time=ts <l, r>"},
      {"SELECT 1 FROM l JOIN r ON date_diff_within(2ms, l.ts, r.ts)",
       "interval P [-2000,2000] l: time=ts r: time=ts <l, r>"},
      {"SELECT 1 FROM l JOIN r ON date_diff_within(2ms, r.ts, l.ts) AND r.ts > l.ts AND r.ts < l.ts + 2ms",
       "interval P (0,2000) l: time=ts r: time=ts <l, r>"},
      {"SELECT 1 FROM l JOIN r ON r.ts BETWEEN l.ts AND l.ts + 5ns",
       "interval P [0,5] l: time=CAST(ts AS TIMESTAMP(9)) r: time=CAST(ts AS TIMESTAMP(9)) <l, r>"},
      {"SELECT 1 FROM p a JOIN p b ON b.day - a.day BETWEEN 0 AND 1",
       "interval P [0,86400000000] a: time=CAST(day AS TIMESTAMP(0)) b: time=CAST(day AS TIMESTAMP(0)) <p, "
       "p>"},
      {"SELECT 1 FROM l JOIN r ON date_diff_within(1ms, l._tp_time, r._tp_time) AND date_diff_within(2ms, "
       "l.ts, r.ts)",
       "interval P [-2000,2000] l: time=ts r: time=ts on=date_diff_within(1ms, _tp_time, _tp_time) <l, r>"},
      {"SELECT 1 FROM l JOIN r ON r.ts BETWEEN l.ts AND l.ts + INTERVAL '1' MONTH",
       "keyed P l: r: on=ts >= ts AND ts <= add_months(ts, 1) <l, r>"},
      {"SELECT 1 FROM l JOIN r ON r.v BETWEEN l.v AND l.v + 5",
       "keyed P l: r: on=v >= v AND v <= v + 5 <l, r>"},
  });
}

TEST(Plans, ACommaJoinTakesItsConditionFromWhere) {
  expect_outlines({
      {"SELECT 1 FROM l, r WHERE l.k = r.k AND l.v > 1 AND r.ts BETWEEN l.ts AND l.ts + 1ms",
       "filter if=v > 1 <interval P [0,1000] l: key=k time=ts r: key=k time=ts <l, r>>"},
      {"SELECT 1 FROM l, r, s WHERE s.v = r.v AND l.k = r.k",
       "keyed P l+r: key=v s: key=v <keyed P l: key=k r: key=k <l, r>, s>"},
      {"SELECT 1 FROM l CROSS JOIN r RIGHT JOIN s ON s.v = r.v WHERE l.k = r.k",
       "filter if=k = k <keyed PR l+r: key=v s: key=v <keyed P l: r: <l, r>, s>>"},
      {"SELECT 1 FROM l, r RIGHT JOIN s USING (k)", "keyed P l: r+s: <l, keyed PR r: key=k s: key=k <r, s>>"},
  });
}

TEST(Plans, APrimaryKeyMakesAPlainJoinEnrich) {
  expect_outlines({
      {"SELECT 1 FROM l LEFT JOIN p USING (k)", "current PL l: key=k p: key=k primary=id <l, p>"},
      {"SELECT 1 FROM l JOIN (SELECT id AS x, k FROM p WHERE id > 1) q USING (k)",
       "current P l: key=k q: key=k primary=x <l, filter if=id > 1 <p>>"},
      {"SELECT 1 FROM l JOIN (SELECT k FROM p) q USING (k)", "keyed P l: key=k q: key=k <l, p>"},
      {"SELECT 1 FROM l FULL JOIN p USING (k)", "keyed PLR l: key=k p: key=k <l, p>"},
      {"SELECT 1 FROM l ONE TO ONE JOIN p USING (k)", "keyed P 1:1 l: key=k p: key=k <l, p>"},
      {"SELECT 1 FROM l ALL JOIN p USING (k)", "all P l: key=k p: key=k <l, p>"},
  });
}

TEST(Plans, Asof) {
  expect_outlines({
      {"SELECT 1 FROM l ASOF JOIN r USING (k, ts)", "asof P back l: key=k time=ts r: key=k time=ts <l, r>"},
      {"SELECT 1 FROM l ASOF LEFT JOIN r ON r.ts > l.ts + 1s AND r.v > 0 AND l.v < r.v",
       "asof PL ahead strict waits l: time=ts + 1s r: time=CAST(ts AS TIMESTAMP) if=v > 0 on=v < v <l, r>"},
      {"SELECT 1 FROM l ASOF JOIN r ON l.ts >= r.ts WITH (direction = 'nearest', tolerance = INTERVAL '1' "
       "SECOND, wait = 'caught_up')",
       "asof P nearest tolerance=1000000 l: time=ts r: time=ts <l, r>"},
      {"SELECT 1 FROM l ASOF JOIN r ON l.v >= r.v WITH (tolerance = 2.5)",
       "asof P back tolerance=2 l: time=v r: time=v <l, r>"},
      {"SELECT 1 FROM l ASOF JOIN 'orders.csv' o ON l.v >= o.amount WITH (tolerance = 2)",
       "asof P back real tolerance=4611686018427387904 l: time=CAST(v AS DOUBLE) o: time=Amount <l, "
       "orders.csv>"},
      {"SELECT 1 FROM l JOIN r FOR SYSTEM_TIME AS OF l.ts AS x ON l.k = x.k",
       "asof P back waits l: key=k time=ts x: key=k time=ts <l, r>"},
      {"SELECT 1 FROM l JOIN (SELECT * FROM p) FOR SYSTEM_TIME AS OF l.ts x USING (k)",
       "asof P back waits timed_deletes l: key=k time=ts x: key=k time=_tp_time <l, p>"},
      {"SELECT 1 FROM l JOIN 'orders.csv' FOR SYSTEM_TIME AS OF l.ts ON v = id",
       "asof P back waits l: key=v time=ts orders: key=id time=ts <l, orders.csv>"},
  });
}

TEST(Plans, SettingsReachEachJoinThatTakesThem) {
  expect_outlines({
      {"SELECT 1 FROM l JOIN r USING (k) ASOF JOIN s ON l.ts >= s.ts; SETTINGS keep_versions = 3, "
       "max_capacity = 9",
       "asof P back versions=3 l+r: time=ts s: time=ts <keyed P capacity=9 l: key=k r: key=k <l, r>, s>"},
      {"SELECT 1 FROM l JOIN r USING (k) WITH (max_capacity = 1) SETTINGS max_capacity = 9",
       "keyed P capacity=1 l: key=k r: key=k <l, r>"},
      {"CREATE VIEW j AS SELECT k FROM l JOIN r USING (k); SELECT * FROM j SETTINGS max_capacity = 9",
       "keyed P capacity=9 l: key=k r: key=k <l, r>"},
      {"SELECT count(*) FROM tumble(l, ts, 1ms) GROUP BY window_end SETTINGS on_late = 'fail'",
       "group windows=1000/1000+0 late_fail time=ts rows <l>"},
  });
}

TEST(Plans, AJoinAssignsWindowsItselfWhereItCan) {
  expect_outlines({
      {"SELECT 1 FROM tumble(l, ts, 2ms, -3ms) JOIN tumble(r, ts, 2ms, 1ms) USING (k, window_start)",
       "window P windows=2000/2000+1000 l: key=k time=ts r: key=k time=ts <l, r>"},
      {"SELECT 1 FROM TABLE(HOP(TABLE l, DESCRIPTOR(ts), 1ms, 3ms)) a JOIN hop(r, ts, 1ms, 3ms) b ON "
       "b.window_end = a.window_end AND a.v < b.v",
       "window P windows=3000/1000+0 a: time=ts b: time=ts on=v < v <l, r>"},
      {"SELECT 1 FROM (SELECT window_start, v FROM tumble(l, ts, 1ms) WHERE v > 0) a JOIN tumble(r, ts, 1ms) "
       "b ON a.v = b.v AND b.k <> ''",
       "window P windows=1000/1000+0 a: key=v time=ts b: key=v time=ts if=k <> '' <filter if=v > 0 <l>, r>"},
      {"SELECT 1 FROM tumble(l, ts, 1ms) JOIN tumble(r, ts, 1ms) ON l.ts > l.window_start",
       "window P inherits l: key=window_end time=window_start if=ts > window_start r: key=window_end "
       "time=window_start <assign windows=1000/1000+0 time=ts <l>, assign windows=1000/1000+0 time=ts <r>>"},
      {"SELECT 1 FROM tumble(l, ts, 1ms) JOIN r USING (k)",
       "keyed P l: key=k r: key=k <assign windows=1000/1000+0 time=ts <l>, r>"},
      {"WITH x AS (SELECT window_start w, k FROM tumble(l, ts, 1ms) GROUP BY ALL) SELECT 1 FROM x a JOIN x b "
       "USING (k)",
       "window P inherits a: key=k key=w + 1ms time=w b: key=k key=w + 1ms time=w <group windows=1000/1000+0 "
       "time=ts key=k <l>, group windows=1000/1000+0 time=ts key=k <l>>"},
  });
}

TEST(Plans, Groups) {
  expect_outlines({
      {"SELECT k, sum(v), sum(v) + 1, count(*) FILTER (WHERE v > 1) FROM l GROUP BY 1",
       "group key=k arg=v arg=CASE WHEN v > 1 THEN true ELSE NULL END <l>"},
      {"SELECT v % 2 AS odd, sum(v) AS v FROM l GROUP BY odd HAVING v > 1",
       "filter if=sum > 1 <group key=v % 2 arg=v <l>>"},
      {"SELECT k, v FROM l GROUP BY (k, v, k)", "group key=k key=v <l>"},
      {"SELECT DISTINCT k FROM l", "group key=k <l>"},
      {"SELECT k FROM l UNION SELECT k FROM r UNION ALL SELECT k FROM s",
       "union <group key=k <union <l, r>>, s>"},
      {"SELECT window_end, max(v) FROM hop(l, ts, 1ms, 2ms) WHERE v > 0 GROUP BY window_start, k",
       "group windows=2000/1000+0 time=ts key=k arg=v <filter if=v > 0 <l>>"},
      {"SELECT max(ts - window_start) FROM tumble(l, ts, 1ms) GROUP BY window_start",
       "group inherits time=window_start key=window_start key=window_end arg=ts - window_start <assign "
       "windows=1000/1000+0 time=ts <l>>"},
      {"SELECT e FROM (SELECT window_end e FROM tumble(l, ts, 1ms)) GROUP BY e ORDER BY e",
       "sort asc=window_end <group windows=1000/1000+0 time=ts <l>>"},
      {"SELECT count(*) FROM tumble(l, ts, 1ms) GROUP BY k",
       "group key=k rows <assign windows=1000/1000+0 time=ts <l>>"},
      {"SELECT count(*) FROM tumble(l, ts, 1ms) FULL JOIN tumble(r, ts, 1ms) USING (k) GROUP BY window_start",
       "group inherits time=coalesce(window_start, window_start) key=coalesce(window_start, window_start) "
       "key=coalesce(window_end, window_end) rows <window PLR windows=1000/1000+0 l: key=k time=ts r: key=k "
       "time=ts <l, r>>"},
  });
}

TEST(Plans, AggregateJoins) {
  expect_outlines({
      {"SELECT key, sum(l.v) WITHIN 1ms, count(r.*) FROM l FULL AGGREGATE JOIN r ON l.k = lower(r.k) WITHIN "
       "5ms WITH (slice = 1ms, wait = 'watermark')",
       "full_aggregate within=5000 slice=1000 waits l: key=k time=ts r: key=lower(k) time=ts of0/1000 arg=v "
       "of1/5000 <l, r>"},
      {"SELECT l.v, max(s.v) FROM l LEFT AGGREGATE JOIN r USING (k, v) LEFT AGGREGATE JOIN s ON s.v = r.v "
       "AND l.k = s.k AND s.v > 0 WITHIN 1ms",
       "left_aggregate within=1000 l: key=k key=v time=ts r: key=k key=v time=ts s: key=k key=v time=ts if=v "
       "> 0 of2/1000 arg=v <l, r, s>"},
      {"SELECT count(*) FROM l FULL AGGREGATE JOIN p USING (k) WITHIN 1ms WHERE branch = 'p'",
       "filter if=branch = 'p' <full_aggregate within=1000 l: key=k time=ts p: key=k time=_tp_time of0/1000 "
       "of1/1000 <l, p>>"},
  });
}

TEST(Plans, OrderLimitAndUnnest) {
  expect_outlines({
      {"SELECT k AS v FROM l ORDER BY v DESC, l.v NULLS FIRST LIMIT 2 OFFSET 3",
       "limit 3+2 <sort desc=k asc_nulls_first=v keep=5 <l>>"},
      {"SELECT v, k FROM l ORDER BY ALL DESC", "sort desc=v desc=k <l>"},
      {"SELECT k FROM l OFFSET 1", "limit 1+all <l>"},
      {"(SELECT v FROM l LIMIT 1) UNION ALL SELECT v FROM r ORDER BY 1",
       "sort asc=v <union <limit 0+1 <l>, r>>"},
      {"SELECT tag FROM n, UNNEST(tags) t (tag)", "unnest array=tags <n>"},
      {"SELECT i.qty FROM n LEFT JOIN UNNEST(n.items) AS i ON true", "left_unnest array=items <n>"},
      {"SELECT * FROM UNNEST([1, 2]) t (x) WHERE x > 1",
       "filter if=element > 1 <unnest array=[1, 2] <(values)>>"},
  });
}

TEST(Plans, ColumnNames) {
  expect_each(
      {
          {"SELECT * FROM l JOIN r ON l.k = r.k", "k,v,ts,r.k,r.v,r.ts"},
          {"SELECT * FROM l FULL JOIN p USING (k)", "k,v,ts,id,day"},
          {"SELECT p.*, l.* EXCLUDE (v, ts) FROM l JOIN p USING (k)", "k,id,day,l.k"},
          {"SELECT * EXCLUDE (p.k, ts) RENAME (v AS w) FROM l JOIN p ON l.k = p.k", "k,w,id,day"},
          {"SELECT * FROM l LEFT ANTI JOIN p ON l.k = p.k", "k,v,ts"},
          {"SELECT * FROM l RIGHT ANTI JOIN p ON l.k = p.k", "k,id,day"},
          {"SELECT k, id FROM l SEMI JOIN p ON l.k = p.k", "k,id"},
          {"SELECT l.v, r.v, 1 AS v, 2 AS v_1 FROM l, r", "v,r.v,v_2,v_1"},
          {"SELECT AMOUNT, amount * 2, filename FROM 'data/orders.csv'", "Amount,amount * 2,filename"},
          {"SELECT orders.id FROM 'data/orders.csv'", "id"},
          {"SELECT v + 1 AS a, a * 2 b FROM l WHERE b > 0", "a,b"},
          {"SELECT who.name, n.who.* FROM n", "Name,who.Name"},
          {"SELECT u.* FROM n, UNNEST(items) u", "sku,qty"},
          {"SELECT u.*, x.sku, u.qty FROM n, UNNEST(items) u (x)", "x,sku,qty"},
          {"SELECT * FROM (VALUES (1, 'a')) t (x)", "x,col1"},
          {"SELECT *, _tp_time FROM (SELECT * FROM l)", "k,v,ts,_tp_time"},
          {"SELECT * FROM (l JOIN p ON l.k = p.k) j", "k,v,ts,p.k,id,day"},
          {"SELECT * FROM ((SELECT k FROM l) a JOIN p USING (k))", "k,id,day"},
          {"SELECT * FROM tumble(l, ts, 1s)", "k,v,ts,window_start,window_end"},
          {"SELECT * FROM l FULL AGGREGATE JOIN r USING (k) WITHIN 1s", "key,event_time,branch"},
          {"SELECT key.v, r.k FROM l FULL AGGREGATE JOIN r USING (k, v) WITHIN 1s", "v,k"},
          {"CREATE STREAM w (key INT, time INT, end INT, \"a b\" INT, offset INT); SELECT key, time, end, `a "
           "b`, offset FROM w",
           "key,time,end,a b,offset"},
      },
      column_names);
}

}  // namespace
}  // namespace tenon::sql
