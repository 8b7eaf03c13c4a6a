"""Each large operation at its usual size and at ten times that."""

import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from app.formats.renderers import FORMATS
from benchmarks.service import samples
from benchmarks.service.client import Client, connect
from benchmarks.service.deployment import Installation
from benchmarks.service.prober import LongestWait, probing
from benchmarks.service.report import Row, Table, ms

TASKS, CASES, SESSIONS, SKILL_WORDS = 10, 1000, 5000, 1500
SLOWEST_GROWTH = 15
"""Ten times the input may take so many times as long: a single timing is that noisy."""
_CRITERION = {"rule_id": "euros", "kind": "output-property", "description": "The total is in euros.", "weight": 2}


class Timing(NamedTuple):
    seconds: float
    stall: float
    """The longest that another request waited meanwhile."""


@dataclass(slots=True)
class Round:
    api: Client
    longest_wait: LongestWait
    scale: int = 1
    timings: dict[str, Timing] = field(default_factory=dict)

    async def time(self, name: str, request: Awaitable[Any]) -> Any:
        await self.longest_wait()
        began = time.perf_counter()
        reply = await request
        timing = Timing(time.perf_counter() - began, await self.longest_wait())
        self.timings[name] = min(timing, self.timings.get(name, timing))
        return reply

    async def read(self, name: str, path: str) -> None:
        for _ in range(2):
            await self.time(name, self.api.fetch("GET", path))


async def measure(site: Installation) -> bool:
    table = Table("operation, at its usual size", "usual", "ten times", "longest stall of others")
    serving = site.process("serve", max_tasks=100, max_model_calls=64)
    async with serving as server, connect(server.url, site.secret) as api, probing(server.url) as longest_wait:
        for steps in (_skills, _benchmarks, _corpora, _sessions):
            await table.add(steps.__name__.strip("_"), _compare(Round(api, longest_wait), steps))
    return table.all_met


async def _compare(usual: Round, steps: Callable[[Round, str], Awaitable[None]]) -> list[Row]:
    large = Round(usual.api, usual.longest_wait, scale=10)
    for number, round_ in enumerate((usual, usual, large)):
        await steps(round_, f"growth{steps.__name__}-{number}")
    return [
        Row(
            [name, ms(usual.timings[name].seconds), ms(timing.seconds), ms(timing.stall)],
            timing.seconds <= SLOWEST_GROWTH * usual.timings[name].seconds,
        )
        for name, timing in large.timings.items()
    ]


async def _skills(round_: Round, mind: str) -> None:
    api, skill = round_.api, await samples.add_skill(round_.api, mind)
    text = samples.skill_file(samples.body_with_appendix(SKILL_WORDS * round_.scale)).encode()
    await round_.time(f"import a skill of {SKILL_WORDS:,} words", api.post(f"/v1/minds/{mind}/skills/import", text))
    await round_.read("export it", f"/v1/skills/{skill}/export")
    tasks = json.dumps({"tasks": samples.tasks(TASKS * round_.scale)}).encode()
    await round_.time(f"import {TASKS} tasks", api.post(f"/v1/skills/{skill}/tasks/import", tasks))
    await round_.read("export them", f"/v1/skills/{skill}/tasks/export")
    await round_.read("console: the skill", f"/minds/{mind}/skills/{skill}")
    await round_.read("console: its tasks", f"/minds/{mind}/skills/{skill}/tasks")


async def _benchmarks(round_: Round, mind: str) -> None:
    skill = await samples.add_skill(round_.api, mind, TASKS * round_.scale)
    test = await _start(round_, mind, f"a benchmark of {TASKS * 10} runs", "benchmark", skill_id=skill, repeats=5)
    await _read_test(round_, test, "benchmark")
    for name in FORMATS:
        await round_.read(f"export the benchmark as {name}", f"/v1/tests/{test}/export?format={name}")


async def _corpora(round_: Round, mind: str) -> None:
    api, skill = round_.api, await samples.add_skill(round_.api, mind)
    upload = partial(api.post, f"/v1/skills/{skill}/corpora", samples.corpus(CASES * round_.scale))
    corpus = (await round_.time(f"import a corpus of {CASES:,} cases", upload()))["id"]
    await round_.time("import it again", upload())
    await round_.read("a page of its cases", f"/v1/corpora/{corpus}/cases?after=500")
    await round_.read("export the corpus", f"/v1/corpora/{corpus}/export")
    await round_.read("console: the corpus", f"/corpora/{corpus}")
    request = {"skill_id": skill, "corpus_id": corpus}
    first, test = [await _start(round_, mind, "a trigger test on it", "trigger", **request) for _ in range(2)]
    await _read_test(round_, test, "trigger test")
    await round_.read("compare two trigger tests", f"/v1/tests/{test}/comparison?against={first}")
    for name in ("json", "html"):
        await round_.read(f"export the trigger test as {name}", f"/v1/tests/{test}/export?format={name}")


async def _sessions(round_: Round, mind: str) -> None:
    api, skill = round_.api, await samples.add_skill(round_.api, mind)
    sessions = samples.sessions(SESSIONS * round_.scale)
    await round_.time(f"upload {SESSIONS:,} sessions", api.post(f"/v1/minds/{mind}/sessions", sessions))
    await round_.read("a page of sessions", f"/v1/minds/{mind}/sessions")
    await round_.read("a page of those that loaded a skill", f"/v1/minds/{mind}/sessions?skill={samples.NAME}")
    await round_.read("console: the sessions", f"/minds/{mind}/sessions")
    await api.put(f"/v1/skills/{skill}/eval-spec", {"criteria": [_CRITERION]})
    await _start(round_, mind, "an evaluation over them", "evaluation", skill_id=skill)
    sample = {"name": "sample", "rule": {"size": CASES * round_.scale}}
    drawn = await round_.time(f"sample {CASES:,} of them", api.post(f"/v1/skills/{skill}/corpora/sample", sample))
    corpus = f"/v1/corpora/{drawn['id']}"
    await round_.read("the labelling queue", f"{corpus}/queue")
    await round_.read("console: labelling", f"/corpora/{drawn['id']}/label")
    for case in (await api.get(f"{corpus}/queue"))["items"]:
        await round_.time("save a label", api.put(f"{corpus}/labels/{case['id']}", {"expect_skill": True}))
    await round_.time("save a version", api.post(f"{corpus}/versions"))


async def _start(round_: Round, mind: str, name: str, kind: str, **request: object) -> str:
    estimate = await round_.time(f"estimate {name}", round_.api.estimate(mind, {"kind": kind, **request}))
    test: str = await round_.time(f"start {name}", round_.api.confirm(mind, estimate))
    await round_.api.finish(test)
    return test


async def _read_test(round_: Round, test: str, kind: str) -> None:
    await round_.read(f"the {kind}'s result", f"/v1/tests/{test}")
    await round_.read(f"a page of the {kind}'s runs", f"/v1/tests/{test}/runs")
    await round_.read(f"review one subject of the {kind}", f"/v1/tests/{test}/runs?task=7")
    await round_.read(f"console: the {kind}'s result", f"/tests/{test}")
    await round_.read(f"console: review in the {kind}", f"/tests/{test}/review/7")
