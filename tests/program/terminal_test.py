"""tenon run, as someone at a terminal sees it."""

import os
import signal

from support import ProgramTest

# Each row pairs with all the others, so it takes hours.
SLOW = "SELECT a.n FROM 'n.csv' a JOIN 'n.csv' b ON a.n + b.n < 0"


class RunInTerminal(ProgramTest):
    def test_a_short_run_shows_a_table_and_the_ledger_and_no_bar(self):
        self.write("l.csv", "k", "a", "b")
        terminal = self.terminal("run", "-c", "SELECT * FROM 'l.csv' l JOIN (SELECT 'A' AS k) r USING (k)")
        self.assertEqual(terminal.wait(), 0)
        terminal.expect(
            "2 rows: 0 matched, 2 unmatched.*warning: .*nothing matched: keys differ only in case"
        )
        self.assertNotIn(b"\x1b", terminal.screen)

    def test_a_long_run_shows_its_progress_and_stops_at_ctrl_c(self):
        self.write("n.csv", "n", *range(1_000_000))
        self.write("out.csv", "older")
        terminal = self.terminal("run", "-c", SLOW, "-o", "out.csv")
        terminal.expect(
            r"\[[#.]{20}\] [\d.]+ [kM]B of [\d.]+ MB \(\d+%\), [\d.]+ [kM]B/s, \d+ (s|min|h) left"
        )
        terminal.type("\x03")
        self.assertEqual(terminal.wait(), -signal.SIGINT)
        terminal.expect(
            r"keyed join: 0 results.*stopped: after reading .* \(\d+%\). No file has been changed"
        )
        self.assertEqual((self.folder / "out.csv").read_text(), "older\n")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["n.csv", "out.csv"])

    def test_ctrl_c_ends_the_wait_for_a_pipe_and_keeps_what_was_written(self):
        os.mkfifo(self.folder / "pipe.csv")
        terminal = self.terminal("run", "-c", "SELECT * FROM 'pipe.csv'", "-o", "out.csv", columns=12)
        with (self.folder / "pipe.csv").open("w") as pipe:
            print("n\n1", file=pipe, flush=True)
            terminal.expect(r"read 0.0 kB\r")
            terminal.type("\x03")
            self.assertEqual(terminal.wait(), -signal.SIGINT)
        self.assertEqual((self.folder / "out.csv").read_text(), "n\n1\n")

    def test_no_text_of_a_user_drives_the_terminal(self):
        evil = "\x1b]0;x\x07\x9b2J"
        self.write("l.csv", f"k,{evil}", f"A{evil},1")
        self.write(f"{evil}.csv", "k", f"a{evil}")
        join = f"""SELECT * FROM 'l.csv' "{evil}" LEFT JOIN '{evil}.csv' USING (k)"""
        for arguments in [
            ["run", "-c", join],
            ["run", "-c", join + " WHERE k::INT > 0"],
            ["run", "-c", join + f" WHERE {evil}"],
            ["run", "-c", f"SELECT * FROM 'no{evil}.csv'"],
            ["run", "-c", f"CREATE STREAM s (k INT) WITH (path = '{evil}.csv'); SELECT * FROM s"],
            ["explain", "-c", join + f" WHERE k <> '{evil}'"],
            ["why", "-c", join],
            ["why", "-c", join, "--row", "true"],
        ]:
            with self.subTest(arguments):
                terminal = self.terminal(*arguments)
                terminal.wait()
                self.assertIn("0;x", terminal.screen.decode())
                self.assertNotRegex(terminal.screen.decode(), "[\x1b\x07\x9b]")
