"""Times features through each interface that has them: python -m benchmarks.features [FEATURE...]"""

import argparse
import asyncio
import json
import secrets
import shutil
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import async_playwright

from app.domain.base import JsonObject
from app.formats.renderers import FORMATS
from benchmarks.features import inputs
from benchmarks.features.inputs import Skill
from benchmarks.features.ways import Ways
from benchmarks.service.client import connect, seconds_of, token
from benchmarks.service.deployment import Installation, Unmeasured, simulated_model

Seconds = list[float | None]
"""Through the API, the command line and the console. None where that has no such feature."""


@dataclass(frozen=True, slots=True)
class Test:
    sizes: tuple[list[Skill], list[Skill]]
    request: JsonObject = field(default_factory=dict)
    options: tuple[str, ...] = ()
    form: dict[str, str | None] | None = field(default_factory=dict)
    """The fields to fill, or with None to tick."""
    after_a_benchmark: bool = False


_USUAL = ([Skill(3)], [Skill(100)])
TESTS = {
    "reuse": Test(_USUAL, {"reuse": True}, (), {"reuse": None}, after_a_benchmark=True),
    "failed": Test(_USUAL, {"only_failed": True}, ("--failed", "--fresh"), {"only_failed": None}, True),
    "task": Test(_USUAL, {"only_tasks": [2]}, ("--task=2",), None),
    "models": Test(_USUAL, {"models": ["old", "new"]}, ("--model=old", "--model=new"), {"models": "old\nnew"}),
    "workspace": Test(([Skill(3, files_made=1)], [Skill(20, files_made=100)]), options=("--workspace",)),
    "user": Test(([Skill(3, has_user=True)], [Skill(100, has_user=True)])),
    "suite": Test(([Skill(questions=6)] * 2, [Skill(questions=6)] * 40), {"kind": "suite"}),
    "ablation": Test(([Skill(3)], [Skill(10, sections=25)]), {"kind": "ablation"}),
    "trigger": Test(
        ([Skill(questions=10)], [Skill(questions=500)]),
        {"kind": "trigger", "compare_with": "previous"},
        ("--against=earlier",),
        {"compare_with": "previous"},
    ),
}


async def run_test(test: Test, ways: Ways, large: bool) -> dict[str, Seconds]:
    request, skills = {"kind": "benchmark", **test.request}, test.sizes[large]
    kind, folder = request["kind"], ways.write(skills)
    command = {"ablation": "ablate", "trigger": "trigger"}.get(kind, "bench"), "skills" if skills[1:] else folder
    first, second = [await ways.add_mind(skills, revised=kind == "trigger") for _ in range(2)]
    if test.after_a_benchmark:
        await ways.command(*command, "--yes")
        for mind in (first, second):
            await ways.by_api(mind, {"kind": "benchmark"})
    ended = [await ways.by_api(first, request), await ways.by_command(*command, *test.options)]
    ended.append(None if test.form is None else await ways.by_console(second, kind, test.form))
    runs = {each.runs for each in ended if each}
    if len(runs) > 1:
        raise Unmeasured(f"the interfaces made different numbers of runs: {runs}")
    return {f"{max(runs):,} runs": [each and each.seconds for each in ended]}


async def check_judge(ways: Ways, large: bool) -> dict[str, Seconds]:
    return {} if large else {"its fixed runs": [None, await seconds_of(ways.command("check-judge")), None]}


async def import_suite(ways: Ways, large: bool) -> dict[str, Seconds]:
    count = 1000 if large else 5
    file = ways.save("promptfooconfig.yaml", inputs.promptfoo_suite(count))
    first, second = [await ways.add_mind([Skill(0)]) for _ in range(2)]
    seconds = [
        await seconds_of(ways.api.post(f"/v1/skills/{first.skill}/tasks/import?filename=a.yaml", file.read_bytes())),
        await seconds_of(ways.command("validate", file)),
        await ways.upload(f"{second.page}/tasks", "Tasks file", file, "Import", f"Case {count - 1}"),
    ]
    return {f"{count:,} promptfoo tests": [*seconds]}


async def import_logs(ways: Ways, large: bool) -> dict[str, Seconds]:
    file, folder = ways.save("log.jsonl", inputs.claude_code_log(150 if large else 1)), ways.write([Skill()])
    first, second = [await ways.add_mind([Skill()]) for _ in range(2)]
    seconds = [
        await seconds_of(ways.api.post(f"/v1/minds/{first.id}/sessions", file.read_bytes())),
        await seconds_of(ways.command("sessions", folder, file)),
        await ways.upload(f"/minds/{second.id}/sessions", "Sessions file", file, "Upload", "0 replaced"),
    ]
    return {f"{file.stat().st_size / 1e6:.1f} MB": [*seconds]}


async def import_questions(ways: Ways, large: bool) -> dict[str, Seconds]:
    count = 2000 if large else 20
    file, mind = ways.save("questions.csv", inputs.questions_csv(count)), await ways.add_mind([Skill()])
    seconds = [
        await seconds_of(ways.api.post("/v1/questions/parse?filename=a.csv&skill_name=a", file.read_bytes())),
        await seconds_of(ways.command("validate", file)),
        await ways.upload(f"{mind.page}/trigger", "Add questions from a file", file, "Add from", "were added"),
    ]
    return {f"{count:,} rows": [*seconds]}


async def export(ways: Ways, large: bool) -> dict[str, Seconds]:
    skills, rows = [Skill(200 if large else 3)], {}
    own = await ways.by_command("bench", ways.write(skills))
    test = await ways.by_api(await ways.add_mind(skills), {"kind": "benchmark"})
    for name, form in FORMATS.items():
        rows[f"{test.runs:,} runs as {name}"] = [
            await seconds_of(ways.api.fetch("GET", f"/v1/tests/{test.id}/export?format={name}")),
            await seconds_of(ways.command("export", own.id, f"--format={name}", "--output=exported")),
            await ways.download(f"/tests/{test.id}", "Export", form.name),
        ]
    return rows


async def review(ways: Ways, large: bool) -> dict[str, Seconds]:
    count = 500 if large else 1
    test = await ways.by_api(await ways.add_mind([Skill(1, files_made=count)]), {"kind": "benchmark"})
    seconds = [
        await seconds_of(ways.api.get(f"/v1/tests/{test.id}/runs?task=0")),
        None,
        await seconds_of(ways.open(f"/tests/{test.id}/review/0", f"Download {count + 1} files")),
    ]
    return {f"runs that make {count + 1} files": seconds}


FEATURES: dict[str, Callable[[Ways, bool], Awaitable[dict[str, Seconds]]]] = {
    **{name: partial(run_test, test) for name, test in TESTS.items()},
    "check-judge": check_judge,
    "import-suite": import_suite,
    "import-logs": import_logs,
    "import-questions": import_questions,
    "export": export,
    "review": review,
}


async def measure(site: Installation, features: list[str], screenshots: Path | None) -> None:
    sources = json.dumps({"scratch": {"kind": "workspace", "organisations": ["load"]}})
    serving = site.process("serve", sources=sources, max_tasks=1000, max_questions=2000)
    async with serving as server, connect(server.url, site.secret) as api, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page(base_url=server.url)
        page.set_default_timeout(60_000)
        await page.goto(f"/sign-in#{token(site.secret)}")
        await page.wait_for_url("/")
        warm = Ways(site, api, page)
        await warm.by_console(await warm.add_mind([Skill()]), "benchmark", {})
        print("| feature | input | API | command line | console |\n| --- | --- | --- | --- | --- |")
        for feature, large in ((feature, large) for feature in features for large in (False, True)):
            ways = Ways(replace(site, directory=site.directory / f"{feature}-{large}"), api, page)
            for size, seconds in (await FEATURES[feature](ways, large)).items():
                cells = ("" if each is None else f"{each:.2f} s" for each in seconds)
                print(f"| {' | '.join([feature, size, *cells])} |", flush=True)
            if screenshots:
                await page.screenshot(path=screenshots / f"{feature}-{'large' if large else 'small'}.png")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.features", description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(FEATURES))
    parser.add_argument("--screenshots", type=Path, metavar="FOLDER", help="for the console's last page in each")
    options = parser.parse_args()
    if unknown := set(options.features) - set(FEATURES):
        parser.error(f"no such feature: {', '.join(unknown)}")
    with TemporaryDirectory() as directory, simulated_model() as model:
        site = Installation(Path(directory), model, secrets.token_hex(32), None, None)
        try:
            asyncio.run(measure(site, options.features or list(FEATURES), options.screenshots))
        except Unmeasured as cause:
            sys.exit(f"NOT MEASURED: {cause}")


if __name__ == "__main__":
    main()
