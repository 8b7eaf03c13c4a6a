"""Connections and transactions, alike on SQLite and PostgreSQL."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import URL, Table, event, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DisconnectionError, IntegrityError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine
from sqlmodel import SQLModel
from sqlmodel.ext.asyncio.session import AsyncSession

from app.domain.base import JsonObject
from app.postgres_url import connect_arguments
from app.store.outages import DISK_FULL, DiskFault, OutageWatch
from app.store.tables.columns import table_of

Session = AsyncSession

POOL_SIZE = 10
CONNECT_SECONDS = 10
LEAST_FREE_BYTES = 1_000_000
_OPTIONS: dict[str, Any] = {
    "json_serializer": lambda value: to_json(value).decode(),
    "json_deserializer": from_json,
    "hide_parameters": True,
    "max_overflow": 0,
}
# A process that freezes inside a transaction must not keep a test's row locked. PgBouncer refuses this at login.
_END_IF_IDLE = "SET LOCAL idle_in_transaction_session_timeout = '10s'"


class Database:
    def __init__(self, reader: AsyncEngine, writer: AsyncEngine, folder: Path | None = None) -> None:
        self._reader = reader
        self.writer = writer
        self._folder = folder
        self.outages = OutageWatch()

    @classmethod
    def sqlite(cls, path: Path) -> "Database":
        url = URL.create("sqlite+aiosqlite", database=str(path))
        # SQLite has one writer at a time. With one connection for writing, the pool is their queue.
        reader = create_async_engine(url, pool_size=4, pool_reset_on_return=None, **_OPTIONS)
        writer = create_async_engine(url, pool_size=1, pool_timeout=300, **_OPTIONS)
        for engine in (reader, writer):
            event.listen(engine.sync_engine, "connect", _prepare_sqlite)
        event.listen(writer.sync_engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
        return cls(reader, writer, path.parent)

    @classmethod
    async def postgresql(cls, url: str) -> "Database":
        arguments = connect_arguments(url, CONNECT_SECONDS)
        # A pooler may give each transaction another server connection. So no prepared statement is kept, and a read
        # takes a transaction too, which holds the preparing of a statement and its running together.
        if pooled := await _is_behind_a_pooler(arguments):
            arguments |= {"statement_cache_size": 0, "prepared_statement_cache_size": 0}
        engine = create_async_engine("postgresql+asyncpg://", connect_args=arguments, pool_size=POOL_SIZE, **_OPTIONS)
        event.listen(engine.sync_engine, "checkout", _replace_if_closed)
        writer = engine.execution_options()
        event.listen(writer.sync_engine, "begin", lambda connection: connection.exec_driver_sql(_END_IF_IDLE))
        return cls(engine if pooled else engine.execution_options(isolation_level="AUTOCOMMIT"), writer)

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Session]:
        """A session in which each statement sees what is committed by then."""
        with self.outages.watching():
            async with Session(self._reader, autoflush=False) as session:
                yield session

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Session]:
        """One transaction. Never nest two, and never wait on a model, a source or a long computation inside one."""
        with self.outages.watching():
            async with Session(self.writer, expire_on_commit=False) as session, session.begin():
                yield session

    async def ping(self) -> None:
        async with self._reader.connect() as connection:
            await connection.execute(text("SELECT 1"))

    def require_sound_disk(self) -> None:
        if fault := self.outages.disk_fault:
            raise fault
        if self._folder and shutil.disk_usage(self._folder).free < LEAST_FREE_BYTES:
            raise DiskFault(DISK_FULL)

    async def aclose(self) -> None:
        await self._reader.dispose()
        await self.writer.dispose()


async def _is_behind_a_pooler(arguments: dict[str, Any]) -> bool:
    """A pooler such as PgBouncer greets a client with a process id of its own making."""
    import asyncpg

    connection = await asyncpg.connect(**arguments)
    try:
        # Without parameters, `execute` prepares nothing. Its reply counts the rows.
        reply = await connection.execute(f"SELECT WHERE pg_backend_pid() = {connection.get_server_pid()}")
        return bool(reply != "SELECT 1")
    finally:
        await connection.close()


def _replace_if_closed(connection: Any, _record: object, _proxy: object) -> None:
    """After a restart of the server. The driver has seen the socket close, so this needs no round trip."""
    if connection.driver_connection.is_closed():
        raise DisconnectionError


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None
    cursor = connection.cursor()
    for pragma in ("busy_timeout = 10000", "journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"):
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()


async def upsert(session: Session, row: type[SQLModel], values: JsonObject) -> None:
    connection, table = await session.connection(), table_of(row)
    insert = _insert(connection, table)
    changes = {name: insert.excluded[name] for name in values if name not in table.primary_key.columns}
    await connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes), values)


async def save_if_unique(session: Session, row: SQLModel) -> bool:
    session.add(row)
    try:
        await session.flush()
    except IntegrityError:
        return False
    return True


async def insert_new(session: Session, table: Table, rows: list[JsonObject]) -> None:
    """Rows whose key is there already are left out."""
    if rows:
        connection = await session.connection()
        await connection.execute(_insert(connection, table).on_conflict_do_nothing(), rows)


def _insert(connection: AsyncConnection, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
