"""Writes the inputs, and keeps them. Each value is a function of its row's number and the seed."""

import sys
from itertools import islice
from pathlib import Path

import duckdb

from model import Table

MACROS = """
CREATE MACRO row_count() AS {rows}::BIGINT;
-- A salt tells apart the draws of one row.
CREATE MACRO draw(i, salt) AS (hash(({seed}::BIGINT << 48) + i * 256 + salt) >> 11)::BIGINT;
CREATE MACRO pick(i, salt, n) AS draw(i, salt) % n;
CREATE MACRO uniform(i, salt) AS draw(i, salt) / (1::BIGINT << 53);
CREATE MACRO one_of(i, salt, choices) AS choices[1 + pick(i, salt, len(choices))];
CREATE MACRO money(i, salt, top) AS (100 + pick(i, salt, top * 100 - 100)) / 100;
-- A different number for each row: to cube is a permutation modulo this prime.
CREATE MACRO scrambled(i) AS (i + 12345) * (i + 12345) % 1000000007 * (i + 12345) % 1000000007;
CREATE MACRO word(n, shortest, longest) AS
  left('W' || to_base(draw(n, 250), 36) || to_base(draw(n, 251), 36),
       shortest + pick(n, 252, longest - shortest + 1));
CREATE MACRO letter(n) AS chr((65 + n % 26)::INTEGER);
CREATE MACRO ticker(n) AS
  letter(n) || letter(n // 26) || letter(n // 676) || left(to_base(draw(n, 253), 36), pick(n, 254, 4));
-- Times count from 2026-01-05 09:30.
CREATE MACRO in_ms(ms) AS strftime(epoch_ms(1767605400000 + ms), '%Y-%m-%d %H:%M:%S.%g');
CREATE MACRO in_us(us) AS strftime(make_timestamp(1767605400000000 + us), '%Y-%m-%d %H:%M:%S.%f');
"""

NUMBERS = "range(row_count()) numbers(i)"


def stream(
    values: str, *, salt: int, ms: str = "i // 10", disorder_ms: int = 2000, source: str = NUMBERS
) -> str:
    """Rows that end in `ts`: by default 10,000 a second, and out of order by under 2 s."""
    return (
        f"SELECT {values}, in_ms({ms}) AS ts FROM {source} ORDER BY {ms} + pick(i, {salt}, {disorder_ms}), i"
    )


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"temp_directory": str(scratch / "duckdb.tmp")})
    database.execute("SET enable_progress_bar = false")
    return database


def split(whole: Path, pattern: Path, parts: int, rows: int) -> None:
    pattern.parent.mkdir(exist_ok=True)
    with whole.open("rb") as lines:
        header = next(lines)
        for part in range(parts):
            name = pattern.name.replace("*", f"{part:05}")
            pattern.with_name(name).write_bytes(header + b"".join(islice(lines, -(-rows // parts))))
    whole.unlink()


def generate(table: Table, folder: Path, rows: int, seed: int) -> str:
    """Writes the table unless it is there already. Returns its recipe, which names its content."""
    whole = folder / table.file.replace("/*", "")
    options = "FORMAT json" if table.format == "jsonl" else "HEADER" + ", FORCE_QUOTE *" * table.quote_all
    names = ", ".join(f'"{name}"' for name in table.columns)
    recipe = MACROS.format(rows=rows, seed=seed)
    recipe += f"COPY (FROM ({table.select}) named({names})) TO '{whole}' ({options})"

    done = whole.with_name(whole.name + ".sql")
    if done.exists() and done.read_text() == recipe:
        return recipe
    print(f"Writing {folder / table.file}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    done.unlink(missing_ok=True)
    with connect(folder) as database:
        [(written,)] = database.execute(recipe).fetchall()
    if table.parts > 1:
        split(whole, folder / table.file, table.parts, written)
    done.write_text(recipe)
    return recipe
