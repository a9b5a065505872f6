"""Runs that are stopped, killed, changed and refused, over files."""

import gzip
import json
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

from support import PATIENCE_S, TENON, ProgramTest

KEEP = ("--checkpoint", "ck", "--checkpoint-every", "1ns")
STREAMS = """
CREATE STREAM o (id INT, note STRING, n INT, ts TIMESTAMP, WATERMARK FOR ts AS ts - 1s) WITH (path = 'o.csv');
CREATE STREAM p (id INT, ts TIMESTAMP, WATERMARK FOR ts AS ts - 1s) WITH (path = 'p.csv');
"""
PAID = """SELECT o.id, o.n, p.id AS paid FROM o LEFT JOIN p
ON o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + 10s"""
FIXTURE = Path(__file__).parent / "checkpoint-version-1"


def at(second):
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(1735689600 + second))


def order(number, second):
    return f"{number},note {number},{number * 10},{at(second)}"


def payment(number, second):
    return f"{number},{at(second)}"


class CheckpointTest(ProgramTest):
    def lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def append(self, name, *lines):
        with (self.folder / name).open("a") as file:
            file.writelines(f"{line}\n" for line in lines)

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def refused(self, pattern, *arguments, status=1):
        before = self.files()
        self.assertRegex(self.tenon("run", *arguments, status=status).stderr, pattern)
        self.assertEqual(self.files(), before)

    def ledger(self):
        report = json.loads((self.folder / "report.json").read_text())
        return {part: report[part] for part in ("inputs", "joins", "groups", "outputs")}


class Followed(CheckpointTest):
    def setUp(self):
        super().setUp()
        self.write("o.csv", "id,note,n,ts", order(1, 0), order(2, 1), order(3, 2))
        self.write("p.csv", "id,ts", payment(1, 3))

    def command(self, query, *more, streams=STREAMS):
        return ["-c", streams + query, "--follow", "-o", "out.csv", *KEEP, *more]

    def start(self, query, *more, **options):
        self.process = subprocess.Popen(
            [TENON, "run", *self.command(query, *more, **options)],
            cwd=self.folder,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(self.process.communicate)
        self.addCleanup(self.process.kill)

    def wait_for(self, line, name="out.csv"):
        deadline = time.monotonic() + PATIENCE_S
        while not any(line in own for own in self.lines(name)):
            self.assertIsNone(self.process.poll(), self.process.returncode and self.process.stderr.read())
            self.assertLess(time.monotonic(), deadline, self.lines(name))
            time.sleep(0.01)

    def stop(self, how=signal.SIGTERM, status=0):
        self.process.send_signal(how)
        said = self.process.communicate(timeout=PATIENCE_S)[1]
        self.assertEqual(self.process.returncode, status, said)
        return said

    def run_until(self, line, query=PAID, *more, **options):
        self.start(query, *more, **options)
        self.wait_for(line)
        return self.stop()

    def end_with(self, number, second):
        self.append("o.csv", order(number, second))
        self.append("p.csv", payment(number, second))

    def test_held_rows_outlast_a_stop_and_the_ledger_goes_on(self):
        self.assertRegex(self.run_until("1,10,1"), r"stopped: at checkpoint \d+")
        self.append("p.csv", payment(2, 4))
        self.end_with(4, 60)
        said = self.run_until("3,30,", PAID, "--report", "report.json", "--threads", "4")
        self.assertIn("resuming from checkpoint", said)
        self.assertCountEqual(self.lines("out.csv"), ["id,n,paid", "1,10,1", "2,20,2", "3,30,", "4,40,4"])
        ledger = self.ledger()
        self.assertEqual((ledger["inputs"]["o"]["read"], ledger["outputs"]["SELECT"]["written"]), (4, 4))
        self.assertEqual([ledger["joins"][0]["left"][word] for word in ("matched", "unmatched")], [3, 1])

    def test_ctrl_c_takes_one_too(self):
        self.start(PAID, "--checkpoint-every", "1h")
        self.wait_for("1,10,1")
        self.assertIn("stopped: at checkpoint 2", self.stop(signal.SIGINT, -signal.SIGINT))

    def test_what_a_killed_run_wrote_after_its_checkpoint_is_written_once(self):
        self.append("o.csv", "bad row")
        self.start(PAID, "--checkpoint-every", "1h", "--dead-letter", "dead.jsonl")
        self.wait_for("1,10,1")
        self.wait_for("bad row", "dead.jsonl")
        self.stop(signal.SIGKILL, -signal.SIGKILL)
        self.end_with(4, 5)
        self.run_until("4,40,4", PAID, "--dead-letter", "dead.jsonl")
        self.assertCountEqual(self.lines("out.csv"), ["id,n,paid", "1,10,1", "4,40,4"])
        self.assertEqual([json.loads(line)["place"] for line in self.lines("dead.jsonl")], ["o.csv:5"])

    def test_a_held_row_keeps_its_place_and_text(self):
        self.run_until("1,10,1", PAID, "--log-unmatched", "unmatched.jsonl")
        self.end_with(4, 60)
        self.run_until("3,30,", PAID, "--log-unmatched", "unmatched.jsonl")
        logged = {row["place"]: row["row"]["note"] for row in map(json.loads, self.lines("unmatched.jsonl"))}
        self.assertEqual(logged, {"o.csv:3": "note 2", "o.csv:4": "note 3"})

    def test_a_side_that_is_packed_tightly_outlasts_a_stop(self):
        # 50 MB, which is packed tightly from 32 MiB on, and saved only at the stop.
        ids = range(4, 50_000)
        rows = [f"{n},{n:x>{900 + n % 200}},{-n if n % 7 else ''},{at(n)}" for n in ids]
        self.append("o.csv", *rows, order(0, 0))
        self.write("p.csv", "id,ts", payment(0, 0))
        query = "SELECT o.* FROM o JOIN p ON o.id = p.id"
        self.run_until(order(0, 0), query, "--checkpoint-every", "1h")
        self.append("p.csv", *(payment(n, n) for n in ids), payment(1, 0))
        self.assertIn("resuming from checkpoint 2", self.run_until(order(1, 0), query))
        self.assertTrue(sorted(self.lines("out.csv")[1:]) == sorted([*rows, order(0, 0), order(1, 0)]))

    def test_a_changed_filter_bound_and_output_resume(self):
        self.run_until("1,10,1")
        # The second checkpoint has these in its log, so the old bound must judge them.
        self.append("p.csv", payment(3, 12), payment(2, 12))
        self.run_until("3,30,3")
        self.append("p.csv", payment(2, 15))
        self.append("o.csv", order(5, 20))
        self.append("p.csv", payment(5, 20))
        self.end_with(6, 21)
        changed = PAID.replace("o.n,", "o.n + 1 AS n,").replace("10s", "20s") + " WHERE o.id <> 5"
        self.run_until("6,61,6", changed)
        self.assertCountEqual(self.lines("out.csv"), ["id,n,paid", "1,10,1", "3,30,3", "2,21,2", "6,61,6"])

    def test_a_query_that_no_longer_fits_is_refused(self):
        self.run_until("1,10,1")
        for query, cause in [
            (PAID.replace("o.n,", "o.note AS n,"), "needs the column note STRING, which was not kept"),
            (PAID.replace("o.id = p.id", "o.n = p.id"), "differs in its key"),
            (PAID.replace("LEFT", "FULL"), "differs in its type"),
            (PAID.partition(" AND ")[0], "differs in its kind"),
            (PAID + " LIMIT 5", "LIMIT is new"),
            ("SELECT id, n, 0 AS paid FROM o", "the input p is no longer read"),
        ]:
            with self.subTest(cause):
                self.refused(f"no longer fits.*{cause}.*--rebuild", *self.command(query), status=2)

    def test_a_rebuild_refills_the_state_and_repeats_nothing(self):
        self.append("o.csv", "bad row")
        letters = ("--dead-letter", "dead.jsonl")
        self.run_until("1,10,1", PAID, *letters)
        self.append("p.csv", payment(2, 4))
        self.end_with(4, 60)
        noted = PAID.replace("o.n,", "o.note AS n,")
        self.assertIn("refilling", self.run_until("3,note 3,", noted, "--rebuild", *letters))
        self.end_with(5, 61)
        self.run_until("5,note 5,5", noted, *letters)
        self.assertCountEqual(
            self.lines("out.csv"),
            ["id,n,paid", "1,10,1", "2,note 2,2", "3,note 3,", "4,note 4,4", "5,note 5,5"],
        )
        self.assertEqual(len(self.lines("dead.jsonl")), 1)

    def test_a_rebuild_may_add_a_table_and_gives_a_new_output_everything(self):
        self.run_until("1,10,1")
        self.write("names.csv", "id,name", "1,one", "2,two")
        self.append("p.csv", payment(2, 4))
        named = f"""CREATE STREAM names WITH (path = 'names.csv', follow = false);
        CREATE SINK everything WITH (path = 'all.csv');
        CREATE VIEW named AS SELECT r.id, name AS n, paid
            FROM ({PAID}) r LATEST JOIN names ON r.id = names.id;
        INSERT INTO everything SELECT * FROM named; SELECT * FROM named"""
        self.run_until("2,two,2", named, "--rebuild")
        self.assertEqual(self.lines("out.csv"), ["id,n,paid", "1,10,1", "2,two,2"])
        self.assertEqual(self.lines("all.csv"), ["id,n,paid", "1,one,1", "2,two,2"])

    def test_a_folder_in_use_is_refused(self):
        self.start(PAID, "--checkpoint-every", "1h")
        self.wait_for("1,10,1")
        self.refused('"ck" is in use by another run', *self.command(PAID))

    def test_damage_anywhere_is_refused(self):
        self.run_until("1,10,1")
        paths = sorted((self.folder / "ck").iterdir())
        self.assertEqual(len(paths), 2)
        for path in paths:
            sound = path.read_bytes()
            middle = len(sound) // 2
            flipped = sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1 :]
            for damaged in (flipped, sound[:middle], b"", None):
                path.unlink() if damaged is None else path.write_bytes(damaged)
                self.refused('the checkpoint in "ck" is damaged', *self.command(PAID))
            path.write_bytes(sound)

    def test_a_changed_input_or_output_is_refused(self):
        self.run_until("1,10,1")
        for name, pattern in [("o.csv", "o.csv.* written over"), ("out.csv", "out.csv.* has been changed")]:
            sound = (self.folder / name).read_text()
            (self.folder / name).write_text(sound.replace("10", "99"))
            self.refused(pattern, *self.command(PAID))
            (self.folder / name).write_text(sound)
        self.refused("a header of 3 columns", *self.command(PAID.replace("o.n,", "")), status=2)
        self.refused("knows no output", *self.command(PAID, "-o", str(self.folder / "out.csv")), status=2)

    def test_a_file_that_was_rotated_meanwhile_is_read_on_from_where_it_stood(self):
        streams = STREAMS.replace("'o.csv'", "'o.*csv'")
        self.run_until("1,10,1", streams=streams)
        self.append("o.csv", order(4, 4))
        (self.folder / "o.csv").rename(self.folder / "o.1.csv")
        self.write("o.csv", "id,note,n,ts", order(5, 5))
        self.append("p.csv", payment(4, 5), payment(1, 5), payment(5, 6))
        self.start(PAID, streams=streams)
        self.wait_for("4,40,4")
        self.wait_for("5,50,5")
        self.stop()
        self.assertCountEqual(self.lines("out.csv"), ["id,n,paid", "1,10,1", "1,10,1", "4,40,4", "5,50,5"])

    def test_inferred_types_stay_what_they_were(self):
        streams = "CREATE STREAM o WITH (path = 'o.csv'); CREATE STREAM p WITH (path = 'p.csv');"
        self.write("o.csv", "id,note", "1,", "2,")
        query = "SELECT o.id, o.note FROM o JOIN p ON o.id = p.id"
        self.run_until("1,", query, streams=streams)
        self.append("o.csv", "3,7")
        self.append("p.csv", payment(2, 0), payment(3, 0))
        self.run_until("3,7", query, streams=streams)
        self.assertCountEqual(self.lines("out.csv"), ["id,note", "1,", "2,", "3,7"])


class Stored(CheckpointTest):
    ROWS = 60_000

    def setUp(self):
        super().setUp()
        orders = [order(number, number // 100) for number in range(self.ROWS)]
        orders.insert(self.ROWS * 2 // 3, "bad row")
        self.write("o.csv", "id,note,n,ts", *orders)
        self.write("p.csv", "id,ts", *(payment(number, number // 100) for number in range(0, self.ROWS, 2)))

    def fail_halfway(self, script, output="out.csv", *more):
        said = self.tenon("run", "-c", script, "-o", output, *KEEP, *more, status=1).stderr
        self.assertRegex(said, r"o.csv(.gz)?:40002")

    def assert_resumes(self, script, output="out.csv", *more, order_matters=False):
        skip = ("--on-error", "skip", "--report", "report.json")
        self.tenon("run", "-c", script, "-o", f"whole-{output}", *skip)
        whole = self.ledger()
        self.fail_halfway(script, output, *more)
        said = self.tenon("run", "-c", script, "-o", output, *KEEP, *skip, *more).stderr
        self.assertRegex(said, r"resuming from checkpoint (?!1 )")
        arranged = list if order_matters else sorted
        read = gzip.decompress if output.endswith(".gz") else bytes
        own, expected = (
            read((self.folder / name).read_bytes()).splitlines() for name in (output, f"whole-{output}")
        )
        self.assertTrue(arranged(own) == arranged(expected))
        self.assertEqual(self.ledger(), whole)
        self.assertEqual([path.name for path in (self.folder / "ck").iterdir()], ["tenon.checkpoint"])

    def test_a_run_that_failed_goes_on_and_then_is_complete(self):
        self.assert_resumes(STREAMS + PAID)
        before = self.files()
        self.assertIn("is complete", self.tenon("run", "-c", STREAMS + PAID, "-o", "out.csv", *KEEP).stderr)
        self.assertEqual(self.files(), before)

    def test_compressed_and_wide_files(self):
        text = (self.folder / "o.csv").read_text().replace("\n", "\r\n").removesuffix("\r\n")
        (self.folder / "o.csv.gz").write_bytes(gzip.compress(text.encode("utf-16"), 1))
        self.assert_resumes(STREAMS.replace("o.csv", "o.csv.gz") + PAID, "out.jsonl.gz")

    def test_sorts_limits_and_groups_that_spill(self):
        query = """SELECT note, count(*) AS c, list(n) AS l, approx_count_distinct(n) AS a, min(note) AS m
        FROM o GROUP BY note ORDER BY note DESC LIMIT 50000 OFFSET 7"""
        self.assert_resumes(STREAMS + query, "out.csv", "--memory", "12MB", order_matters=True)

    def test_a_limit_remembers_what_it_has_given(self):
        self.assert_resumes(STREAMS + "SELECT id FROM o LIMIT 1000000 OFFSET 5", order_matters=True)

    def test_a_file_that_cannot_be_added_to_is_written_at_the_end(self):
        self.fail_halfway(STREAMS + "SELECT id FROM o", "out.txt", "--format", "table")
        self.assertFalse((self.folder / "out.txt").exists())
        self.tenon(
            "run",
            "-c",
            STREAMS + "SELECT id FROM o",
            "-o",
            "out.txt",
            "--format",
            "table",
            *KEEP,
            "--on-error",
            "skip",
        )
        numbers = [word for line in self.lines("out.txt") if (word := line.strip("│| ")).isdigit()]
        self.assertEqual(numbers, [str(number) for number in range(self.ROWS)])

    def test_a_changed_file_is_refused(self):
        # The first checkpoint with rows falls inside the first block, and may have read either stream alone.
        # What was not read is free to change, so both streams read the one file.
        script = STREAMS.replace("p.csv", "o.csv") + PAID.replace("LEFT", "LEFT ONE TO ONE")
        self.fail_halfway(script)
        self.write("o.csv", *(line.replace("note 1,", "NOTE 1,") for line in self.lines("o.csv")))
        self.refused('"o.csv" has changed since the checkpoint', "-c", script, "-o", "out.csv", *KEEP)

    def test_a_file_of_another_size_is_refused(self):
        script = STREAMS + PAID.replace("LEFT", "LEFT ONE TO ONE")
        self.fail_halfway(script)
        sound = (self.folder / "o.csv").read_text()
        for text, how in [(sound + order(1, 1), "has grown"), (sound[:100], "has shrunk")]:
            (self.folder / "o.csv").write_text(text)
            self.refused(f'"o.csv" {how} since the checkpoint', "-c", script, "-o", "out.csv", *KEEP)

    def test_a_type_that_proves_too_narrow_starts_the_job_over(self):
        self.write("o.csv", "id,n", *(f"{number},{number}" for number in range(200_000)), "0,0.5")
        self.tenon("run", "-c", "SELECT * FROM 'o.csv'", "-o", "out.csv", *KEEP)
        self.assertEqual((len(self.lines("out.csv")), self.lines("out.csv")[-1]), (200_002, "0,0.5"))
        self.assertIn(
            "is complete", self.tenon("run", "-c", "SELECT * FROM 'o.csv'", "-o", "out.csv", *KEEP).stderr
        )

    def test_a_full_disk_stops_the_run_and_the_next_goes_on(self):
        def little_room():
            resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

        command = ("run", "-c", STREAMS + PAID, "-o", "out.csv", "--on-error", "skip", *KEEP)
        self.assertIn("cannot write", self.tenon(*command, status=1, preexec_fn=little_room).stderr)
        self.assertIn("resuming", self.tenon(*command).stderr)
        self.assertEqual(
            sorted(int(line.split(",")[0]) for line in self.lines("out.csv")[1:]), [*range(self.ROWS)]
        )


class Formats(CheckpointTest):
    def test_a_checkpoint_of_version_1_resumes(self):
        shutil.copytree(FIXTURE, self.folder, dirs_exist_ok=True)
        for job in ("logged", "spilled"):
            said = self.tenon("run", f"{job}.sql", "--checkpoint", job).stderr
            self.assertIn("resuming from checkpoint", said)
        resumed = {path.name: sorted(self.lines(path.name)) for path in self.folder.glob("out-*")}
        for job in ("logged", "spilled"):
            self.tenon("run", f"{job}.sql")
        self.assertEqual(resumed, {name: sorted(self.lines(name)) for name in resumed})
        self.assertEqual(len(resumed), 8)

    def test_options_that_need_a_folder(self):
        for option in (["--rebuild"], ["--checkpoint-every", "1s"]):
            self.refused("needs --checkpoint DIR", "-c", "SELECT 1", *option, status=2)
        self.refused(
            "takes a time", "-c", "SELECT 1", "--checkpoint", "ck", "--checkpoint-every", "0s", status=2
        )
