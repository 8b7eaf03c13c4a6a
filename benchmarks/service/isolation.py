"""What one test or organisation can cost the others: memory, storage, calls and tokens."""

import json
import sqlite3
from contextlib import closing

from app.domain.base import JsonObject
from benchmarks.service import samples
from benchmarks.service.client import Client, connect, seconds_of
from benchmarks.service.deployment import Installation, Unmeasured
from benchmarks.service.report import Row, Table

BUSY_MINDS = 40
_NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)"


async def measure(site: Installation) -> bool:
    table = Table("work", "target", "measured")
    for step in (_wide_rows, _neighbour, _token_cap, _large_export):
        await table.add(step.__name__.strip("_"), step(site))
    return table.all_met


async def _benchmark(api: Client, mind: str, prompt: str, sources: list[str] | None = None) -> JsonObject:
    """The request for a benchmark of one task, which the model's script obeys."""
    skill = await samples.add_skill(api, mind)
    await api.put(
        f"/v1/minds/{mind}", {"name": mind, "kind": "analytical", "instructions": "", "sources": sources or []}
    )
    task = {"title": "Obey", "prompt": prompt, "checks": [{"kind": "answer_pattern", "pattern": "euros"}]}
    return {"kind": "benchmark", "skill_id": skill, "tasks": [task], "token_cap": 10**9}


async def _wide_rows(site: Installation) -> list[Row]:
    with closing(sqlite3.connect(site.directory / "source.db")) as empty:
        empty.execute("CREATE TABLE nothing_yet (n)")
    url, text = site.database_url or f"sqlite:///{site.directory}/source.db", "hex(zeroblob(750000))"
    sql = f"{_NUMBERS} SELECT i, {'repeat(md5(i::text), 47000)' if site.database_url else text} FROM n"
    sources = json.dumps({"wide": {"kind": "sql", "url": url, "organisations": ["load"]}})
    async with site.process("serve", sources=sources) as server, connect(server.url, site.secret) as api:
        test = await api.run("wide", await _benchmark(api, "wide", f"QUERY {sql}", ["wide"]) | {"repeats": 8})
        run = (await api.get(f"/v1/tests/{test['id']}/runs"))["items"][0]
        if [call["status"] for call in run["tool_calls"]] != ["ran", "ran"]:
            raise Unmeasured("the queries did not run")
        peak = server.peak_megabytes()
    return [
        Row(["16 runs, each with two queries of 1,000 rows of 1.5 MB", "under 400 MB", f"{peak:.0f} MB"], peak < 400)
    ]


async def _neighbour(site: Installation) -> list[Row]:
    site.model.answer_in(0.4, 0.6)
    async with (
        site.process("serve") as server,
        connect(server.url, site.secret, "busy") as busy,
        connect(server.url, site.secret) as api,
    ):
        small = {"kind": "benchmark", "skill_id": await samples.add_skill(api, "small", 2)}
        alone = min([await seconds_of(api.run("small", small)) for _ in range(2)])
        tests = []
        for mind in (f"busy-{number}" for number in range(BUSY_MINDS)):
            tests.append(
                await busy.start(mind, {"kind": "benchmark", "skill_id": await samples.add_skill(busy, mind, 10)})
            )
        behind = await seconds_of(api.run("small", small))
        for test in tests:  # one that had finished would refuse, and leave the row unmeasured
            await busy.post(f"/v1/tests/{test}/stop")
        site.model.answer_in(0)
    figures = f"{behind / alone:.2f}x: {behind:.1f} s against {alone:.1f} s"
    return [Row([f"12 runs behind another organisation's {BUSY_MINDS} Minds", "under 3x", figures], behind < 3 * alone)]


async def _token_cap(site: Installation) -> list[Row]:
    cap, call = 20_000, 10_000
    async with site.process("serve") as server, connect(server.url, site.secret) as api:
        request = await _benchmark(api, "capped", f"SAY {4 * call}") | {"repeats": 20, "token_cap": cap}
        await api.fetch("GET", f"/v1/tests/{(test := await api.start('capped', request))}/events")
        ended = await api.get(f"/v1/tests/{test}")
    if ended["stop_reason"] != "token_cap":
        raise Unmeasured(f"the test did not stop at its cap: {ended['stop_detail'] or ended['status']}")
    used = ended["tokens_used"]
    return [
        Row(
            [f"a cap of {cap:,} tokens, with calls of {call:,}", "over by a call at most", f"{used:,}"],
            used <= cap + call,
        )
    ]


async def _large_export(site: Installation) -> list[Row]:
    async with site.process("serve") as server, connect(server.url, site.secret) as api:
        request = await _benchmark(api, "export", "SAY 500000")
        test = await api.run("export", request | {"tasks": request["tasks"] * 5, "repeats": 100})
    rows = []
    for form in ("json", "html", "csv"):
        async with site.process("serve") as server, connect(server.url, site.secret) as api:
            await api.get(f"/v1/tests/{test['id']}")
            before, size = server.peak_megabytes(), 0
            async for chunk in (
                await api.open("GET", f"/v1/tests/{test['id']}/export?format={form}")
            ).content.iter_any():
                size += len(chunk)
            added = server.peak_megabytes() - before
        rows.append(
            Row([f"an export as {form} of {size / 1e6:,.0f} MB", "adds under 100 MB", f"{added:.0f} MB"], added < 100)
        )
    return rows
