"""Times a LEFT LOOKUP JOIN, file to file, against a table of PostgreSQL on this machine.
There is no cache, and no key comes twice, so every row is a lookup. One key in ten is a miss."""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from servers import Postgres

# A prime, so that its multiples visit the keys in a scattered order, and each once.
STRIDE = 15_485_863

SCRIPT = """
CREATE STREAM orders (id BIGINT, customer BIGINT) WITH (path = 'orders.csv');
CREATE TABLE customers WITH (connector = 'postgres', url = '${URL}', table = 'customers');
SELECT o.id, o.customer, c.name, c.credit FROM orders o LEFT LOOKUP JOIN customers c ON o.customer = c.id
"""


def make_inputs(server: Postgres, rows: int) -> None:
    server.sql(f"""
        CREATE TABLE customers AS SELECT i::bigint AS id, 'Customer ' || i AS name,
          (i % 1000)::numeric(12, 2) AS credit, md5(i::text) AS note
          FROM generate_series(0, {rows - 1}) i WHERE i % 10 <> 0;
        ALTER TABLE customers ADD PRIMARY KEY (id);
        VACUUM ANALYZE customers; CHECKPOINT""")
    with (server.folder / "orders.csv").open("w") as orders:
        orders.write("id,customer\n")
        orders.writelines(f"{row},{row * STRIDE % rows}\n" for row in range(rows))


def is_right(folder: Path, rows: int) -> bool:
    def line(row: int) -> str:
        key = row * STRIDE % rows
        return f"{row},{key},Customer {key},{key % 1000}.00" if key % 10 else f"{row},{key},,"

    asked = json.loads((folder / "report.json").read_text())["joins"][0]["store"]["asked"]
    return bool(asked == rows) and (folder / "out.csv").read_text().splitlines()[1:] == list(
        map(line, range(rows))
    )


def processor_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/lookups", description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=1_000_000, help="left rows; the table has nine tenths as many"
    )
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--options", default="", help="of the join, such as 'concurrency = 2'")
    parser.add_argument("--tenon", type=Path, default=Path(__file__).parent.parent / "build/release/tenon")
    chosen = parser.parse_args()

    script = SCRIPT + (f"WITH ({chosen.options})" if chosen.options else "")
    with Postgres() as server:
        make_inputs(server, chosen.rows)
        command = [
            chosen.tenon.resolve(),
            "run",
            "-c",
            script,
            "--set",
            f"URL={server.url}",
            "-o",
            "out.csv",
            "--report",
            "report.json",
        ]
        walls_s, own_s = [], []
        for _ in range(chosen.runs):
            start, used = time.perf_counter(), processor_s()
            subprocess.run(command, cwd=server.folder, check=True)
            walls_s.append(time.perf_counter() - start)
            own_s.append(processor_s() - used)
            if not is_right(server.folder, chosen.rows):
                sys.exit("the answer is wrong, or not every key was asked for")
    print(
        f"{chosen.rows / statistics.median(walls_s):,.0f} lookups a second, the median of {chosen.runs} runs "
        f"({chosen.rows / max(walls_s):,.0f} to {chosen.rows / min(walls_s):,.0f}); "
        f"{statistics.median(own_s) / chosen.rows * 1e6:.2f} µs of Tenon's processor time for each"
    )


if __name__ == "__main__":
    main()
