"""The workspace that a command gives its Mind when the skill or its tasks call for one."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from app.domain.access import LOCAL_ORGANISATION
from app.domain.benchmark.obstacles import criteria_for_a_workspace
from app.domain.errors import BadInput
from app.domain.grading.tasks import Task
from app.domain.skills.scripts import scripts_of
from app.domain.skills.text import SkillText
from app.domain.source_settings import WorkspaceSettings
from app.domain.workspace import BASH, READ_FILE, WRITE_FILE
from app.settings import Settings
from skilltrial.client.api import Api
from skilltrial.client.mind import MindFiles
from skilltrial.terminal.screen import Screen

_PREFIX = "workspace-"


@dataclass(frozen=True, slots=True)
class WorkspaceWish:
    wanted: bool | None = None
    """None leaves it to the skill and its tasks."""
    mounts: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    """Where the skill and the answers to its tests lie."""

    def __post_init__(self) -> None:
        if self.mounts and self.wanted is False:
            raise BadInput("--mount needs a workspace, so it cannot go with --no-workspace.")

    def hiding(self, *paths: Path | None) -> "WorkspaceWish":
        return replace(self, hidden=(*self.hidden, *filter(None, paths)))

    def holds(self, needed: bool) -> bool:
        return needed or bool(self.mounts) if self.wanted is None else self.wanted

    def do_without(self, cause: str) -> None:
        if self.wanted or self.mounts:
            raise BadInput(f"There can be no workspace: {cause}.")
        Screen(stderr=True).notes([f"The runs have no workspace, so they can run no script and make no file: {cause}."])


def calls_for_workspace(skills: Sequence[SkillText | None], tasks: Sequence[Task]) -> bool:
    """A version ships scripts, a task needs files, or a check expects a file, a command or a workspace's tool."""
    checks = (check for task in tasks for check in task.checks)
    tools = {getattr(check, field, None) for check in checks for field in ("tool", "before", "after")}
    versions = filter(None, skills)
    runs = any(scripts_of(skill) or any(criteria_for_a_workspace(task, skill) for task in tasks) for skill in versions)
    return runs or any(task.needs_workspace for task in tasks) or bool(tools & {BASH, READ_FILE, WRITE_FILE})


def with_own_workspace(settings: Settings, files: MindFiles, wish: WorkspaceWish) -> tuple[MindFiles, dict[str, Any]]:
    """The Mind, and the sources to add to the settings. A workspace that they declare lends its limits and mounts."""
    from app.engine.sources import SourceFailure
    from app.engine.workspace.source import create

    declared = {name: source for name, source in settings.sources.items() if source.kind == "workspace"}
    bases = (declared[name] for name in (*files.sources, *declared) if name in declared)
    base = next(bases, WorkspaceSettings(kind="workspace"))
    changes = {
        "mounts": [path.absolute() for path in (*wish.mounts, *base.mounts)],
        "hidden": [path.resolve() for path in (*wish.hidden, *base.hidden)],
        "organisations": [LOCAL_ORGANISATION],
    }
    source = base.model_copy(update=changes)
    name = _PREFIX + hashlib.sha256(source.model_dump_json().encode()).hexdigest()[:8]
    try:
        create(name, source, settings).require_sandbox()
    except SourceFailure as failure:
        wish.do_without(str(failure))
        return files, {}
    others = (each for each in files.sources if each not in declared)
    return replace(files, sources=(*others, name)), {name: source.model_dump(mode="json")}


def with_servers_workspace(api: Api, files: MindFiles, wish: WorkspaceWish) -> MindFiles:
    if wish.mounts:
        raise BadInput("A server's mounts are its operator's choice, so --mount cannot go with --server.")
    offered = api.get("/sources", kind="workspace")["items"]
    if not offered:
        wish.do_without("the server declares no source of kind `workspace` for this organisation")
    return files if set(offered) & set(files.sources) else replace(files, sources=(*files.sources, *offered[:1]))


def remember_workspaces(data_dir: Path, sources: Mapping[str, Any]) -> dict[str, Any]:
    """These sources and the workspaces of earlier commands, which `continue` needs. `serve` reads none of them."""
    folder = data_dir / "workspaces"
    saved = {file.stem: json.loads(file.read_text()) for file in folder.glob(f"{_PREFIX}*.json")}
    for name in sources.keys() - saved.keys():
        if name.startswith(_PREFIX):
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
            whole = folder / f"{name}.new"
            whole.write_text(json.dumps(sources[name]))
            whole.replace(whole.with_suffix(".json"))
    return saved | dict(sources)
