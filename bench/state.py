"""What checkpoints cost: to take, and to restore."""

import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from engines import Job, RunError

# The program and its buffers take under 50 MB.
RESTORED_BYTES = 1_050_000_000


@dataclass(frozen=True)
class Restored:
    seconds: float
    resident_bytes: int
    folder_bytes: int


def new_checkpoints(job: Job) -> tuple[Path, list[str]]:
    folder = job.setup.scratch / "checkpoints"
    shutil.rmtree(folder, ignore_errors=True)
    return folder, ["--checkpoint", str(folder), "--checkpoint-every", "1s"]


def checkpoint_costs(job: Job, threads: int, runs: int) -> dict[str, tuple[float, float]]:
    """For each kind of output, the seconds without checkpoints and with them. Only a file is synced."""
    expected = job.expected_digest()
    costs = {}
    for name, output in (("/dev/null", job.discarding()), ("a file", [])):
        command = job.command("tenon", threads) + output
        turns = [(job.time(command)[0], job.time(command + new_checkpoints(job)[1])[0]) for _ in range(runs)]
        costs[name] = (statistics.median(t[0] for t in turns), statistics.median(t[1] for t in turns))
    if job.digest() != expected:
        raise RunError("its rows differ from DuckDB's")
    return costs


def resident_bytes(process: subprocess.Popen[str]) -> int:
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096


def restore(job: Job, threads: int, runs: int) -> Restored:
    folder, options = new_checkpoints(job)
    command = job.command("tenon", threads) + options
    job.output.unlink(missing_ok=True)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, text=True) as first:
        while resident_bytes(first) < RESTORED_BYTES:
            if first.poll() is not None:
                raise RunError("it never held 1 GB: raise --rows")
            time.sleep(0.005)
        first.terminate()
    folder_bytes = sum(path.stat().st_size for path in folder.iterdir())

    times, sizes = [], []
    for _ in range(runs):
        start = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as resumed:
            said = resumed.stderr.readline() if resumed.stderr else ""
            times.append(time.perf_counter() - start)
            sizes.append(resident_bytes(resumed))
            resumed.kill()
        if "resuming" not in said:
            raise RunError(f"it did not resume: {said}")
    return Restored(statistics.median(times), min(sizes), folder_bytes)
