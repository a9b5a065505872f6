"""What must hold for every SQL database in a run that has checkpoints. It goes with DatabaseCases."""

import json
import shutil

from database_cases import numbers
from servers import PATIENCE_S, wait_until

CHECKPOINT = ("--checkpoint", "state", "--checkpoint-every", "20ms")
FOLLOWED = "CREATE STREAM e (n BIGINT, k BIGINT) WITH (path = 'e.jsonl', follow = true);\n"


class CheckpointCases:
    def append(self, *rows):
        with (self.folder / "e.jsonl").open("a") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)

    def wait_for_count(self, run, count):
        def has_them():
            assert run.process.poll() is None, run.finish(None)
            return int(self.sql("SELECT count(*) FROM out")[0]) >= count

        wait_until(has_them, f"{count} rows")

    def stop(self, run):
        run.process.terminate()
        run.process.wait(PATIENCE_S)
        return run.finish()

    def run_until(self, script, count, *arguments):
        run = self.live(script, *CHECKPOINT, *arguments)
        self.wait_for_count(run, count)
        return self.stop(run)

    def test_kills_lose_and_double_no_row_and_no_dead_letter(self):
        self.sql("CREATE TABLE out (n INTEGER, k INTEGER)")
        script = FOLLOWED + self.sink(more=", batch_size = 700")
        script += f"CREATE SINK dead WITH ({self.options}, table = 'dead', dead_letters = true);"
        script += "INSERT INTO s SELECT * FROM e"
        for wave in range(4):
            self.append({"n": "bad"}, *({"n": n} for n in range(wave * 20_000, (wave + 1) * 20_000)))
            run = self.live(script, *CHECKPOINT)
            self.wait_for_count(run, wave * 20_000 + 1)
            run.close()
        self.append({"n": -1})
        self.run_until(script, 80_001)
        self.assertEqual(self.sql("SELECT count(*), count(DISTINCT n) FROM out"), ["80001|80001"])
        self.assertCountEqual(
            self.sql("SELECT place FROM dead"), [f"e.jsonl:{i * 20_001 + 1}" for i in range(4)]
        )

    def test_upserts_and_deletes_go_on_after_a_stop(self):
        self.sql("CREATE TABLE out (n INTEGER PRIMARY KEY, k INTEGER)")
        script = """CREATE STREAM e (n BIGINT PRIMARY KEY, k BIGINT)
            WITH (path = 'e.jsonl', format = 'debezium-json', follow = true);"""
        script += self.sink("(PRIMARY KEY (n))", ", batch_size = 2") + "INSERT INTO s SELECT * FROM e"

        def put(n, k):
            return {"op": "u", "after": {"n": n, "k": k}}

        self.append(put(1, 1), put(2, 1), put(1, 2))
        self.run_until(script, 2)
        self.append({"op": "d", "before": {"n": 2}}, put(3, 1), put(3, 2), put(4, 1))
        self.run_until(script, 3)
        self.assertEqual(self.sql("SELECT * FROM out ORDER BY n"), ["1|2", "3|2", "4|1"])

    def test_a_table_is_read_once_until_a_rebuild(self):
        self.sql(
            f"CREATE TABLE out (n INTEGER, name TEXT); INSERT INTO people (id) {numbers(50_000)} WHERE i > 9"
        )
        query = self.sink() + "INSERT INTO s SELECT n, name FROM e LEFT JOIN p ON k = id"
        script = FOLLOWED + self.table() + query
        for n, arguments in enumerate([(), (), ("--rebuild",)]):
            self.append({"n": n, "k": 1})
            self.run_until(script, n + 1, *arguments)
            self.sql("UPDATE people SET name = 'Anna' WHERE id = 1")
        self.assertEqual(self.sql("SELECT * FROM out ORDER BY n"), ["0|Ann", "1|Ann", "2|Anna"])
        self.sql("ALTER TABLE people RENAME TO folk")
        other = FOLLOWED + self.table("folk") + query
        self.assertIn("another table", self.error(other, *CHECKPOINT, status=1))

    def test_a_stop_within_a_scan_neither_loses_nor_doubles_rows(self):
        self.sql(f"CREATE TABLE out (i INTEGER); CREATE TABLE big AS {numbers(100_000)}")
        script = self.table("big") + self.sink() + "INSERT INTO s SELECT * FROM p; SELECT * FROM p"
        run = self.live(script, *CHECKPOINT)
        run.receive()
        run.process.terminate()
        run.finish(None)
        for _ in range(2):
            self.results(script, *CHECKPOINT)
            self.assertEqual(self.sql("SELECT count(*), count(DISTINCT i) FROM out"), ["100000|100000"])

    def test_of_two_processes_with_one_job_the_slower_stops_and_an_old_folder_is_refused(self):
        self.sql("CREATE TABLE out (n INTEGER, k INTEGER)")
        script = FOLLOWED + self.sink() + "INSERT INTO s SELECT * FROM e; SELECT n FROM e"
        self.append({"n": 0})
        slower = self.live(script, "--checkpoint", "slower", "--checkpoint-every", "1h")
        slower.receive()
        for copy in ("state", "old"):
            shutil.copytree(self.folder / "slower", self.folder / copy)
        quicker = self.live(script, *CHECKPOINT)
        self.wait_for_count(quicker, 1)
        slower.process.terminate()
        self.assertIn("another process", slower.finish(1))
        self.assertIn("old copy", self.error(script, "--checkpoint", "old", status=1))
        self.append({"n": 1})
        self.wait_for_count(quicker, 2)
        self.stop(quicker)
        self.assertEqual(self.sql("SELECT n FROM out ORDER BY n"), ["0", "1"])
