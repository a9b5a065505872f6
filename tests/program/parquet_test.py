"""Parquet, both ways, against DuckDB."""

import json
import shutil

import duckdb
from support import TENON, ProgramTest

ALL_TYPES = """
SELECT * FROM (
  SELECT i % 2 = 0 AS flag, (i % 100 - 50)::TINYINT AS tiny, i::SMALLINT AS small, i::UINTEGER AS count,
         18446744073709551615::UBIGINT - i::UBIGINT AS huge, i / 7 AS ratio, (i / 4)::FLOAT AS single,
         (i / 100)::DECIMAL(7, 2) AS price, (i * 1e20)::DECIMAL(38, 5) AS wide, 'é' || i AS text,
         DATE '1969-01-01' + i::INT AS day, TIME '01:02:03.5' AS clock,
         TIMESTAMP '1969-12-31 23:00:00.123456' + to_seconds(i) AS stamp,
         '2025-01-01 00:00:00.123456789'::TIMESTAMP_NS AS fine,
         TIMESTAMPTZ '2025-01-01 10:00:00+02' AS zoned,
         CASE WHEN i % 3 > 0 THEN [i, NULL] END AS list,
         CASE WHEN i % 5 > 0 THEN {'a': i, 'b': [{'c': 'x' || i}, NULL]} END AS record,
         MAP {'k': i, 'none': NULL} AS map
  FROM range(10000) t(i))
UNION ALL BY NAME SELECT NULL AS flag
"""


class Parquet(ProgramTest):
    def duck(self, query):
        return duckdb.sql(query.replace("DIR", str(self.folder)))

    def save(self, query, name="in.parquet", options=""):
        self.duck(f"COPY ({query}) TO 'DIR/{name}' (FORMAT parquet, ROW_GROUP_SIZE 3000 {options})")

    def test_every_type_comes_back_to_duckdb_as_it_was(self):
        for codec in ("snappy", "zstd", "gzip"):
            self.save(ALL_TYPES, options=f", COMPRESSION {codec}")
            self.tenon("run", "-c", "SELECT * FROM 'in.parquet'", "-o", "out.parquet")
            given, back = (
                "SELECT * REPLACE (clock::TIME AS clock) FROM 'DIR/" + name
                for name in ("in.parquet'", "out.parquet'")
            )
            self.assertEqual(self.duck(f"SELECT count(*) FROM ({back})").fetchall(), [(10001,)])
            self.assertEqual(
                self.duck(f"SELECT count(*) FROM ({given} EXCEPT ALL {back})").fetchall(), [(0,)]
            )

    def test_values_are_read_as_themselves(self):
        self.save(f"SELECT *, '12345678-1234-5678-1234-567812345678'::UUID AS id FROM ({ALL_TYPES})")
        columns = "tiny, huge, price, day, stamp, zoned, record.b[1].c AS c, map, id"
        self.assertEqual(
            self.rows("run", "-c", f"SELECT {columns} FROM 'in.parquet' WHERE small = 1"),
            [
                {
                    "tiny": -49,
                    "huge": 18446744073709551614,
                    "price": 0.01,
                    "day": "1969-01-02",
                    "stamp": "1969-12-31 23:00:01.123456",
                    "zoned": "2025-01-01T08:00:00Z",
                    "c": "x1",
                    "map": {"k": 1, "none": None},
                    "id": "12345678-1234-5678-1234-567812345678",
                }
            ],
        )

    def test_only_the_columns_in_use_are_read(self):
        self.save("SELECT 1 AS n, {'a': 1, 'b': 2} AS r, repeat('x', 1000) AS spoilt, 2 AS m")
        [(start,)] = self.duck(
            "SELECT coalesce(dictionary_page_offset, data_page_offset) "
            "FROM parquet_metadata('DIR/in.parquet') WHERE path_in_schema = 'spoilt'"
        ).fetchall()
        with (self.folder / "in.parquet").open("r+b") as file:
            file.seek(start)
            file.write(b"\xff" * 12)
        self.assertEqual(self.rows("run", "-c", "SELECT m, r.b FROM 'in.parquet'"), [{"m": 2, "b": 2}])
        self.assertEqual(self.rows("run", "-c", "SELECT count(*) AS n FROM 'in.parquet'"), [{"n": 1}])
        self.assertIn(
            "in.parquet", self.tenon("run", "-c", "SELECT spoilt FROM 'in.parquet'", status=1).stderr
        )

    def test_a_glob_joins_with_csv_and_its_files_may_differ(self):
        self.save("SELECT 1::INT AS k", "a.parquet")
        self.save("SELECT 2.5::DOUBLE AS k, 'x' AS more", "b.parquet")
        self.write("r.csv", "k", "1", "2.5")
        self.assertEqual(
            self.rows(
                "run", "-c", "SELECT l.filename, more FROM '*.parquet' l JOIN 'r.csv' USING (k) ORDER BY 1"
            ),
            [{"filename": "a.parquet", "more": None}, {"filename": "b.parquet", "more": "x"}],
        )

    def test_a_value_that_does_not_fit_its_declaration_is_a_bad_row(self):
        self.save("SELECT * FROM (VALUES (1), (300)) t(n)")
        script = "CREATE STREAM s (n TINYINT) WITH (path = 'in.parquet'); SELECT * FROM s"
        self.assertEqual(self.rows("run", "-c", script, "--dead-letter", "bad.jsonl"), [{"n": 1}])
        letter = json.loads((self.folder / "bad.jsonl").read_text())
        self.assertEqual((letter["place"], letter["row"]), ("in.parquet:2", {"n": 300}))

    def test_what_cannot_be_read_is_named(self):
        self.write("text.parquet", "a,b")
        self.assertIn(
            "text.parquet", self.tenon("run", "-c", "SELECT * FROM 'text.parquet'", status=1).stderr
        )
        self.save("SELECT 'infinity'::DATE AS day")
        self.assertIn(
            'in.parquet:1: column "day"',
            self.tenon("run", "-c", "SELECT * FROM 'in.parquet'", status=1).stderr,
        )

    def test_no_rows_make_a_file_and_a_failure_makes_none(self):
        self.write("n.csv", "n", "1", "0")
        self.tenon(
            "run", "-c", "SELECT n, 5s AS span, NULL AS none FROM 'n.csv' WHERE n > 5", "-o", "empty.parquet"
        )
        self.assertEqual(self.duck("SELECT n FROM 'DIR/empty.parquet'").fetchall(), [])
        self.tenon("run", "-c", "SELECT 1 // n FROM 'n.csv'", "-o", "failed.parquet", status=1)
        self.assertFalse((self.folder / "failed.parquet").exists())

    def test_a_program_without_the_module_says_how_to_get_it(self):
        self.save("SELECT 1")
        alone = shutil.copy(TENON, self.folder / "tenon")
        for arguments in (["SELECT * FROM 'in.parquet'"], ["SELECT 1", "-o", "out.parquet"]):
            self.assertIn(
                "scripts/add-parquet", self.tenon("run", "-c", *arguments, status=2, program=alone).stderr
            )
