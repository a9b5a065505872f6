"""The manual's examples in SQL and for the shell, but those that need Kafka."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from manual import DOCS, RESULT_FORMATS, ROOT, comparable, examples
from servers import Postgres, Redis
from support import PATIENCE_S, TENON
from web_test import Service


class ExamplesTest(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(Postgres())
        customers = (DOCS / "data/customers.csv").read_text()
        cls.postgres.sql(
            "CREATE TABLE customers (id text PRIMARY KEY, name text);\n"
            f"COPY customers FROM STDIN (FORMAT csv, HEADER);\n{customers}\\.\n"
        )
        redis = cls.enterClassContext(Redis())
        redis.call("HSET", "session:bob", "device", "phone")
        service = Service()
        cls.addClassCleanup(service.stop)
        service.answer = lambda path, _: (200, {"score": 7}) if path == "/risks/ann" else (404, "")
        cls.variables = {
            "DATABASE_URL": cls.postgres.url,
            "REDIS_URL": redis.url,
            "RISK_URL": f"http://127.0.0.1:{service.server_port}",
            "TOKEN": "example",
        }

    def check(self, example, command):
        """Runs it in a likeness of the repository after scripts/demo."""
        top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        data = shutil.copytree(DOCS / "data", top / "docs/data")
        programs = top / "build/release"
        programs.mkdir(parents=True)
        (programs / "tenon").symlink_to(Path(TENON).resolve())
        folder = top if example.page.parent == ROOT else data
        done = subprocess.run(
            command,
            cwd=folder,
            env={"PATH": f"{programs}:{os.environ['PATH']}", **self.variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        if shown := example.result:
            found = self.content(folder, shown.output) if shown.output else done.stdout
            self.assertEqual(comparable(example, found), comparable(example, shown.text), f"\n{found}")

    def content(self, folder, name):
        if "." in name:
            return (folder / name).read_text()
        return "\n".join(self.postgres.sql(f"COPY {name} TO STDOUT (FORMAT csv, HEADER)"))

    def test_sql(self):
        for example in examples("sql"):
            with self.subTest(str(example)):
                shown_as = RESULT_FORMATS[example.result.fence[0]]
                self.check(example, ["tenon", "run", "-c", example.text, "--format", shown_as])

    def test_shell(self):
        for example in examples("sh"):
            with self.subTest(str(example)):
                self.check(example, ["bash", "-euo", "pipefail", "-c", example.text])

    def test_postgresql(self):
        for example in examples("postgresql"):
            with self.subTest(str(example)):
                self.postgres.sql(f"BEGIN; {example.text}; ROLLBACK")
