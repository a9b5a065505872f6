"""Nested values, which are copied and written a field at a time."""

import csv
import io
import json

from support import ProgramTest

ITEM = "ROW<sku STRING, tags ARRAY<STRING>, size ROW<cm DOUBLE>>"
SCRIPT = f"""CREATE STREAM r (k INT, one {ITEM}, many ARRAY<{ITEM}>) WITH (path = 'r.jsonl');
    SELECT l.k, one, many FROM 'l.csv' l LEFT JOIN r ON l.k = r.k ORDER BY l.k"""
ITEMS = [
    {"sku": 'a"\nb', "tags": ["x", None, ""], "size": {"cm": 1.5}},
    None,
    {"sku": None, "tags": [], "size": None},
    {"sku": "y" * 300, "tags": None, "size": {"cm": None}},
]


class Nested(ProgramTest):
    def test_nulls_and_empty_lists_pass_through_a_join_at_every_level(self):
        rows = [{"k": k, "one": ITEMS[k % 4], "many": ITEMS[: k % 5] if k % 7 else None} for k in range(200)]
        self.write("r.jsonl", *map(json.dumps, reversed(rows)))
        self.write("l.csv", "k", *range(201))
        rows.append({"k": 200, "one": None, "many": None})
        self.assertEqual(self.rows("run", "-c", SCRIPT), rows)
        lines = csv.DictReader(io.StringIO(self.tenon("run", "-c", SCRIPT).stdout))
        self.assertEqual(
            [{name: json.loads(text or "null") for name, text in line.items()} for line in lines], rows
        )
