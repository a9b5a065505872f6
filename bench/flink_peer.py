"""flink_peer.py JOB: runs one query on a local Flink and prints its seconds. JOB is JSON, from engines.py.

The time is the job's net run time: JVM start, planning and file preparation are left out.
State is on the heap and checkpoints are off, which is Flink's fastest setting.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from pyflink.common import Configuration
from pyflink.table import EnvironmentSettings, TableEnvironment


def start_flink(threads: int) -> TableEnvironment:
    os.environ["JVM_ARGS"] = "-Xms2g -XX:MaxRAMPercentage=60 -XX:+UseParallelGC"
    config = Configuration()
    for key, value in {
        "parallelism.default": str(threads),
        "pipeline.object-reuse": "true",
        "taskmanager.memory.managed.size": "2g",
        "rest.bind-address": "127.0.0.1",
        "jobmanager.bind-host": "127.0.0.1",
        "taskmanager.bind-host": "127.0.0.1",
    }.items():
        config.set_string(key, value)
    settings = EnvironmentSettings.new_instance().in_streaming_mode().with_configuration(config)
    return TableEnvironment.create(settings.build())


def without_header(path: Path, scratch: Path) -> Path:
    """Flink's CSV reader takes none."""
    bare = scratch / path.name
    with path.open("rb") as source, bare.open("wb") as target:
        source.readline()
        shutil.copyfileobj(source, target)
    return bare


def merge(parts: Path, header: str, output: Path) -> None:
    with output.open("wb") as merged:
        merged.write(header.encode())
        for part in parts.glob("part-*"):
            with part.open("rb") as source:
                shutil.copyfileobj(source, merged)


def main() -> None:
    job = json.loads(sys.argv[1])
    flink = start_flink(job["threads"])
    is_csv = job["format"] == "csv"

    def create(name: str, declaration: str, path: Path) -> None:
        options = f"'connector'='filesystem', 'path'='{path}', 'format'='{job['format']}'"
        flink.execute_sql(f"CREATE TABLE {name} ({declaration}) WITH ({options})")

    output = Path(job["output"])
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        for table in job["inputs"]:
            path = Path(table["path"])
            create(
                table["name"], table["declaration"], without_header(path, Path(scratch)) if is_csv else path
            )
        result = flink.sql_query(job["query"])
        schema = result.get_resolved_schema()
        names = schema.get_column_names()
        kinds = [
            str(kind).split(" NOT")[0].replace(" *ROWTIME*", "") for kind in schema.get_column_data_types()
        ]
        create(
            "sink", ", ".join(f"`{n}` {k}" for n, k in zip(names, kinds, strict=True)), Path(scratch, "out")
        )
        finished = result.execute_insert("sink").get_job_client().get_job_execution_result().result()
        merge(Path(scratch, "out"), ",".join(names) + "\n" if is_csv else "", output)
    print(finished.get_net_runtime() / 1000)


if __name__ == "__main__":
    main()
