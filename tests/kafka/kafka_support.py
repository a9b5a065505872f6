"""One real broker for all the tests, a stand-in for the schema registry, and runs that do not end."""

import atexit
import concurrent.futures
import functools
import http.server
import itertools
import json
import re
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import local_kafka
from support import PATIENCE_S, TENON, ProgramTest

NUMBERS = itertools.count(1)


def start_cluster():
    local_kafka.fetch()
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    broker = local_kafka.Broker(Path(folder.name), secure=True)
    atexit.register(broker.kill)
    clients = local_kafka.Clients(broker)
    atexit.register(clients.close)
    return broker, clients


@functools.cache
def cluster():
    """If it does not start, every test fails with that one error."""
    started = concurrent.futures.Future()
    try:
        started.set_result(start_cluster())
    except Exception as error:
        started.set_exception(error)
    return started


def wait_until(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"it did not happen. {describe()}")
        time.sleep(0.02)
    return result


def on_the_wire(payload):
    """Bytes, text or a value for JSON, as the Java side takes them."""
    if isinstance(payload, dict):
        payload = json.dumps(payload, ensure_ascii=False)
    if isinstance(payload, str):
        payload = payload.encode()
    return None if payload is None else payload.decode("latin-1")


class Message:
    def __init__(self, value, key=None, **rest):
        self.fields = {"value": on_the_wire(value), "key": on_the_wire(key), **rest}


class Running:
    """A run that goes on until it is stopped."""

    def __init__(self, folder, script, arguments):
        number = next(NUMBERS)
        self.output, self.log = folder / f"out{number}", folder / f"log{number}"
        with self.output.open("w") as output, self.log.open("w") as log:
            command = [TENON, "run", "-c", script, "--format", "jsonl", *arguments]
            self.process = subprocess.Popen(
                command, cwd=folder, stdout=output, stderr=log, stdin=subprocess.PIPE
            )

    def type(self, *rows):
        self.process.stdin.write("".join(json.dumps(row) + "\n" for row in rows).encode())
        self.process.stdin.flush()

    def rows(self):
        return [json.loads(line) for line in self.output.read_text().split("\n")[:-1]]

    def wait_until(self, condition):
        def holds():
            has_ended = self.process.poll() is not None
            result = condition()
            assert result or not has_ended, f"the run has ended: {self.log.read_text()}"
            return result

        return wait_until(holds, lambda: f"{self.rows()[-5:]}\n{self.log.read_text()}")

    def wait_for_rows(self, count):
        self.wait_until(lambda: len(self.rows()) >= count)
        return self.rows()

    def wait_for_log(self, pattern):
        self.wait_until(lambda: re.search(pattern, self.log.read_text()))

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE_S) == 0, self.log.read_text()

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()


class Registry(http.server.ThreadingHTTPServer):
    """The three requests of Confluent's API that Tenon makes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), RegistryHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.entries = []
        self.authorization = None
        self.forced = None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, subject, schema, **rest):
        text = schema if isinstance(schema, str) else json.dumps(schema)
        version = 1 + sum(entry["subject"] == subject for entry in self.entries)
        self.entries.append(
            {"id": 300 + len(self.entries), "subject": subject, "version": version, "schema": text, **rest}
        )
        return self.entries[-1]["id"]

    def find(self, path):
        for entry in reversed(self.entries):
            versions = f"/subjects/{entry['subject']}/versions"
            if path in (
                f"/schemas/ids/{entry['id']}",
                f"{versions}/latest",
                f"{versions}/{entry['version']}",
            ):
                return entry
        return None


class RegistryHandler(http.server.BaseHTTPRequestHandler):
    def answer(self, make):
        status, body = self.server.forced or (
            make() if self.headers["Authorization"] == self.server.authorization else (401, {})
        )
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def do_GET(self):
        entry = self.server.find(self.path.split("?")[0])
        self.answer(lambda: (200, entry) if entry else (404, {"error_code": 40403, "message": "Not found"}))

    def do_POST(self):
        schema = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["schema"]
        self.answer(lambda: (200, {"id": self.server.add(self.path.split("/")[2], schema)}))

    def log_message(self, *_):
        pass


class KafkaTest(ProgramTest):
    maxDiff = None

    def setUp(self):
        super().setUp()
        self.broker, self.clients = cluster().result()

    def topic(self, *messages, partitions=1, **settings):
        name = f"topic{next(NUMBERS)}"
        self.clients.call("create", topic=name, partitions=partitions, **settings)
        self.produce(name, *messages)
        return name

    def produce(self, topic, *messages, **options):
        fields = [(m if isinstance(m, Message) else Message(m)).fields for m in messages]
        self.clients.call("produce", topic=topic, messages=fields, **options)

    def consume(self, topic):
        messages = self.clients.call("consume", topic=topic)
        for message, part in itertools.product(messages, ("key", "value")):
            message[part] = None if message[part] is None else message[part].encode("latin-1")
        return messages

    def options(self, topic, more="", connector="kafka", listener="PLAINTEXT"):
        topics = repr(topic)
        brokers = self.broker.address(listener)
        return (
            f"WITH (connector = '{connector}', brokers = '{brokers}', topic = {topics}{more and ', '}{more})"
        )

    def stream(self, topic, columns="", more="", name="s", bounded=True, **how):
        more = ", ".join(filter(None, [more, "bounded = true" if bounded else ""]))
        return f"CREATE STREAM {name} {columns and f'({columns})'} {self.options(topic, more, **how)};\n"

    def query(self, script, *arguments):
        return self.rows("run", "-c", script, *arguments)

    def values(self, script, *arguments):
        return [tuple(row.values()) for row in self.query(script, *arguments)]

    def with_dead_letters(self, script):
        """The rows' values, and by offset the messages of the bad ones."""
        rows = self.values(script, "--dead-letter", "dead.jsonl")
        self.letters = [json.loads(line) for line in (self.folder / "dead.jsonl").read_text().splitlines()]
        return rows, {int(letter["place"].split(":")[1]): letter["message"] for letter in self.letters}

    def assert_causes(self, found, expected):
        self.assertEqual(sorted(found), sorted(expected), found)
        for offset, cause in expected.items():
            self.assertIn(cause, found[offset])

    def failure(self, script, status=1):
        return self.tenon("run", "-c", script, status=status).stderr

    def start(self, script, *arguments):
        running = Running(self.folder, script, arguments)
        self.addCleanup(running.close)
        return running

    def start_registry(self):
        registry = Registry()
        self.addCleanup(registry.server_close)
        self.addCleanup(registry.shutdown)
        return registry

    def final_table(self, stream, columns, keys):
        """What a changing stream `s` with the key `id` holds for these keys, once it has been read."""
        self.write("keys.csv", "k", *keys)
        return self.values(f"{stream} SELECT k, {columns} FROM 'keys.csv' LEFT LATEST JOIN s ON k = s.id")
