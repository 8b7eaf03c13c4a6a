"""How long /healthz waits during each of the largest legal requests."""

import io
import json
import zipfile
from collections.abc import Awaitable, Callable
from functools import partial
from random import Random

from app.domain.base import JsonObject
from benchmarks.service import samples
from benchmarks.service.client import Client, connect
from benchmarks.service.deployment import Installation
from benchmarks.service.growth import Round
from benchmarks.service.prober import probing
from benchmarks.service.report import Row, Table, ms

LONGEST_STALL = 0.25
UPLOAD_BYTES = 95_000_000


async def measure(site: Installation) -> bool:
    table = Table("request", "took", "longest wait of /healthz")
    skills = (_skill_of_texts, _skill_of_long_texts, _skill_of_one_binary)
    for steps in (
        _texts,
        _tasks,
        *skills,
        _corpus_of_requests,
        _corpus_of_chats,
        _corpus_of_calls,
        _sessions,
        _long_sessions,
    ):
        async with (
            site.process("serve") as server,
            connect(server.url, site.secret) as api,
            probing(server.url) as longest_wait,
        ):
            await api.run("warm", {"kind": "benchmark", "skill_id": await _fresh_skill(api)})
            await table.add(steps.__name__.strip("_"), _rows(Round(api, longest_wait), steps))
    return table.all_met


async def _fresh_skill(api: Client) -> str:
    await api.put("/v1/minds/warm", {"name": "warm", "kind": "analytical", "instructions": ""})
    await api.fetch("DELETE", "/v1/minds/warm")
    return await samples.add_skill(api, "warm", 1)


async def _rows(round_: Round, steps: Callable[[Round, str], Awaitable[None]]) -> list[Row]:
    await steps(round_, f"stalls{steps.__name__}")
    return [Row([name, ms(took), ms(stall)], stall < LONGEST_STALL) for name, (took, stall) in round_.timings.items()]


async def _texts(round_: Round, mind: str) -> None:
    api, skill = round_.api, await samples.add_skill(round_.api, mind, 1)
    old, new = ("\n".join(Random(seed).choices(["a", "b", "c", "d"], k=450_000)) for seed in (1, 2))
    await round_.time("save a body of 450,000 lines", api.post(f"/v1/skills/{skill}/revisions", {"body": old}))
    draft = {"kind": "benchmark", "skill_id": skill, "draft": {"body": new}}
    await round_.time("estimate a draft of it", api.estimate(mind, draft))
    task = samples.tasks(1)[0] | {"prompt": "<" + " " * 100_000 + "Close the books."}
    spaces = {"kind": "benchmark", "skill_id": await samples.add_skill(api, f"{mind}-spaces"), "tasks": [task]}
    await round_.time("run a prompt of `<` and 100,000 spaces", api.run(f"{mind}-spaces", spaces))


async def _tasks(round_: Round, mind: str) -> None:
    api, skill = round_.api, await samples.add_skill(round_.api, mind)
    queries = [f"SELECT {', '.join(f'{task}+{n}' for n in range(11_000))}" for task in range(10)]
    tasks = [
        {"title": sql[:20], "prompt": "Sum.", "checks": [{"kind": "reference_query", "sql": sql}]} for sql in queries
    ]
    await round_.time("save ten reference queries of 90 kB", api.put(f"/v1/skills/{skill}/tasks", {"tasks": tasks}))
    with_files = [samples.tasks(1)[0] | {"files": {"data.csv": samples.prose(2_400_000, 0) + "🙂"}}]
    file = json.dumps({"tasks": with_files}, ensure_ascii=False).encode()
    path = f"/v1/skills/{skill}/tasks/import?replace=true"
    for form in ("yaml", "json"):
        await round_.time(f"import a task of 19 MB as {form}", api.post(f"{path}&filename=tasks.{form}", file))
    await round_.time("export it (a task)", api.fetch("GET", f"/v1/skills/{skill}/tasks/export"))
    await round_.time("run it (a task)", api.run(mind, {"kind": "benchmark", "skill_id": skill}))
    tiny = json.dumps({"tasks": [samples.tasks(1)[0] | {"metadata": {"rows": [[]] * 499_000}}]}).encode()
    await round_.time("import a task of half a million values", api.post(f"{path}&filename=tasks.json", tiny))
    await round_.time("run it (many values)", api.run(mind, {"kind": "benchmark", "skill_id": skill}))


async def _skill_of_texts(round_: Round, mind: str) -> None:
    text = samples.prose(UPLOAD_BYTES // 499 // 8, 0).encode()
    files = {f"references/{n}.md": b"%d %s" % (n, text) for n in range(498)} | {"scripts/draw.py": b"pass"}
    await _large_skill(round_, mind, "499 texts", files)


async def _skill_of_long_texts(round_: Round, mind: str) -> None:
    lines = (f"{n},Zürich,{samples.prose(10, n % 1000)}\n" for n in range(UPLOAD_BYTES // 95))
    ledger = "".join(lines).encode()
    # An emoji at the end makes Python copy all the text before it into wider characters.
    files = {f"{n}.csv": b"%d%s" % (n, ledger[: ledger.index(b"\n", 4_900_000)]) + "🙂".encode() for n in range(9)}
    await _large_skill(round_, mind, "long texts", files | {"all.csv": ledger[:50_000_000] + " 🙂".encode()})


async def _skill_of_one_binary(round_: Round, mind: str) -> None:
    await _large_skill(round_, mind, "one binary", {"model.bin": Random(0).randbytes(UPLOAD_BYTES)})


async def _large_skill(round_: Round, mind: str, holding: str, files: dict[str, bytes]) -> None:
    api, neighbour, archive = round_.api, await samples.add_skill(round_.api, mind, 1), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for path, content in {"SKILL.md": b"---\nname: atlas\ndescription: Maps.\n---\nRead.", **files}.items():
            zipped.writestr(path, content)
    upload = partial(api.post, f"/v1/minds/{mind}/skills/import?filename=atlas.zip", archive.getvalue())
    skill = (await round_.time(f"import a skill of 95 MB in {holding}", upload()))["id"]
    own = f"/v1/skills/{skill}"
    requests = {
        "import it again": upload,
        "export it": partial(api.fetch, "GET", f"{own}/export"),
        "edit it": partial(api.post, f"{own}/revisions", {"body": "Read twice."}),
        "compare its revisions": partial(api.get, f"{own}/revisions/1/diff/2"),
        "test its neighbour": partial(api.run, mind, {"kind": "benchmark", "skill_id": neighbour}),
        "test it": partial(api.run, mind, {"kind": "benchmark", "skill_id": skill, "tasks": samples.tasks(1)}),
        "open it in the console": partial(api.fetch, "GET", f"/minds/{mind}/skills/{skill}"),
        "delete it": partial(api.fetch, "DELETE", own),
    }
    for name, request in requests.items():
        await round_.time(f"{name} ({holding})", request())


async def _corpus_of_requests(round_: Round, mind: str) -> None:
    text = samples.prose(1150, 0)
    await _large_corpus(round_, mind, "long requests", lambda n: {"request": f"{n} {text}"})


async def _corpus_of_chats(round_: Round, mind: str) -> None:
    turns = [{"role": role, "content": samples.prose(110, 0)} for role in ("user", "assistant") * 5]
    await _large_corpus(round_, mind, "chats", lambda n: {"request": samples.request_text(n), "turns": turns})


async def _corpus_of_calls(round_: Round, mind: str) -> None:
    turns = _calls(9, samples.prose(110, 0))
    await _large_corpus(round_, mind, "tool calls", lambda n: {"request": samples.request_text(n), "turns": turns})


def _calls(count: int, result: str) -> list[JsonObject]:
    calls = [{"id": str(n), "function": {"name": "read", "arguments": "{}"}} for n in range(count)]
    results = ({"role": "tool", "tool_call_id": str(n), "content": result} for n in range(count))
    return [{"role": "assistant", "tool_calls": calls}, *results]


async def _large_corpus(round_: Round, mind: str, holding: str, case: Callable[[int], JsonObject]) -> None:
    api, skill = round_.api, await samples.add_skill(round_.api, mind)
    lines = samples.json_lines({"id": f"case-{n}", "expect_skill": bool(n % 2), **case(n)} for n in range(10_000))
    upload = partial(api.post, f"/v1/skills/{skill}/corpora", lines)
    corpus = (await round_.time(f"import a corpus of 90 MB in 10,000 {holding}", upload()))["id"]
    await round_.time(f"import it again ({holding})", upload())
    await round_.time(f"export it ({holding})", api.fetch("GET", f"/v1/corpora/{corpus}/export"))
    request = {"kind": "trigger", "skill_id": skill, "corpus_id": corpus, "token_cap": 1}
    estimate = await round_.time(f"estimate a test on it ({holding})", api.estimate(mind, request))

    async def run_to_its_cap() -> None:
        await api.fetch("GET", f"/v1/tests/{await api.confirm(mind, estimate)}/events")

    await round_.time(f"start that test, and stop at its first call ({holding})", run_to_its_cap())


async def _sessions(round_: Round, mind: str) -> None:
    api, path = round_.api, f"/v1/minds/{mind}/sessions"
    await samples.add_skill(api, mind)
    await round_.time("upload 100,000 sessions, 90 MB", api.post(path, samples.sessions(100_000)))


async def _long_sessions(round_: Round, mind: str) -> None:
    asked = {"role": "user", "content": "Close the books."}
    chats = {
        "19 MB of talk": [{"role": role, "content": samples.prose(1200, 0)} for role in ("user", "assistant")] * 1000,
        "19 MB of results": [asked, *_calls(10, samples.prose(235_000, 0))],
        "30,000 messages": [{"role": role, "content": "a"} for role in ("user", "assistant")] * 15_000,
        "2,500 calls": [asked, *_calls(10, "a") * 250],
    }
    for number, (holding, messages) in enumerate(chats.items()):
        await _many_sessions(round_, f"{mind}-{number}", holding, messages)


async def _many_sessions(round_: Round, mind: str, holding: str, messages: list[JsonObject]) -> None:
    api, skill = round_.api, await samples.add_skill(round_.api, mind)
    long = json.loads(samples.sessions(1)) | {"messages": messages}
    count, path = min(40, 99_000_000 // len(json.dumps(long))), f"/minds/{mind}/sessions"
    lines = samples.json_lines(long | {"id": str(n)} for n in range(count))
    await round_.time(f"upload {count} sessions of {holding}", api.post(f"/v1{path}", lines))
    evaluation = {"kind": "evaluation", "skill_id": skill, "sample_size": 100, "token_cap": 10**9}
    requests = {
        "read one": partial(api.fetch, "GET", f"/v1{path}/0"),
        "open one in the console": partial(api.fetch, "GET", f"{path}/0"),
        "generate a spec": partial(api.post, f"/v1/skills/{skill}/eval-spec/generate", {}),
        "evaluate them": partial(api.run, mind, evaluation),
    }
    for name, request in requests.items():
        await round_.time(f"{name} ({holding})", request())
