"""The three ways to use skilltrial. The API and the console share a server, and each command starts its own."""

import asyncio
import io
import json
import secrets
import sys
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

from playwright.async_api import Page

from app.domain.base import JsonObject
from benchmarks.features.inputs import Skill
from benchmarks.service.client import Client
from benchmarks.service.deployment import Installation, Unmeasured

# The page and the button that start each kind of test.
_FORMS = {
    "benchmark": ("{page}/tasks", "Run a benchmark"),
    "ablation": ("{page}/tasks", "Run an ablation"),
    "trigger": ("{page}/trigger", "Run a trigger test"),
    "suite": ("/minds/{mind}/tests", "Run a suite"),
}


class FilledMind(NamedTuple):
    id: str
    skill: str

    @property
    def page(self) -> str:
        return f"/minds/{self.id}/skills/{self.skill}"


class TimedTest(NamedTuple):
    id: str
    runs: int
    seconds: float


class Ways:
    def __init__(self, site: Installation, api: Client, page: Page) -> None:
        self._site, self.api, self._page = site, api, page

    def save(self, path: str, content: bytes) -> Path:
        file = self._site.directory / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def write(self, skills: list[Skill]) -> str:
        """Under `skills/`, with the first one's earlier text in `earlier/`. Gives the first one's folder."""
        for number, skill in enumerate(skills):
            for path, text in skill.files(_name(number)).items():
                self.save(f"skills/{_name(number)}/{path}", text.encode())
        self.save("earlier/SKILL.md", skills[0].files(_name(0), earlier=True)["SKILL.md"].encode())
        return f"skills/{_name(0)}"

    async def add_mind(self, skills: list[Skill], *, revised: bool = False) -> FilledMind:
        mind, sources = secrets.token_hex(4), ["scratch"] * bool(skills[0].files_made)
        profile = {"name": "Finance", "kind": "analytical", "instructions": "", "sources": sources}
        await self.api.put(f"/v1/minds/{mind}", profile)
        for number, skill in enumerate(skills):
            for earlier in (True, False) if revised else (False,):
                with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
                    for path, text in skill.files(_name(number), earlier=earlier).items():
                        zipped.writestr(path, text)
                saved = await self.api.post(f"/v1/minds/{mind}/skills/import?filename=skill.zip", archive.getvalue())
        return FilledMind(mind, saved["id"])

    async def by_api(self, mind: FilledMind, request: JsonObject) -> TimedTest:
        began = time.perf_counter()
        skill = {} if request["kind"] == "suite" else {"skill_id": mind.skill}
        return _timed(await self.api.run(mind.id, skill | request), time.perf_counter() - began)

    async def by_command(self, *arguments: str) -> TimedTest:
        began = time.perf_counter()
        return _timed(json.loads(await self.command(*arguments, "--yes", "--json")), time.perf_counter() - began)

    async def by_console(self, mind: FilledMind, kind: str, fields: dict[str, str | None]) -> TimedTest:
        """From pressing the form's button, through the estimate, until the result is drawn."""
        page, (path, name) = self._page, _FORMS[kind]
        await self.open(path.format(page=mind.page, mind=mind.id), "Finance")
        await page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
        button = page.locator("button", has_text=name)
        for field, text in fields.items():
            control = page.locator("form", has=button).locator(f"[name={field}]")
            is_list = await control.evaluate("control => control.tagName === 'SELECT'")
            await (control.check() if text is None else control.select_option(text) if is_list else control.fill(text))
        began = time.perf_counter()
        await button.click()
        await page.get_by_role("dialog").locator("button", has_text="Start").click()
        await self._sees("summary", "Export")
        seconds = time.perf_counter() - began
        return _timed(await self.api.get(f"/v1/tests/{page.url.rpartition('/')[2]}"), seconds)

    async def command(self, *arguments: str | Path) -> bytes:
        self._site.directory.mkdir(exist_ok=True)
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "skilltrial", *arguments),
            env=self._site.environment(),
            cwd=self._site.directory,
            stdout=pipe,
            stderr=pipe,
        )
        output, notes = await process.communicate()
        if process.returncode not in (0, 1) or not (output or "export" in arguments):
            raise Unmeasured(f"{arguments[0]} exited {process.returncode}: {(notes + output).decode()[-500:]!r}")
        return output

    async def open(self, path: str, showing: str) -> None:
        await self._page.goto(path)
        await self._sees("body", showing)

    async def upload(self, path: str, label: str, file: Path, button: str, showing: str) -> float:
        await self.open(path, label)
        await self._page.get_by_label(label).set_input_files(file)
        began = time.perf_counter()
        await self._page.locator("button", has_text=button).first.click()
        await self._sees("body", showing)
        return time.perf_counter() - began

    async def download(self, path: str, menu: str, link: str) -> float:
        await self.open(path, menu)
        await self._page.locator("summary", has_text=menu).click()
        began = time.perf_counter()
        async with self._page.expect_download() as started:
            await self._page.locator("details.menu").get_by_text(link, exact=True).click()
        await (await started.value).path()
        return time.perf_counter() - began

    async def _sees(self, element: str, text: str) -> None:
        """Looks at every frame, where a locator would wait up to half a second between looks."""
        holds = "([name, text]) => [...document.querySelectorAll(name)].some(each => each.textContent.includes(text))"
        await self._page.wait_for_function(holds, arg=[element, text])
        await self._page.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")


def _name(number: int) -> str:
    """A word of its own, by which the simulated model tells the skills apart."""
    return f"unit{chr(97 + number // 26)}{chr(97 + number % 26)}x"


def _timed(test: JsonObject, seconds: float) -> TimedTest:
    if test["status"] != "finished" or test["result"]["standing"] == "undecided":
        raise Unmeasured(f"a test is {test['status']}: {test['stop_detail'] or test['headline']}")
    return TimedTest(test["id"], test["runs_total"], seconds)
