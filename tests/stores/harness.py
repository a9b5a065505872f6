"""Runs scripts over a stream of left rows: stored in a file, or live on a pipe."""

import json
import queue
import subprocess
import threading

from servers import PATIENCE_S
from support import TENON, ProgramTest

HOSTILE_KEYS = [
    "'; DROP TABLE people; --",
    'a"b',
    "back\\slash",
    "{1,2}",
    "NULL",
    " padded ",
    "x/../y?z=1&w#f",
    "100%",
    "line\r\nFLUSHALL\r\n",
    "tab\t$1 ?1",
    "größe 東京 🙂",
]


class LiveRun:
    def __init__(self, arguments, folder):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen([TENON, *arguments], cwd=folder, text=True, **pipes)
        self.results, self.messages = queue.Queue(), queue.Queue()
        self.told = ""
        self.readers = [
            threading.Thread(target=self.collect, args=pair)
            for pair in ((self.process.stdout, self.results), (self.process.stderr, self.messages))
        ]
        for reader in self.readers:
            reader.start()

    @staticmethod
    def collect(stream, lines):
        with stream:
            for line in stream:
                lines.put(line)
        lines.put("")

    def send(self, *rows):
        self.process.stdin.write("".join(f"{json.dumps(row)}\n" for row in rows))
        self.process.stdin.flush()

    def receive(self):
        line = self.results.get(timeout=PATIENCE_S)
        if not line:
            raise AssertionError(f"the run is over: {self.finish(None)}")
        return tuple(json.loads(line).values())

    def expect(self, words):
        while line := self.messages.get(timeout=PATIENCE_S):
            self.told += line
            if words in line:
                return
        raise AssertionError(f"no {words!r} in {self.told!r}")

    def finish(self, status=0):
        """Ends the input, and returns all the messages."""
        self.process.stdin.close()
        self.process.wait(PATIENCE_S)
        while line := self.messages.get(timeout=PATIENCE_S):
            self.told += line
        if status not in (None, self.process.returncode):
            raise AssertionError(f"status {self.process.returncode}: {self.told}")
        return self.told

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        for reader in self.readers:
            reader.join()


class StoreTest(ProgramTest):
    maxDiff = None

    def stored(self, key_type, keys):
        """Declares a file `e` whose rows have a number `n` from 0 and these keys `k`."""
        self.write("e.jsonl", *(json.dumps({"n": n, "k": key}) for n, key in enumerate(keys)))
        return f"CREATE STREAM e (n BIGINT, k {key_type}) WITH (path = 'e.jsonl');\n"

    def piped(self, key_type):
        return f"CREATE STREAM e (n BIGINT, k {key_type}) WITH (path = '-', format = 'jsonl');\n"

    def live(self, script, *arguments):
        run = LiveRun(["run", "-c", script, "--format", "jsonl", *arguments], self.folder)
        self.addCleanup(run.close)
        return run

    def results(self, script, *arguments):
        return [
            tuple(row.values())
            for row in self.rows("run", "-c", script, "--report", "report.json", *arguments)
        ]

    def ledger(self):
        """Of the first join of the last `results`."""
        return json.loads((self.folder / "report.json").read_text())["joins"][0]

    def dead_letters(self):
        return [json.loads(line) for line in (self.folder / "dead.jsonl").read_text().splitlines()]

    def error(self, script, *arguments, status=2):
        return self.tenon("run", "-c", script, *arguments, status=status).stderr
