"""Runs the program, named by TENON, in a folder of its own: plainly, or in a terminal."""

import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

TENON = os.environ["TENON"]
PATIENCE_S = 60


class Terminal:
    def __init__(self, arguments, folder, columns=100):
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(pty.STDIN_FILENO, termios.TIOCSWINSZ, struct.pack("HHHH", 40, columns, 0, 0))
            os.chdir(folder)
            os.execve(TENON, [TENON, *arguments], {"TERM": "xterm", "HOME": str(folder)})
        self.screen = b""
        self.seen = 0
        self.status = None

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def read(self):
        """Returns False once the program has closed the terminal."""
        if not select.select([self.descriptor], [], [], PATIENCE_S)[0]:
            raise AssertionError(f"the program is silent, after {self.screen[-2000:]!r}")
        try:
            text = os.read(self.descriptor, 65536)
        except OSError:
            text = b""
        self.screen += text
        return bool(text)

    def expect(self, pattern):
        """Waits for text after what was last expected, and returns all up to its end."""
        deadline = time.monotonic() + PATIENCE_S
        while not (found := re.search(pattern.encode(), self.screen[self.seen :], re.DOTALL)):
            if time.monotonic() > deadline or not self.read():
                raise AssertionError(f"no {pattern!r} in {self.screen[self.seen :][-2000:]!r}")
        start, self.seen = self.seen, self.seen + found.end()
        return self.screen[start : self.seen].decode()

    def wait(self):
        """The exit status, or the negated signal."""
        while self.read():
            pass
        self.status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self.status

    def close(self):
        if self.status is None:
            os.kill(self.pid, 9)
            os.waitpid(self.pid, 0)
        os.close(self.descriptor)


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, *lines):
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines))

    def tenon(self, *arguments, status=0, program=TENON, **options):
        done = subprocess.run(
            [program, *arguments],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            **options,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def rows(self, *arguments):
        return [json.loads(line) for line in self.tenon(*arguments, "--format", "jsonl").stdout.splitlines()]

    def terminal(self, *arguments, **options):
        terminal = Terminal(arguments, self.folder, **options)
        self.addCleanup(terminal.close)
        return terminal
