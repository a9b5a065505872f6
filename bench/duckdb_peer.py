"""duckdb_peer.py JOB: runs one query on DuckDB and prints its seconds. JOB is JSON, from engines.py."""

import json
import sys
import time

import duckdb


def main() -> None:
    job = json.loads(sys.argv[1])
    database = duckdb.connect(config={"preserve_insertion_order": False, "threads": job["threads"]})
    database.execute("SET enable_progress_bar = false")
    if job["memory"]:
        database.execute(f"SET memory_limit = '{job['memory']}'")
    # Else it guesses a CSV file to be tiny, and picks a nested loop.
    database.execute("SET asof_loop_join_threshold = 0")
    database.execute(job["views"])
    start = time.perf_counter()
    database.execute(f"COPY ({job['query']}) TO '{job['output']}' (FORMAT {job['format']})")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
