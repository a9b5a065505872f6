"""Draws the timelines of docs/choosing.md from what each example reads and what it gives."""

import csv
import re
from dataclasses import dataclass

from manual import DOCS, Block, blocks_of

WIDTH, HEIGHT = 720, 190
LEFT_Y, RIGHT_Y, AXIS_Y = 50, 122, 180
# Each can be read on white and on black, so the pictures need no background.
GREY, BLUE, ORANGE = "#757f8a", "#2f81f7", "#cc6a14"
RADIUS = 7


@dataclass
class Row:
    name: str
    key: str
    x: int
    y: int


def x_of(minute: int) -> int:
    """Every row's time lies between 09:00 and 10:00."""
    return 100 + 10 * minute


def lane(example: Block, stream: str, alias: str, y: int) -> list[Row]:
    """The rows of a table have no time, and are spread out."""
    key = re.findall(rf"ON .*?\b{alias}\.(\w+)", example.text)[0]
    with (DOCS / f"data/{stream}.csv").open() as file:
        return [
            Row(row["id"], row[key], x_of(int(row["ts"][14:16]) if "ts" in row else 18 + 20 * number), y)
            for number, row in enumerate(csv.DictReader(file))
        ]


def pairs(example: Block) -> list[tuple[str, str]]:
    """A result's first column has the left row's id, and its second those of the partners."""
    assert example.result
    rows = [line.split("│")[1:3] for line in example.result.text.splitlines() if line.startswith("│")][1:]
    found = [(left.strip(), name) for left, right in rows for name in re.findall(r"\w+", right)]
    return sorted(pair for pair in found if "NULL" not in pair)


def text(x: int, y: int, words: str, more: str = "") -> str:
    return f'<text x="{x}" y="{y}"{more and " "}{more}>{words}</text>'


def bands(example: Block, left: list[Row]) -> list[str]:
    """Where the left rows look for partners."""
    minutes = int(next(iter(re.findall(r"\b(\d+)m\b", example.text)), 0))
    length = x_of(minutes) - x_of(0)
    match example.anchor:
        case "interval":
            starts = [row.x for row in left]
        case "aggregate":
            starts = [row.x - length for row in left]
        case "window":
            starts = list(range(x_of(0), x_of(60), length))
        case _:
            starts = []
    shape = f'y="{LEFT_Y - 14}" width="{length}" height="{RIGHT_Y - LEFT_Y + 28}" rx="6"'
    paint = f'fill="{BLUE}" fill-opacity=".12" stroke="{BLUE}" stroke-opacity=".45"'
    return [f'<rect x="{start}" {shape} {paint}/>' for start in starts]


def dot(row: Row, colour: str, is_paired: bool) -> list[str]:
    fill = colour if is_paired else "none"
    name_y, key_y = (row.y - 34, row.y - 20) if row.y == LEFT_Y else (row.y + 28, row.y + 41)
    return [
        f'<circle cx="{row.x}" cy="{row.y}" r="{RADIUS}" fill="{fill}" stroke="{colour}" stroke-width="2"/>',
        text(row.x, name_y, row.name, f'fill="{colour}" font-weight="bold"'),
        *([text(row.x, key_y, row.key, 'font-size="12"')] if row.key != row.name else []),
    ]


def picture(example: Block) -> str:
    inputs = re.findall(r"(?:FROM|JOIN) (?:tumble\()?'?(\w+)(?:\.csv')?(?:[^)\n]*\))? (\w)\b", example.text)
    left, right = (
        lane(example, stream, alias, y) for (stream, alias), y in zip(inputs, (LEFT_Y, RIGHT_Y), strict=True)
    )
    left_x, right_x = ({row.name: row.x for row in rows} for rows in (left, right))
    linked = pairs(example)

    parts = bands(example, left)
    for (stream, _), y in zip(inputs, (LEFT_Y, RIGHT_Y), strict=True):
        parts.append(text(4, y + 5, stream, 'text-anchor="start"'))
        parts.append(f'<path d="M{x_of(0)} {y}H{x_of(60)}" stroke="{GREY}" stroke-opacity=".4"/>')
    parts += [
        f'<path d="M{left_x[one]} {LEFT_Y}L{right_x[other]} {RIGHT_Y}" stroke="{GREY}" stroke-width="2"/>'
        for one, other in linked
    ]
    for side, (rows, colour) in enumerate(((left, BLUE), (right, ORANGE))):
        for row in rows:
            parts += dot(row, colour, any(pair[side] == row.name for pair in linked))
    for minute in range(0, 61, 10):
        parts.append(
            text(x_of(minute), AXIS_Y + 4, f"{9 + minute // 60:02}:{minute % 60:02}", 'font-size="11"')
        )

    size = f'width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}"'
    style = f'font-family="sans-serif" font-size="14" text-anchor="middle" fill="{GREY}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *parts, "</svg>\n"])


def pictures() -> dict[str, str]:
    return {f"{example.anchor}.svg": picture(example) for example in blocks_of(DOCS / "choosing.md")}


if __name__ == "__main__":
    for name, drawing in pictures().items():
        (DOCS / "pictures" / name).write_text(drawing)
