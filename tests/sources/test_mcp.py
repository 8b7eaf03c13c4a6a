import asyncio
import json
import logging
import os
import socket
import sys
from contextlib import aclosing

import jwt
import mcp_types as types
import pytest

from app.domain.errors import Unavailable
from app.engine.sources import Person, SourceFailure
from app.engine.sources.credentials import Secrets
from app.engine.sources.mcp_replies import tool_reply
from tests.sources.conftest import ADA, sources_of, toolbox_of
from tests.sources.statements import CLICKHOUSE_UNREADABLE, READS, TYPOS, WRITES
from tests.support import mcp_server
from tests.support.api import wait_until
from tests.support.mcp_server import CUSTOMERS, ToolServer, text, tool

pytestmark = pytest.mark.anyio

KEY = "the key of the sources, and of nothing else"
QUERY_TOOLS = {"warehouse_query": {"argument": "query", "dialect": "clickhouse"}}


@pytest.fixture(scope="module")
def running():
    server = ToolServer()
    with server.serving() as server.url:
        yield server


@pytest.fixture
def server(running):
    vars(running).update({k: v for k, v in vars(ToolServer()).items() if k != "server"})
    return running


def source(server, **settings):
    return {"kind": "mcp", "url": server.url, "read_only_tools": ["count"], **settings}


@pytest.mark.parametrize(("trusted", "sent"), [(False, ["count"]), (True, ["find", "count"])])
async def test_only_tools_known_to_read_are_called(server, trusted, sent):
    settings = source(server, trust_annotations=trusted, read_only_tools=["count", "late"])
    async with toolbox_of(settings) as toolbox:
        server.tools += [tool("late", read_only=True)]
        server.tools[2] = tool("delete_customer", read_only=True)
        names = ["find", "count", "delete_customer", "warehouse_query", "late"]
        statuses = [(await toolbox.call(name, {"name": "Ada"})).status for name in names]
    assert statuses == ["ran" if trusted else "planned", "ran", "planned", "planned", "error"]
    assert [name for name, _ in server.calls] == sent


async def test_a_query_tool_is_sent_reads_only(server):
    statements = {
        "ran": READS["clickhouse"],
        "planned": WRITES["clickhouse"],
        "error": TYPOS + CLICKHOUSE_UNREADABLE,
    }
    settings = source(server, query_tools=QUERY_TOOLS, read_only_tools=["warehouse_query"])
    async with toolbox_of(settings) as toolbox:
        for status, table in statements.items():
            results = [await toolbox.call("warehouse_query", {"query": sql}) for sql in table]
            assert [r.query.sql for r in results if r.status == status] == table
    assert [arguments["query"] for _, arguments in server.calls] == READS["clickhouse"]


@pytest.mark.parametrize(
    ("texts", "data", "shown"),
    [
        (["Found 1."], {"name": "Ada"}, 'Found 1.\n{"name": "Ada"}'),
        (['{ "name": "Ada" }'], {"name": "Ada"}, '{ "name": "Ada" }'),
        (["Ada"], {"result": "Ada"}, "Ada"),
        (["Ada", "7"], {"result": ["Ada", 7]}, "Ada\n7"),
    ],
)
def test_structured_content_is_shown_unless_the_text_repeats_it(texts, data, shown):
    result = types.CallToolResult(content=[text(each).content[0] for each in texts], structured_content=data)
    assert tool_reply(result, Secrets([])).text == shown


async def test_a_query_tool_serves_reference_queries(server):
    records = [{"name": "Ada", "orders": 3}, {"name": "Bo", "orders": 5}]
    structured = types.CallToolResult(content=text("2 rows").content, structured_content={"result": records})
    failures = {
        "Unknown table": text({"status": "error", "message": "Unknown table"}),
        "could not be read as rows": text("| name |"),
        "could not reach the system behind it": text("[Errno 111] Connection refused", is_error=True),
    }
    async with sources_of({"shop": source(server, query_tools=QUERY_TOOLS)}) as sources:
        for reply in (text(CUSTOMERS), text(records), text({"data": records}), structured):
            server.replies["warehouse_query"] = reply
            table = await sources.reference("shop", "SELECT 1", ADA)
            assert {"columns": table.columns, "rows": table.rows} == CUSTOMERS
        for cause, reply in failures.items():
            server.replies["warehouse_query"] = reply
            with pytest.raises(SourceFailure, match=cause):
                await sources.reference("shop", "SELECT 1", ADA)


async def test_a_cell_that_is_nested_too_deeply_is_cut(server):
    server.replies["warehouse_query"] = text('[{"tree": ' + "[" * 600 + "]" * 600 + "}]")
    async with toolbox_of(source(server, query_tools=QUERY_TOOLS)) as toolbox:
        result = await toolbox.call("warehouse_query", {"query": "SELECT 1"})
    assert result.query.table.rows == [["[" * 64 + '"[Cut: nesting is limited to 64 levels.]"' + "]" * 64]]


async def test_a_query_tool_declared_with_the_wrong_argument_is_refused(server):
    wrong = {"warehouse_query": {"argument": "sql", "dialect": "clickhouse"}}
    with pytest.raises(Unavailable, match="no argument named sql"):
        async with toolbox_of(source(server, query_tools=wrong)):
            pass


async def test_names_are_kept_unless_they_clash_or_are_illegal(server, sqlite):
    long = "x" * 70
    server.tools = [tool(n) for n in ("find", "load_skill", "run_query", "a.b", "c.d", "c_d", long, long + "y")]
    async with sources_of({"crm": source(server, read_only_tools=["a.b"]), "shop": sqlite.source()}) as sources:
        tools = (await sources.list_tools(["crm", "shop", "crm"], "analytical", ADA)).tools
        async with aclosing(sources.open(tools, ADA)) as toolbox:
            await toolbox.call("a_b", {})
            assert (await toolbox.call("shop_run_query", {"sql": "SELECT 1"})).status == "ran"
    assert [t.name for t in tools] == [
        *("find", "crm_load_skill", "crm_run_query", "a_b", "crm_c_d", "c_d", "x" * 64, "crm_" + "x" * 60),
        *("shop_run_query", "describe_tables"),
    ]
    assert server.calls == [("a.b", {})]


async def test_tagged_tools_are_withheld(server):
    server.tools = [tool("search"), tool("swarm"), tool("erp")]
    tags = {"search": "web_search", "swarm": "swarm_agent", "*": "source_system"}
    async with sources_of({"crm": source(server, tags=tags)}) as sources:
        analytical = await sources.list_tools(["crm"], "analytical", ADA)
        lake = await sources.list_tools(["crm"], "lake_builder", ADA)
    assert (analytical.tools, [t.name for t in lake.tools]) == ([], ["erp"])
    assert [(s.name, s.handling) for s in lake.skipped] == [
        ("erp", "planned"),
        ("search", "not_offered"),
        ("swarm", "not_offered"),
    ]


async def test_replies_become_text_and_mistakes_become_errors(server):
    image = types.ImageContent(type="image", data="AAAA", mime_type="image/png")
    server.replies["count"] = types.CallToolResult(content=[*text("a\0b").content, image])
    server.replies["find"] = text("Nobody at https://crm.example/?k=1 has that name", is_error=True)
    async with toolbox_of(source(server, trust_annotations=True)) as toolbox:
        assert (await toolbox.call("count", {})).result == "a\ufffdb\n[Not shown: image content of type image/png]"
        errors = [await toolbox.call("find", a) for a in ({"name": "Cy"}, {}, {"name": "\ud800"})]
    assert [(error.status, error.result) for error in errors] == [
        ("error", "Nobody at [address] has that name"),
        ("error", "name is required"),
        ("error", "The arguments are not valid JSON text."),
    ]


async def test_each_run_carries_a_short_lived_token_for_its_person(server):
    async with sources_of({"crm": source(server)}, source_jwt_secret=KEY) as sources:
        tools = (await sources.list_tools(["crm"], "analytical", ADA)).tools
        for person in (ADA, Person("bo", "local")):
            async with aclosing(sources.open(tools, person)) as toolbox:
                await toolbox.call("count", {})
            token = server.headers[-1]["authorization"].removeprefix("Bearer ")
            claims = jwt.decode(token, KEY, ["HS256"], audience="crm")
            assert (claims["sub"], claims["org"], claims["exp"] - claims["iat"]) == (
                person.user,
                "local",
                300,
            )


async def test_with_no_key_set_sources_get_one_of_their_own_that_lasts(server, tmp_path):
    for _ in range(2):
        async with toolbox_of(source(server), jwt_secret=KEY, data_dir=tmp_path):
            pass
    key = tmp_path / "source-key"
    tokens = [headers["authorization"].removeprefix("Bearer ") for headers in server.headers]
    assert {jwt.decode(token, key.read_text(), ["HS256"], audience="shop")["sub"] for token in tokens} == {ADA.user}
    assert key.stat().st_mode & 0o777 == 0o600


async def test_keys_reach_neither_results_nor_logs(server, caplog):
    async def echo():
        return text(
            [
                server.headers[-1]["authorization"],
                server.headers[-1]["skilltrial-token"],
                "a-key-in-the-address",
            ]
        )

    caplog.set_level(logging.INFO)
    caplog.set_level(logging.WARNING, "uvicorn.access")
    server.replies["count"] = echo
    settings = source(
        server,
        url=server.url + "?key=a-key-in-the-address",
        headers={"Authorization": "Bearer a-key-in-the-header"},
    )
    async with toolbox_of(settings, source_jwt_secret=KEY) as toolbox:
        assert json.loads((await toolbox.call("count", {})).result) == [
            "Bearer [secret]",
            "[secret]",
            "[secret]",
        ]
    assert "a-key-in-the-address" not in caplog.text


async def test_a_password_that_is_an_ordinary_word_is_hidden_in_errors_and_left_in_data(server):
    async with toolbox_of(source(server, headers={"X-Password": "orders"})) as toolbox:
        server.replies["count"] = text("3 orders")
        assert (await toolbox.call("count", {})).result == "3 orders"
        server.replies["count"] = text("Bad password orders", is_error=True)
        assert (await toolbox.call("count", {})).result == "Bad password [secret]"


async def test_a_passing_fault_is_retried_and_a_lasting_one_fails_the_run(server):
    async with toolbox_of(source(server)) as toolbox:
        await toolbox.call("count", {})
        server.http_failures = [503]
        assert (await toolbox.call("count", {})).status == "ran"
        for status in (401, 500):
            server.http_failures = [status] * 20
            with pytest.raises(SourceFailure, match=f"shop failed: it answered with HTTP status {status}"):
                await toolbox.call("count", {})


async def test_runs_queued_behind_a_hung_source_fail_without_each_waiting(server):
    async def run():
        async with aclosing(sources.open(tools, ADA)) as toolbox:
            return await toolbox.call("count", {})

    async with sources_of({"crm": source(server)}) as patient:
        tools = (await patient.list_tools(["crm"], "analytical", ADA)).tools
    server.replies["count"] = lambda: asyncio.sleep(60)
    async with sources_of({"crm": source(server, timeout_seconds=0.5, max_calls=3)}) as sources:
        failures = await asyncio.gather(*(run() for _ in range(30)), return_exceptions=True)
        assert {str(f) for f in failures} == {"The source crm failed: it did not answer within 0.5 seconds."}
        assert len(server.calls) < 10
        server.replies["count"] = text("2")
        assert (await run()).result == "2"


async def test_a_server_that_is_not_there_is_unavailable(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        causes = {
            "could not be reached": {"url": f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/mcp"},
            "could not be started": {"command": [str(tmp_path / "hunter2")]},
            "hung up": {"command": [sys.executable, "-c", "exit('hunter2')"]},
        }
        for cause, settings in causes.items():
            with pytest.raises(Unavailable, match=cause) as failure:
                async with toolbox_of({"kind": "mcp", **settings}):
                    pass
            assert "hunter2" not in str(failure.value) and "127.0.0.1" not in str(failure.value)


@pytest.mark.parametrize("stdio", [False, True])
async def test_a_huge_reply_is_not_read_and_fails_the_run(server, stdio, monkeypatch):
    monkeypatch.setattr("app.engine.sources.mcp_limit.MAX_REPLY_BYTES", 2_000_000)
    command = {"url": None, "command": [sys.executable, mcp_server.__file__]} if stdio else {}
    async with toolbox_of(source(server) | command) as toolbox:
        for _ in range(2):
            assert "of 1,500,000 characters" in (await toolbox.call("count", {"size": 1_500_000})).result
        with pytest.raises(SourceFailure, match="its reply was over"):
            await toolbox.call("count", {"size": 3_000_000})


async def test_runs_do_not_share_a_stdio_server_and_it_ends_with_its_run():
    async def processes_of_a_run():
        async with aclosing(sources.open(tools, ADA)) as toolbox:
            return {json.loads((await toolbox.call("inspect", {})).result)["pid"] for _ in range(2)}

    settings = {"kind": "mcp", "command": [sys.executable, mcp_server.__file__], "trust_annotations": True}
    async with sources_of({"crm": settings}, source_jwt_secret=KEY) as sources:
        tools = (await sources.list_tools(["crm"], "analytical", ADA)).tools
        [first], [second] = await asyncio.gather(processes_of_a_run(), processes_of_a_run())
        assert first != second
        with pytest.raises(ProcessLookupError):
            await asyncio.to_thread(wait_until, lambda: os.kill(first, 0))


async def test_a_shared_stdio_server_is_one_process_without_our_secrets_and_is_restarted(monkeypatch):
    async def inspect(user):
        async with aclosing(sources.open(tools, Person(user, "local"))) as toolbox:
            return json.loads((await toolbox.call("inspect", {})).result)

    monkeypatch.setenv("OPENAI_API_KEY", "ours")
    command = [sys.executable, mcp_server.__file__]
    settings = {"kind": "mcp", "command": command, "env": {"THEIRS": "1"}, "trust_annotations": True, "shared": True}
    async with sources_of({"crm": settings}, source_jwt_secret=KEY) as sources:
        tools = (await sources.list_tools(["crm"], "analytical", ADA)).tools
        users = [f"user{n}" for n in range(30)]
        seen = await asyncio.gather(*map(inspect, users))
        [pid] = {reply["pid"] for reply in seen}
        os.kill(pid, 9)
        restarted = (await inspect("ada"))["pid"]
    assert [jwt.decode(".".join(r["token"]), KEY, ["HS256"], audience="crm")["sub"] for r in seen] == users
    assert "THEIRS" in seen[0]["variables"] and "OPENAI_API_KEY" not in seen[0]["variables"]
    assert restarted != pid
    with pytest.raises(ProcessLookupError):
        os.kill(restarted, 0)
