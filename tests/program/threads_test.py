"""--threads, on inputs that are long enough for the work within one shard to be divided too."""

import json
import subprocess
import time

from support import PATIENCE_S, TENON, ProgramTest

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


class ManyWriters(ProgramTest):
    """From eight threads on, two workers take turns at an output."""

    QUERY = "SELECT n, note FROM 'a.csv' WHERE n % 50000 < 30000 OR n % 100 = 0"

    def setUp(self):
        super().setUp()
        self.write("a.csv", "n,note", *(f"{n},note-{n}" for n in range(ROWS)))
        # The filter leaves some blocks whole, and of others too little to take a turn for.
        kept = (n for n in range(ROWS) if n % 50000 < 30000 or n % 100 == 0)
        self.expected = "n,note\n" + "".join(f"{n},note-{n}\n" for n in kept)

    def start(self):
        arguments = [TENON, "run", "-c", self.QUERY, "--format", "csv", "--threads", "8"]
        process = self.enterContext(subprocess.Popen(arguments, cwd=self.folder, stdout=subprocess.PIPE))
        self.addCleanup(process.kill)
        return process

    def test_a_file_has_every_row_in_order(self):
        for threads in "8", "32":
            with self.subTest(threads):
                self.tenon("run", "-c", self.QUERY, "--threads", threads, "-o", "b.csv", "--report", "r.json")
                self.assertTrue((self.folder / "b.csv").read_text() == self.expected)
                stages = json.loads((self.folder / "r.json").read_text())["stages"]
                serial = {stage["name"]: stage["serial"] for stage in stages}
                self.assertIs(serial["prefetch for the write"], False)

    def test_so_has_a_reader_that_makes_the_workers_give_up_their_turns(self):
        process = self.start()
        pieces = []
        while piece := process.stdout.read(1 << 18):
            pieces.append(piece)
            time.sleep(0.005)
        self.assertEqual(process.wait(PATIENCE_S), 0)
        self.assertTrue(b"".join(pieces).decode() == self.expected)

    def test_the_run_ends_when_the_reader_goes(self):
        process = self.start()
        self.assertTrue(process.stdout.read(2 << 20).decode() == self.expected[: 2 << 20])
        process.stdout.close()
        self.assertEqual(process.wait(PATIENCE_S), 0)

    def test_a_write_that_fails_ends_the_run(self):
        arguments = "run", "-c", self.QUERY, "--threads", "8", "-o", "/dev/full", "--format", "csv"
        self.assertIn("no space left", self.tenon(*arguments, status=1).stderr)
