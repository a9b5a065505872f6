"""What the soak runs: made-up streams, and joins whose answers do not depend on the clock."""

import random
from dataclasses import dataclass

START_MS = 1_735_689_600_000
STREAMS = ("a", "b")
SINKS = ("results", "rejects")
PARTITIONS = 3
COLUMNS = "id BIGINT, k BIGINT, note STRING, ts TIMESTAMP(3)"
WATERMARK = "WATERMARK FOR ts AS ts - 200ms"
PAIR = "SELECT a.id AS a_id, b.id AS b_id, a.note AS a_note, b.note AS b_note"


@dataclass(frozen=True)
class Job:
    name: str
    select: str
    has_watermarks: bool = True
    # Its state is larger than the memory that it gets.
    spills: bool = False


def interval(join_type: str, span: str) -> str:
    return f"{PAIR} FROM a {join_type} JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts - {span} AND a.ts + {span}"


ASOF = f"{PAIR} FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.ts >= b.ts WITH (wait = 'watermark')"
JOBS = [
    Job("interval full", interval("FULL", "1s")),
    Job("keyed, spilling", f"{PAIR} FROM a FULL JOIN b ON a.id = b.id", has_watermarks=False, spills=True),
    Job("asof", ASOF),
    Job("window full", f"{PAIR} FROM tumble(a, ts, 2s) a FULL JOIN tumble(b, ts, 2s) b ON a.k = b.k"),
    Job(
        "aggregate",
        """SELECT key, event_time, branch, count(a.*) AS a_rows, sum(b.id) AS b_sum, max(b.note) AS b_note
           FROM a FULL AGGREGATE JOIN b ON a.k = b.k WITHIN 10s WITH (wait = 'watermark')""",
    ),
    Job("interval left, spilling", interval("LEFT", "1s"), has_watermarks=False, spills=True),
    Job(
        "wide interval, spilling",
        f"{PAIR} FROM a RIGHT JOIN b ON a.id = b.id AND date_diff_within(1m, a.ts, b.ts)",
        spills=True,
    ),
    Job("interval anti", interval("FULL ANTI", "2s")),
    Job("keyed", f"{PAIR} FROM a LEFT JOIN b ON a.id = b.id"),
    Job("asof, spilling", ASOF, has_watermarks=False, spills=True),
]


def make_partitions(chance: random.Random, rows: int) -> list[list[str]]:
    """One stream, as lines of CSV: a row each millisecond, a little out of order, and a few late or bad."""
    # No two rows have one time, so no tie decides what an ASOF join finds.
    times = sorted(
        range(rows), key=lambda at: at + (5000 if chance.random() < 0.002 else chance.randrange(150))
    )
    partitions: list[list[str]] = [[] for _ in range(PARTITIONS)]
    for at, number in zip(times, chance.sample(range(rows + rows // 4), rows), strict=True):
        its_id = "bad" if chance.random() < 0.002 else number
        key = "" if chance.random() < 0.01 else chance.randrange(2000)
        note = f"{chance.getrandbits(chance.randrange(8, 200)):x}"
        chance.choice(partitions).append(f"{its_id},{key},{note},{START_MS + at}")
    return partitions


def script(job: Job, options: dict[str, str]) -> str:
    """`options` has those of each stream, and of the sinks that are to be declared."""
    columns = f"{COLUMNS}, {WATERMARK}" if job.has_watermarks else COLUMNS
    statements = [f"CREATE STREAM {name} ({columns}) WITH ({options[name]})" for name in STREAMS]
    statements += [f"CREATE SINK {name} WITH ({options[name]})" for name in SINKS if name in options]
    statements += [f"INSERT INTO results {job.select}"]
    return "".join(f"{statement};\n" for statement in statements)
