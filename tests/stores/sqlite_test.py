import contextlib
import re
import sqlite3

from checkpoint_cases import CheckpointCases
from database_cases import PEOPLE, DatabaseCases
from harness import StoreTest
from servers import PATIENCE_S


class SqliteTest(DatabaseCases, CheckpointCases, StoreTest):
    options = "connector = 'sqlite', path = 'shop.db'"
    jdbc_options = "'connector' = 'jdbc', 'url' = 'jdbc:sqlite:shop.db'"
    # Its columns have declared types, so that describing it runs nothing.
    endless_query = (
        "SELECT id FROM people WHERE age < (WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s) "
        "SELECT count(*) FROM s)"
    )

    def setUp(self):
        super().setUp()
        connection = sqlite3.connect(self.folder / "shop.db", timeout=PATIENCE_S, isolation_level=None)
        self.database = self.enterContext(contextlib.closing(connection))
        self.database.executescript(PEOPLE)

    def sql(self, text):
        statements = re.split("; (?=[A-Z])", text)
        return [
            "|".join(map(str, row)) for statement in statements for row in self.database.execute(statement)
        ]

    def test_types_go_by_declaration_and_else_by_value(self):
        self.sql("CREATE TABLE t (a DATETIME, b NUMERIC(5,1), c BLOB, d, e, f)")
        self.sql("INSERT INTO t VALUES (1735689600, 2.25, x'00ff', 1, 1, 1)")
        self.sql("INSERT INTO t VALUES ('2025-01-02T03:04', 3, NULL, 2, 2.5, 'x')")
        self.assertEqual(
            self.results(self.table("t") + "SELECT * FROM p"),
            [
                ("2025-01-01 00:00:00", 2.3, "\\x00ff", 1, 1.0, "1"),
                ("2025-01-02 03:04:00", 3.0, None, 2, 2.5, "x"),
            ],
        )

    def test_a_live_job_is_told_that_a_table_is_read_once(self):
        def notes(words):
            query = f"SELECT 1 AS one FROM s {words} p ON s.id = p.id"
            stream = "CREATE STREAM s (id BIGINT) WITH (path = '-');"
            return self.tenon("run", "-c", stream + self.table() + query, input="id\n1\n").stderr

        self.assertIn('"p" is read once', notes("JOIN"))
        self.assertEqual(notes("LOOKUP JOIN"), "")

    def test_options_of_other_tools_get_advice(self):
        for options, advice in [
            ("connector = 'postgres', host = 'localhost'", "goes into the url"),
            ("connector = 'kafka', 'bootstrap.servers' = 'localhost'", 'Did you mean "brokers"?'),
        ]:
            script = f"CREATE STREAM s WITH ({options}); SELECT * FROM s"
            self.assertIn(advice, self.tenon("run", "-c", script, status=2).stderr)

    def test_a_lock_is_waited_out(self):
        script = self.piped("BIGINT") + self.table() + self.sink(more=", batch_size = 1")
        run = self.live(script + "INSERT INTO s SELECT n FROM e; SELECT name FROM e LOOKUP JOIN p ON k = id")
        run.send({"n": 0, "k": 1})
        self.assertEqual(run.receive(), ("Ann",))
        self.sql("BEGIN EXCLUSIVE")
        run.send({"n": 1, "k": 2})
        run.expect("locked")
        self.sql("COMMIT")
        self.assertEqual(run.receive(), ("Bo",))
        run.finish()
        self.assertEqual(self.sql("SELECT n FROM out"), ["0", "1"])

    def test_a_file_that_is_missing_or_no_database(self):
        self.write("notes.txt", "These are no tables.")
        table = "CREATE TABLE p WITH (connector = 'sqlite', path = '{}', table = 't'); SELECT * FROM p"
        self.assertRegex(self.error(table.format("none.db")), ":1:44: .*none.db")
        self.assertIn("not a database", self.error(table.format("notes.txt")))

    def test_only_a_run_creates_the_file(self):
        script = "CREATE SINK s WITH (connector = 'sqlite', path = 'new.db', table = 't');"
        script += "INSERT INTO s SELECT 5 AS n"
        self.tenon("explain", "-c", script)
        self.assertFalse((self.folder / "new.db").exists())
        self.results(script)
        self.assertEqual(
            self.sql("ATTACH '" + str(self.folder / "new.db") + "' AS new; SELECT n FROM new.t"), ["5"]
        )

    def test_a_file_may_be_read_under_one_connector_s_name_and_written_under_another(self):
        people = f"CREATE TABLE p WITH ({self.jdbc_options}, 'table-name' = 'people');\n"
        self.results(people + self.sink() + "INSERT INTO s SELECT id FROM p WHERE id = 1")
        self.assertEqual(self.sql("SELECT id FROM out; PRAGMA journal_mode"), ["1", "wal"])
