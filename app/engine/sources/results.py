"""Turns what a source returned into bounded text and plain JSON values."""

import json
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal

from app.domain.guards import MAX_DEPTH, TOO_DEEP, storable
from app.domain.transcript import Cell, Table

MAX_CELL_CHARACTERS = 20_000
MAX_TABLE_CHARACTERS = 1_000_000
MAX_REPLY_BYTES = 16_000_000
"""Of what must be read whole before it can be cut: a value, a few rows, or an MCP server's reply."""


def cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return storable(text)
    return f"{storable(text[:limit])}\n[Cut: the first {limit:,} of {len(text):,} characters are shown.]"


class TableBuilder:
    """Gathers rows up to the limits on their number and their text."""

    def __init__(self, columns: Iterable[object], max_rows: int) -> None:
        self._columns = [cut(str(column), MAX_CELL_CHARACTERS) for column in columns]
        self._max_rows = max_rows
        self._rows: list[list[Cell]] = []
        self._size = 0
        self._truncated = False

    def add(self, rows: Iterable[Sequence[object]]) -> bool:
        """Reads no more of `rows` than it keeps, and one. False once the table is full."""
        for row in rows:
            if len(self._rows) == self._max_rows or self._size > MAX_TABLE_CHARACTERS:
                self._truncated = True
                return False
            self._rows.append([_cell(value) for value in row])
            self._size += sum(len(cell) for cell in self._rows[-1] if isinstance(cell, str))
        return True

    @property
    def table(self) -> Table:
        return Table(columns=self._columns, rows=self._rows, truncated=self._truncated)


def build_table(columns: Iterable[object], rows: Iterable[Sequence[object]], max_rows: int) -> Table:
    builder = TableBuilder(columns, max_rows)
    builder.add(rows)
    return builder.table


def table_text(table: Table) -> str:
    note = {"note": f"Only the first {len(table.rows):,} rows were fetched."} if table.truncated else {}
    return json.dumps({**note, "columns": table.columns, "rows": table.rows}, ensure_ascii=False)


def _cell(value: object) -> Cell:
    match value:
        case None | bool() | int():
            return value
        case float():
            return value if math.isfinite(value) else str(value)
        case Decimal():
            is_whole = value.is_finite() and value.adjusted() < 100 and value == value.to_integral_value()
            return int(value) if is_whole else _cell(float(value))
        case bytes():
            return cut("\\x" + value.hex(), MAX_CELL_CHARACTERS)
        case list() | tuple() | dict():
            return cut(json.dumps(_nested(value), ensure_ascii=False), MAX_CELL_CHARACTERS)
    return cut(str(value), MAX_CELL_CHARACTERS)


def _nested(value: object, depth: int = 1) -> object:
    if not isinstance(value, list | tuple | dict):
        return _cell(value)
    if depth > MAX_DEPTH:
        return f"[Cut: {TOO_DEEP}.]"
    if isinstance(value, dict):
        return {str(key): _nested(item, depth + 1) for key, item in value.items()}
    return [_nested(item, depth + 1) for item in value]
