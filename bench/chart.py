"""Draws one suite of the figures that `bench/run --json` saved, as SVG on standard output."""

import argparse
import json
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

# Each engine's name and colour. The floor is a limit and no competitor, so it is not drawn.
ENGINES = {
    "tenon": ("Tenon", "#0b6e99"),
    "duckdb": ("DuckDB", "#d9a21b"),
    "polars": ("Polars", "#8d79b8"),
    "flink": ("Flink", "#c8566b"),
}
WIDTH = 820
MARGIN = 16
BARS_LEFT = 220
LONGEST_BAR = 470
LINE = 16
GROUP_GAP = 10


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(content)}</text>'


def speed(figure: dict[str, Any]) -> float:
    return float(figure["rows_read"] / figure["seconds"] / 1e6)


def draw(results: dict[str, Any], suite: str) -> str:
    figures = [
        f for f in results["suites"][suite] if f["engine"] in ENGINES and f["rows_read"] and not f["problem"]
    ]
    fastest = max(map(speed, figures), default=1)
    machine = results["machine"]
    versions = "".join(f", {ENGINES[peer][0]} {version}" for peer, version in machine["versions"].items())
    shapes = [
        text(
            MARGIN, 26, "Millions of input rows a second, file to file", 'font-size="15" font-weight="bold"'
        ),
        text(MARGIN, 44, f"{machine['cores']} cores of {machine['processor']}{versions}", 'fill="#57606a"'),
    ]
    y = 62
    for workload, group in groupby(figures, key=lambda figure: figure["workload"]):
        shapes.append(text(MARGIN, y + 11, workload, 'font-weight="bold"'))
        for figure in group:
            name, colour = ENGINES[figure["engine"]]
            length = max(1.0, LONGEST_BAR * speed(figure) / fastest)
            shapes += [
                text(BARS_LEFT - 6, y + 11, name, 'text-anchor="end" fill="#57606a"'),
                f'<rect x="{BARS_LEFT}" y="{y}" width="{length:.1f}" height="{LINE - 3}" fill="{colour}"/>',
                text(BARS_LEFT + length + 6, y + 11, f"{speed(figure):.3g}  ({figure['seconds']:.3g} s)"),
            ]
            y += LINE
        y += GROUP_GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" viewBox="0 0 {WIDTH} {y}"'
            ' font-family="sans-serif" font-size="12" fill="#1f2328">',
            f'<rect width="{WIDTH}" height="{y}" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("suite", nargs="?", default="joins")
    arguments = parser.parse_args()
    results = json.loads(arguments.figures.read_text())
    if arguments.suite not in results["suites"]:
        parser.error(f"{arguments.figures} has only these suites: {', '.join(results['suites'])}")
    print(draw(results, arguments.suite), end="")


if __name__ == "__main__":
    main()
