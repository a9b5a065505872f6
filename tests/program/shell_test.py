"""tenon shell, through a terminal."""

import os

from support import ProgramTest
from terminal_test import SLOW

PROMPT = "tenon> "


class Shell(ProgramTest):
    def start(self):
        self.shell = self.terminal("shell")
        self.shell.expect(PROMPT)

    def enter(self, keys):
        """Returns what is shown after the line itself."""
        self.shell.type(keys + "\r")
        self.shell.expect("\n")
        return self.shell.expect(PROMPT)

    def setUp(self):
        super().setUp()
        self.write("orders.csv", "order_id,amount", "1,2.5", "2,4")
        self.start()
        self.enter("CREATE STREAM orders WITH (path = 'orders.csv');")

    def test_declarations_last_and_can_be_listed(self):
        self.enter("CREATE STREAM names (id INT, name STRING); INSERT INTO names VALUES (2, 'Zoë; x');")
        self.assertIn("Zoë; x", self.enter("SELECT name FROM orders JOIN names ON id = order_id;"))
        self.assertRegex(self.enter("SHOW STREAMS;"), r"(?s)names.*stream.*orders")
        self.assertRegex(self.enter("DESCRIBE orders;"), r"amount +│ DOUBLE")
        self.assertRegex(self.enter("describe 'orders.csv';"), r"order_id +│ BIGINT")
        self.assertIn("read orders", self.enter("EXPLAIN SELECT * FROM orders;"))

    def test_a_statement_may_span_lines_and_a_mistake_changes_nothing(self):
        self.shell.type("SELECT amout\r")
        self.shell.expect(r"\.\.\.> ")
        self.assertRegex(self.enter("FROM orders;"), r'(?s)<shell>:1:8.*Did you mean "amount"')
        self.assertIn("missing.csv", self.enter("CREATE STREAM other WITH (path = 'missing.csv');"))
        self.assertIn("6.5", self.enter("SELECT sum(amount) FROM orders;"))

    def test_completion_of_keywords_names_and_paths(self):
        self.assertIn("6.5", self.enter("sel\t sum(o.am\t) FROM orders\t o;"))
        self.assertIn("2.5", self.enter("SELECT * FROM 'ord\t;"))
        self.shell.type("SELECT order\t")
        self.shell.expect("order_id  orders")

    def test_editing_and_a_history_that_outlives_the_shell(self):
        self.assertIn("1042", self.enter("ELECT 42 + 1;\x01S\x05\x02000"))
        self.assertIn("1042", self.enter("\x1b[A"))
        self.shell.type("\x04")
        self.assertEqual(self.shell.wait(), 0)
        self.assertEqual((self.folder / ".tenon_history").stat().st_mode & 0o077, 0)
        self.start()
        self.assertIn("1042", self.enter("\x1b[A"))

    def test_results_come_as_they_arise_and_ctrl_c_cancels(self):
        os.mkfifo(self.folder / "pipe.csv")
        self.shell.type("SELECT n * 111 FROM 'pipe.csv';\r")
        with (self.folder / "pipe.csv").open("w") as pipe:
            for text, result in [("n\n2", "222"), ("3", "333")]:
                print(text, file=pipe, flush=True)
                self.shell.expect(result)
            self.shell.type("\x03")
            self.shell.expect("stopped: .*" + PROMPT)
        self.assertIn("6.5", self.enter("SELECT sum(amount) FROM orders;"))

    def test_ctrl_c_cancels_a_busy_query_and_then_only_a_line(self):
        self.write("n.csv", "n", *range(1_000_000))
        self.shell.type(SLOW + ";\r")
        self.shell.expect("left")
        self.shell.type("\x03")
        self.shell.expect("stopped: .*" + PROMPT)
        for _ in range(50):
            self.shell.type("SELECT half\x03")
            self.shell.expect("half.*?" + PROMPT)
        self.assertIn("42", self.enter("SELECT 6 * 7;"))
        self.shell.type("quit\r")
        self.assertEqual(self.shell.wait(), 0)

    def test_from_a_pipe_it_goes_on_after_a_mistake_and_says_so(self):
        script = (
            "CREATE SINK s WITH (path = 'o.csv');\nSELECT nope;\nINSERT INTO s SELECT 7 AS n; SELECT 1 AS a"
        )
        self.assertEqual(self.tenon("shell", input=script, status=1).stdout, "a\n1\n")
        self.assertEqual((self.folder / "o.csv").read_text(), "n\n7\n")
