"""Reading skills, tasks and questions as a test would, with no model and no service."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TypeVar

from app.domain.benchmark.plan import reference_queries
from app.domain.errors import BadInput, Refusal
from app.domain.grading.tasks import Question, Task, advise
from app.domain.skills.text import SkillPackage
from app.domain.trigger.cases import cases_from_questions
from app.domain.words import counted
from app.formats.readers.cases import grouped
from app.formats.readers.documents import Loaded, naming
from app.formats.readers.skill_markdown import SKILL_FILE
from app.formats.readers.skill_rules import format_faults
from skilltrial.inputs import evals, files
from skilltrial.status import ExitStatus
from skilltrial.terminal.screen import Screen

T = TypeVar("T")


@dataclass(slots=True)
class Validation:
    path: str
    ok: bool = True
    name: str | None = None
    description: str | None = None
    tasks: int = 0
    questions: int = 0
    problems: list[str] = field(default_factory=list)
    """The errors, and whatever would skew a measurement or trouble another agent without preventing a test."""
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.ok = False
            if refusal.detail not in self.errors:
                self.errors.append(refusal.detail)
                self.problems.append(refusal.detail)

    def take(self, loaded: Loaded[list[T]] | None) -> list[T]:
        self.notes += loaded.notes if loaded else []
        return loaded.value if loaded else []


def validate(paths: Sequence[Path], *, json: bool) -> ExitStatus:
    reports = [report for path in paths for report in _reports_on(path)]
    for report in reports:
        report.notes = grouped(report.notes)
    if json:
        Screen().json([asdict(report) for report in reports])
    else:
        _show(Screen(), reports)
    return ExitStatus.PASSED if all(report.ok for report in reports) else ExitStatus.BAD_INPUT


def _reports_on(path: Path) -> list[Validation]:
    report = Validation(str(path))
    with report.catching():
        if path.is_dir():
            skills = list(files.find_skills(path))
            if not skills:
                raise BadInput(f"{path}: there is no {SKILL_FILE} in this folder, or in any below it")
            return [_skill_report(skill) for skill in skills]
        if files.is_skill_file(path) or files.is_zip(path):
            return [_skill_report(path)]
        _check_lone_file(report, path)
    return [report]


def _skill_report(path: Path) -> Validation:
    report = Validation(str(path))
    with report.catching():
        loaded = files.read_skill(path)
        skill = loaded.value
        report.name, report.description, report.notes = skill.name, skill.description, list(loaded.notes)
        with report.catching():
            _check_tasks(report, report.take(evals.load_tasks(skill, path, None)), skill.name)
        with report.catching():
            _check_questions(report, report.take(evals.load_questions(skill, path, None)))
        with report.catching():
            evals.load_spec(skill, None)
        report.problems += format_faults(skill, None if files.is_zip(path) else files.skill_folder(path).resolve().name)
        report.problems += files.note_broken_links(skill, path)
    return report


def _check_lone_file(report: Validation, path: Path) -> None:
    """A file may hold tasks, questions or both. It is at fault only if it can be read as neither."""
    files.read_file(path)
    skill, folder = _skill_around(path)
    as_tasks, as_questions = Validation(report.path), Validation(report.path)
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        with as_tasks.catching():
            _check_tasks(as_tasks, as_tasks.take(evals.load_tasks(skill, folder, path)), skill.name)
    with as_questions.catching():
        _check_questions(as_questions, as_questions.take(evals.load_questions(skill, folder, path)))
    readings = {"As tasks": as_tasks, "As questions": as_questions}
    held = [each for each in readings.values() if each.tasks or each.questions]
    if not held:
        causes = {each.errors[0]: label for label, each in readings.items() if each.errors}
        labelled = [f"{label}: {cause}" if len(causes) > 1 else cause for cause, label in causes.items()]
        raise BadInput(". ".join(labelled) or f"{path}: holds no tasks or questions")
    report.tasks, report.questions, report.ok = as_tasks.tasks, as_questions.questions, all(each.ok for each in held)
    for each in held:
        report.problems += each.problems
        report.errors += each.errors
        report.notes += each.notes


def _skill_around(path: Path) -> tuple[SkillPackage, Path]:
    """Input files and `expected_skill` are read by the skill whose evals folder the file is in."""
    try:
        folder = path.resolve().parent.parent
        return files.read_skill(folder).value, folder
    except Refusal:
        return SkillPackage(name="unnamed", description="", body=""), path.parent


def _check_tasks(report: Validation, tasks: list[Task], skill_name: str) -> None:
    report.tasks = len(tasks)
    gaps: dict[str, list[str]] = {}
    skews: dict[str, list[str]] = {}
    for number, task in enumerate(tasks, start=1):
        for advice in advise(task, skill_name):
            if advice.check is None:
                gaps.setdefault(advice.message, []).append(str(number))
            else:
                skews.setdefault(advice.message, []).append(f"task {number}, check {advice.check + 1}")
    report.problems += [f"{'; '.join(places).capitalize()}: {message}" for message, places in skews.items()]
    for message, numbers in gaps.items():
        which = "Every task" if len(numbers) == len(tasks) else f"Task{'s' * (len(numbers) > 1)} {', '.join(numbers)}"
        report.notes.append(f"{which}: {message}")
    _check_reference_queries(report, tasks)


def _check_reference_queries(report: Validation, tasks: list[Task]) -> None:
    for task, index, check in reference_queries(tasks):
        from app.engine.sources import Sources
        from app.settings import Settings

        with report.catching(), naming(f"Task {task + 1}, check {index + 1}"):
            Sources(Settings.model_construct()).require_read_only(check.sql, None)


def _check_questions(report: Validation, questions: list[Question]) -> None:
    report.questions = len(questions)
    if questions:
        cases_from_questions(questions, len(questions))


def _show(screen: Screen, reports: list[Validation]) -> None:
    for report in reports:
        mark = ("✓ ", "green") if report.ok else ("✗ ", "red")
        counts = f"{counted(report.tasks, 'task')}, {counted(report.questions, 'question')}"
        held = f"{report.name}: {counts}" if report.name else counts if report.ok else ""
        screen.say(mark, (report.path, "bold"), f"  {held}" if held else "")
        for error in report.errors:
            screen.say(("Error: ", "red"), error, indent=2)
        screen.notes((problem for problem in report.problems if problem not in report.errors), "Warning", indent=2)
        for note in report.notes:
            screen.say((f"Note: {note}", "dim"), indent=2)
    if len(reports) > 1:
        screen.heading(f"{sum(report.ok for report in reports)} of {len(reports)} are valid.")
