"""Kills jobs with SIGKILL at random moments, and starts them again until they end.

Each round runs one join, on a number of threads that changes at every start. Its results, dead letters and
ledger must be those of an undisturbed run without checkpoints. A kill counts only if the job still had a
checkpoint to take.
"""

import argparse
import itertools
import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import local_kafka
from soak_jobs import JOBS, SINKS, STREAMS, Job, make_partitions, script
from soak_media import Files, Medium, local_topics

PATIENCE_S = 300
KILLS_PER_ROUND = 8
# A tenth or so of what the rows take.
SMALL_MEMORY_PER_ROW = 25
# These fields of the report are about the run, and not its answer.
INCIDENTAL = {"seconds", "stages", "checkpoint", "spilled_bytes"}
Outcome = dict[str, Counter[str]]


class SoakError(Exception):
    pass


@dataclass
class Tally:
    rounds: int = 0
    kills: int = 0
    # Of those, the ones that left a checkpoint to resume from.
    resumed: int = 0
    spilling_rounds: int = 0
    restarts: Counter[str] = field(default_factory=Counter)
    lines: Counter[str] = field(default_factory=Counter)


class Run:
    """One job with a folder of its own, through all its starts."""

    def __init__(self, tenon: Path, folder: Path, medium: Medium, job: Job) -> None:
        self.tenon, self.folder, self.medium = tenon, folder, medium
        folder.mkdir()
        (folder / "job.sql").write_text(script(job, medium.options(folder.name)))

    def start(self, *arguments: str) -> None:
        command = [
            str(self.tenon),
            "run",
            "job.sql",
            "--report",
            "report.json",
            *self.medium.arguments,
            *arguments,
        ]
        with (self.folder / "log").open("a") as log:
            print("$", *command, file=log, flush=True)
            self.process = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, preexec_fn=local_kafka.die_with_parent
            )

    def checkpoint(self) -> int:
        """Another number for each one, and 0 before the first."""
        try:
            return (self.folder / "state/tenon.checkpoint").stat().st_mtime_ns
        except FileNotFoundError:
            return 0

    def wait_for(self, condition: Callable[[], bool]) -> float:
        """Or for the end. Returns the seconds that it took."""
        began = time.monotonic()
        while self.process.poll() is None and not condition():
            if time.monotonic() - began > PATIENCE_S:
                raise SoakError(f"{self.folder.name} hangs")
            time.sleep(0.001)
        return time.monotonic() - began

    def wait_for_checkpoint(self) -> float:
        last = self.checkpoint()
        return self.wait_for(lambda: self.checkpoint() != last)

    def kill(self) -> bool:
        """False if it has ended by itself."""
        self.process.kill()
        if self.process.wait() not in (0, -signal.SIGKILL):
            log = (self.folder / "log").read_text()[-2000:]
            raise SoakError(f"{self.folder.name} ended with the status {self.process.returncode}:\n{log}")
        return self.process.returncode != 0

    def report(self) -> dict[str, object]:
        return dict(json.loads((self.folder / "report.json").read_text()))

    def finish(self) -> Outcome:
        self.wait_for(lambda: False)
        self.kill()
        report = self.report()
        ledger = [f"{name}: {json.dumps(report[name])}" for name in report.keys() - INCIDENTAL]
        outputs = {sink: Counter(self.medium.lines(self.folder.name, sink)) for sink in SINKS}
        return outputs | {"ledger": Counter(ledger)}


def compare(run: Run, found: Outcome, expected: Outcome) -> None:
    faults = [
        f"{part}: {lines.total()} {fault}, such as {next(iter(lines))}"
        for part in expected
        for fault, lines in (("lost", expected[part] - found[part]), ("extra", found[part] - expected[part]))
        if lines
    ]
    if faults:
        raise SoakError("\n  ".join([f"{run.folder.name} differs from the undisturbed run", *faults]))


@dataclass
class Soak:
    tenon: Path
    folder: Path
    medium: Medium
    chance: random.Random
    rows: int
    kills: int
    restarts: int = 0
    restart_broker: Callable[[], None] = lambda: None
    tally: Tally = field(default_factory=Tally)
    expected: dict[Job, Outcome] = field(default_factory=dict)

    def run(self, jobs: list[Job]) -> Tally:
        fruitless = 0
        for job in itertools.cycle(jobs):
            if self.tally.kills >= self.kills and self.tally.restarts.total() >= self.restarts:
                break
            resumed = self.tally.resumed
            self.round(job)
            fruitless = fruitless + 1 if self.tally.resumed == resumed else 0
            if fruitless > len(JOBS):
                raise SoakError("the jobs end before they can be killed: raise --rows")
        return self.tally

    def undisturbed(self, job: Job) -> Outcome:
        if job not in self.expected:
            run = Run(self.tenon, self.folder / f"undisturbed{len(self.expected)}", self.medium, job)
            run.start()
            self.expected[job] = run.finish()
            if not all(self.expected[job].values()):
                raise SoakError(f"{run.folder.name} has an empty output, which would prove nothing")
            if job.spills:
                self.check_that_it_spills(job)
        return self.expected[job]

    def check_that_it_spills(self, job: Job) -> None:
        """The report of a round would show only what its last start has spilled."""
        run = Run(self.tenon, self.folder / f"spilling{len(self.expected)}", self.medium, job)
        run.start(*self.memory_for(job))
        compare(run, run.finish(), self.expected[job])
        if not run.report()["spilled_bytes"]:
            raise SoakError(f"{run.folder.name} has spilled nothing")

    def memory_for(self, job: Job) -> tuple[str, ...]:
        return ("--memory", f"{self.rows * SMALL_MEMORY_PER_ROW // 1000}KB") if job.spills else ()

    def round(self, job: Job) -> None:
        expected = self.undisturbed(job)
        self.tally.rounds += 1
        run = Run(self.tenon, self.folder / f"round{self.tally.rounds}", self.medium, job)
        left_at = self.disturb(run, job)
        compare(run, run.finish(), expected)
        counted = [checkpoint for checkpoint in left_at if checkpoint != run.checkpoint()]
        self.tally.spilling_rounds += job.spills
        self.tally.kills += len(counted)
        self.tally.resumed += len(counted) - counted.count(0)
        self.tally.lines.update({sink: expected[sink].total() for sink in SINKS})
        print(f"  {job.name}: the same after {len(counted)} kills", flush=True)
        shutil.rmtree(run.folder)

    def disturb(self, run: Run, job: Job) -> list[int]:
        """Leaves the last start running, or ended. Returns the checkpoint that each kill has left."""
        left_at: list[int] = []
        starting_s = 0.0
        while True:
            every_ms = self.chance.choice([1, 5, 20])
            run.start(
                *("--checkpoint", "state", "--checkpoint-every", f"{every_ms}ms"),
                *("--threads", str(self.chance.randint(1, 4))),
                *self.memory_for(job),
            )
            if len(left_at) >= min(KILLS_PER_ROUND, max(self.kills - self.tally.kills, 1)):
                return left_at
            # The pauses go by the job's own pace, so that they suit any machine and any build.
            if starting_s and self.chance.random() < 0.3:
                time.sleep(self.chance.uniform(0, starting_s))
            else:
                starting_s = run.wait_for_checkpoint()
                time.sleep(self.chance.uniform(0, 1.5 * min(run.wait_for_checkpoint(), starting_s)))
            is_restart_due = self.is_restart_due(len(left_at))
            if is_restart_due and self.tally.restarts.total() % 2 == 0 and run.process.poll() is None:
                self.restart("during a run")
                is_restart_due = False
                run.wait_for_checkpoint()
            if not run.kill():
                return left_at
            left_at.append(run.checkpoint())
            if is_restart_due:
                self.restart("between runs")

    def is_restart_due(self, kills_in_round: int) -> bool:
        """They are spread evenly over the kills."""
        done, kills = self.tally.restarts.total(), self.tally.kills + kills_in_round
        return done < self.restarts and kills * self.restarts >= done * self.kills

    def restart(self, when: str) -> None:
        self.restart_broker()
        self.tally.restarts[when] += 1


def summary(title: str, tally: Tally) -> str:
    restarts = "".join(f", {count} broker restarts {when}" for when, count in tally.restarts.items())
    return (
        f"{title}: {tally.kills} kills ({tally.resumed} left a checkpoint) in {tally.rounds} rounds "
        f"({tally.spilling_rounds} spilled){restarts}. "
        f"All {tally.lines['results']:,} results and {tally.lines['rejects']:,} dead letters "
        "came once, and every ledger is right."
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    add = parser.add_argument
    add("--file-kills", type=int, default=200, metavar="N", help="from files to files (%(default)s)")
    add("--kafka-kills", type=int, default=50, metavar="N", help="from Kafka to Kafka (%(default)s)")
    add("--broker-restarts", type=int, default=10, metavar="N", help="half during a run (%(default)s)")
    add("--rows", type=int, default=300_000, metavar="N", help="in each of two streams (%(default)s)")
    add("--seed", type=int, default=random.randrange(10**6), help="for the rows and the choices")
    add("--job", action="append", choices=[job.name for job in JOBS], help="only this join")
    add("--tenon", type=Path, default=local_kafka.ROOT / "build/release/tenon", help="the program")
    return parser.parse_args()


def soak(arguments: argparse.Namespace, folder: Path) -> list[str]:
    chance = random.Random(arguments.seed)
    inputs = {name: make_partitions(chance, arguments.rows) for name in STREAMS}
    jobs = [job for job in JOBS if not arguments.job or job.name in arguments.job]
    tenon, files, kafka = arguments.tenon.resolve(), folder / "files", folder / "kafka"
    summaries = []
    if arguments.file_kills:
        print("File to file", flush=True)
        files.mkdir()
        tally = Soak(tenon, files, Files(files, inputs), chance, arguments.rows, arguments.file_kills).run(
            jobs
        )
        summaries.append(summary("File to file", tally))
    if arguments.kafka_kills:
        print("Kafka to Kafka", flush=True)
        kafka.mkdir()
        with local_topics(kafka, inputs) as topics:
            counts = arguments.rows, arguments.kafka_kills, arguments.broker_restarts
            tally = Soak(tenon, kafka, topics, chance, *counts, topics.restart_broker).run(jobs)
        summaries.append(summary("Kafka to Kafka", tally))
    return summaries


def main() -> None:
    arguments = parse_arguments()
    folder = Path(tempfile.mkdtemp(prefix="tenon-soak-"))
    print(f"Seed {arguments.seed}, in {folder}", flush=True)
    try:
        print(*soak(arguments, folder), sep="\n")
    except SoakError as error:
        sys.exit(f"{error}\nThe scripts, logs and checkpoints stay in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
