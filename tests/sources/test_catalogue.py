import json
from contextlib import aclosing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.errors import BadInput
from app.domain.sql.dialects import DIALECTS
from app.domain.sql.guard import judge_sql
from app.engine.sources import Person, SourceFailure, Sources
from app.settings import Settings, load_settings
from tests.sources.conftest import ADA, sources_of
from tests.sources.statements import COMMON_READS, READS, WRITES

SOURCES = {
    "shop": {"kind": "sql", "url": "sqlite:///shop.db"},
    "lake": {"kind": "sql", "url": "duckdb:///lake.duckdb"},
    "crm": {"kind": "mcp", "command": ["crm"]},
}
WORDS = sorted({word for table in (READS, WRITES) for sqls in table.values() for s in sqls for word in s.split()})
dialects = st.sampled_from(list(DIALECTS))


@pytest.mark.anyio
async def test_another_organisations_source_looks_like_no_source(sqlite):
    acme = Person("bo", "acme")
    async with sources_of({"ours": sqlite.source(), "theirs": sqlite.source(organisations=["acme"])}) as sources:
        assert (sources.names_for("local"), sources.names_for("acme")) == (["ours"], ["theirs"])
        for name in ("theirs", "unknown"):
            with pytest.raises(BadInput, match=f"This organisation has no source named {name}"):
                await sources.list_tools([name], "analytical", ADA)
            with pytest.raises(SourceFailure, match=f"no source named {name}"):
                await sources.reference(name, "SELECT 1", ADA)
        tools = (await sources.list_tools(["theirs"], "analytical", acme)).tools
        async with aclosing(sources.open(tools, ADA)) as toolbox:
            with pytest.raises(SourceFailure, match="no source named theirs"):
                await toolbox.call("describe_tables", {})


def test_a_reference_query_finds_its_source():
    sources = Sources(Settings(sources=SOURCES))
    assert sources.query_source(["crm", "shop"], None) == "shop"
    assert sources.query_source(["shop", "lake"], "lake") == "lake"
    for names, wanted, cause in [
        (["crm", "gone"], None, "has none"),
        (["shop", "lake"], None, "must name its source"),
        (["shop"], "lake", "cannot run on lake"),
    ]:
        with pytest.raises(BadInput, match=cause):
            sources.query_source(names, wanted)


def test_a_reference_query_must_read_even_before_its_source_is_known():
    sources = Sources(Settings(sources=SOURCES))
    for sql in [*COMMON_READS, "SELECT quantile(0.5)(amount) FROM orders", "PRAGMA table_info(orders)"]:
        sources.require_read_only(sql, None)
    for sql, source, cause in [
        ("SELECT nextval('ids')", None, "must only read, but the function nextval"),
        ("DELETE FROM orders", "unknown", "must only read"),
        ("FROM 'orders.csv'", "lake", "reads a file"),
        ("SELECT (1", "shop", "cannot be parsed: syntax error"),
        ("SELECT " + "(" * 500 + "1" + ")" * 500, None, "nested too deeply"),
        ("SELECT * FROM a" + " JOIN b" * 40, None, "too complex"),
        ("SELECT " + "date(" * 30 + "1" + ")" * 30, "shop", "too complex"),
        ("SELECT 1" + " " * 100_000, None, "longer than 100,000"),
    ]:
        with pytest.raises(BadInput, match=cause):
            sources.require_read_only(sql, source)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"kind": "sql", "url": "mysql://me:hunter2@db/shop"}, "url must start with one of"),
        ({"kind": "sql", "url": "sqlite:///hunter2", "role": "x"}, "only a PostgreSQL source"),
        (
            {"kind": "sql", "url": "postgresql://me:hunter2@db/shop", "role": "{name}"},
            "only {user} and {org}",
        ),
        ({"kind": "mcp", "url": "http://hunter2", "command": ["x"]}, "either url or command"),
        ({"kind": "mcp", "url": "http://hunter2", "readonly_tools": []}, "readonly_tools"),
    ],
)
def test_a_bad_source_is_reported_without_its_secret(monkeypatch, source, cause):
    monkeypatch.setenv("SKILLTRIAL_SOURCES", json.dumps({"shop": source}))
    with pytest.raises(BadInput, match=cause) as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


@settings(max_examples=300)
@given(st.sampled_from(WORDS + ["SELECT", "EXPLAIN", "DESC"] * 50), st.lists(st.sampled_from(WORDS)), dialects)
def test_the_guard_gives_a_reason_for_any_jumble_that_it_refuses(first, rest, dialect):
    verdict = judge_sql(" ".join([first, *rest]), dialect)
    assert (verdict.kind == "read") == (verdict.reason == "")


@given(st.data(), dialects, st.sampled_from(["", "\n", "/* SELECT */", "-- SELECT\n", "EXPLAIN ANALYZE "]))
def test_no_prefix_or_case_makes_a_read_of_a_write(data, dialect, prefix):
    write = data.draw(st.sampled_from(WRITES[dialect]))
    assert judge_sql(prefix + data.draw(st.sampled_from([write, write.lower()])), dialect).kind != "read"
