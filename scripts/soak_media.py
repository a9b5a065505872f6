"""Where the soak's jobs read and write: files, or the topics of a local broker."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import local_kafka
from soak_jobs import PARTITIONS, SINKS, STREAMS

Inputs = dict[str, list[list[str]]]


class Medium(Protocol):
    arguments: tuple[str, ...]

    def options(self, run: str) -> dict[str, str]:
        """For the streams and the sinks of a new run, whose script is in a folder of that name."""

    def lines(self, run: str, sink: str) -> list[str]: ...


class Files:
    arguments: tuple[str, ...] = ("--dead-letter", "rejects.jsonl")

    def __init__(self, folder: Path, inputs: Inputs) -> None:
        self.folder = folder
        for name, partitions in inputs.items():
            for number, lines in enumerate(partitions):
                (folder / f"{name}{number}.csv").write_text("\n".join(["id,k,note,ts", *lines, ""]))

    def options(self, run: str) -> dict[str, str]:
        streams = {name: f"path = '../{name}?.csv'" for name in STREAMS}
        return streams | {"results": "path = 'results.jsonl'"}

    def lines(self, run: str, sink: str) -> list[str]:
        return (self.folder / run / f"{sink}.jsonl").read_text().splitlines()


class Topics:
    arguments: tuple[str, ...] = ()

    def __init__(self, broker: local_kafka.Broker, clients: local_kafka.Clients, inputs: Inputs) -> None:
        self.broker = broker
        self.clients = clients
        for name, partitions in inputs.items():
            clients.call("create", topic=name, partitions=PARTITIONS)
            for number, lines in enumerate(partitions):
                messages = [{"value": line, "partition": number} for line in lines]
                clients.call("produce", topic=name, messages=messages)

    def options(self, run: str) -> dict[str, str]:
        # A run that starts while the broker does is to wait for it.
        common = f"connector = 'kafka', brokers = '{self.broker.address()}', connect_timeout = 1m"
        options = {name: f"{common}, topic = '{name}', format = 'csv', bounded = true" for name in STREAMS}
        for name in SINKS:
            self.clients.call("create", topic=f"{run}-{name}", partitions=2)
            options[name] = f"{common}, topic = '{run}-{name}'"
        options["rejects"] += ", dead_letters = true"
        return options

    def lines(self, run: str, sink: str) -> list[str]:
        path = self.broker.folder / run / f"{sink}.jsonl"
        self.clients.call("dump", topic=f"{run}-{sink}", path=str(path))
        return path.read_text().splitlines()

    def restart_broker(self) -> None:
        self.broker.kill()
        self.broker.start()


@contextlib.contextmanager
def local_topics(folder: Path, inputs: Inputs) -> Iterator[Topics]:
    local_kafka.fetch()
    with contextlib.ExitStack() as stack:
        broker = local_kafka.Broker(folder)
        stack.callback(broker.kill)
        clients = stack.enter_context(contextlib.closing(local_kafka.Clients(broker)))
        yield Topics(broker, clients, inputs)
