"""What the ledger says is probably a mistake."""

import re

from support import ProgramTest

KEYED = "SELECT count(*) AS n FROM 'l.csv' l JOIN 'r.csv' r ON l.k = r.k"


class Warnings(ProgramTest):
    def warnings(self, left, right, script=KEYED, header="k"):
        self.write("l.csv", header, *left)
        self.write("r.csv", header, *right)
        stderr = self.tenon("run", "-c", script, "--ledger").stderr
        return "\n".join(line for line in stderr.splitlines() if line.startswith("warning"))

    def test_an_ordinary_join_draws_none(self):
        self.assertEqual(self.warnings(["a", "b", "1E12"] * 100, ["a", "c"]), "")

    def test_none_is_given_off_a_terminal(self):
        self.warnings(["a"], ["b"])
        self.assertEqual(self.tenon("run", "-c", KEYED).stderr, "")

    def test_the_advice_quotes_names_that_need_it(self):
        script = """SELECT count(*) AS n FROM 'l.csv' "my l" JOIN 'r.csv' r ON """
        warning = self.warnings(["A"], ["a"], script + '"my l"."No. 1" = r."No. 1"', header="No. 1")
        self.assertEqual(self.rows("run", "-c", script + warning.partition("write ")[2]), [{"n": 1}])

    def test_a_bad_row_says_how_to_go_on(self):
        self.write("l.csv", "k", "one")
        script = "CREATE STREAM l (k INT) WITH (path = 'l.csv'); SELECT * FROM l"
        self.assertIn("--on-error skip", self.tenon("run", "-c", script, status=1).stderr)

    def test_the_condition_that_it_offers_for_look_alikes_works(self):
        for left, right, difference in [
            (["ÉA", "b"], ["éa", "B"], "nothing matched: keys differ only in case"),
            (["000123", "9"], ["123", "9"], "unmatched though keys differ only in leading zeros"),
            (['" A"', "b"], ["a", "b"], "differ only in spaces and case"),
        ]:
            with self.subTest(difference):
                warning = self.warnings(left, right)
                self.assertIn(difference, warning)
                condition = re.search(r"write (.*)", warning)[1]
                self.assertEqual(self.rows("run", "-c", KEYED.replace("l.k = r.k", condition)), [{"n": 2}])

    def test_nothing_in_common_shows_a_key_of_each(self):
        self.assertIn('l has keys such as "a", and r such as "b"', self.warnings(["a"], ["b"]))

    def test_times_that_are_whole_hours_apart(self):
        left = [f"{k},2025-01-01 10:{k}:00" for k in range(10, 30)]
        right = [f"{k},2025-01-01 05:{k}:20" for k in range(10, 30)]
        warning = self.warnings(left, right, KEYED + " AND r.ts BETWEEN l.ts AND l.ts + 1m", "k,ts")
        self.assertIn("the times of r are 5 hours behind those of l", warning)

    def test_keys_that_a_spreadsheet_has_rounded(self):
        for keys in (["1.23E+15", "7"], ["1.23E+15", "x"], ['"4,00638E+12"', "x"]):
            self.assertIn("a spreadsheet has rounded", self.warnings(keys, [keys[1]]))

    def test_an_empty_reference_table(self):
        self.assertIn(
            "the reference table r has no rows",
            self.warnings(["a"], [], KEYED.replace("JOIN", "LATEST JOIN")),
        )

    def test_one_key_that_makes_most_results(self):
        keys = ["unknown"] * 50 + [f"k{n}" for n in range(200)]
        self.assertIn('the key "unknown" makes about 93% of the 2,700 results', self.warnings(keys, keys))

    def test_the_delay_that_it_offers_saves_all_late_rows(self):
        script = (
            "CREATE STREAM l (WATERMARK FOR ts AS ts - {}) WITH (path = 'l.csv', time_unit = 's');"
            "SELECT 1 FROM l a JOIN l b ON a.k = b.k AND date_diff_within(1s, a.ts, b.ts)"
        )
        rows = ["a,100", "a,95", "a,30", "a,90"]
        self.assertIn(
            "delay of 70s on it would have saved them all",
            self.warnings(rows, [], script.format("1s"), "k,ts"),
        )
        self.assertEqual(self.warnings(rows, [], script.format("70s"), "k,ts"), "")
