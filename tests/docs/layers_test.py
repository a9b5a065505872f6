"""The folders depend one way, as the table in docs/architecture.md has them."""

import re
import unittest

from manual import DOCS

ROOT = DOCS.parent
ROWS = re.findall(r"^\| (`src/.*?) \|", (DOCS / "architecture.md").read_text(), re.MULTILINE)
RANKS = {name: rank for rank, row in enumerate(ROWS) for name in re.findall(r"src/(\w+)", row)}


def folders_included_by(path):
    return set(re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE))


class LayersTest(unittest.TestCase):
    def test_the_table_has_every_folder(self):
        self.assertEqual(set(RANKS), {path.name for path in (ROOT / "src").iterdir()})

    def test_each_folder_uses_only_those_above_it(self):
        uses = {
            (layer, used, path.name)
            for layer in RANKS
            for path in (ROOT / "src" / layer).rglob("*.*")
            for used in folders_included_by(path) - {layer, "tenon"}
        }
        self.assertIn(("run", "join"), {use[:2] for use in uses})
        self.assertEqual([use for use in uses if RANKS[use[1]] >= RANKS[use[0]]], [])

    def test_the_public_headers_use_no_others(self):
        used = {name for path in (ROOT / "include").rglob("*.h") for name in folders_included_by(path)}
        self.assertEqual(used, {"tenon"})
