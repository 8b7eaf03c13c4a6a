"""A suite over a folder of skills."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from app.domain.base import JsonObject
from app.domain.errors import BadInput
from app.domain.grading.tasks import Question, Task
from app.domain.skills.text import SkillPackage
from app.domain.suite.changes import as_listed
from app.domain.testing.views import EstimateView
from app.formats.readers.documents import Loaded, T, naming
from app.formats.readers.tasks import AllLeftOut
from skilltrial.actions.bench import save_tasks, task_limits
from skilltrial.actions.running import TestCommand
from skilltrial.client.mind import DESCRIPTION_LENGTH, CommandMind, MindFiles
from skilltrial.client.starting import LocalTest
from skilltrial.client.workspaces import calls_for_workspace
from skilltrial.inputs.baselines import Against
from skilltrial.inputs.evals import load_questions, load_tasks
from skilltrial.inputs.files import note_broken_links, read_skills
from skilltrial.status import ExitStatus
from skilltrial.terminal.screen import Screen


@dataclass(frozen=True, slots=True)
class LocalSuite(LocalTest):
    against: Against
    repeats: int
    earlier: dict[str, SkillPackage]
    """By name, the baseline's skills."""
    tasks: dict[str, list[Task]]
    """By name, for the skills that are new or changed."""
    questions: dict[str, list[Question]]

    def prepare(self, mind: CommandMind) -> JsonObject:
        for name, tasks in self.tasks.items():
            save_tasks(mind, name, tasks)
        for name, questions in self.questions.items():
            mind.api.put(f"/skills/{mind.ids[name]}/questions", {"questions": [q.model_dump() for q in questions]})
        since = {
            skill_id: mind.revisions[skill_id] - (name in self.tasks)
            for name, skill_id in mind.ids.items()
            if name in self.earlier
        }
        return {
            "kind": "suite",
            "skill_id": None,
            "skill_ids": list(mind.ids.values()),
            "since": since if self.against.other else None,
            "compare_with": self.against.compare_with(has_previous=bool(self.against.other)),
            "repeats": self.repeats,
        }

    def is_untouched(self, mind: CommandMind, estimate: EstimateView) -> bool:
        own = {task.model_dump_json(exclude={"title"}) for tasks in self.tasks.values() for task in tasks}
        asked = {(each.text, each.should_load) for questions in self.questions.values() for each in questions}
        has_own_tasks = all(task.model_dump_json(exclude={"title"}) in own for task in estimate.tasks)
        return has_own_tasks and all((each.text, each.should_load) in asked for each in estimate.questions)

    def compares_models(self) -> bool:
        return True

    def needs_workspace(self, files: MindFiles) -> bool:
        return any(calls_for_workspace(pair, tasks) for pair in files.tested if (tasks := self.tasks.get(pair[1].name)))

    def limits(self) -> dict[str, int]:
        return task_limits(*self.tasks.values()) | {"max_questions": max(map(len, self.questions.values()), default=0)}

    def facts(self) -> dict[str, str]:
        return {"Previous": self.against.other or ""}


def suite(runner: TestCommand, tasks_file: Path | None, baselines: Sequence[str], request: JsonObject) -> ExitStatus:
    folder, against = runner.subject.path, Against.of(baselines)
    if tasks_file or request["only_tasks"] or request["only_failed"]:
        raise BadInput(f"--tasks, --task and --failed are for one skill, and {folder} is a folder of skills.")
    skills, earlier = read_skills(folder, against.folders), against.read_all(folder)
    same = {s.name for s in skills.values() if s.name in earlier and earlier[s.name].reads_like(s)}
    pairs = [(None if skill.name in same else earlier.get(skill.name), skill) for skill in skills.values()]
    if not pairs:
        raise BadInput(f"{folder} holds no skills but the baseline's.")
    # Questions matter only when the list of skills reads differently, and then any skill's may.
    is_relisted = any(
        as_listed(earlier.get(skill.name), DESCRIPTION_LENGTH) != as_listed(skill, DESCRIPTION_LENGTH)
        for skill in skills.values()
    )
    tasks, questions = {}, {}
    for path, skill in skills.items():
        if skill.name not in same:
            Screen(stderr=True).notes(f"{path}: {note}" for note in note_broken_links(skill, path))
            tasks[skill.name] = _of_skill(skill, load_tasks, path)
        if is_relisted:
            questions[skill.name] = _of_skill(skill, load_questions, path)
    files = replace(
        runner.subject.around(list(skills.values()), against.folders),
        suite=f"{folder.resolve().name[:100]} suite",
        previous=pairs[0][0],
        also_tested=tuple(pairs[1:]),
    )
    runner = replace(runner, workspace=runner.workspace.hiding(*against.folders))
    return runner.run(files, LocalSuite(against, request["repeats"], earlier, tasks, questions))


def _of_skill(
    skill: SkillPackage, load: Callable[[SkillPackage, Path, None], Loaded[list[T]] | None], path: Path
) -> list[T]:
    """Every skill's files have the same names, so notes and errors say whose they are."""
    with naming(str(path)):
        try:
            found = load(skill, path, None)
        except AllLeftOut as refusal:  # which must not keep the other skills from being tested
            found = Loaded([], [refusal.detail])
    Screen(stderr=True).notes(f"{path}: {note}" for note in (found.notes if found else ()))
    return found.value if found else []
