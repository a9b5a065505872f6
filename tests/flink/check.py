"""check.py [CASE...]: runs each case with Tenon, and its export on Flink, and compares their rows.

It writes CASE.flink.sql for a case that passes. scripts/check-flink sets up what it needs.
A case's sinks have ${ENGINE} in their names, so that the two runs keep apart.
"""

import contextlib
import csv
import json
import os
import re
import shutil
import string
import subprocess
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any

from pyflink.common import Configuration, RowKind
from pyflink.table import EnvironmentSettings, TableEnvironment

import local_kafka
import servers
from kafka_support import Message, Registry

CASES = Path(__file__).resolve().parent / "cases"
TENON = os.environ["TENON"]
TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|\+00:00)?")

Rows = Counter[str]


def plain(value: Any) -> Any:
    """Without what the two engines only spell differently."""
    if isinstance(value, dict):
        return {name: plain(part) for name, part in value.items()}
    if isinstance(value, list):
        return [plain(part) for part in value]
    if isinstance(value, float | Decimal):
        return float(f"{value:.12g}")
    if value is None or isinstance(value, int):
        return value
    time = TIME.fullmatch(str(value))
    return f"{time[1]} {time[2]}.{(time[3] or '').ljust(9, '0')}" if time else str(value)


def row_text(row: Any) -> str:
    return json.dumps(plain(row), ensure_ascii=False, sort_keys=True)


def json_rows(text: str) -> Rows:
    return Counter(row_text(json.loads(line)) for line in text.split("\n") if line)


def tenon(*arguments: str) -> str:
    done = subprocess.run([TENON, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"tenon {arguments[0]}: {done.stderr}")
    return done.stdout


class World:
    """The servers, with the inputs of data/ in them."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.postgres = stack.enter_context(servers.Postgres())
        self.postgres.sql(Path("data/tables.sql").read_text())
        Path("kafka").mkdir()
        broker = local_kafka.Broker(Path("kafka").resolve())
        stack.callback(broker.kill)
        self.kafka = stack.enter_context(contextlib.closing(local_kafka.Clients(broker)))
        registry = Registry()
        stack.callback(registry.shutdown)
        self.variables = {
            "BROKERS": broker.address(),
            "REGISTRY": registry.url,
            "DATABASE": f"127.0.0.1:{self.postgres.port}",
            "PASSWORD": servers.PASSWORD,
        }
        for topic, messages in json.loads(Path("data/topics.json").read_text()).items():
            self.kafka.call("create", topic=topic, partitions=1)
            fields = [Message(value, key).fields for key, value in messages]
            self.kafka.call("produce", topic=topic, messages=fields)
        tenon("run", "data/topics.sql", *self.settings("tenon"))

    def settings(self, engine: str) -> list[str]:
        return [f"--set={name}={value}" for name, value in {**self.variables, "ENGINE": engine}.items()]

    def topic_rows(self, topic: str, has_primary_key: bool) -> Rows:
        messages = [(m["key"], m["value"]) for m in self.kafka.call("consume", topic=topic)]
        if any(value and value.startswith("\0") for _, value in messages):
            options = f"brokers = '${{BROKERS}}', topic = '{topic}', format = 'avro', registry = '${{REGISTRY}}'"
            script = f"CREATE STREAM s WITH (connector = 'kafka', {options}, bounded = true); SELECT * FROM s"
            return json_rows(tenon("run", "-c", script, "--format=jsonl", *self.settings("")))
        if has_primary_key:
            messages = list(dict(messages).items())
        return Counter(
            row_text([key, json.loads(value) if value.startswith("{") else next(csv.reader([value]))])
            for key, value in messages
            if value is not None
        )


def file_rows(path: Path) -> Rows:
    """Tenon writes a file with a header, and Flink a folder of parts with none."""
    text = "".join(part.read_text() for part in path.glob("part-*")) if path.is_dir() else path.read_text()
    if path.suffix != ".csv":
        return json_rows(text)
    return Counter(map(row_text, list(csv.reader(text.splitlines()))[0 if path.is_dir() else 1 :]))


def run_on_flink(script: str) -> Rows:
    """Gives the rows of the bare SELECT that are not taken back."""
    script = re.sub(r"(?m)^--.*\n", "", script)
    config = Configuration()
    for name in ("rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"):
        config.set_string(name, "127.0.0.1")
    config.set_string("parallelism.default", "1")
    # The one setting that the export has no say in: a topic ends where it does now.
    script = re.sub(r"('connector' = '(upsert-)?kafka',)", r"\1 'scan.bounded.mode' = 'latest-offset',", script)
    for name, value in re.findall(r"(?m)^SET '(.*)' = '(.*)';$", script):
        config.set_string(name, value)
    flink = TableEnvironment.create(EnvironmentSettings.new_instance().with_configuration(config).build())
    rows: Rows = Counter()
    for statement in re.findall(r"(?ms)^(EXECUTE STATEMENT SET.*?^END|(?:CREATE|INSERT|SELECT).*?);$", script):
        result = flink.execute_sql(statement)
        if not statement.startswith("SELECT"):
            result.wait(1000 * local_kafka.PATIENCE_S)
            continue
        names = result.get_resolved_schema().get_column_names()
        with result.collect() as changes:
            for row in changes:
                adds = row.get_row_kind() in (RowKind.INSERT, RowKind.UPDATE_AFTER)
                rows[row_text(dict(zip(names, row, strict=True)))] += 1 if adds else -1
    return rows


def check(case: Path, export: str, world: World) -> list[str]:
    """Gives the faults."""
    files = re.findall(r"'path' = '(.*)\$\{ENGINE\}(.*)'", export)
    topics = re.findall(r"'connector' = '(.*)',\n  'topic' = '(.*)\$\{ENGINE\}'", export)
    tables = re.findall(r"'table-name' = '(.*)\$\{ENGINE\}'", export)
    for _, topic in topics:
        for engine in ("tenon", "flink"):
            world.kafka.call("create", topic=topic + engine, partitions=1)

    bounded = case.with_name("bounded-" + case.name)
    bounded.write_text(re.sub(r"(CREATE STREAM[^;]*kafka',)", r"\1 bounded = true,", case.read_text()))
    expected = json_rows(tenon("run", str(bounded), "--format=jsonl", *world.settings("tenon")))
    for table in tables:
        world.postgres.sql(f"CREATE TABLE {table}flink (LIKE {table}tenon INCLUDING ALL)")
    found = run_on_flink(string.Template(export).safe_substitute(world.variables, ENGINE="flink"))

    def outputs(engine: str, selected: Rows) -> dict[str, Rows]:
        rows = {"SELECT": selected} if expected or found else {}
        rows |= {start + end: file_rows(Path(start + engine + end)) for start, end in files}
        rows |= {topic: world.topic_rows(topic + engine, kind == "upsert-kafka") for kind, topic in topics}
        return rows | {table: Counter(world.postgres.sql(f"TABLE {table}{engine}")) for table in tables}

    ours, theirs = outputs("tenon", expected), outputs("flink", found)
    faults = [] if ours else ["it has no output"]
    for name, rows in ours.items():
        if not rows:
            faults.append(f"{name}: Tenon gives no rows, which shows nothing")
        faults += [f"{name}: only Tenon: {row}" for row in rows - theirs[name]]
        faults += [f"{name}: only Flink: {row}" for row in theirs[name] - rows]
    return faults


def main() -> int:
    jars = (local_kafka.ROOT / "build/flink-jars").glob("*.jar")
    # PyFlink adds this to its own class path, so that no job has to load the connectors again.
    os.environ["HADOOP_CLASSPATH"] = os.pathsep.join(map(str, jars))
    os.environ["JVM_ARGS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=UTC"
    scripts = [path for path in sorted(CASES.glob("*.*")) if not path.name.endswith(".flink.sql")]
    cases = {path.name.partition(".")[0]: Path(path.name) for path in scripts}
    if unknown := set(sys.argv[1:]) - set(cases):
        sys.exit(f"There is no case {', '.join(sorted(unknown))}. The cases are: {' '.join(cases)}")
    failed = []
    with contextlib.ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        shutil.copytree(CASES, scratch, dirs_exist_ok=True)
        stack.enter_context(contextlib.chdir(scratch))
        world = World(stack)
        for name in sys.argv[1:] or cases:
            try:
                export = tenon("export", "--flink", str(cases[name]))
                faults = check(cases[name], export, world)
            except Exception as error:  # Java's come as several types, each with its whole stack.
                faults = [line for line in str(error).splitlines() if not line.startswith("\t")]
                faults.append(type(error).__name__)
            print("FAILED" if faults else "passed", name, *faults, sep="\n  " if faults else " ", flush=True)
            if faults:
                failed.append(name)
            else:
                (CASES / f"{name}.flink.sql").write_text(export)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
