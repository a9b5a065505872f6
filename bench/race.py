"""Runs joins on Tenon and its peers, file to file, and checks every answer against DuckDB's."""

import argparse
import json
import platform
import re
import sys
import tempfile
import textwrap
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from chart import draw
from engines import HERE, Setup, cores
from model import Workload
from suites import SUITES, Options

BUILD = HERE.parent / "build"
PEERS = ("duckdb", "polars")


def list_suites() -> str:
    lines = ["suites and their workloads:"]
    for name, suite in SUITES.items():
        names = " ".join(workload.name for workload in suite.workloads)
        lines.append(f"  {name:12}{suite.about}:")
        lines += textwrap.wrap(
            names, 100, initial_indent=" " * 14, subsequent_indent=" " * 14, break_on_hyphens=False
        )
    return "\n".join(lines)


def positive(text: str) -> int:
    if (number := int(text)) <= 0:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return number


def choose(choice: str) -> list[tuple[str, Workload]]:
    """A workload's name alone stands for it in the first suite that has it."""
    everything = [(name, workload) for name, suite in SUITES.items() for workload in suite.workloads]
    chosen = [(name, w) for name, w in everything if choice in ("all", name, f"{name}/{w.name}")]
    if chosen := chosen or [(name, w) for name, w in everything if w.name == choice][:1]:
        return chosen
    raise argparse.ArgumentTypeError(f"no suite or workload is named {choice}: --help lists them")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog=list_suites(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "choices",
        nargs="*",
        type=choose,
        metavar="CHOICE",
        help="SUITE, WORKLOAD, SUITE/WORKLOAD or all (joins)",
    )
    add("--rows", type=positive, default=5_000_000, help="of each stream (%(default)s)")
    add("--runs", type=positive, default=3, help="of which the median counts (%(default)s)")
    add("--threads", type=positive, default=cores(), help="for every engine but the floor (all cores)")
    add("--seed", type=positive, default=1)
    add("--alone", action="store_true", help="time neither DuckDB nor Polars; answers are still checked")
    add("--flink", action="store_true", help="also install and run Flink, which takes minutes a query")
    add("--floor", action="store_true", help="also run the hard-wired joins of bench/floor, which need AVX2")
    add("--json", type=Path, metavar="FILE", help="save the figures")
    add("--chart", type=Path, metavar="FILE", help="draw the first suite's figures, as SVG")
    add("--tenon", type=Path, default=BUILD / "release" / "tenon", help="a program to run, and not build")
    add("--data", type=Path, default=BUILD / "bench-data", help="where inputs are kept (build/bench-data)")
    add("--timeout", type=positive, default=600, help="seconds for one run (%(default)s)")
    return parser.parse_intermixed_args()


def describe_machine(with_flink: bool) -> dict[str, Any]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = {peer: version(peer) for peer in PEERS}
    if with_flink:
        versions["flink"] = (HERE / "requirements-flink.txt").read_text().split("==")[1].strip()
    return {"processor": model[1] if model else platform.machine(), "cores": cores(), "versions": versions}


def main() -> int:
    arguments = parse_arguments()
    chosen = [pair for choice in arguments.choices or [choose("joins")] for pair in choice]
    peers = ["floor"] * arguments.floor + list(() if arguments.alone else PEERS) + ["flink"] * arguments.flink
    data = arguments.data.resolve()
    data.mkdir(parents=True, exist_ok=True)

    suites: dict[str, list[dict[str, Any]]] = {}
    results = {"machine": describe_machine(arguments.flink), "suites": suites}
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        setup = Setup(
            tenon=arguments.tenon.resolve(),
            flink_python=BUILD / "flink" / "bin" / "python",
            data=data,
            scratch=Path(scratch),
            seed=arguments.seed,
            timeout_s=arguments.timeout,
        )
        options = Options(setup, arguments.rows, arguments.runs, arguments.threads, peers)
        for name, workload in chosen:
            if name not in suites:
                print(f"\n{name}: {SUITES[name].about}", flush=True)
            suites.setdefault(name, []).extend(map(asdict, SUITES[name].run(workload, options)))
            if arguments.json:
                arguments.json.write_text(json.dumps(results, indent=1) + "\n")
    if arguments.chart:
        arguments.chart.write_text(draw(results, chosen[0][0]))
    return int(any(figure["problem"] for figures in suites.values() for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
