"""PostgreSQL: each query runs in a read-only transaction that is rolled back."""

import asyncio
import time
from typing import Any

import asyncpg

from app.domain.source_settings import SqlSettings
from app.domain.transcript import Table
from app.engine.sources.base import Mistake, PassingFault, Person, SourceFailure, WriteRefused
from app.engine.sources.results import MAX_REPLY_BYTES, TableBuilder
from app.engine.sources.sql import Driver, over_time_limit
from app.postgres_url import connect_arguments

MAX_ROLE_BYTES = 63
BATCH_ROWS = 8
BATCH_BYTES = 500_000
_TOO_LARGE = (
    f"A few rows came to over {MAX_REPLY_BYTES // 1_000_000} MB. Select less of them, as with left(value, 1000)."
)
_MISTAKE_CLASSES = ("0A", "20", "21", "22", "2F", "38", "39", "3F", "42", "54", "55000", "P0")
_PASSING_CLASSES = ("08", "40", "53", "55P03", "57")


def create(settings: SqlSettings) -> Driver:
    return Postgres(settings)


class _Meter(asyncio.Protocol):
    """Stands between the socket and asyncpg, which reads a row whole, and hangs up on a reply that is too large."""

    def __init__(self, transport: Any) -> None:
        self._transport, self._driver = transport, transport.get_protocol()
        self.received = 0
        transport.set_protocol(self)

    def data_received(self, data: bytes) -> None:
        self.received += len(data)
        if self.received > MAX_REPLY_BYTES:
            self._transport.abort()
        else:
            self._driver.data_received(data)

    def connection_lost(self, error: Exception | None) -> None:
        self._driver.connection_lost(error)


class _MeteredConnection(asyncpg.Connection):  # type: ignore[misc]
    def __init__(self, protocol: object, transport: object, *others: object) -> None:
        super().__init__(protocol, transport, *others)
        self.meter = _Meter(transport)


class Postgres:
    columns_sql = """
        SELECT format('%I.%I', table_schema, table_name), column_name, data_type
        FROM information_schema.columns WHERE table_schema NOT IN ('pg_catalog', 'information_schema')
        ORDER BY 1, ordinal_position
    """

    def __init__(self, settings: SqlSettings) -> None:
        self._settings = settings
        self._pool = asyncpg.create_pool(
            **connect_arguments(settings.url.get_secret_value(), settings.timeout_seconds),
            connection_class=_MeteredConnection,
            min_size=0,
            max_size=settings.max_calls,
            max_inactive_connection_lifetime=30,
            statement_cache_size=0,
        )

    async def read(self, sql: str, person: Person, max_rows: int) -> Table:
        try:
            async with (await self._pool).acquire() as db:
                meter = db.meter
                meter.received = 0
                try:
                    await self._begin(db, person)
                    return await self._fetch(db, sql, max_rows)
                except (Mistake, WriteRefused):
                    await db.execute("ROLLBACK")
                    raise
                except BaseException:
                    if meter.received > MAX_REPLY_BYTES:
                        raise Mistake(_TOO_LARGE) from None
                    db.terminate()
                    raise
        except asyncpg.PostgresError as error:
            # The server's own words may name a user or a host.
            kind = PassingFault if error.sqlstate.startswith(_PASSING_CLASSES) else SourceFailure
            raise kind(f"PostgreSQL reported {type(error).__name__}") from None
        except (OSError, ValueError, asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
            raise PassingFault(f"it could not be reached ({type(error).__name__})") from None

    async def aclose(self) -> None:
        (await self._pool).terminate()

    async def _begin(self, db: asyncpg.Connection, person: Person) -> None:
        milliseconds = max(2, round(self._settings.timeout_seconds * 1000))
        # A wait for someone else's lock ends first, so that it is not taken for a slow query.
        await db.execute(f"""
            BEGIN READ ONLY;
            SET LOCAL standard_conforming_strings = on;
            SET LOCAL lock_timeout = {milliseconds // 2};
            SET LOCAL statement_timeout = {milliseconds}
        """)
        if self._settings.role:
            await _switch_role(db, self._settings.role.format(user=person.user, org=person.org))

    async def _fetch(self, db: asyncpg.Connection, sql: str, max_rows: int) -> Table:
        try:
            statement = await db.prepare(sql)
            # COPY TO a file and DO are legal in a read-only transaction. Neither returns rows.
            if not statement.get_attributes():
                raise WriteRefused
            if statement.get_parameters():
                raise Mistake("Write values into the SQL: parameters such as $1 are not supported.")
            table = TableBuilder((column.name for column in statement.get_attributes()), max_rows)
            await self._fill(table, await statement.cursor(), db.meter)
        except asyncpg.ReadOnlySQLTransactionError:
            raise WriteRefused from None
        except asyncpg.QueryCanceledError:
            raise over_time_limit(self._settings) from None
        except asyncpg.PostgresError as error:
            if error.sqlstate.startswith(_MISTAKE_CLASSES):
                raise Mistake(str(error)) from None
            raise
        except (ValueError, OverflowError) as error:
            raise Mistake(f"A value could not be read ({error}). Cast it to text.") from None
        await db.execute("ROLLBACK")
        return table.table

    async def _fill(self, table: TableBuilder, cursor: asyncpg.cursor.Cursor, meter: _Meter) -> None:
        """A few rows at a time, since a row's size is known only once it is here."""
        deadline, count = time.monotonic() + self._settings.timeout_seconds, 1
        while table.add(rows := await cursor.fetch(count)) and len(rows) == count:
            if time.monotonic() > deadline:  # the server's own limit starts afresh with each fetch
                raise over_time_limit(self._settings)
            count = 1 if meter.received > BATCH_BYTES else min(count * 2, BATCH_ROWS)
            meter.received = 0


async def _switch_role(db: asyncpg.Connection, role: str) -> None:
    failure = SourceFailure(f"it could not switch to the role {role!r}")
    # PostgreSQL takes "none" for the login role, and cuts a long name to what may be someone else's.
    if role == "none" or len(role.encode()) > MAX_ROLE_BYTES:
        raise failure
    try:
        await db.execute("SELECT set_config('role', $1, true)", role)
    except (asyncpg.DataError, asyncpg.SyntaxOrAccessError):
        raise failure from None
