"""SQLite: each query gets a read-only connection of its own, on a thread."""

import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

from app.domain.source_settings import SqlSettings
from app.domain.sql.dialects import DIALECTS
from app.domain.transcript import Table
from app.engine.sources.base import Mistake, PassingFault, Person, SourceFailure, WriteRefused
from app.engine.sources.results import MAX_REPLY_BYTES, build_table
from app.engine.sources.sql import Driver, QueryThreads, over_time_limit

_STEPS_BETWEEN_CHECKS = 20_000
_MISTAKES = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_RANGE)


def create(settings: SqlSettings) -> Driver:
    return Sqlite(settings)


class Sqlite:
    # A view over a dropped table cannot be described, and would fail the whole list.
    columns_sql = """
        SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_xinfo(t.name) c
        WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'sqlite_*' AND c.hidden <> 1
          AND t.name NOT IN (SELECT name FROM pragma_table_list WHERE ncol = 0)
        ORDER BY t.name, c.cid
    """

    def __init__(self, settings: SqlSettings) -> None:
        self._settings = settings
        self._uri = Path(settings.path).absolute().as_uri() + "?mode=ro"
        self._threads = QueryThreads(settings)

    async def read(self, sql: str, person: Person, max_rows: int) -> Table:
        try:
            return await self._threads.run(lambda ended: self._read(sql, max_rows, ended))
        except sqlite3.Error as error:
            raise self._explain(error) from None

    async def aclose(self) -> None:
        self._threads.close()

    def _read(self, sql: str, max_rows: int, ended: threading.Event) -> Table:
        seconds = self._settings.timeout_seconds
        deadline = time.monotonic() + seconds
        with closing(sqlite3.connect(self._uri, uri=True, timeout=seconds / 4, isolation_level=None)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            db.execute("PRAGMA query_only = ON")
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_REPLY_BYTES)
            db.set_authorizer(_authorise)
            db.set_progress_handler(lambda: ended.is_set() or time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
            with closing(db.execute(sql)) as cursor:
                return build_table((column[0] for column in cursor.description or ()), cursor, max_rows)

    def _explain(self, error: sqlite3.Error) -> Exception:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_AUTH):
            return WriteRefused()
        if code == sqlite3.SQLITE_INTERRUPT:
            return over_time_limit(self._settings)
        if code & 0xFF in _MISTAKES:
            return Mistake(str(error))
        return PassingFault(error) if code & 0xFF == sqlite3.SQLITE_BUSY else SourceFailure(error)


def _authorise(action: int, name: str | None, argument: str | None, *_: str | None) -> int:
    """A read-only connection can still create files by ATTACH or VACUUM INTO, and set process-wide limits."""
    if action == sqlite3.SQLITE_PRAGMA:
        allowed = DIALECTS["sqlite"].pragma_reads(str(name).lower(), has_argument=argument is not None)
    else:
        allowed = action != sqlite3.SQLITE_ATTACH
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
