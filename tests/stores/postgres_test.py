import json
import signal
import subprocess

from checkpoint_cases import CHECKPOINT, FOLLOWED, CheckpointCases
from database_cases import PEOPLE, DatabaseCases
from harness import StoreTest
from servers import PASSWORD, PATIENCE_S, Postgres, free_port, wait_until
from support import TENON

SESSIONS = "FROM pg_stat_activity WHERE application_name = 'tenon'"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"


class PostgresTest(DatabaseCases, CheckpointCases, StoreTest):
    endless_query = "SELECT 1 AS id FROM pg_sleep(3600)"

    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Postgres())
        cls.options = f"connector = 'postgres', url = '{cls.server.url}'"
        cls.jdbc_options = f"""'connector' = 'jdbc', 'url' = 'jdbc:postgresql://127.0.0.1:{cls.server.port}/postgres',
            'username' = 'tenon', 'password' = '{PASSWORD}', 'driver' = 'org.postgresql.Driver'"""

    def setUp(self):
        super().setUp()
        self.server.start()
        self.sql(f"SELECT pg_terminate_backend(pid) {SESSIONS}")
        self.sql(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; {PEOPLE}")

    def sql(self, text):
        return self.server.sql(text)

    def wait_for_session(self, event):
        wait_until(
            lambda: self.sql(f"SELECT 1 {SESSIONS} AND wait_event = '{event}'"), f"a session in {event}"
        )

    def test_its_own_types(self):
        self.sql(f"""
            CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE pair AS (x int, y text); CREATE DOMAIN age AS int;
            CREATE TABLE t AS SELECT '{UUID}'::uuid AS u, 'ok'::mood AS m, 5::age AS a,
              1.5::real AS r, 2.25 AS n,
              '\\x00ff'::bytea AS b, 'ab'::char(3) AS c, ARRAY[1.5, NULL]::numeric(3, 1)[] AS l,
              ARRAY['2025-01-01 00:00+01'::timestamptz] AS z,
              E'{{"x":\\n 1}}'::json AS j, (1, 'y')::pair AS p""")
        self.assertEqual(
            self.results(self.table("public.t") + "SELECT * FROM p"),
            [
                (
                    UUID,
                    "ok",
                    5,
                    1.5,
                    2.25,
                    "\\x00ff",
                    "ab ",
                    [1.5, None],
                    ["2024-12-31T23:00:00Z"],
                    '{"x":\n 1}',
                    "(1,y)",
                )
            ],
        )
        declared = self.table("t", "(j ROW<x INT>, p ROW<x INT, y STRING>)", alias="t")
        self.assertEqual(self.results(declared + "SELECT j.x, p.y FROM t"), [(1, "y")])

    def test_a_key_that_the_column_cannot_hold_is_a_miss(self):
        self.sql(f"CREATE TABLE t AS SELECT '{UUID}'::uuid AS u, '10.0.0.1'::inet AS i")
        inputs = self.stored("STRING", ["junk", UUID, "10.0.0.1", "10.0.0.2", "10.0.0.999"]) + self.table("t")
        self.assertEqual(self.results(inputs + "SELECT n FROM e LOOKUP JOIN p ON k = u"), [(1,)])
        self.assertEqual(self.results(inputs + "SELECT n FROM e LOOKUP JOIN p ON k = i"), [(2,)])

    def test_a_fault_in_the_query_is_no_miss(self):
        script = self.stored("INT", [2]) + self.query("SELECT id, 1 / (age - 17) AS x FROM people")
        self.assertIn(
            "division by zero", self.error(script + "SELECT x FROM e LEFT LOOKUP JOIN p ON k = id", status=1)
        )
        # Only the columns that are needed are asked for.
        self.assertEqual(self.results(script + "SELECT id FROM e LEFT LOOKUP JOIN p ON k = id"), [(2,)])

    def test_no_message_shows_the_password(self):
        address = f"127.0.0.1:{self.server.port}/postgres"
        urls = {
            f"postgresql://tenon:hunter2@{address}": "authentication failed",
            f"postgresql://tenon:hunter2@127.0.0.1:{free_port()}/postgres": "refused",
            f"postgresql://tenon:x@hunter2@{address}": "percent-encoded",
            f"postgresql://tenon:hunter2/x@{address}": "percent-encoded",
            f"postgresql://tenon:hunter2%zz@{address}": "percent-encoded",
        }
        script = (
            "CREATE TABLE p WITH (connector = 'postgres',\nurl = '{}', table = 'people'); SELECT * FROM p"
        )
        for url, cause in urls.items():
            for message in (
                self.error(script.format("${URL}"), "--set", f"URL={url}"),
                self.error(script.format(url)),
            ):
                self.assertRegex(message, f":2:1: .*{cause}")
                self.assertNotIn("hunter2", message)
        script = self.table() + self.sink() + "INSERT INTO s SELECT a.id FROM p a LOOKUP JOIN p b USING (id)"
        self.assertNotIn("s3cr", self.tenon("explain", "-c", script).stdout)

    def test_a_restart_loses_no_lookup_and_no_result(self):
        script = self.piped("BIGINT") + self.table() + self.sink("(PRIMARY KEY (n))", ", batch_size = 1")
        run = self.live(
            script + "INSERT INTO s SELECT n, name FROM e LEFT LOOKUP JOIN p ON k = id WITH (retries = 0)"
        )
        run.send({"n": 0, "k": 1})
        wait_until(lambda: self.sql("SELECT 1 FROM pg_tables WHERE tablename = 'out'"), "the table")
        self.server.stop()
        run.send({"n": 1, "k": 2}, {"n": 2, "k": 9})
        run.expect("out of reach")
        self.server.start()
        self.assertIn("is back", run.finish())
        self.assertEqual(self.sql("SELECT * FROM out ORDER BY n"), ["0|Ann", "1|Bo", "2|NULL"])

    def test_a_restart_in_a_batch_neither_loses_nor_doubles_rows(self):
        self.sql("CREATE TABLE out (n int, k text)")
        run = self.live(
            self.piped("STRING") + self.sink(more=", batch_size = 2") + "INSERT INTO s SELECT * FROM e"
        )
        run.send({"n": 0}, {"n": 1})
        wait_until(lambda: self.sql("SELECT 1 FROM out"), "the first batch")
        with subprocess.Popen(
            self.server.client(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as holder:
            print("BEGIN; LOCK out; SELECT 'locked';", file=holder.stdin, flush=True)
            self.assertEqual(holder.stdout.readline(), "locked\n")
            run.send({"n": 2}, {"n": 3}, {"n": 4})
            self.wait_for_session("relation")
            self.server.stop()
        run.expect("out of reach")
        self.server.start()
        run.finish()
        self.assertEqual(self.sql("SELECT n FROM out ORDER BY n"), list("01234"))

    def test_another_writer_may_create_the_table_at_the_same_moment(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(self.server.client(), text=True, **pipes) as other:
            print("BEGIN; CREATE TABLE out (n int); SELECT 'made';", file=other.stdin, flush=True)
            self.assertEqual(other.stdout.readline(), "made\n")
            run = self.live(self.sink() + "INSERT INTO s SELECT 4 AS n")
            self.wait_for_session("transactionid")
            print("COMMIT;", file=other.stdin, flush=True)
        run.finish()
        self.assertEqual(self.sql("SELECT n FROM out"), ["4"])

    def test_an_interrupt_ends_the_wait_for_an_answer(self):
        script = self.stored("INT", [1]) + self.query(self.endless_query)
        run = self.live(script + "SELECT n FROM e LOOKUP JOIN p ON k = id WITH (timeout = 1h)")
        self.wait_for_session("PgSleep")
        run.process.send_signal(signal.SIGINT)
        self.assertIn("stopped", run.finish(status=None))

    def in_first_commit(self, action):
        """Makes a table `out` whose first commit does that."""
        self.sql(f"""
            CREATE TABLE out (n int); CREATE SEQUENCE commits;
            CREATE FUNCTION once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
              IF nextval('commits') = 1 THEN PERFORM {action}; END IF;
              RETURN NULL; END $$;
            CREATE CONSTRAINT TRIGGER t AFTER INSERT ON out INITIALLY DEFERRED
              FOR EACH ROW EXECUTE FUNCTION once()""")

    def test_a_connection_lost_in_a_commit_draws_a_warning(self):
        self.in_first_commit("pg_terminate_backend(pg_backend_pid()), pg_sleep(60)")
        self.assertIn("may stand twice", self.error(self.sink() + "INSERT INTO s SELECT 4 AS n", status=0))
        self.assertEqual(self.sql("SELECT n FROM out"), ["4"])

    def test_with_checkpoints_a_commit_that_is_lost_is_made_again(self):
        self.in_first_commit("pg_terminate_backend(pg_backend_pid()), pg_sleep(60)")
        self.append({"n": 4})
        messages = self.run_until(FOLLOWED + self.sink() + "INSERT INTO s SELECT n FROM e", 1)
        self.assertNotIn("twice", messages)
        self.assertEqual(self.sql("SELECT n FROM out; SELECT last_value FROM commits"), ["4", "2"])

    def test_with_checkpoints_a_commit_whose_answer_is_lost_is_not(self):
        # The commit is done, and waits for a standby that is not there until its session is ended.
        self.in_first_commit("set_config('synchronous_commit', 'on', true)")
        self.sql("ALTER ROLE tenon SET synchronous_commit = local")
        self.sql("ALTER SYSTEM SET synchronous_standby_names = 'none'")
        self.addCleanup(
            self.sql, "ALTER ROLE tenon RESET ALL; ALTER SYSTEM RESET ALL; SELECT pg_reload_conf()"
        )
        self.server.stop()
        self.server.start()
        self.append({"n": 4})
        run = self.live(FOLLOWED + self.sink() + "INSERT INTO s SELECT n FROM e", *CHECKPOINT)
        self.wait_for_session("SyncRep")
        self.sql(f"SELECT pg_terminate_backend(pid) {SESSIONS}")
        self.append({"n": 5})
        self.wait_for_count(run, 2)
        self.stop(run)
        self.assertEqual(self.sql("SELECT n FROM out ORDER BY n"), ["4", "5"])

    def test_a_transaction_that_a_killed_run_has_left_open_is_ended(self):
        self.in_first_commit("pg_sleep(3600)")
        self.append({"n": 4})
        script = FOLLOWED + self.sink() + "INSERT INTO s SELECT n FROM e"
        run = self.live(script, *CHECKPOINT)
        self.wait_for_session("PgSleep")
        run.close()
        self.run_until(script, 1)
        self.assertEqual(self.sql("SELECT n FROM out"), ["4"])

    def test_a_user_who_may_not_create_the_table_of_checkpoints_is_told_how(self):
        self.sql("""CREATE SCHEMA shop; CREATE TABLE shop.out (n int); CREATE USER clerk PASSWORD 'hunter2';
            GRANT USAGE ON SCHEMA shop TO clerk; GRANT SELECT, INSERT ON shop.out TO clerk""")
        self.addCleanup(self.sql, "DROP SCHEMA shop CASCADE; DROP USER clerk")
        self.write("e.csv", "n", 4)
        script = f"""CREATE SINK s WITH ({self.options},
              user = 'clerk', password = 'hunter2', table = 'shop.out');
            INSERT INTO s SELECT * FROM 'e.csv'"""
        message = self.error(script, *CHECKPOINT, status=1)
        self.assertIn("permission denied", message)
        self.assertNotIn("hunter2", message)
        self.sql(message[message.index("CREATE TABLE") :])
        self.sql("GRANT SELECT, INSERT, UPDATE ON shop.tenon_checkpoints TO clerk")
        self.results(script, *CHECKPOINT)
        self.assertEqual(self.sql("SELECT n FROM shop.out"), ["4"])

    def read_across_a_lost_connection(self, table):
        """No one reads the results at first, so the server waits with most of its 60 MB unsent."""
        self.sql("""
            CREATE TABLE big (a text, b int, filler text, PRIMARY KEY (a, b));
            INSERT INTO big SELECT i % 3, i, repeat('x', 10000) FROM generate_series(1, 6000) i""")
        command = [
            TENON,
            "run",
            "-c",
            f"{table} SELECT b, filler FROM p",
            "--format",
            "jsonl",
            "--threads",
            "2",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                self.wait_for_session("ClientWrite")
                self.sql(f"SELECT pg_terminate_backend(pid, 60000) {SESSIONS}")
                output, messages = process.communicate(timeout=PATIENCE_S)
            finally:
                process.kill()
        return process.returncode, [json.loads(line)["b"] for line in output.splitlines()], messages.decode()

    def test_a_table_with_a_key_is_read_on_after_a_lost_connection(self):
        status, numbers, messages = self.read_across_a_lost_connection(self.table("big"))
        self.assertEqual(status, 0, messages)
        self.assertTrue(sorted(numbers) == list(range(1, 6001)))

    def test_a_query_fails_after_a_lost_connection(self):
        status, numbers, messages = self.read_across_a_lost_connection(self.query("SELECT * FROM big"))
        self.assertEqual((status, len(numbers)), (1, len(set(numbers))))
        self.assertIn("primary key", messages)
