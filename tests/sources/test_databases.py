import asyncio
import json
import socket
import sqlite3
import uuid
from contextlib import aclosing, closing, suppress
from importlib import import_module

import asyncpg
import pytest

from app.domain.errors import Unavailable
from app.domain.source_settings import SqlSettings
from app.engine.sources import Person, SourceFailure
from app.engine.sources.base import Mistake, WriteRefused
from app.engine.sources.sql import DRIVERS
from app.postgres_url import connect_arguments
from tests.sources.conftest import ADA, execute, sources_of, toolbox_of
from tests.sources.statements import READS, TYPOS, WRITES

pytestmark = pytest.mark.anyio

COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "


def writes(shop):
    return [sql.replace("{dir}", str(shop.directory)) for sql in WRITES[shop.dialect]]


async def query(toolbox, sql):
    return await toolbox.call("run_query", {"sql": sql})


async def other_than(status, toolbox, statements):
    results = {sql: await query(toolbox, sql) for sql in statements}
    return {sql: result.result for sql, result in results.items() if result.status != status}


async def test_reads_run_typos_are_errors_and_disguised_writes_change_nothing(shop):
    before = await shop.state()
    async with toolbox_of(shop.source()) as toolbox:
        assert await other_than("ran", toolbox, READS[shop.dialect]) == {}
        assert await other_than("planned", toolbox, writes(shop)) == {}
        assert await other_than("error", toolbox, [*TYPOS, "SELECT * FROM ordres", "SELECT $1"]) == {}
        assert "one at a time" in (await query(toolbox, "SELECT 1; SELECT 2")).result
        assert "amuont" in (await query(toolbox, "SELECT amuont FROM orders")).result
        assert (await toolbox.call("run_query", {"sql": 5})).status == "error"
        assert "orders(id integer, region " in (await toolbox.call("describe_tables", {})).result.lower()
        read = await query(toolbox, "SELECT region, sum(amount) AS total FROM orders GROUP BY 1 ORDER BY 1")
    assert json.loads(read.result) == {"columns": ["region", "total"], "rows": [["north", 30], ["south", 30]]}
    assert (read.query.source, read.query.table.rows) == ("shop", [["north", 30], ["south", 30]])
    assert await shop.state() == before


async def test_the_connection_changes_nothing_without_the_guard(shop):
    before = await shop.state()
    database = import_module(DRIVERS[shop.dialect]).create(SqlSettings(**shop.source()))
    async with aclosing(database):
        for sql in writes(shop):
            with suppress(WriteRefused, Mistake, SourceFailure):
                await database.read(sql, ADA, 10)
        with pytest.raises(WriteRefused):
            await database.read("DELETE FROM orders RETURNING id", ADA, 10)
        with pytest.raises(Mistake):
            await database.read("SELECT * FROM scratch", ADA, 10)
    assert await shop.state() == before


async def test_rows_text_and_time_are_limited(shop):
    many = COUNTING.format(500) + "SELECT i, 'some text' FROM n"
    async with toolbox_of(shop.source(max_rows=50, max_result_characters=200, timeout_seconds=0.5)) as toolbox:
        result = await query(toolbox, many)
        endless = await query(toolbox, COUNTING.format(10**15) + "SELECT count(*) FROM n")
        assert (await query(toolbox, "SELECT 1")).status == "ran"
    assert (len(result.query.table.rows), result.query.table.truncated) == (50, True)
    assert "first 50 rows" in result.result and "[Cut: the first 200 of" in result.result
    assert endless.status == "error" and "time limit of 0.5 seconds" in endless.result


async def test_long_values_are_cut_and_so_is_a_table_of_them(sqlite):
    async with toolbox_of(sqlite.source()) as toolbox:
        table = (await query(toolbox, COUNTING.format(500) + "SELECT hex(zeroblob(15000)) FROM n")).query.table
    assert (len(table.rows), table.truncated) == (50, True)
    assert "the first 20,000 of 30,000 characters" in table.rows[0][0]


async def test_cells_are_plain_json(shop):
    sql, cells = {
        "sqlite": (
            "1e999, x'00ff', 'a' || char(0), CAST(x'ff' AS TEXT)",
            ["inf", "\\x00ff", "a\ufffd", "\ufffd"],
        ),
        "duckdb": ("'nan'::double, 1.50, DATE '2024-01-02', [1.5]", ["nan", 1.5, "2024-01-02", "[1.5]"]),
        "postgres": ("'nan'::numeric, 9007199254740993.0, true, NULL", ["nan", 9007199254740993, True, None]),
    }[shop.dialect]
    async with toolbox_of(shop.source()) as toolbox:
        assert (await query(toolbox, f"SELECT {sql}")).query.table.rows == [cells]


async def test_many_runs_at_once_each_get_their_own_rows(shop):
    async with sources_of({"shop": shop.source(max_calls=3)}) as sources:
        tables = await asyncio.gather(*(sources.reference("shop", f"SELECT {n}", ADA) for n in range(40)))
        if shop.dialect == "postgres":
            connections = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            assert (await sources.reference("shop", connections, ADA)).rows[0][0] <= 3
    assert [table.rows for table in tables] == [[[n]] for n in range(40)]


async def test_a_reference_query_fails_with_its_cause(sqlite):
    causes = {
        "SELECT nope FROM orders": "no such column: nope",
        "DELETE FROM orders": "must only read",
        "SELECT * FROM orders": "more than the 2 rows",
    }
    async with sources_of({"shop": sqlite.source(max_rows=2)}) as sources:
        for sql, cause in causes.items():
            with pytest.raises(SourceFailure, match=cause):
                await sources.reference("shop", sql, ADA)


async def test_a_source_that_cannot_be_opened_is_unavailable_and_gives_no_secret_away(tmp_path):
    (tmp_path / "hunter2.txt").write_text("not a database " * 100)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        urls = [f"postgresql://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/db"]
        urls += [f"{kind}:///{tmp_path}/hunter2.{end}" for kind in ("sqlite", "duckdb") for end in ("db", "txt")]
        for url in urls:
            async with sources_of({"shop": {"kind": "sql", "url": url}}) as sources:
                with pytest.raises(Unavailable, match="The source shop failed") as failure:
                    await sources.list_tools(["shop"], "analytical", ADA)
            assert "hunter2" not in str(failure.value) and "127.0.0.1" not in str(failure.value)
    assert [path.name for path in tmp_path.iterdir()] == ["hunter2.txt"]


async def test_a_locked_or_vanished_file_fails_the_run_and_is_not_the_models_mistake(sqlite):
    [path] = sqlite.directory.iterdir()
    async with toolbox_of(sqlite.source(timeout_seconds=0.2)) as toolbox:
        with closing(sqlite3.connect(path)) as writer, pytest.raises(SourceFailure, match="locked"):
            writer.execute("BEGIN EXCLUSIVE")
            await query(toolbox, "SELECT * FROM orders")
        path.unlink()
        with pytest.raises(SourceFailure, match="unable to open"):
            await query(toolbox, "SELECT * FROM orders")


async def test_a_function_that_writes_is_planned_and_a_dropped_connection_is_replaced(postgres):
    await execute(postgres.url, "CREATE FUNCTION tidy() RETURNS void AS 'DELETE FROM orders' LANGUAGE sql")
    async with toolbox_of(postgres.source()) as toolbox:
        assert (await query(toolbox, "SELECT tidy()")).status == "planned"
        [[backend]] = (await query(toolbox, "SELECT pg_backend_pid()")).query.table.rows
        await execute(postgres.url, f"SELECT pg_terminate_backend({backend})")
        assert (await query(toolbox, "SELECT count(*) FROM orders")).query.table.rows == [[3]]


async def test_queries_run_as_the_role_of_who_started_the_test(postgres):
    north, south = (Person(f'{uuid.uuid4().hex} "{side}"', "local") for side in ("north", "south"))
    roles = ['"{}"'.format(person.user.replace('"', '""')) for person in (north, south)]
    await execute(
        postgres.url,
        f"""CREATE ROLE {roles[0]}; CREATE ROLE {roles[1]}; GRANT SELECT ON orders TO {", ".join(roles)};
            ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
            CREATE POLICY own ON orders USING (strpos(current_user, region) > 0)""",
    )
    try:
        async with sources_of({"shop": postgres.source(role="{user}", max_calls=1)}) as sources:
            for person, ids in [(north, [[1], [2]]), (south, [[3]]), (north, [[1], [2]])]:
                assert (await sources.reference("shop", "SELECT id FROM orders", person)).rows == ids
            for stranger in ("nobody", "none", "x" * 64):
                with pytest.raises(SourceFailure, match="could not switch to the role"):
                    await sources.reference("shop", "SELECT id FROM orders", Person(stranger, "local"))
    finally:
        await execute(postgres.url, f"DROP OWNED BY {', '.join(roles)}; DROP ROLE {', '.join(roles)}")


async def test_wide_rows_are_not_fetched_past_what_is_kept(postgres):
    """The 200th row cannot be computed, so fetching that far fails."""
    sql = "SELECT repeat('x', 100000), 1 / (200 - n) FROM generate_series(1, 1000) n"
    async with toolbox_of(postgres.source()) as toolbox:
        table = (await query(toolbox, sql)).query.table
    assert (len(table.rows), table.truncated) == (50, True)


async def test_a_huge_value_is_not_read_and_the_next_query_runs(postgres, monkeypatch):
    monkeypatch.setattr("app.engine.sources.postgres.MAX_REPLY_BYTES", 1_000_000)
    async with toolbox_of(postgres.source(max_calls=1)) as toolbox:
        for sql in ("SELECT repeat('x', 2000000)", "SELECT repeat('x', 2000000)::int"):
            refused = await query(toolbox, sql)
            assert (refused.status, "Select less" in refused.result) == ("error", True)
        read = await query(toolbox, "SELECT repeat('x', 600000) FROM generate_series(1, 3)")
    assert len(read.query.table.rows) == 3


async def test_a_url_that_requires_channel_binding_reaches_no_server_that_cannot_prove_itself(postgres):
    url = f"{postgres.url}?sslmode=prefer&channel_binding="
    await (await asyncpg.connect(**connect_arguments(f"{url}prefer", 5))).close()
    with pytest.raises(OSError, match="SSL"):
        await asyncpg.connect(**connect_arguments(f"{url}require", 5))


async def test_duckdb_keeps_within_its_memory(duckdb):
    async with toolbox_of(duckdb.source(max_memory_mb=32)) as toolbox:
        with pytest.raises(SourceFailure, match="max_memory_mb of 32"):
            await query(toolbox, "SELECT repeat('x', 1500000) || n FROM range(100) t(n)")
