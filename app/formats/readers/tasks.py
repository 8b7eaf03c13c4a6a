"""Tasks in and out: the product's own YAML or JSON, `evals.json`, and other tools' suites."""

import posixpath
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

from app.domain.base import JsonObject
from app.domain.errors import BadInput
from app.domain.grading.checks import Check
from app.domain.grading.tasks import Limits, Task
from app.domain.guards import printable
from app.domain.skills.text import EVALS, SkillPackage
from app.formats.readers.cases import find_key, list_cases, note_names, offering, plain_key
from app.formats.readers.documents import Document, Loaded
from app.formats.readers.evals import ASSERTION_KEYS, OUTPUT_KEYS, CaseReader, ReadFile, title_from
from app.formats.readers.parsing import read_document
from app.formats.readers.skill_contents import find_in_evals, input_paths, read_input_file
from app.formats.readers.suites import FORMATS, find_suites, read_suite
from app.formats.readers.suites.files import SuiteFiles

TASK_FILES = ("tasks.yaml", "tasks.yml", "tasks.json", "evals.json")

_READABLE = f"{', '.join(FORMATS)}, evals.json and skilltrial's own tasks.yaml or tasks.json"
_DESCRIPTIVE_KEYS = ("id", *ASSERTION_KEYS, *OUTPUT_KEYS)


class AllLeftOut(BadInput):
    """The file is sound, but none of its tests can run here."""


def read_tasks(
    data: bytes,
    filename: str,
    skill_name: str,
    read_file: ReadFile | None = None,
    paths: Sequence[str] = (),
    around: SuiteFiles | None = None,
) -> Loaded[list[Task]]:
    """`read_file` is given the relative path of an input file, never one with `..`, and None means absent."""
    with nullcontext() if filename.lower().endswith((".json", ".yaml", ".yml")) else offering(_READABLE):
        document = read_document(data, filename)
    if suite := read_suite(document, skill_name, around):
        if not suite.tasks:
            raise AllLeftOut(f"{document.place()}: no test can be expressed as a task. {'. '.join(suite.notes)}")
        return Loaded(suite.tasks, suite.notes)
    with offering(_READABLE):
        cases = list_cases(document, "tasks")
    reader = CaseReader(skill_name, read_file, paths)
    if _is_own_format(document, cases.value):
        tasks = [_own_task(case, reader) for case in cases.value]
    else:
        tasks = [task for case in cases.value if (task := reader.task(case))]
        reader.notes += note_names(filename, "keys kept but not graded", _ungraded_keys(tasks))
    if reader.missing and not tasks:
        raise AllLeftOut(reader.missing[0].detail)
    if cases.value and not tasks:
        with offering(_READABLE):
            raise cases.value[0].refusal("no case has `checks`, `assertions`, `expectations` or `expected_output`")
    return Loaded(tasks, cases.notes + reader.notes)


def read_tasks_of(package: SkillPackage, data: bytes, filename: str, folder: str = EVALS) -> Loaded[list[Task]]:
    """The files that they name are looked for in the skill, as if the file of tasks stood in `folder`."""
    around = SuiteFiles.in_package(package, folder)
    return read_tasks(data, filename, package.name, partial(read_input_file, package), input_paths(package), around)


def find_tasks(package: SkillPackage) -> Loaded[list[Task]] | None:
    """The tasks that the skill itself holds, or None if it has no file of them."""
    found = list(find_in_evals(package, TASK_FILES)) or find_suites(package)
    if not found:
        return None

    (filename, data), *others = found
    tasks = read_tasks_of(package, data, filename, posixpath.dirname(filename))
    passed_over = note_names(filename, "read for tasks in place of", (path for path, _ in others))
    return Loaded(tasks.value, tasks.notes + passed_over)


def write_tasks(tasks: list[Task]) -> str:
    from app.formats.readers.yaml_text import write_yaml

    return write_yaml({"tasks": [_task_fields(task) for task in tasks]})


def trim_tasks(tasks: list[Task], limits: Limits) -> Loaded[list[Task]]:
    """Keeps the first tasks and each one's first judged checks, with a note for each thing left out."""
    kept: list[Task] = []
    notes = []
    for task in tasks:
        name = f'the task "{printable(task.title)}"'
        judged = [(index, check) for index, check in enumerate(task.checks) if check.judged]
        surplus = dict(judged[limits.max_judged_checks :])
        checks = [check for index, check in enumerate(task.checks) if index not in surplus]
        if len(kept) >= limits.max_tasks:
            notes.append(f"Left out {name}: the limit on tasks is {limits.max_tasks}.")
            continue
        limit = f"the limit on judged checks is {limits.max_judged_checks}"
        if checks:
            kept.append(task.model_copy(update={"checks": checks}))
            notes += [f'Left out "{printable(c.summary(), 200)}" of {name}: {limit}.' for c in surplus.values()]
        else:
            notes.append(f"Left out {name}: {limit}.")
    return Loaded(kept, notes)


def _is_own_format(document: Document, cases: list[Document]) -> bool:
    if any(find_key(case, (*ASSERTION_KEYS, *OUTPUT_KEYS)) for case in cases):
        return any(map(_has_own_checks, cases)) and not isinstance(document.at("evals").value, list)
    return document.at("tasks").value is not None or any(map(_has_own_checks, cases))


def _has_own_checks(case: Document) -> bool:
    checks = case.at("checks").value
    return isinstance(checks, list) and any(isinstance(check, dict) and "kind" in check for check in checks)


def _own_task(case: Document, reader: CaseReader) -> Task:
    fields = {**case.value, **{key: reader.input_files(case.at(key)) for key in ("files", "check_files")}}
    if isinstance(prompt := fields.get("prompt"), str):
        fields.setdefault("title", title_from(prompt))
    return case.holding(fields).validate(Task)


def _ungraded_keys(tasks: list[Task]) -> list[str]:
    pairs = (pair for task in tasks for pair in task.metadata.items())
    return [key for key, value in pairs if value and plain_key(key) not in _DESCRIPTIVE_KEYS]


def _task_fields(task: Task) -> JsonObject:
    fields = task.model_dump(mode="json", exclude_defaults=True)
    return fields | {"checks": [_check_fields(check) for check in task.checks]}


def _check_fields(check: Check) -> JsonObject:
    return {"kind": check.kind} | check.model_dump(mode="json", exclude_defaults=True)
