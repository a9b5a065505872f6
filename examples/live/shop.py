"""Starts a broker, feeds it a shop's orders and payments, and runs checkout.sql on them."""

import argparse
import contextlib
import itertools
import json
import math
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import local_kafka

SCRIPT = Path(__file__).with_name("checkout.sql")
CUSTOMERS = ("Ada", "Bjarne", "Edsger", "Frances", "Grace", "Ken", "Leslie", "Radia")
STEP_S = 0.1


def send(clients: local_kafka.Clients, topic: str, key: str, **row: object) -> None:
    value = json.dumps(row | {"ts": time.time_ns() // 1_000_000})
    clients.call("produce", topic=topic, messages=[{"key": key, "value": value}])


def trade(clients: local_kafka.Clients, join: subprocess.Popen[bytes], seconds: float) -> None:
    """Four orders in five are paid, within four seconds. The topics have unlike keys and partitions."""
    numbers = itertools.count(1001)
    due: dict[int, float] = {}
    end = time.monotonic() + seconds
    while join.poll() is None and (now := time.monotonic()) < end:
        if random.random() < 0.3:
            number, customer = next(numbers), random.choice(CUSTOMERS)
            amount = random.randrange(500, 20_000) / 100
            send(clients, "orders", customer, id=number, customer=customer, amount=amount)
            if random.random() < 0.8:
                due[number] = now + random.uniform(0.1, 4)
        for number in [number for number, at in due.items() if at <= now]:
            del due[number]
            send(clients, "payments", str(number), order_id=number, method=random.choice(("card", "wallet")))
        time.sleep(STEP_S)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tenon", help="the program")
    parser.add_argument("seconds", type=float, nargs="?", default=math.inf, help="how long to go on")
    arguments = parser.parse_args()
    local_kafka.fetch()
    with contextlib.ExitStack() as stack:
        print("Starting Kafka", file=sys.stderr)
        broker = local_kafka.Broker(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.callback(broker.kill)
        clients = stack.enter_context(contextlib.closing(local_kafka.Clients(broker)))
        clients.call("create", topic="orders", partitions=2)
        clients.call("create", topic="payments", partitions=3)
        command = [arguments.tenon, "run", str(SCRIPT), "--set", f"BROKERS={broker.address()}"]
        print(f"\n{SCRIPT.read_text()}\n$ {' '.join(command)}\n", file=sys.stderr)
        # Ctrl-C comes only here, and Tenon is then stopped as a service would be.
        join = subprocess.Popen(command, start_new_session=True, preexec_fn=local_kafka.die_with_parent)
        with contextlib.suppress(KeyboardInterrupt):
            trade(clients, join, arguments.seconds)
        join.terminate()
        return join.wait()


if __name__ == "__main__":
    sys.exit(main())
