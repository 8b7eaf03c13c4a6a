"""A benchmark or an ablation of a skill's folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic_core import to_json

from app.domain.base import JsonObject
from app.domain.errors import BadInput
from app.domain.grading.tasks import Task
from app.domain.skills.text import SkillPackage
from app.domain.testing.views import EstimateView
from app.formats.readers.skill_contents import find_in_evals
from app.formats.readers.tasks import TASK_FILES
from app.formats.renderers import markdown
from skilltrial.actions.reporting import Output
from skilltrial.actions.running import TestCommand, required
from skilltrial.client.mind import CommandMind, MindFiles
from skilltrial.client.starting import LocalTest
from skilltrial.client.workspaces import calls_for_workspace
from skilltrial.inputs.baselines import Against
from skilltrial.inputs.evals import load_tasks
from skilltrial.inputs.files import note_broken_links, write_file
from skilltrial.status import ExitStatus
from skilltrial.terminal.screen import Screen

_UPLOAD = "tasks.json"
_UNCHANGED_JUNIT = (
    '<?xml version="1.0" encoding="utf-8"?>\n<testsuites><testsuite name="skilltrial" tests="1" skipped="1">'
    '<testcase classname="skilltrial" name="benchmark"><skipped message="The skill is unchanged."/></testcase>'
    "</testsuite></testsuites>\n"
)


@dataclass(frozen=True, slots=True)
class OnTasks(LocalTest):
    """A benchmark or an ablation."""

    tasks_as_json: list[str]
    """A fifth of their size as objects, and they are held for the whole test."""
    request: JsonObject
    previous: str | None = None
    """Where the previous version came from."""

    @property
    def tasks(self) -> list[Task]:
        return [Task.model_validate_json(task) for task in self.tasks_as_json]

    def prepare(self, mind: CommandMind) -> JsonObject:
        save_tasks(mind, next(iter(mind.ids)), self.tasks)
        return self.request

    def is_untouched(self, mind: CommandMind, estimate: EstimateView) -> bool:
        planned, own = [task.model_dump_json() for task in estimate.tasks], self.tasks_as_json
        if self.request.get("only_failed"):
            return set(planned) <= set(own)
        numbers = self.request.get("only_tasks")
        return planned == [task for number, task in enumerate(own, 1) if not numbers or number in numbers]

    def compares_models(self) -> bool:
        return bool(self.request["kind"] == "benchmark")

    def needs_workspace(self, files: MindFiles) -> bool:
        return calls_for_workspace([files.skill, files.previous], self.tasks)

    def limits(self) -> dict[str, int]:
        return task_limits(self.tasks)

    def facts(self) -> dict[str, str]:
        return {"Previous": self.previous or ""}


def bench(runner: TestCommand, tasks_file: Path | None, baselines: Sequence[str], request: JsonObject) -> ExitStatus:
    against = Against.of(baselines)
    files, previous = runner.subject.read(against.folders), against.read(runner.subject.path)
    if against.other and previous is None:
        Screen(stderr=True).notes([f"The skill is absent from {against.other}, so it is compared with `without`."])
    if against.other and previous and previous.reads_like(files.skill):
        return _unchanged(files.skill.name, against.other, runner.output)
    tasks = _required_tasks(files.skill, runner.subject.path, tasks_file)
    request = {"kind": "benchmark", "compare_with": against.compare_with(has_previous=bool(previous)), **request}
    runner = replace(runner, workspace=runner.workspace.hiding(tasks_file, *against.folders))
    return runner.run(files.after(previous), OnTasks(tasks, request, against.other if previous else None))


def ablate(runner: TestCommand, tasks_file: Path | None, request: JsonObject) -> ExitStatus:
    files = runner.subject.read()
    tasks = _required_tasks(files.skill, runner.subject.path, tasks_file)
    runner = replace(runner, workspace=runner.workspace.hiding(tasks_file))
    return runner.run(files, OnTasks(tasks, {"kind": "ablation", **request}))


def save_tasks(mind: CommandMind, skill_name: str, tasks: list[Task]) -> None:
    path = f"/skills/{mind.ids[skill_name]}/tasks"
    if not tasks:
        mind.api.put(path, {"tasks": []})
        return
    # As an upload, since tasks with input files can be larger than a JSON request may be.
    file = to_json({"tasks": tasks})
    try:
        mind.api.request("POST", f"{path}/import", content=file, params={"filename": _UPLOAD, "replace": True})
    except BadInput as refusal:
        cause = refusal.detail.removeprefix(f"{_UPLOAD}: ")
        raise BadInput(f"The service refused the tasks of {skill_name}. {cause}") from None


def task_limits(*of_skills: list[Task]) -> dict[str, int]:
    judged = (sum(check.judged for check in task.checks) for tasks in of_skills for task in tasks)
    return {"max_tasks": max(map(len, of_skills), default=0), "max_judged_checks": max(judged, default=0)}


def _required_tasks(skill: SkillPackage, path: Path, file: Path | None) -> list[str]:
    """Each as JSON."""
    Screen(stderr=True).notes(note_broken_links(skill, path))
    source = file or next((path / name for name, _ in find_in_evals(skill, TASK_FILES)), None)
    where = (
        f"{source} is empty: it holds no tasks." if source else f"{path} has no evals/tasks.yaml or evals/evals.json."
    )
    advice = "Name a file of tasks with --tasks, or draft one with `skilltrial init`."
    return [task.model_dump_json() for task in required(load_tasks(skill, path, file), f"{where} {advice}")]


def _unchanged(name: str, baseline: str, output: Output) -> ExitStatus:
    output.screen.say((name, "bold"), f" is unchanged from {baseline}, so there is nothing to compare.")
    if output.json:
        Screen().json({"status": "unchanged", "skill_name": name, "against": baseline, "result": None})
    for form, path in output.files.items():
        write_file(path, (markdown.unchanged(name) if form == "markdown" else _UNCHANGED_JUNIT).encode())
    return ExitStatus.PASSED
