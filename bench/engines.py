"""Runs one workload once on one engine, and checks the answer."""

import hashlib
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from generate import connect, generate
from model import Table, Workload

HERE = Path(__file__).resolve().parent
TIMED_OUT = 124


class RunError(Exception):
    pass


@dataclass(frozen=True)
class Setup:
    tenon: Path
    flink_python: Path
    data: Path
    scratch: Path
    seed: int
    timeout_s: int


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float | None
    user_seconds: float
    """The processor time of the whole process, outside the kernel."""
    report: dict[str, Any] = field(default_factory=dict)
    """Tenon's."""


def duckdb_type(kind: str) -> str:
    spelled = re.sub(r"TIMESTAMP\(\d\)", "TIMESTAMP", kind).replace("ROW<", "STRUCT<")
    if spelled.startswith("ARRAY<"):
        return duckdb_type(spelled.removeprefix("ARRAY<").removesuffix(">")) + "[]"
    return spelled.replace("<", "(").replace(">", ")")


def duckdb_reader(path: Path, columns: dict[str, str]) -> str:
    if path.suffix == ".jsonl":
        return f"read_ndjson('{path}', columns={columns})"
    return f"read_csv('{path}', header=true, auto_detect=false, quote='\"', escape='\"', columns={columns})"


class Job:
    """A workload at one size, with its inputs on disk."""

    def __init__(self, workload: Workload, rows: int, setup: Setup, memory: str | None = None) -> None:
        self.memory = memory
        """A limit for Tenon and DuckDB, which spell it alike."""
        self.workload = workload
        self.rows = rows
        self.setup = setup
        self.folder = setup.data / f"{rows}-{setup.seed}"
        self.output = setup.scratch / f"out.{workload.format}"
        self.recipes = [generate(table, self.folder, rows, setup.seed) for table in workload.inputs]

    def run(self, engine: str, threads: int) -> Run:
        """Tenon and the floor are timed as whole processes; a peer reports the time of its query alone."""
        command = self.command(engine, threads)
        usage = self.setup.scratch / "usage"
        wrapper = ["/usr/bin/time", "-f", "%M %U", "-o", str(usage), "timeout", str(self.setup.timeout_s)]
        seconds, printed = self.time(wrapper + command)
        peak_kib, user_seconds = map(float, usage.read_text().split())
        peak_mib = peak_kib / 1024
        if engine == "tenon":
            report = json.loads((self.setup.scratch / "report.json").read_text())
            return Run(seconds, peak_mib, user_seconds, report)
        if engine == "floor":
            return Run(seconds, peak_mib, user_seconds)
        # Flink's JVM is a process of its own, out of sight.
        return Run(float(printed.split()[-1]), None if engine == "flink" else peak_mib, user_seconds)

    def time(self, command: list[str]) -> tuple[float, str]:
        self.output.unlink(missing_ok=True)
        start = time.perf_counter()
        done = subprocess.run(
            command,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
            cwd=self.setup.scratch,
            check=False,
        )
        seconds = time.perf_counter() - start
        if done.returncode == TIMED_OUT:
            raise RunError(f"unfinished after {self.setup.timeout_s} s")
        if done.returncode != 0:
            raise RunError(f"exit status {done.returncode}: {done.stderr[-600:].strip()}")
        return seconds, done.stdout

    def command(self, engine: str, threads: int) -> list[str]:
        if engine == "tenon":
            files = ["--output", str(self.output), "--report", str(self.setup.scratch / "report.json")]
            return [
                str(self.setup.tenon),
                "run",
                "-c",
                self.tenon_script(),
                "--threads",
                str(threads),
                *files,
                *(["--memory", self.memory] if self.memory else []),
            ]
        if engine == "floor":
            return [str(self.floor()), self.workload.name, str(self.folder), str(self.output)]
        job = {
            "threads": threads,
            "memory": self.memory,
            "output": str(self.output),
            "format": "csv" if self.workload.format == "csv" else "json",
            **{"duckdb": self.duckdb_job, "polars": self.polars_job, "flink": self.flink_job}[engine](),
        }
        python = str(self.setup.flink_python) if engine == "flink" else sys.executable
        environment = ["env", f"POLARS_MAX_THREADS={threads}"]
        return [*environment, python, "-B", str(HERE / f"{engine}_peer.py"), json.dumps(job)]

    def discarding(self) -> list[str]:
        """Arguments for Tenon, which then encodes its results and writes them nowhere."""
        return ["--output", "/dev/null", "--format", self.workload.format]

    def path(self, table: Table) -> Path:
        return self.folder / table.file

    def tenon_script(self) -> str:
        script = ""
        for table in self.workload.inputs:
            declared = (
                "" if self.workload.inferred else f" ({', '.join(table.declaration() + table.watermark())})"
            )
            script += f"CREATE STREAM {table.name}{declared} WITH (path = '{self.path(table)}');\n"
        return f"{script}{self.workload.tenon};\n"

    def floor(self) -> Path:
        program = self.setup.scratch / "floor"
        if not program.exists():
            flags = ["-std=c++20", "-O3", "-march=native", "-pthread"]
            self.time(["g++", *flags, str(HERE / "floor" / "main.cpp"), "-o", str(program)])
        return program

    def duckdb_job(self) -> dict[str, Any]:
        views = ""
        for table in self.workload.inputs:
            reader = duckdb_reader(
                self.path(table), {n: duckdb_type(kind) for n, kind in table.columns.items()}
            )
            source = f"'{self.path(table)}'" if self.workload.inferred else reader
            views += f"CREATE VIEW {table.name} AS FROM {source};"
        return {"views": views, "query": self.workload.duckdb.replace("`", '"')}

    def polars_job(self) -> dict[str, Any]:
        inputs = [{"path": str(self.path(table)), "columns": table.columns} for table in self.workload.inputs]
        return {"workload": self.workload.name, "inputs": inputs}

    def flink_job(self) -> dict[str, Any]:
        query = self.workload.flink or ""
        is_temporal = "SYSTEM_TIME" in query
        # A join with no time in it gets no watermark, which would only be more work.
        is_timed = is_temporal or "BETWEEN" in query or "TUMBLE" in query
        inputs = []
        for table in self.workload.inputs:
            parts = table.declaration() + (table.watermark() if is_timed else [])
            if is_temporal and table.name == "quotes":
                parts.append("PRIMARY KEY (symbol) NOT ENFORCED")
            inputs.append(
                {"name": table.name, "path": str(self.path(table)), "declaration": ", ".join(parts)}
            )
        return {"inputs": inputs, "query": query}

    def digest(self) -> tuple[int, int]:
        """The last output's row count, and a checksum of its values that ignores their rows' order."""
        job = self.duckdb_job()
        with connect(self.setup.scratch) as database:
            database.execute(job["views"])
            columns = {row[0]: row[1] for row in database.execute(f"DESCRIBE {job['query']}").fetchall()}
            values = ", ".join(f'"{name}"' for name in columns)
            reader = duckdb_reader(self.output, columns)
            try:
                [(count, checksum)] = database.execute(
                    f"SELECT count(*), sum(hash({values})) FROM {reader}"
                ).fetchall()
            except duckdb.Error as error:
                raise RunError(f"its output can't be read: {error}") from error
        return int(count), int(checksum or 0)

    def expected_digest(self) -> tuple[int, int]:
        """DuckDB's, which is kept beside the inputs. This may replace the last run's output."""
        name = hashlib.sha256(json.dumps([self.recipes, self.duckdb_job()]).encode()).hexdigest()[:16]
        kept = self.folder / f"{self.workload.name}-{name}.digest"
        if not kept.exists():
            self.time(self.command("duckdb", cores()))
            kept.write_text(json.dumps(self.digest()))
        count, checksum = json.loads(kept.read_text())
        return count, checksum


def cores() -> int:
    return len(os.sched_getaffinity(0))
