"""tenon why and tenon explain."""

import json
import random
from collections import Counter

from support import ProgramTest

STREAMS = "".join(
    f"CREATE STREAM {name} (id STRING, k STRING, ts TIMESTAMP(0), WATERMARK FOR ts AS ts - {delay}) "
    f"WITH (path = '{name}.csv', time_unit = 's');"
    for name, delay in [("l", "2s"), ("r", "2s")]
)
INTERVAL = "FROM l LEFT JOIN r ON l.k = r.k AND r.ts BETWEEN l.ts AND l.ts + 5s"
WINDOW = "FROM hop(l, ts, 5s, 10s) l JOIN hop(r, ts, 5s, 10s) r ON l.k = r.k"
ASOF = "FROM l ASOF JOIN r ON l.k = r.k AND l.ts >= r.ts"
AGGREGATE = "FROM l LEFT AGGREGATE JOIN r ON l.k = r.k WITHIN 5s"


class Why(ProgramTest):
    def ask(self, query, left, right, row):
        self.write("l.csv", "id,k,ts", *left.split())
        self.write("r.csv", "id,k,ts", *right.split())
        return self.rows("why", "-c", f"{STREAMS} SELECT 1 {query}", "--row", row)

    def test_each_reason_with_its_nearest_miss(self):
        keyed = "FROM l JOIN r ON l.k = r.k"
        one_to_one = "FROM l ONE TO ONE JOIN r ON l.k = r.k AND r.ts BETWEEN l.ts AND l.ts + 5s"
        cases = [
            (keyed, "x,a,1", "y,b,1 z,a,1", "matched", "r.csv:3", None),
            (keyed, "x,,1", "y,,1", "null_key", None, None),
            (keyed, "x,Ab,1", "y,c,1 z,aB,1", "no_such_key", "r.csv:3", None),
            (keyed + " AND l.ts <> r.ts", "x,a,1", "y,a,1", "condition_false", "r.csv:2", None),
            (keyed + " WITH (max_capacity = 1)", "w,b,1 x,a,2", "y,c,50 z,a,60", "capacity", None, None),
            (INTERVAL, "x,a,", "y,a,1", "null_time", None, None),
            (INTERVAL, "x,a,1", "y,a,", "null_time", "r.csv:2", None),
            (INTERVAL, "x,a,100", "y,a,90 z,a,108 w,a,300", "outside_interval", "r.csv:3", "3s"),
            (INTERVAL, "w,b,100 x,a,10", "y,a,11", "late", None, None),
            (INTERVAL, "x,a,10", "y,b,100 z,a,11", "partner_late", "r.csv:3", None),
            (INTERVAL + " AND r.id <> 'y'", "x,a,10", "y,a,11", "condition_false", "r.csv:2", None),
            (one_to_one, "w,a,10 x,a,11", "y,a,12", "duplicate", None, None),
            (WINDOW, "x,a,4", "y,a,12", "other_window", "r.csv:2", "2s"),
            (ASOF, "x,a,5", "y,a,9", "no_version_yet", "r.csv:2", "4s"),
            (
                ASOF + " WITH (tolerance = 5s)",
                "x,a,60",
                "y,a,50 z,a,61",
                "outside_tolerance",
                "r.csv:2",
                "5s",
            ),
            ("FROM l LATEST JOIN r ON l.k = r.k", "x,7,1", "y,007,1", "no_such_key", "r.csv:2", None),
            (
                "FROM l ALL JOIN r ON l.k = r.k AND l.ts > r.ts",
                "x,a,1",
                "y,a,2",
                "condition_false",
                "r.csv:2",
                None,
            ),
            (AGGREGATE, "x,a,20", "y,a,13", "outside_interval", "r.csv:2", "2s"),
            (AGGREGATE, "x,a,3740", "y,a,13", "outside_interval", "r.csv:2", "1h 2m 2s"),
            (AGGREGATE, "x,a,20", "y,a,15", "matched", None, None),
        ]
        for query, left, right, reason, nearest, missed_by in cases:
            with self.subTest(query=query, reason=reason):
                [found] = self.ask(query, left, right, "l.id = 'x'")
                self.assertEqual(
                    (found["reason"], found["nearest"], found["missed_by"]), (reason, nearest, missed_by)
                )

    def test_a_version_that_no_row_chose(self):
        [found] = self.ask(ASOF, "x,a,10", "y,a,1 z,a,2", "r.id = 'y'")
        self.assertEqual((found["outcome"], found["nearest"]), ("unmatched", "l.csv:2"))

    def test_a_late_row_is_told_what_would_have_saved_it(self):
        [found] = self.ask(INTERVAL, "w,b,100 x,a,10", "y,a,11", "id = 'x'")
        self.assertIn("l.csv:2 had moved it. A WATERMARK delay of 90s would have saved it", found["message"])

    def test_filters_before_and_after_the_join(self):
        [before] = self.ask(
            "FROM (SELECT * FROM l WHERE k <> 'a') v JOIN r USING (k)", "x,a,1", "y,a,1", "v.id = 'x'"
        )
        self.assertEqual((before["outcome"], before["reason"]), ("filtered", "filtered"))
        self.assertIn("k <> 'a'", before["message"])
        found = self.ask("FROM l JOIN r USING (k) WHERE l.ts < r.ts LIMIT 1", "x,a,1", "y,a,1", "r.id = 'y'")
        self.assertEqual([one["outcome"] for one in found], ["matched", "filtered"])

    def test_a_right_row_is_followed_through_a_chain(self):
        self.write("c.csv", "id,name", "y,known")
        chain = "FROM l JOIN r ON l.k = r.k JOIN 'c.csv' c ON c.id = r.id"
        found = self.ask(chain, "x,a,1", "y,a,1 z,a,1 w,b,1", "r.id <> 'y'")
        self.assertEqual(
            [(one["place"], one["join"], one["reason"]) for one in found],
            [("r.csv:3", 1, "matched"), ("r.csv:3", 2, "no_such_key"), ("r.csv:4", 1, "no_such_key")],
        )

    def test_rows_on_one_line_are_told_apart(self):
        script = "CREATE STREAM s (n INT); INSERT INTO s VALUES (1), (2);"
        script += "SELECT 1 FROM s a JOIN s b ON a.n = b.n + 1"
        found = self.rows("why", "-c", script, "--row", "a.n = 2")
        self.assertEqual(
            [(one["side"], one["outcome"]) for one in found], [("a", "matched"), ("b", "unmatched")]
        )

    def test_a_wrong_condition_names_the_inputs(self):
        self.write("l.csv", "id,k,ts")
        self.write("r.csv", "id,k,ts")
        done = self.tenon("why", "-c", f"{STREAMS} SELECT 1 {ASOF}", "--row", "l.idd = 'x'", status=2)
        self.assertRegex(done.stderr, r'(?s)--row:1:3.*"id".*one input: "l", "r"')

    def test_its_counts_are_the_ledgers_for_every_kind_of_join(self):
        dice = random.Random(1)
        for name in "lr":
            rows = [
                f"{i},{dice.choice(['', *[dice.randrange(3000)] * 30])},{i // 100 + 9 - dice.randrange(5)}"
                for i in range(30_000)
            ]
            self.write(f"{name}.csv", "id,k,ts", *rows)
        for query in [
            INTERVAL,
            WINDOW,
            ASOF + " AND l.id < r.id WITH (tolerance = 3s)",
            AGGREGATE + " WITH (slice = 2s)",
            "FROM l FULL AGGREGATE JOIN r ON l.k = r.k WITHIN 5s",
            "FROM l LEFT SEMI JOIN r ON l.k = r.k",
            "FROM l ONE TO ONE JOIN r ON l.k = r.k WITH (max_capacity = 100)",
            "FROM l LATEST JOIN r ON l.k = r.k",
        ]:
            with self.subTest(query=query):
                script = f"{STREAMS} SELECT 1 {query}"
                self.tenon("run", "-c", script, "--report", "report.json", "-o", "/dev/null")
                [join] = json.loads((self.folder / "report.json").read_text())["joins"]
                expected = Counter()
                for side in join.get("branches") or [join["left"], join["right"]]:
                    expected.update(
                        {(side["name"], what): side[what] for what in ("unmatched", "late", "duplicate")}
                    )
                counted = Counter()
                for tally in self.rows("why", "-c", script):
                    counted[tally["side"], tally["outcome"]] += tally["rows"]
                self.assertEqual(counted, expected)


class Explain(ProgramTest):
    def explain(self, query, streams=STREAMS):
        self.write("l.csv", "id,k,ts")
        self.write("r.csv", "id,k,ts")
        return self.tenon("explain", "-c", f"{streams} SELECT 1 {query}")

    def test_keys_bounds_and_what_is_kept(self):
        done = self.explain(INTERVAL)
        for text in [
            "LEFT interval join",
            "l.k = r.k",
            "l.ts <= r.ts <= l.ts + 5s",
            "each row of l until the watermark passes l.ts + 5s",
            "ts - 2s",
        ]:
            self.assertIn(text, done.stdout)
        self.assertEqual(done.stderr, "")

    def test_every_kind_says_what_it_keeps(self):
        for query in [WINDOW, ASOF, AGGREGATE, "FROM l ALL JOIN r USING (k)", "FROM l GROUP BY k ORDER BY k"]:
            self.assertIn("keeps", self.explain(query).stdout)

    def test_it_warns_only_where_an_endless_input_has_no_bound(self):
        endless = STREAMS.replace("l.csv", "/dev/null").replace("r.csv", "/dev/./null")
        endless = endless.replace("time_unit = 's'", "format = 'jsonl'")
        self.assertIn(
            "nothing bounds what the keyed join", self.explain("FROM l JOIN r USING (k)", endless).stderr
        )
        self.assertEqual(self.explain(INTERVAL, endless).stderr, "")
        self.assertEqual(self.explain("FROM l JOIN r USING (k) WITH (max_capacity = 9)", endless).stderr, "")
        self.assertEqual(self.explain("FROM l JOIN r USING (k)").stderr, "")
