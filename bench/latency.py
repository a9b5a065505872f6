"""From a row's arrival on a pipe to its result: an interval join of two pipes, at a steady rate.

Each row carries the moment at which it was written, and a result those of its two rows. The measured time
runs from the later of them until this program has read the result, so it includes both pipes.
"""

import argparse
import multiprocessing
import os
import subprocess
import tempfile
import time
from pathlib import Path

SCRIPT = """
CREATE STREAM orders (id BIGINT, ts TIMESTAMP, sent BIGINT, WATERMARK FOR ts AS ts - 1s)
  WITH (path = 'orders', format = 'jsonl', time_unit = 'us');
CREATE STREAM payments (id BIGINT, ts TIMESTAMP, sent BIGINT, WATERMARK FOR ts AS ts - 1s)
  WITH (path = 'payments', format = 'jsonl', time_unit = 'us');
SELECT greatest(o.sent, p.sent) AS sent, o.id, p.ts
FROM orders o JOIN payments p ON o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + 10s
"""
WRITES_A_SECOND = 4_000
# An order is paid this many orders later.
LAG = 1_000
WARM_UP_S = 1


def write_rows(folder: Path, rate: int, seconds: float) -> None:
    pipes = [os.open(folder / name, os.O_RDWR) for name in ("orders", "payments")]
    rows = max(1, rate // WRITES_A_SECOND // 2)
    period_ns = 2 * rows * 10**9 // rate
    start_ns = time.monotonic_ns()
    for turn in range(int(seconds * 1e9) // period_ns):
        time.sleep(max(0, start_ns + turn * period_ns - time.monotonic_ns()) / 1e9)
        for pipe, first in zip(pipes, (turn * rows, turn * rows - LAG), strict=True):
            rest = b',"ts":%d,"sent":%d}\n' % (time.time_ns() // 1000, time.monotonic_ns())
            os.write(
                pipe, b"".join([b'{"id":%d%s' % (number, rest) for number in range(first, first + rows)])
            )


def read_delays_ns(descriptor: int) -> list[int]:
    reads = []
    while text := os.read(descriptor, 1 << 20):
        reads.append((time.monotonic_ns(), text))
    delays, rest = [], b""
    for read_ns, text in reads:
        *lines, rest = (rest + text).split(b"\n")
        if read_ns - reads[0][0] > WARM_UP_S * 10**9:
            delays += [read_ns - int(line.partition(b",")[0]) for line in lines]
    return sorted(delays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenon", type=Path, default=Path("build/release/tenon"))
    parser.add_argument("--rate", type=int, default=100_000, help="rows a second, over both pipes")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("options", nargs="*", help="for tenon run, after --")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for pipe in ("orders", "payments"):
            os.mkfifo(folder / pipe)
        command = [arguments.tenon.resolve(), "run", "-c", SCRIPT, *arguments.options]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as tenon:
            assert tenon.stdout is not None
            writer = multiprocessing.Process(
                target=write_rows, args=(folder, arguments.rate, arguments.seconds)
            )
            writer.start()
            delays = read_delays_ns(tenon.stdout.fileno())
            used = os.wait4(tenon.pid, 0)[2]
            writer.join()
    shares = {"median": 0.5, "99th percentile": 0.99, "99.9th": 0.999}
    print(f"{len(delays):,} results at {arguments.rate:,} rows a second")
    for label, share in shares.items():
        print(f"{label:16} {delays[int(share * len(delays))] / 1e6:.3f} ms")
    print(f"{(used.ru_utime + used.ru_stime) / arguments.seconds:.0%} of a core, {used.ru_maxrss >> 10} MiB")


if __name__ == "__main__":
    main()
