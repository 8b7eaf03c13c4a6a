"""The workspace as a source: its tools, and the sandboxes that all runs of a process share."""

import asyncio
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import Self

from app.domain.base import JsonObject
from app.domain.source_settings import WorkspaceSettings
from app.domain.testing.agents import required_strings
from app.domain.workspace import BASH, READ_FILE, WORKSPACE, WRITE_FILE, CommandResult
from app.engine.sources.base import Offer, Person, SourceFailure, SourceReply
from app.engine.workspace.archives import Archive, NotKept, pack, scan
from app.engine.workspace.folders import SharedFolders, remove_abandoned
from app.engine.workspace.mounts import Mounts
from app.engine.workspace.sandbox import Job, Sandbox
from app.settings import Settings

_ABOUT_BASH = (
    f"Run a bash command in {WORKSPACE}, which holds the request's files and is where your own go. Each command gets "
    f"a new shell with no network. Only files in {WORKSPACE} and /tmp outlast it."
)
TOOLS = {
    BASH: (_ABOUT_BASH, ("command",)),
    READ_FILE: (f"Read a text file. A relative path starts in {WORKSPACE}.", ("path",)),
    WRITE_FILE: (f"Write a text file. A relative path starts in {WORKSPACE}.", ("path", "content")),
}


@dataclass(frozen=True, slots=True)
class Ran:
    result: CommandResult
    seconds: float
    files: Archive | None = None
    """What the command left, if that was wanted and is within the limits. The caller closes it."""


class WorkspaceSource:
    def __init__(self, settings: WorkspaceSettings, private: list[Path]) -> None:
        self.settings = settings
        self.folders = SharedFolders()
        self._mounts = Mounts(settings.mounts, [*settings.hidden, *private])
        self._sandbox = Sandbox(settings, self._mounts)
        self.disk_bytes = self._sandbox.disk_bytes
        self._slots = asyncio.Semaphore(settings.max_calls)
        self._threads = ThreadPoolExecutor(settings.max_calls, "sandbox")
        self._works = False
        remove_abandoned()

    def require_sandbox(self) -> None:
        if not self._works:
            with pack({}, {}).file as nothing:
                self._sandbox.run(Job("true", nothing), threading.Event())
            self._works = True

    def session(self, person: Person) -> Self:
        return self

    async def offers(self) -> list[Offer]:
        await asyncio.to_thread(self.require_sandbox)
        limits = self.settings.model_dump(include={"timeout_seconds", "memory_mb", "disk_mb", "max_processes"})
        environment = f"{await asyncio.to_thread(self._mounts.fingerprint)} {' '.join(map(str, limits.values()))}"
        return [
            Offer(name, about, required_strings(*names), False, environment) for name, (about, names) in TOOLS.items()
        ]

    async def call(self, tool: str, arguments: JsonObject) -> SourceReply:
        raise SourceFailure("its tools run only in a chat's own workspace")

    async def aclose(self) -> None:
        """Each run closes its own workspace, and idle threads end with the process."""

    async def run(self, job: Job, *, keep: bool = False) -> Ran:
        abandoned = threading.Event()
        async with self._slots:
            running = asyncio.get_running_loop().run_in_executor(self._threads, self._run, job, keep, abandoned)
            try:
                return await asyncio.shield(running)
            except asyncio.CancelledError:
                abandoned.set()
                await asyncio.gather(running, return_exceptions=True)
                raise

    def _run(self, job: Job, keep: bool, abandoned: threading.Event) -> Ran:
        began = time.monotonic()
        saved, files = TemporaryFile() if keep else None, None  # noqa: SIM115
        try:
            result = self._sandbox.run(replace(job, saved=saved), abandoned)
            if saved and not result.limit and not abandoned.is_set():
                files = scan(saved, self.disk_bytes, self._sandbox.disk_full)
        except NotKept as limit:
            result = CommandResult(status=None, output=result.output, limit=str(limit))
        finally:
            if saved and not files:
                saved.close()
        return Ran(result, time.monotonic() - began, files)


def create(_name: str, source: WorkspaceSettings, settings: Settings) -> WorkspaceSource:
    files = [each.path for each in settings.sources.values() if each.kind == "sql" and each.dialect != "postgres"]
    files += filter(None, [os.environ.get("SKILLTRIAL_CONFIG")])
    return WorkspaceSource(source, [settings.data_dir, Path(gettempdir()), *map(Path, files)])
