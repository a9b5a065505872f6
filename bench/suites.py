"""What each suite measures, and how its table reads."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import joins
import nexmark
import shapes
import state
from engines import Job, Run, RunError, Setup
from memory_at_hand import cached_bytes, memory_at_hand
from model import Workload

GROWTH = 10
MANY_THREADS = 16
LONGEST_PAUSE_S = 30
SPILL_LIMIT = "512MB"
STARTUP_ROWS = 10
STARTUP_RUNS = 50


@dataclass(frozen=True)
class Options:
    setup: Setup
    rows: int
    runs: int
    threads: int
    peers: list[str]


@dataclass
class Figure:
    workload: str
    engine: str
    rows: int
    threads: int
    seconds: float = 0
    """The median."""
    peak_mib: float | None = None
    rows_read: int | None = None
    result_rows: int = 0
    stage_seconds: dict[str, float] = field(default_factory=dict)
    serial_stages: list[str] = field(default_factory=list)
    problem: str | None = None
    """Why the run failed, or that its answer is not DuckDB's."""

    def record(self, runs: list[Run]) -> None:
        self.seconds = statistics.median(run.seconds for run in runs)
        self.peak_mib = max((run.peak_mib for run in runs if run.peak_mib), default=None)
        if report := runs[0].report:
            self.rows_read = sum(counts["read"] for counts in report["inputs"].values())
            times = [{stage["name"]: stage["seconds"] for stage in run.report["stages"]} for run in runs]
            self.stage_seconds = {
                name: statistics.median(run.get(name, 0) for run in times) for name in times[0]
            }
            self.serial_stages = [stage["name"] for stage in report["stages"] if stage["serial"]]


def measure(job: Job, contenders: list[tuple[str, int]], runs: int) -> list[Figure]:
    """Each contender is an engine and its threads. They take turns, so that noise falls on all alike."""
    expected = job.expected_digest()
    results: list[tuple[Figure, list[Run]]] = [
        (Figure(job.workload.name, engine, job.rows, threads), []) for engine, threads in contenders
    ]
    for turn in range(runs):
        for figure, done in results:
            # Flink runs once, as it takes minutes.
            if figure.problem or (turn > 0 and figure.engine == "flink"):
                continue
            try:
                done.append(job.run(figure.engine, figure.threads))
                figure.record(done)
                if turn == 0:
                    digest = job.digest()
                    figure.result_rows = digest[0]
                    if digest != expected:
                        figure.problem = f"its {digest[0]:,} rows differ from DuckDB's {expected[0]:,}"
            except RunError as error:
                figure.problem = str(error)
    return [figure for figure, _ in results]


def show(figure: Figure, remark: str) -> None:
    start = f"{figure.workload:20} {figure.engine:7}"
    if figure.problem:
        print(f"{start} FAILED: {figure.problem}", flush=True)
        return
    memory = f"{figure.peak_mib:6.0f} MiB" if figure.peak_mib else ""
    print(f"{start} {figure.seconds:8.3f} s {memory:10} {figure.result_rows:>11,} rows  {remark}", flush=True)


def race(workload: Workload, options: Options) -> list[Figure]:
    has = {"duckdb": True, "polars": workload.on_polars, "floor": workload.on_floor, "flink": workload.flink}
    engines = ["tenon", *(peer for peer in options.peers if has[peer])]
    job = Job(workload, options.rows, options.setup)
    tenon, *peers = measure(job, [(engine, options.threads) for engine in engines], options.runs)
    for figure in tenon, *peers:
        remark = ""
        if tenon.rows_read and figure.seconds:
            figure.rows_read = tenon.rows_read
            remark = f"{tenon.rows_read / figure.seconds / options.threads / 1000:7,.0f}k read/s/thread"
            if figure is not tenon:
                remark += f" {figure.seconds / tenon.seconds:6.1f}x Tenon's time"
        show(figure, remark)
    return [tenon, *peers]


@dataclass(frozen=True)
class Turn:
    """A large run amid as many small ones as have its rows, so that noise falls on both sizes alike."""

    small: list[Run]
    large: Run

    def growth(self, seconds: Callable[[Run], float]) -> float:
        # A tiny run may take less than a tick of the processor's clock.
        return seconds(self.large) / (sum(map(seconds, self.small)) or math.nan) - 1


def run_after(last: Run, job: Job, threads: int) -> Run:
    """With as much memory at hand as the job's last run took, for itself and for its output."""
    needed = int((last.peak_mib or 0) * 2**20) + cached_bytes(job.output)
    job.output.unlink()
    with memory_at_hand(needed):
        return job.run("tenon", threads)


def take_turns(small: Job, large: Job, threads: int) -> tuple[Turn, Turn]:
    """A turn with its memory kept at hand, and one with what the machine leaves it.

    Each run follows one of its own size, so its inputs are in the page cache.
    """

    def runs(job: Job, count: int) -> tuple[list[Run], list[Run]]:
        first, *unaided = (job.run("tenon", threads) for _ in range(1 + count))
        return [run_after(first, job, threads) for _ in range(count)], unaided

    before, between, after = runs(small, GROWTH // 2), runs(large, 1), runs(small, GROWTH // 2)
    aided, unaided = (Turn(a + c, b) for a, [b], c in zip(before, between, after, strict=True))
    return aided, unaided


def cold_seconds(job: Job, threads: int, pause_s: float) -> float:
    """After a pause in which a virtual machine gives its idle memory back."""
    job.output.unlink(missing_ok=True)
    time.sleep(pause_s)
    return job.run("tenon", threads).seconds


def spread(changes: list[float]) -> str:
    return f"{statistics.median(changes):+.0%} ({min(changes):+.0%} to {max(changes):+.0%})"


def growth(workload: Workload, options: Options) -> list[Figure]:
    jobs = [Job(workload, rows, options.setup) for rows in (options.rows, options.rows * GROWTH)]
    small, large = (measure(job, [("tenon", options.threads)], runs=1)[0] for job in jobs)
    remark = f"at {large.rows:,}"
    if not small.problem and not large.problem:
        pairs = [take_turns(jobs[0], jobs[1], options.threads) for _ in range(options.runs)]
        turns, unaided = zip(*pairs, strict=True)
        small.record([run for turn in turns for run in turn.small])
        large.record([turn.large for turn in turns])
        wall, unaided_wall = (
            spread([turn.growth(lambda run: run.seconds) for turn in some]) for some in (turns, unaided)
        )
        user = statistics.median(turn.growth(lambda run: run.user_seconds) for turn in turns)
        pause_s = min(LONGEST_PAUSE_S, 15 * large.seconds)
        cold = " and ".join(f"{cold_seconds(job, options.threads, pause_s):.2f} s" for job in jobs)
        remark += f": time per row {wall}, outside the kernel {user:+.0%}"
        remark += f", unaided {unaided_wall}, from cold {cold}"
    show(small, f"at {small.rows:,} rows a stream")
    show(large, remark)
    return [small, large]


def threads(workload: Workload, options: Options) -> list[Figure]:
    job = Job(workload, options.rows, options.setup)
    counts = [1, max(2, options.threads), MANY_THREADS]
    # As in a `Turn`, each run that counts follows one that needs as much memory.
    contenders = [("tenon", count) for count in counts for _ in range(2)]
    one, all_cores, many = measure(job, contenders, options.runs)[1::2]
    show(one, "1 thread")
    show(all_cores, f"{all_cores.threads} threads: {one.seconds / (all_cores.seconds or 1):.2f}x the speed")
    # Stages overlap, so with enough cores a run takes as long as its longest serial stage.
    longest = max((many.stage_seconds[name] for name in many.serial_stages), default=0) or 1
    show(many, f"{many.threads} threads: serial stages allow {one.seconds / longest:.1f}x")
    total = sum(many.stage_seconds.values()) or 1
    shares = [
        f"{name} {seconds / total:.0%}" + " (serial)" * (name in many.serial_stages)
        for name, seconds in many.stage_seconds.items()
    ]
    print(f"{'':28} processor time: {', '.join(shares)}", flush=True)
    return [one, all_cores, many]


def startup(workload: Workload, options: Options) -> list[Figure]:
    job = Job(workload, STARTUP_ROWS, options.setup)
    [figure] = measure(job, [("tenon", options.threads)], runs=1)
    if not figure.problem:
        # With nothing around it to watch its memory, which would take as long as the query.
        command = job.command("tenon", options.threads)
        figure.seconds = statistics.median(job.time(command)[0] for _ in range(STARTUP_RUNS))
    show(figure, f"{figure.seconds * 1000:.1f} ms")
    return [figure]


def spill(workload: Workload, options: Options) -> list[Figure]:
    job = Job(workload, options.rows * GROWTH, options.setup, SPILL_LIMIT)
    engines = ["tenon", *(["duckdb"] if "duckdb" in options.peers else [])]
    figures = measure(job, [(engine, options.threads) for engine in engines], options.runs)
    for figure in figures:
        show(figure, f"at {job.rows:,} rows a stream, in {SPILL_LIMIT}")
    return figures


def checkpoints(workload: Workload, options: Options) -> list[Figure]:
    job = Job(workload, options.rows * GROWTH, options.setup)
    figures = []
    for output, times in state.checkpoint_costs(job, options.threads, options.runs).items():
        plain, checkpointed = (Figure(workload.name, "tenon", job.rows, options.threads, s) for s in times)
        show(plain, f"to {output}")
        show(checkpointed, f"with a checkpoint each second: {1 - times[0] / times[1]:.1%} less throughput")
        figures += [plain, checkpointed]
    return figures


def restore(workload: Workload, options: Options) -> list[Figure]:
    job = Job(workload, options.rows * GROWTH, options.setup)
    figure = Figure(workload.name, "tenon", job.rows, options.threads)
    restored = state.restore(job, options.threads, options.runs)
    figure.seconds, figure.peak_mib = restored.seconds, restored.resident_bytes / 2**20
    show(figure, f"to restore, from {restored.folder_bytes / 2**20:,.0f} MiB on disk")
    return [figure]


@dataclass(frozen=True)
class Suite:
    about: str
    workloads: list[Workload]
    run: Callable[[Workload, Options], list[Figure]]


SMALL_QUERIES = [
    w for w in joins.WORKLOADS + shapes.WORKLOADS if w.name in ("asof", "interval", "inferred-asof")
]


def named(name: str) -> list[Workload]:
    return [workload for workload in joins.WORKLOADS if workload.name == name]


SUITES = {
    "joins": Suite("each kind of join, beside the peers", joins.WORKLOADS, race),
    "shapes": Suite("other shapes of data and query, beside DuckDB", shapes.WORKLOADS, race),
    "nexmark": Suite("Nexmark's join queries, beside DuckDB and Flink", nexmark.WORKLOADS, race),
    "growth": Suite(f"at --rows, and at {GROWTH} times as many", joins.WORKLOADS, growth),
    "threads": Suite("one thread against --threads, and each stage's share", joins.WORKLOADS, threads),
    "spill": Suite(f"at {GROWTH} times --rows in {SPILL_LIMIT}, beside DuckDB", named("keyed"), spill),
    "checkpoints": Suite(
        f"what one each second costs, at {GROWTH} times --rows", named("interval"), checkpoints
    ),
    "restore": Suite("from the start of a process until it has 1 GB of state again", named("keyed"), restore),
    "startup": Suite(f"the whole process, on {STARTUP_ROWS} rows", SMALL_QUERIES, startup),
}
