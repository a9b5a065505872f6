"""The service unit of docs/production.md, and the metrics that the page names."""

import json
import re
import shlex
import shutil
import subprocess
import urllib.request

from manual import DOCS
from servers import wait_until
from support import PATIENCE_S, TENON, ProgramTest

PAGE = (DOCS / "production.md").read_text()
JOB = """
CREATE STREAM orders (WATERMARK FOR ts AS ts) WITH (path = 'orders.csv', follow = true);
CREATE STREAM payments (WATERMARK FOR ts AS ts) WITH (path = 'payments.csv', follow = true);
CREATE VIEW paid AS SELECT o.ts FROM orders o JOIN payments p
  ON o.id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + 10m;
SELECT window_start, count(*) FROM tumble(paid, ts, 1h) GROUP BY window_start, window_end;
"""


def listed_metrics():
    """In the table, a name that starts with _ shares the first two words of its row's first."""
    names = set()
    for cell in re.findall(r"^\| (`tenon_[^|]*)", PAGE, re.MULTILINE):
        first, *others = re.findall(r"`(\w+)`", cell)
        stem = "_".join(first.split("_")[:2])
        names |= {first, *(stem + name if name.startswith("_") else name for name in others)}
    return names


class ProductionTest(ProgramTest):
    def test_the_units_command_serves_the_listed_metrics_and_stops_cleanly(self):
        shutil.copytree(DOCS / "data", self.folder, dirs_exist_ok=True)
        self.write("job.sql", JOB)
        command = re.search(r"^ExecStart=(.*)", PAGE.replace("\\\n", ""), re.MULTILINE)[1]
        arguments = shlex.split(re.sub(r"/(etc|var/lib)/checkout/", "", command))[1:]
        log = self.folder / "log"
        with log.open("w") as output:
            run = subprocess.Popen(
                [TENON, *arguments, "--metrics", "0"],
                cwd=self.folder,
                stdout=subprocess.DEVNULL,
                stderr=output,
            )
        self.addCleanup(run.wait)
        self.addCleanup(run.kill)

        def addresses():
            self.assertIsNone(run.poll(), log.read_text())
            return re.findall(r"127\.0\.0\.1:\d+", log.read_text())

        def served():
            with urllib.request.urlopen(f"http://{addresses()[0]}/metrics", timeout=PATIENCE_S) as answer:
                return set(re.findall(r"^\w+", answer.read().decode(), re.MULTILINE))

        wait_until(addresses, "the address of the metrics")
        wait_until(
            lambda: {"tenon_input_watermark_seconds", "tenon_checkpoint_number"} <= served(),
            "a watermark and a checkpoint",
        )
        self.assertEqual(served(), listed_metrics())
        self.assertLessEqual(set(re.findall(r"\btenon_\w+", PAGE)), listed_metrics())

        run.terminate()
        self.assertEqual(run.wait(PATIENCE_S), 0, log.read_text())
        self.assertIn("ledger", json.loads(log.read_text().splitlines()[-1]))
