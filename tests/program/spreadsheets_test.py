"""Files for and from spreadsheets, and JSON as programs save it."""

import json

from support import ProgramTest


class Excel(ProgramTest):
    def test_decimal_commas_are_written_and_read_back(self):
        query = "SELECT CAST(d AS DOUBLE) AS d, CAST(m AS DECIMAL(6, 2)) AS m, t FROM 'in.csv'"
        sink = "CREATE SINK s WITH (path = 'out.csv', decimal_separator = ',', {}); INSERT INTO s " + query
        self.write("in.csv", "d,m,t", "-1.5,1234.5,a.b", "2.25,0.1,c")
        self.tenon("run", "-c", sink.format("format = 'csv'"))
        self.assertEqual((self.folder / "out.csv").read_text(), "d;m;t\n-1,5;1234,50;a.b\n2,25;0,10;c\n")
        self.assertEqual(self.rows("run", "-c", "SELECT * FROM 'out.csv'"), self.rows("run", "-c", query))
        self.write("in.csv", "d,m,t", "1.5,1,a", "-Infinity,2,b")
        self.tenon("run", "-c", sink.format("format = 'excel'"))
        self.assertIn('"1,5";1,00;a', (self.folder / "out.csv").read_text())
        self.assertIn(
            "another separator", self.tenon("run", "-c", sink.format("separator = ','"), status=2).stderr
        )

    def test_accents_survive_and_no_cell_is_a_formula(self):
        texts = ["Zoë", "=1+1", "+49 30", "-x", "@a", "\t=1", "a;=1", "a=1"]
        self.write("in.jsonl", *(json.dumps({"=t": text, "n": -1}) for text in texts))
        self.tenon("run", "-c", "SELECT * FROM 'in.jsonl'", "--format", "excel", "-o", "out.csv")
        lines = [
            "\ufeff'=t,n",
            "Zoë,-1",
            "'=1+1,-1",
            "'+49 30,-1",
            "'-x,-1",
            "'@a,-1",
            '"\'\t=1",-1',
            '"a;\'=1",-1',
            "a=1,-1",
        ]
        self.assertEqual(
            (self.folder / "out.csv").read_bytes().decode(), "".join(f"{line}\r\n" for line in lines)
        )

    def test_other_values_that_start_with_a_sign(self):
        done = self.tenon(
            "run", "-c", "SELECT '-Infinity'::DOUBLE AS a, -5s AS b, -1.5 AS c", "--format", "excel"
        )
        self.assertEqual(done.stdout.splitlines()[1], "'-Infinity,'-5s,-1.5")


class JsonDocuments(ProgramTest):
    RECORDS = tuple({"id": n, "text": f'],{{"\\ é{n}', "more": {"list": [n, 2]}} for n in range(20_000))

    def test_every_layout_gives_the_same_rows(self):
        indented = json.dumps(self.RECORDS, indent=2, ensure_ascii=False)
        for name, data in {
            "compact": json.dumps(self.RECORDS).encode(),
            "indented": indented.encode(),
            "windows": indented.replace("\n", "\r\n").encode("utf-16"),
            "series": "\n".join(json.dumps(record, indent=1) for record in self.RECORDS).encode("utf-8-sig"),
        }.items():
            with self.subTest(name):
                (self.folder / "in.json").write_bytes(data)
                self.assertEqual(self.rows("run", "-c", "SELECT * FROM 'in.json'"), list(self.RECORDS))

    def test_a_bad_record_has_its_line_and_spoils_no_other(self):
        self.write("in.json", "[", '  {"n":', "    1},", '  {"n": "x"},', "  7,", '  {"n": 4}', "]")
        script = "CREATE STREAM s (n INT) WITH (path = 'in.json'); SELECT * FROM s"
        self.assertEqual(self.rows("run", "-c", script, "--dead-letter", "bad.jsonl"), [{"n": 1}, {"n": 4}])
        letters = (self.folder / "bad.jsonl").read_text().splitlines()
        self.assertEqual([json.loads(letter)["place"] for letter in letters], ["in.json:4", "in.json:5"])

    def test_an_empty_array_has_no_rows_and_one_that_is_cut_short_is_refused(self):
        script = "CREATE STREAM s (n INT) WITH (path = 'in.json'); SELECT * FROM s"
        self.write("in.json", "[ ]")
        self.assertEqual(self.rows("run", "-c", script), [])
        self.write("in.json", '[{"n": 1},')
        self.assertIn("ends before its array is closed", self.tenon("run", "-c", script, status=1).stderr)

    def test_what_python_writes_for_numbers_that_are_not_finite(self):
        self.write("in.jsonl", *(json.dumps({"x": float(x)}) for x in ("nan", "inf", "-inf", "-1.5")))
        values = [row["y"] for row in self.rows("run", "-c", "SELECT -x AS y FROM 'in.jsonl'")]
        self.assertEqual(values, ["NaN", "-Infinity", "Infinity", 1.5])


class RowsThatAreNoData(ProgramTest):
    def warnings(self, columns, *last_rows, rows=5):
        self.write("in.csv", "id,amount", *(f"{n},2.5" for n in range(rows)), *last_rows)
        return self.tenon("run", "-c", f"SELECT {columns} FROM 'in.csv'", "-o", "out.csv").stderr

    def test_a_word_among_numbers_draws_a_warning_if_its_column_is_used(self):
        self.assertIn(
            'column "id" is read as text, because it has "Total"', self.warnings("id", "Total,12.5")
        )
        self.assertRegex(
            self.warnings("id", "Total,9", rows=300_000), 'in.csv:300002: .*"Total".*read as text'
        )
        self.assertEqual(self.warnings("amount", "Total,12.5"), "")
        self.assertEqual(self.warnings("id", "007,1"), "")

    def test_so_does_a_row_of_empty_fields(self):
        self.assertIn("skip_blank_rows", self.warnings("id", ",", "7,1"))
        self.assertEqual(self.warnings("id", "6,", ",1"), "")
