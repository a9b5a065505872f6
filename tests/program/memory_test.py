"""--memory: what does not fit goes to disk, or the run says why it can't."""

import json
import os
import random

from support import ProgramTest

ROWS = 150_000
STREAMS = """
CREATE STREAM a (id INT, k STRING, ts TIMESTAMP) WITH (path = 'a.csv', time_unit = 's');
CREATE STREAM b (id INT, k STRING, ts TIMESTAMP) WITH (path = 'b.csv', time_unit = 's');
CREATE STREAM keyed (id INT PRIMARY KEY, k STRING) WITH (path = 'b.csv');
"""
PAIRS = "SELECT a.id, b.id FROM"


class Memory(ProgramTest):
    def setUp(self):
        super().setUp()
        dice = random.Random(1)
        for name in "ab":
            rows = (f"{n},the key {dice.randrange(ROWS)},{dice.randrange(1000)}" for n in range(ROWS))
            self.write(f"{name}.csv", "id,k,ts", *rows)
        (self.folder / "spills").mkdir()
        self.environment = {**os.environ, "TMPDIR": str(self.folder / "spills")}

    def run_query(self, query, *more, status=0):
        command = ("run", "-c", STREAMS + query, "--report", "report.json", *more)
        done = self.tenon(*command, status=status, env=self.environment)
        self.assertEqual(list((self.folder / "spills").iterdir()), [])
        return done

    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    def test_every_kind_spills_and_gives_the_same_answer(self):
        for query, arranged in [
            (f"{PAIRS} a FULL JOIN b ON a.k = b.k", sorted),
            (f"{PAIRS} a LEFT ONE TO ONE JOIN b ON a.k = b.k", sorted),
            (f"{PAIRS} a FULL JOIN b ON a.k = b.k AND date_diff_within(5m, a.ts, b.ts)", sorted),
            (f"{PAIRS} hop(a, ts, 5m, 10m) a LEFT JOIN hop(b, ts, 5m, 10m) b ON a.k = b.k", sorted),
            (f"{PAIRS} a ASOF LEFT JOIN b ON a.k = b.k AND a.ts >= b.ts", list),
            (f"{PAIRS} a LEFT LATEST JOIN b ON a.k = b.k", list),
            (f"{PAIRS} a ALL JOIN b ON a.k = b.k", list),
            (f"{PAIRS} a JOIN keyed b ON a.k = b.k", list),
            (f"{PAIRS} a LOOKUP JOIN keyed b ON a.id = b.id AND a.k <> b.k", list),
            (
                "SELECT key, event_time, sum(a.id), max(b.id) "
                "FROM a FULL AGGREGATE JOIN b ON a.k = b.k WITHIN 5m",
                sorted,
            ),
            ("SELECT k, count(*), median(id) FROM a GROUP BY k", sorted),
            ("SELECT id, k FROM a ORDER BY ts DESC", list),
        ]:
            with self.subTest(query):
                whole = self.run_query(query).stdout.splitlines()
                in_memory = self.report()
                spilled = self.run_query(query, "--memory", "8MB").stdout.splitlines()
                self.assertTrue(arranged(spilled) == arranged(whole))
                self.assertEqual(self.report()["joins"], in_memory["joins"])
                self.assertEqual((in_memory["spilled_bytes"], self.report()["spilled_bytes"] > 0), (0, True))

    def test_a_side_that_is_packed_tightly_comes_back_whole_and_spills(self):
        # 60 MB, which is packed tightly from 32 MiB on, and spills at 45 MB.
        rows = [
            f"{n},{n:x>{900 + n % 200}},{10**18 + n if n % 7 else ''},{n / 4 if n % 5 else ''}"
            for n in range(60_000)
        ]
        self.write("wide.csv", "id,note,big,price", *rows)
        query = """CREATE STREAM w (id INT, note STRING, big BIGINT, price DOUBLE) WITH (path = 'wide.csv');
            SELECT y.* FROM w x JOIN w y ON x.id = 59999 - y.id"""
        for limit, spills in ("1GB", False), ("90MB", True):
            lines = self.run_query(query, "--format", "csv", "--memory", limit).stdout.splitlines()
            self.assertTrue(sorted(lines[1:]) == sorted(rows))
            self.assertEqual(self.report()["spilled_bytes"] > 0, spills)

    def test_what_cannot_be_divided_stops_the_run_with_the_reason(self):
        for query, reason in [
            (f"{PAIRS} a JOIN b ON a.k = b.k WITH (max_capacity = 1000000)", "A cap counts over all keys"),
            (f"{PAIRS} a JOIN b ON a.id + b.id < 0", "no equality"),
            (
                f"{PAIRS} a LEFT ANTI JOIN b ON a.id // 1000000 = 1 + b.id // 1000000 AND a.k < b.k",
                "the rows of one key must fit",
            ),
        ]:
            with self.subTest(reason):
                said = self.run_query(query, "--memory", "3MB", status=1).stderr
                self.assertRegex(said, f"memory limit of .* the keyed join of a and b keeps .*{reason}")

    def test_a_folder_that_takes_no_files_is_named(self):
        self.environment["TMPDIR"] = str(self.folder / "none")
        said = self.run_query(f"{PAIRS} a JOIN b ON a.k = b.k", "--memory", "8MB", status=1).stderr
        self.assertRegex(said, 'cannot spill to ".*none": no such file')
