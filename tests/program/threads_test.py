"""--threads, on inputs that are long enough for the work within one shard to be divided too."""

import json

from support import ProgramTest

ROWS = 600_000


class Threads(ProgramTest):
    def test_a_large_keyed_join_finds_every_pair(self):
        self.write("a.csv", "k,x", *(f"{n // 2},{n}" for n in range(ROWS)))
        self.write("b.csv", "k,y", *(f"{n},{n + ROWS}" for n in range(ROWS)))
        query = (
            f"SELECT count(*) AS pairs, sum(x) AS xs, count_if(y = x // 2 + {ROWS}) AS alike "
            "FROM 'a.csv' a JOIN 'b.csv' b ON a.k = b.k"
        )
        for threads in "1", "2", "4":
            with self.subTest(threads):
                found = self.rows("run", "-c", query, "--threads", threads)
                self.assertEqual(found, [{"pairs": ROWS, "xs": sum(range(ROWS)), "alike": ROWS}])

    def test_a_limit_checks_no_more_than_the_smallest_block(self):
        good = ["1234567"] * (270 * 1024 // 8)
        self.write("a.csv", "k", *good, "bad", *good)
        query = "CREATE STREAM a (k BIGINT) WITH (path = 'a.csv'); SELECT k FROM a"
        for threads in "1", "2", "4":
            with self.subTest(threads):
                found = self.rows("run", "-c", query + " LIMIT 1", "--threads", threads)
                self.assertEqual(found, [{"k": 1234567}])

    def test_the_report_names_each_stage_and_says_which_are_serial(self):
        for name in "a.csv", "b-1.csv", "b-2.csv":
            self.write(name, "k", *map(str, range(ROWS)))
        query = "SELECT a.k FROM 'a.csv' a JOIN 'b-*.csv' b ON a.k = b.k"
        self.tenon("run", "-c", query, "--threads", "4", "-o", "out.csv", "--report", "report.json")
        stages = json.loads((self.folder / "report.json").read_text())["stages"]
        self.assertEqual(
            {stage["name"]: stage["serial"] for stage in stages},
            {
                "read a.csv": True,
                "read b-*.csv": False,
                "decode": False,
                "sequence": True,
                "gather and evaluate": False,
                "the keyed join of a and b": True,
                "the shards of the keyed join of a and b": False,
                "encode": False,
                "write": True,
            },
        )
