"""Keeps a virtual machine's host from taking back the memory that a run is about to use.

A page that the host has taken costs many times as much to get. A host may leave a little free memory alone,
and take much at once, so that a small run finds its pages at hand and a large one does not.
"""

import ctypes
import mmap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STEP_BYTES = 32 * 2**20
LEAD_BYTES = 8 * STEP_BYTES
POLL_S = 0.02


def free_bytes() -> int:
    [line] = (line for line in Path("/proc/meminfo").read_text().splitlines() if line.startswith("MemFree:"))
    return int(line.split()[1]) * 1024


def cached_bytes(path: Path) -> int:
    """How much of a file is in the page cache."""
    size = path.stat().st_size
    if size == 0:
        return 0
    pages = ctypes.create_string_buffer(-(-size // mmap.PAGESIZE))
    with path.open("r+b") as file, mmap.mmap(file.fileno(), size) as mapped:
        start = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(mapped)))
        if ctypes.CDLL(None, use_errno=True).mincore(start, ctypes.c_size_t(size), pages) != 0:
            raise OSError(ctypes.get_errno(), f"cannot tell how much of {path} is cached")
    return pages.raw.count(1) * mmap.PAGESIZE


def used_step() -> mmap.mmap:
    step = mmap.mmap(-1, STEP_BYTES, flags=mmap.MAP_PRIVATE)
    step.madvise(mmap.MADV_HUGEPAGE)
    step[:: mmap.PAGESIZE] = bytes(STEP_BYTES // mmap.PAGESIZE)
    return step


@contextmanager
def memory_at_hand(needed_bytes: int) -> Iterator[None]:
    """Takes so much memory beforehand, and frees it a little ahead of the use that the body makes of it."""
    steps = [used_step() for _ in range(1 + needed_bytes // STEP_BYTES)]
    least_free = free_bytes() + LEAD_BYTES
    has_ended = threading.Event()

    def free_ahead() -> None:
        for _ in range(min(len(steps), (least_free - free_bytes()) // STEP_BYTES)):
            steps.pop().close()

    def keep_ahead() -> None:
        while steps and not has_ended.wait(POLL_S):
            free_ahead()

    free_ahead()
    keeper = threading.Thread(target=keep_ahead)
    keeper.start()
    try:
        yield
    finally:
        has_ended.set()
        keeper.join()
