"""The manual's links, pictures and limits."""

import re
import unittest
from urllib.parse import unquote

from manual import DOCS, HEADING, PAGES, ROOT, anchor_of, prose
from pictures import pictures

OTHER_PAGES = sorted([*ROOT.glob("bench/*.md"), *ROOT.glob("examples/*/*.md"), *ROOT.glob("tests/*/*.md")])

# The constant behind each row of docs/limits.md that starts with these words.
LIMITS = {
    "a record of a file": "record_bytes",
    "a Kafka message": "record_bytes",
    "a script's file": "record_bytes",
    "columns of": "columns",
    "nesting of a value": "value_nesting",
    "files and partitions": "partitions",
    "files that one input follows": "followed_files",
    "nesting of expressions": "sql_nesting",
    "windows that hold": "windows_per_row",
    "`--threads`": "threads",
    "the `batch_size`": "keys_per_question",
    "in C++, a source's": "source_capacity",
    "in C++, a lookup's": "lookup_concurrency",
    "a request": "flow_bytes",
    "the nodes of a flow": "flow_nodes",
}


def links(page):
    """Each relative one, as a path and an anchor."""
    for target in re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"\w+:", target):
            path, _, anchor = unquote(target).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def limit(name):
    written = re.search(rf" {name} = (.*);", (ROOT / "src/base/limits.h").read_text())[1]
    number, *shift = map(int, re.findall(r"\d+", written.replace("'", "")))
    return number << sum(shift)


class PagesTest(unittest.TestCase):
    def test_links_and_anchors_resolve(self):
        for page in PAGES + OTHER_PAGES:
            for path, anchor in links(page):
                with self.subTest(page=page.name, path=path.name, anchor=anchor):
                    self.assertTrue(path.exists() and path.is_relative_to(ROOT))
                    if anchor:
                        self.assertIn(anchor, list(map(anchor_of, HEADING.findall(prose(path)))))

    def test_the_readme_leads_to_every_page(self):
        self.assertEqual(set(DOCS.glob("*.md")) - {path for path, _ in links(ROOT / "README.md")}, set())

    def test_each_join_has_the_picture_of_its_example(self):
        drawn = pictures()
        shown = [path for path, _ in links(DOCS / "choosing.md") if path.suffix == ".svg"]
        self.assertEqual([path.name for path in shown], list(drawn))
        for path in shown:
            self.assertEqual(path.read_text(), drawn[path.name], "run tests/docs/pictures.py")

    def test_limits_are_those_of_the_code(self):
        page = (DOCS / "limits.md").read_text()
        for words, name in LIMITS.items():
            with self.subTest(words):
                number, unit = re.search(rf"\n\| {re.escape(words)}[^|]*\| ([\d,]+)( MiB)?", page).groups()
                self.assertEqual(int(number.replace(",", "")) * (2**20 if unit else 1), limit(name))
