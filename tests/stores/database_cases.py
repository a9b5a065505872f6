"""What must hold for every SQL database. A subclass gives `sql`, `options` and `jdbc_options`."""

import json

from harness import HOSTILE_KEYS
from servers import wait_until

PEOPLE = """
CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, city TEXT, age INTEGER);
INSERT INTO people VALUES
  (1, 'Ann', 'Oslo', 30), (2, 'Bo', 'Oslo', 17), (3, 'Cy', 'Rome', NULL), (7, NULL, '', 70);
"""


def numbers(count):
    return (
        f"WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < {count}) SELECT i FROM s"
    )


class DatabaseCases:
    def table(self, name="people", columns="", alias="p"):
        return f"CREATE TABLE {alias} {columns} WITH ({self.options}, table = '{name}');\n"

    def query(self, text):
        return f"CREATE TABLE p WITH ({self.options}, query = '{text}');\n"

    def sink(self, columns="", more=""):
        return f"CREATE SINK s {columns} WITH ({self.options}, table = 'out'{more});\n"

    def test_each_type_of_join(self):
        inputs = self.stored("BIGINT", [3, 9, None, 1, 3]) + self.table()
        expected = {
            "": [(0, "Cy"), (3, "Ann"), (4, "Cy")],
            "LEFT": [(0, "Cy"), (1, None), (2, None), (3, "Ann"), (4, "Cy")],
            "LEFT ANTI": [(1, None), (2, None)],
            "LEFT SEMI": [(0, None), (3, None), (4, None)],
        }
        for words, rows in expected.items():
            with self.subTest(words):
                self.assertEqual(
                    self.results(f"{inputs} SELECT n, name FROM e {words} LOOKUP JOIN p ON k = id"), rows
                )
                ledger = self.ledger()
                self.assertEqual((ledger["kind"], ledger["emitted"]), ("lookup", len(rows)))
                self.assertEqual(
                    [ledger["left"][count] for count in ("rows", "matched", "unmatched")], [5, 3, 2]
                )
                self.assertEqual(ledger["store"]["asked"], 3)

    def test_several_rows_for_a_key_and_the_rest_of_on(self):
        inputs = self.stored("STRING", ["Oslo", "Rome", "", "Oslo"]) + self.table()
        rows = self.results(
            f"{inputs} SELECT n, id FROM e LEFT LOOKUP JOIN p ON k = city AND age > n * 10 AND n <> 2"
        )
        self.assertEqual(sorted(rows), [(0, 1), (0, 2), (1, None), (2, None), (3, None)])
        self.assertEqual([self.ledger()["right"][count] for count in ("rows", "matched", "held")], [5, 2, 0])
        self.assertEqual(
            self.results(f"{inputs} SELECT n FROM e SEMI LOOKUP JOIN p ON k = city"), [(0,), (1,), (2,), (3,)]
        )

    def test_composite_key(self):
        inputs = self.stored("STRING", ["Oslo", "Oslo", "Rome", "Oslo"]) + self.table()
        rows = self.results(f"{inputs} SELECT name FROM e LEFT LOOKUP JOIN p ON city = k AND id = n + 1")
        self.assertEqual(rows, [("Ann",), ("Bo",), ("Cy",), (None,)])

    def test_keys_of_another_type_match_only_if_equal(self):
        query = "SELECT name FROM e LEFT LOOKUP JOIN p ON k = id"
        rows = self.results(self.stored("DOUBLE", [1.0, 1.5, 1e30]) + self.table() + query)
        self.assertEqual(rows, [("Ann",), (None,), (None,)])
        rows = self.results(
            self.stored("STRING", ["1", "01", "one", "99999999999999999999"]) + self.table() + query
        )
        self.assertEqual(rows, [("Ann",), (None,), (None,), (None,)])

    def test_a_view_and_computed_columns_over_the_table(self):
        script = self.stored("BIGINT", [1, 2, 7, 9]) + self.table(
            columns="(ID BIGINT, name STRING, age INT, label AS coalesce(name, 'nobody'))"
        )
        script += (
            "SELECT label, months FROM e LEFT LOOKUP JOIN (SELECT id AS who, label, age * 12 AS months FROM p"
        )
        rows = self.results(script + " WHERE age >= 18) a ON k = who")
        self.assertEqual(rows, [("Ann", 360), (None, None), ("nobody", 840), (None, None)])

    def test_hostile_keys_and_names(self):
        self.write(
            "in.jsonl", *(json.dumps({'the "key"': key, "n; --": n}) for n, key in enumerate(HOSTILE_KEYS))
        )
        table = f'WITH ({self.options}, table = \'"odd.""name; --"\');'
        self.results(f"CREATE SINK s {table} INSERT INTO s SELECT * FROM 'in.jsonl'")
        script = self.stored("STRING", [*HOSTILE_KEYS, "zero\0byte", "zero"]) + f"CREATE TABLE p {table}"
        rows = self.results(script + 'SELECT p.* FROM e LOOKUP JOIN p ON k = p."the ""key"""')
        self.assertEqual(rows, [(key, n) for n, key in enumerate(HOSTILE_KEYS)])
        self.assertEqual(
            self.sql('SELECT count(*) FROM people, "odd.""name; --"'), [str(4 * len(HOSTILE_KEYS))]
        )

    def test_many_rows_keep_their_order(self):
        self.sql(f"CREATE TABLE big (id INTEGER PRIMARY KEY); INSERT INTO big {numbers(5000)}")
        keys = [n * 7919 % 6000 for n in range(40_000)]
        script = (
            self.stored("BIGINT", keys)
            + self.table("big")
            + "SELECT n, id FROM e LEFT LOOKUP JOIN p ON k = id"
        )
        expected = [(n, key if 0 < key <= 5000 else None) for n, key in enumerate(keys)]
        for threads, options in (
            ("1", "batch_size = 300"),
            ("4", "cache_size = 3000"),
            ("4", "cache_ttl = 1h"),
        ):
            self.assertTrue(self.results(f"{script} WITH ({options})", "--threads", threads) == expected)
        self.assertEqual(self.ledger()["store"]["asked"], 6000)

    def test_a_key_with_more_rows_than_a_chunk(self):
        script = self.stored("BIGINT", [0, 5, 1]) + self.query(
            f"SELECT i, i % 2 AS odd FROM ({numbers(20_000)}) x"
        )
        rows = self.results(
            script
            + "SELECT n, count(i) FROM e LEFT LOOKUP JOIN p ON k = odd AND i > 10 GROUP BY n ORDER BY n"
        )
        self.assertEqual(rows, [(0, 9995), (1, 0), (2, 9995)])

    def test_a_time_out_is_a_failure_and_no_miss(self):
        script = self.stored("BIGINT", [1, None]) + self.query(self.endless_query)
        script += (
            "SELECT n FROM e LEFT LOOKUP JOIN p ON k = id WITH (timeout = 50ms, retries = 1, backoff = 1ms)"
        )
        self.assertRegex(
            self.error(script, "--on-error", "skip", status=1), 'e.jsonl:1: .*"1".*timed out.*2 times'
        )
        self.assertEqual(self.results(script, "--dead-letter", "dead.jsonl"), [(1,)])
        [letter] = self.dead_letters()
        self.assertEqual((letter["reason"], letter["row"]), ("lookup_failed", {"n": 0, "k": 1}))
        self.assertEqual((self.ledger()["left"]["rows"], self.ledger()["store"]["failed"]), (1, 1))

    def test_a_live_row_waits_out_its_grace_in_its_turn(self):
        run = self.live(
            self.piped("BIGINT")
            + self.table()
            + "SELECT n, name FROM e LEFT LOOKUP JOIN p ON k = id WITH (grace = 1h, backoff = 10ms)"
        )
        run.send({"n": 0, "k": 1}, {"n": 1, "k": 8}, {"n": 2, "k": 2})
        self.assertEqual(run.receive(), (0, "Ann"))
        self.sql("INSERT INTO people (id, name) VALUES (8, 'Di')")
        self.assertEqual([run.receive(), run.receive()], [(1, "Di"), (2, "Bo")])
        run.finish()

    def test_watermarks_and_lateness_pass_through(self):
        seconds = [1, 2, 61, 3, 130]
        self.write("t.csv", "k,ts", *(f"1,2025-01-01 00:{s // 60:02}:{s % 60:02}" for s in seconds))
        query = """CREATE VIEW v AS SELECT name, ts FROM t LOOKUP JOIN p ON k = id;
                   SELECT name, count(*) FROM tumble(v, ts, 1m) GROUP BY window_start, name"""
        stream = (
            "CREATE STREAM t (k INT, ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH (path = '{}', format = '{}');"
        )
        rows = self.results(stream.format("t.csv", "csv") + self.table() + query)
        self.assertEqual(rows, [("Ann", 2), ("Ann", 1), ("Ann", 1)])
        run = self.live(stream.format("-", "jsonl") + self.table() + query)
        run.send({"k": 2, "ts": "2025-01-01 00:00:01"}, {"k": 9, "ts": "2025-01-01 00:01:00"})
        self.assertEqual(run.receive(), ("Bo", 1))
        run.finish()

    def test_why_and_explain(self):
        script = self.stored("BIGINT", [1, 2, 9, None]) + self.table()
        script += "SELECT name FROM e LOOKUP JOIN p ON k = id AND age > 20 WITH (cache_ttl = 90s)"
        findings = self.rows("why", "-c", script, "--row", "e.n >= 0")
        self.assertEqual(
            [f["reason"] for f in findings], ["matched", "condition_false", "no_such_key", "null_key"]
        )
        self.assertIn("age > 20", findings[1]["message"])
        self.assertRegex(
            self.tenon("explain", "-c", script).stdout, '(?s)INNER lookup join.*e.k = p.id.*"people".*90s'
        )
        script = self.stored("BIGINT", [55]) + self.table() + "SELECT name FROM e LOOKUP JOIN p ON k = id"
        self.assertRegex(
            self.error(script, "--ledger", status=0), '(?s)(?=.*asked for 1 key).*nothing matched.*"55"'
        )

    def test_flink_spellings(self):
        script = (
            self.stored("BIGINT", [1])
            + f"""
            CREATE TABLE p (id BIGINT, name STRING, PRIMARY KEY (id) NOT ENFORCED) WITH ({self.jdbc_options},
              'table-name' = 'people', 'lookup.cache' = 'PARTIAL',
              'lookup.partial-cache.max-rows' = '77',
              'lookup.partial-cache.expire-after-write' = '10 min', 'lookup.max-retries' = '8');
            CREATE SINK s WITH ({self.jdbc_options}, 'table-name' = 'out',
              'sink.buffer-flush.max-rows' = '50', 'sink.buffer-flush.interval' = '2s');
            INSERT INTO s SELECT name FROM e LOOKUP JOIN p ON k = id"""
        )
        self.assertRegex(self.tenon("explain", "-c", script).stdout, "(?s)9 attempts.*77 keys.*10m")
        self.results(script)
        self.assertEqual(self.sql("SELECT * FROM out"), ["Ann"])

    def test_mistakes_are_reported_at_their_place(self):
        left = self.stored("BIGINT", [1])
        self.assertRegex(
            self.error(self.table("peple") + "SELECT * FROM p"), r'no table "peple". Did you mean "people"'
        )
        self.assertIn(
            'Did you mean "name"', self.error(self.table(columns="(nam STRING)") + "SELECT * FROM p")
        )
        self.assertIn("nope", self.error(self.query("SELECT nope FROM people") + "SELECT * FROM p"))
        self.assertIn(
            "plain column", self.error(left + self.table() + "SELECT n FROM e LOOKUP JOIN p ON k = id + 1")
        )
        self.assertIn(
            "option of the join", self.error(self.table("people', cache_ttl = '1m") + "SELECT * FROM p")
        )

    def test_a_table_is_read_whole_with_its_primary_key(self):
        rows = self.results(self.table() + "SELECT * FROM p")
        self.assertEqual(
            rows, [(1, "Ann", "Oslo", 30), (2, "Bo", "Oslo", 17), (3, "Cy", "Rome", None), (7, None, "", 70)]
        )
        self.assertEqual(self.results(self.table() + "SELECT count(*) FROM p"), [(4,)])
        self.assertEqual(
            self.results(self.stored("INT", [2]) + self.table() + "SELECT name FROM e JOIN p ON k = id"),
            [("Bo",)],
        )
        self.assertEqual(self.ledger()["kind"], "latest")

    def test_a_query_is_read_in_many_blocks(self):
        script = self.query(f"{numbers(100_000)} -- all\n;")
        self.assertEqual(self.results(script + "SELECT count(*), sum(i) FROM p"), [(100_000, 5_000_050_000)])
        self.assertEqual(self.results(script + "SELECT i FROM p LIMIT 2"), [(1,), (2,)])

    def test_a_value_that_does_not_fit_its_declaration(self):
        table = self.table(columns="(id INT, city INT)")
        self.assertRegex(self.error(table + "SELECT * FROM p", status=1), 'p:1: .*"city".*"Oslo"')
        script = self.stored("BIGINT", [3, 7]) + table + "SELECT n, city FROM e LEFT LOOKUP JOIN p ON k = id"
        self.assertEqual(self.results(script, "--dead-letter", "dead.jsonl"), [(1, None)])
        self.assertRegex(self.dead_letters()[0]["message"], '"city".*"Rome"')

    def test_what_is_written_is_read_back(self):
        columns = """(b BOOLEAN, i SMALLINT, l BIGINT, u UBIGINT, d DOUBLE, m DECIMAL(12, 2),
            w DECIMAL(38, 4), s STRING, day DATE, clock TIME, ts TIMESTAMP(3),
            tz TIMESTAMPTZ(6), span INTERVAL, tags ARRAY<STRING>, grid ARRAY<ARRAY<INT>>,
            who ROW<name STRING, age INT>, counts MAP<STRING, INT>)"""
        row = {
            **{
                "b": True,
                "i": -7,
                "l": -(2**63),
                "u": 2**64 - 1,
                "d": 0.1 + 0.2,
                "m": "1234567890.12",
                "s": 'a"\\\nb',
            },
            **{"w": "1234567890123456789012345678901234.5678", "day": "0001-02-03", "clock": "23:59:59.25"},
            **{"ts": "1969-12-31 23:59:59.999", "tz": "2025-06-01T12:00:00.000001+02:00", "span": "26h 1ms"},
            **{
                "tags": ['x,"y"', None, "NULL", "", "\\"],
                "grid": [[1], [2, 3]],
                "who": {"name": "Ö", "age": None},
            },
            "counts": {"a": 1},
        }
        others = [{}, {"d": "nan", "b": False, "s": "", "tags": [], "span": "-26h"}, {"d": "-inf"}]
        self.write("all.jsonl", *map(json.dumps, [row, *others]))
        source = f"CREATE STREAM a {columns} WITH (path = 'all.jsonl');"
        self.results(source + self.sink() + "INSERT INTO s SELECT * FROM a")

        def printed(script):
            return self.tenon("run", "-c", script, "--format", "jsonl").stdout

        self.assertEqual(
            printed(self.table("out", columns) + "SELECT * FROM p"), printed(source + "SELECT * FROM a")
        )
        plain = "SELECT b, i, l, d, m, s, day, clock, ts, tz, span FROM"
        self.assertEqual(printed(self.table("out") + f"{plain} p"), printed(f"{source} {plain} a"))

    def test_a_sink_with_a_key_keeps_the_last_row_of_each(self):
        script = self.stored("STRING", ["a", "b", "a", "c", "b", "a"])
        for size in (1, 4, 100):
            self.results(
                script
                + self.sink("(PRIMARY KEY (k))", f", batch_size = {size}")
                + f"INSERT INTO s SELECT k, n + {size} AS n FROM e"
            )
            self.assertEqual(
                self.sql("SELECT * FROM out ORDER BY k"), [f"a|{5 + size}", f"b|{4 + size}", f"c|{3 + size}"]
            )

    def test_deletes_and_lost_partners_remove_results(self):
        script = "CREATE MUTABLE STREAM o (n BIGINT, k BIGINT) PRIMARY KEY n;" + self.table()
        script += """INSERT INTO s SELECT n, name FROM o LOOKUP JOIN p ON k = id;
            INSERT INTO o VALUES (1, 1), (2, 1), (3, 1), (4, 1); INSERT INTO o VALUES (2, 9), (3, 2);
            DELETE FROM o WHERE n IN (1, 4); INSERT INTO o VALUES (4, 3);"""
        for size in (1, 100):
            self.results(self.sink("(PRIMARY KEY (n))", f", batch_size = {size}") + script)
            self.assertEqual(self.sql("SELECT * FROM out ORDER BY n; DELETE FROM out"), ["3|Bo", "4|Cy"])
            self.assertEqual((self.ledger()["left"]["rows"], self.ledger()["emitted"]), (7, 6))

    def test_a_sink_fills_the_named_columns_of_a_table_that_is_there(self):
        self.sql("CREATE TABLE out (note TEXT DEFAULT 'none', \"K\" TEXT, n INTEGER CHECK (n < 5))")
        left = self.stored("STRING", ["a", "a"])
        self.results(left + self.sink() + "INSERT INTO s SELECT * FROM e")
        self.assertIn(
            'no column "other"', self.error(left + self.sink() + "INSERT INTO s SELECT n AS other FROM e")
        )
        self.assertIn(
            "ON CONFLICT", self.error(left + self.sink("(PRIMARY KEY (n))") + "INSERT INTO s SELECT * FROM e")
        )
        self.assertIn(
            "constraint", self.error(left + self.sink() + "INSERT INTO s SELECT n + 4 AS n FROM e", status=1)
        )
        self.assertEqual(self.sql("SELECT * FROM out"), ["none|a|0", "none|a|1"])

    def test_a_sink_refuses_a_null_key_and_warns_of_odd_batches(self):
        left = self.stored("STRING", [None])
        self.assertIn(
            "NULL",
            self.error(left + self.sink("(PRIMARY KEY (k))") + "INSERT INTO s SELECT * FROM e", status=1),
        )
        for options in ("batch_size = 500, max_wait = 10ms", "batch_size = 2, max_wait = 1m"):
            script = left + self.sink(more=f", {options}") + "INSERT INTO s SELECT * FROM e WHERE n > 0"
            self.assertRegex(self.error(script, status=0), "warning.*batches of")
        self.assertEqual(self.sql("SELECT count(*) FROM out"), ["0"])

    def test_a_live_sink_writes_by_size_and_by_wait(self):
        self.sql("CREATE TABLE out (n INTEGER, k TEXT)")
        for options, written in (("batch_size = 10, max_wait = 1h", "20"), ("max_wait = 20ms", "25")):
            run = self.live(
                self.piped("STRING") + self.sink(more=f", {options}") + "INSERT INTO s SELECT * FROM e"
            )
            run.send(*({"n": n} for n in range(25)))
            wait_until(lambda count=written: self.sql("SELECT count(*) FROM out") == [count], "the batches")
            run.finish()
            self.assertEqual(self.sql("SELECT count(*) FROM out; DELETE FROM out"), ["25"])

    def test_one_database_is_read_asked_and_written_at_once(self):
        self.sql(f"CREATE TABLE big (id INTEGER PRIMARY KEY); INSERT INTO big {numbers(150_000)}")
        script = self.table("big", alias="b") + self.table() + self.sink()
        self.results(script + "INSERT INTO s SELECT b.id, name FROM b LEFT LOOKUP JOIN p ON b.id % 10 = p.id")
        self.assertEqual(self.sql("SELECT count(*), count(name) FROM out"), ["150000|45000"])

    def test_a_clean_stop_writes_the_last_batch(self):
        script = self.piped("STRING") + self.sink(more=", max_wait = 1h")
        run = self.live(script + "INSERT INTO s SELECT * FROM e; SELECT n FROM e")
        run.send({"n": 1, "k": "a"})
        self.assertEqual(run.receive(), (1,))
        run.process.terminate()
        run.expect("stopped")
        self.assertEqual(self.sql("SELECT * FROM out"), ["1|a"])

    def test_failed_and_unmatched_rows_are_logged(self):
        script = self.stored("BIGINT", [1, 9, None]) + self.table(columns="(id INT, city INT)")
        script += self.sink(more=", dead_letters = true") + "SELECT city FROM e LOOKUP JOIN p ON k = id"
        self.assertEqual(self.results(script, "--log-unmatched", "log.jsonl"), [])
        self.assertEqual(self.sql("SELECT reason, place FROM out"), ["lookup_failed|e.jsonl:1"])
        log = map(json.loads, (self.folder / "log.jsonl").read_text().splitlines())
        self.assertEqual(
            [(entry["row"]["n"], entry["reason"] == "null_key") for entry in log], [(1, False), (2, True)]
        )
