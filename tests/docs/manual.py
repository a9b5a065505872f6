"""The pages of the manual, and their fenced blocks. README.md says what each fence means."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FENCED = re.compile(r"^ *(```+|~~~+)([^\n`]*)\n(.*?)^ *\1 *$", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)
RESULT_FORMATS = {"text": "table", "csv": "csv", "json": "jsonl"}


@dataclass
class Block:
    page: Path
    line: int
    anchor: str
    fence: list[str]
    text: str
    result: "Block | None" = None

    def __str__(self) -> str:
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def output(self) -> str | None:
        """Of a result: the file, table or topic that it shows, if it is not what is printed."""
        return self.fence[2] if len(self.fence) > 2 else None

    @property
    def runner(self) -> str | None:
        match self.fence:
            case ["sql"]:
                return "kafka" if re.search(r"'(upsert-)?kafka'", self.text) else "sql"
            case ["sql", "postgresql"]:
                return "postgresql"
            case ["cpp"]:
                return "cpp"
            case ["sh"]:
                has_script = re.search(r"^[^#\n]*\btenon\b[^#\n]* (-c|--command) ", self.text, re.MULTILINE)
                return "sh" if has_script or self.result else None
            case ["text" | "json" | "ini" | "yaml" | "cmake"] if not self.result:
                return None
            case [] if not self.result and not re.search(r"SELECT|CREATE|#include|tenon", self.text):
                return None
        raise AssertionError(f"{self}: no test knows what to do with a block of {self.fence}")


def prose(page: Path) -> str:
    """The page with its blocks blanked, so that all else keeps its place."""
    return FENCED.sub(lambda found: re.sub(".", " ", found[0]), page.read_text())


def anchor_of(heading: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def blocks_of(page: Path) -> list[Block]:
    text, rest = page.read_text(), prose(page)
    assert "```" not in rest, f"{page} has a fence that is not closed, or not at the start of a line"
    blocks: list[Block] = []
    for found in FENCED.finditer(text):
        heading = HEADING.findall(rest[: found.start()])[-1]
        line = text.count("\n", 0, found.start()) + 1
        block = Block(page, line, anchor_of(heading), found[2].split(), found[3])
        if block.fence[1:2] == ["result"]:
            assert blocks and not blocks[-1].result, f"{block}: this result follows no example"
            blocks[-1].result = block
        else:
            blocks.append(block)
    return blocks


def examples(runner: str) -> list[Block]:
    found = [block for page in PAGES for block in blocks_of(page) if block.runner == runner]
    assert found, f"the manual has no example for {runner}"
    for block in found:
        assert not re.search(r"\w://", block.text), f"{block}: write a server's address as ${{NAME}}"
        assert block.result or block.fence != ["sql"], f"{block}: this example shows no result"
    return found


def comparable(example: Block, text: str) -> list[str]:
    """The lines of a result. Only a query with ORDER BY promises their order."""
    lines = [line.rstrip() for line in text.splitlines()]
    return lines if "ORDER BY" in example.text or "SELECT" not in example.text else sorted(lines)
