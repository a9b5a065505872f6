"""What a workload is made of."""

from dataclasses import dataclass
from pathlib import Path

WATERMARK = "WATERMARK FOR ts AS ts - INTERVAL '{}' SECOND"


@dataclass(frozen=True)
class Table:
    name: str
    file: str
    """A name with `*` stands for `parts` files, of equally many rows."""
    columns: dict[str, str]
    """Types as Tenon and Flink spell them."""
    select: str
    """DuckDB's query for the rows, which may use the macros of generate.py."""
    delay_s: int | None = 2
    """Of the watermark on `ts`, if there is one."""
    parts: int = 1
    quote_all: bool = False

    @property
    def format(self) -> str:
        return Path(self.file).suffix.removeprefix(".")

    def declaration(self) -> list[str]:
        return [f"`{name}` {kind}" for name, kind in self.columns.items()]

    def watermark(self) -> list[str]:
        return [] if self.delay_s is None else [WATERMARK.format(self.delay_s)]


@dataclass(frozen=True)
class Workload:
    """One query, in each dialect. All give their result columns the same names."""

    name: str
    inputs: tuple[Table, ...]
    tenon: str
    duckdb: str
    flink: str | None = None
    on_polars: bool = False
    """Whether polars_peer.py has it."""
    on_floor: bool = False
    inferred: bool = False
    """Whether the engines are told nothing of their inputs but the paths."""

    @property
    def format(self) -> str:
        return self.inputs[0].format


def columns(text: str) -> dict[str, str]:
    """From `id BIGINT, name STRING`."""
    return dict(column.split() for column in text.split(", "))
