"""An interval join from two topics to a third, in Tenon and in Kafka Streams, on one local broker.

The figure is the CPU time of the whole process, user and system, for each row that it reads. The broker's is
left out. Every answer is read back by the Java client, and must be the one that the generator expects.
"""

import argparse
import contextlib
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

import local_kafka

START_MS = 1_735_689_600_000
WINDOW_MS = 10_000
PARTITIONS = 4
STREAMS_FLAGS = ["-Xmx2g", "-XX:+UseParallelGC"]
ENGINES = {"tenon": "Tenon", "streams": "Kafka Streams", "unlogged": "Kafka Streams with no changelog"}
COLUMNS = {
    "orders": "id BIGINT, customer STRING",
    "payments": "order_id BIGINT, amount BIGINT, method STRING",
}


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_mib: float
    output: str


def measure(command: list[str]) -> Cost:
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss / 1024, output)


def generate(folder: Path, orders: int) -> tuple[int, list[int]]:
    """An order each millisecond. Nine in ten are paid, a sixth of those too late to match.

    Returns the count of rows, and the digest of the right answer.
    """
    chance = random.Random(1)
    due: dict[int, list[str]] = {}
    rows, digest = orders, [0, 0]
    with (folder / "orders.csv").open("w") as ordered, (folder / "payments.csv").open("w") as paid:
        ordered.write("id,customer,ts\n")
        paid.write("order_id,amount,method,ts\n")
        for number in range(orders + 2 * WINDOW_MS):
            if number < orders:
                customer = f"customer-{chance.randrange(100_000)}"
                ordered.write(f"{number},{customer},{START_MS + number}\n")
            if number < orders and chance.random() < 0.9:
                delay, amount = chance.randrange(WINDOW_MS * 6 // 5), chance.randrange(100_000)
                method = chance.choice(("card", "transfer", "wallet"))
                due.setdefault(number + delay, []).append(f"{number},{amount},{method}")
                rows += 1
                if delay <= WINDOW_MS:
                    row = {"id": number, "customer": customer, "amount": amount, "method": method}
                    message = str(number) + json.dumps(row, separators=(",", ":"))
                    digest = [digest[0] + 1, digest[1] + zlib.crc32(message.encode())]
            paid.writelines(f"{payment},{START_MS + number}\n" for payment in due.pop(number, ()))
    return rows, digest


class Race:
    def __init__(
        self, folder: Path, tenon: str, broker: local_kafka.Broker, clients: local_kafka.Clients
    ) -> None:
        self.folder, self.tenon, self.brokers, self.clients = folder, tenon, broker.address(), clients
        self.outputs = (f"joined-{number}" for number in itertools.count())

    def topic(self, name: str) -> str:
        return f"connector = 'kafka', brokers = '{self.brokers}', topic = '{name}'"

    def load(self, orders: int) -> None:
        self.rows, self.digest = generate(self.folder, orders)
        for name, columns in COLUMNS.items():
            self.clients.call("create", topic=name, partitions=PARTITIONS)
            script = f"""CREATE STREAM f ({columns}, ts TIMESTAMP(3))
                           WITH (path = '{self.folder}/{name}.csv');
                         CREATE SINK t WITH ({self.topic(name)}, key_fields = '{columns.split()[0]}');
                         INSERT INTO t SELECT *, ts AS _timestamp FROM f"""
            subprocess.run([self.tenon, "run", "-c", script], check=True)

    def command(self, engine: str, output: str) -> list[str]:
        if engine != "tenon":
            arguments = (self.brokers, output, self.rows, WINDOW_MS, engine, self.folder / output)
            return local_kafka.java("IntervalJoin", *map(str, arguments), flags=STREAMS_FLAGS, log="error")
        script = "".join(
            f"""CREATE STREAM {name} ({columns}, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - 5s)
                  WITH ({self.topic(name)}, bounded = true);"""
            for name, columns in COLUMNS.items()
        )
        script += f"""CREATE SINK joined WITH ({self.topic(output)}, key_fields = 'id');
                      INSERT INTO joined SELECT o.id, o.customer, p.amount, p.method
                      FROM orders o JOIN payments p
                      ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + {WINDOW_MS}ms"""
        return [self.tenon, "run", "-c", script]

    def run(self, engine: str) -> Cost:
        output = next(self.outputs)
        self.clients.call("create", topic=output, partitions=PARTITIONS)
        cost = measure(self.command(engine, output))
        if (digest := self.clients.call("digest", topic=output)) != self.digest:
            sys.exit(f"{engine} gave a wrong answer: {digest[0]:,} rows, where {self.digest[0]:,} are right")
        return cost


def report(race: Race, engines: list[str], repeats: int) -> None:
    print(f"{race.rows:,} rows in, {race.digest[0]:,} out; medians of {repeats}\n")
    print("| engine | CPU s | CPU µs a row | the same, once warm | wall s | peak MiB |")
    print("|---|--:|--:|--:|--:|--:|")
    for engine in engines:
        costs = [race.run(engine) for _ in range(repeats)]
        cpu_s = statistics.median(cost.cpu_s for cost in costs)
        wall_s = statistics.median(cost.wall_s for cost in costs)
        peak_mib = statistics.median(cost.peak_mib for cost in costs)
        # Kafka Streams tells what the second half of its rows took.
        warm_s = statistics.median(2 * float(cost.output) if cost.output else cost.cpu_s for cost in costs)
        per_row = " | ".join(f"{seconds * 1e6 / race.rows:.2f}" for seconds in (cpu_s, warm_s))
        print(f"| {ENGINES[engine]} | {cpu_s:.2f} | {per_row} | {wall_s:.1f} | {peak_mib:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/kafka", description=__doc__, allow_abbrev=False)
    parser.add_argument("--orders", type=int, default=2_000_000, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES), help="default: all")
    parser.add_argument("--tenon", default=str(local_kafka.ROOT / "build/release/tenon"), help="the program")
    arguments = parser.parse_args()
    local_kafka.fetch()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = local_kafka.Broker(folder)
        stack.callback(broker.kill)
        race = Race(
            folder,
            arguments.tenon,
            broker,
            stack.enter_context(contextlib.closing(local_kafka.Clients(broker))),
        )
        race.load(arguments.orders)
        report(race, arguments.engines, arguments.repeats)


if __name__ == "__main__":
    main()
