"""Building tasks and questions from another tool's tests, and listing what they cannot express."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter, ValidationError

from app.domain.base import JsonObject
from app.domain.errors import TooLarge
from app.domain.grading.checks import Check
from app.domain.grading.tasks import Question, Task
from app.domain.guards import MAX_UPLOAD_BYTES, printable
from app.domain.skills.text import MAX_FILES
from app.domain.validation import field_errors
from app.domain.workspace import BASH, READ_FILE, WRITE_FILE, FileContent, content_of
from app.formats.readers.cases import is_blank, require_case_count
from app.formats.readers.documents import Document
from app.formats.readers.evals import escaped, title_from
from app.formats.readers.suites.files import SuiteFiles

_TOOLS = {"bash": BASH, "powershell": BASH, "view": READ_FILE, "edit": WRITE_FILE, "create": WRITE_FILE}
"""A workspace's tools, by the names that Copilot gives them."""
_CHECK: TypeAdapter[Check] = TypeAdapter(Check, config={"defer_build": True})


@dataclass(slots=True)
class TranslatedSuite:
    skill_name: str
    files: SuiteFiles
    tasks: list[Task] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    bytes_read: int = 0

    def note_settings(self, document: Document, used: Iterable[str]) -> None:
        if names := sorted(set(fields_of(document)) - {*used, "name", "description", "version", "$schema"}):
            self.notes.append(f"{document.place()}: settings not used: {', '.join(map(printable, names))}")


class Translation:
    """One test, on its way to being a task."""

    def __init__(self, suite: TranslatedSuite, place: Document, title: object, prompt: object) -> None:
        self.suite = suite
        self._place = place
        self._prompt = "" if is_blank(prompt) or isinstance(prompt, list | dict) else str(prompt)
        self._title = title_from(self._prompt if is_blank(title) else str(title))
        self._checks: list[Check] = []
        self._unexpressed: list[str] = []
        self._files: dict[str, FileContent] = {}
        self.more: JsonObject = {}
        """Other fields of the task."""
        self.should_load: bool | None = None
        self.lacks: list[str] = []
        """What a run should start with and cannot be given. It would fail for want of that, whatever the skill."""

    def cannot(self, what: object) -> None:
        self._unexpressed.append(printable(str(what), 120))

    def cannot_others(self, owner: Document, known: Iterable[str]) -> None:
        within = [step for step in owner.location[-1:] if isinstance(step, str) and step != "config"]
        for key in fields_of(owner).keys() - set(known):
            self.cannot(f"`{'.'.join([*within, key])}`")

    def check(self, source: object, **fields: Any) -> None:
        """`source` is how the suite puts it, for when no check can be made of it."""
        try:
            self._checks.append(_CHECK.validate_python(fields))
        except ValidationError as error:
            self.cannot(f"{source} ({field_errors(error.errors(include_url=False))[0]['message']})")

    def answer_matches(self, pattern: object, *, negate: bool = False) -> None:
        self.check(f"the pattern {pattern}", kind="answer_pattern", pattern=_as_text(pattern), negate=negate)

    def answer_contains(self, *texts: object, ignore_case: bool, negate: bool = False) -> None:
        """Any one of the texts."""
        if texts and all(isinstance(_as_text(text), str) and text != "" for text in texts):
            self.answer_matches("(?i)" * ignore_case + "|".join(map(literal, texts)), negate=negate)
        else:
            self.cannot("a test for text that gives no text")

    def file_matches(self, path: object, pattern: object = None, *, negate: bool = False) -> None:
        self.check(f"the check on {path}", kind="file", path=path, pattern=_as_text(pattern), negate=negate)

    def file_lacks(self, path: object, pattern: object) -> None:
        """The file must be there, or the test would pass when nothing was written."""
        self.file_matches(path)
        self.file_matches(path, pattern, negate=True)

    def judged(self, criterion: object) -> None:
        self.check("a rubric", kind="judged", criterion=criterion.strip() if isinstance(criterion, str) else criterion)

    def tool(self, name: object, **fields: Any) -> None:
        if tool := _TOOLS.get(str(name).lower()):
            self.check(f"the tool {name}", kind="tool_called", tool=tool, **fields)
        else:
            self.cannot(f"the tool {name}, which runs do not have")

    def skill(self, name: object, *, negate: bool = False) -> None:
        if name == self.suite.skill_name:
            self.should_load, name = not negate, None
        elif not negate:
            self.suite.notes.append(
                f"{self._where()}: {printable(str(name))} is not the tested skill; the Mind needs it too"
            )
        self.check(f"the skill {name}", kind="skill_loaded", skill=name, negate=negate)

    def add_file(self, path: object, content: object) -> None:
        """`content` is None for a file that was not found."""
        name = posixpath.normpath(str(path).replace("\\", "/"))
        if content is None or path is None or name.startswith(("/", "..")):
            self.lacks.append(f"the file {printable(str(path))}, which is not in the suite's or the skill's folder")
        else:
            self._files[name] = self.counted(content) if isinstance(content, bytes) else str(content)

    def add_folder(self, folder: str, into: str = ".", leaving_out: str = "") -> int:
        """How many files it has."""
        paths = [path for path in self.suite.files.under(folder) if path != leaving_out]
        for path in paths:
            self.add_file(posixpath.join(into, path), self.suite.files.read(posixpath.join(folder, path)))
        return len(paths)

    def counted(self, data: bytes) -> FileContent:
        """Many tests can take one large folder, so the limit is on the whole suite."""
        self.suite.bytes_read += len(data)
        if self.suite.bytes_read > MAX_UPLOAD_BYTES:
            raise TooLarge(f"{self._where()}: a suite's input files are limited to {MAX_UPLOAD_BYTES // 1_000_000} MB")
        return content_of(data)

    def finish(self) -> None:
        suite = self.suite
        require_case_count(len(suite.tasks) + 1, self._place)
        if self._unexpressed:
            suite.notes.append(f"{self._where()}: cannot express {'; '.join(sorted(set(self._unexpressed)))}")
        if not self._prompt:
            suite.notes.append(f"{self._where()}: left out, as it has no prompt that can be read")
            return
        if self.should_load is not None:
            question = {"text": self._prompt, "should_load": self.should_load}
            suite.questions.append(self._place.holding(question).validate(Question))
        if cause := self._why_no_task():
            suite.notes.append(f"{self._where()}: left out of the tasks, as {cause}")
            return
        checks = list({check.model_dump_json(): check for check in self._checks}.values())
        fields = {"title": self._title, "prompt": self._prompt, "checks": checks, "files": self._files, **self.more}
        suite.tasks.append(self._place.holding(fields).validate(Task))

    def _why_no_task(self) -> str | None:
        if self.lacks:
            return f"it would start without {self.lacks[0]}"
        if len(self._files) > MAX_FILES:
            return f"it has over {MAX_FILES} input files"
        return None if self._checks else "nothing in it can be checked"

    def _where(self) -> str:
        return f'{self._place.place()} ("{printable(self._title, 50)}")' if self._title else self._place.place()


def literal(text: object) -> str:
    return escaped(str(_as_text(text)))


def fields_of(document: Document) -> JsonObject:
    """Those that have a value."""
    if document.value is None:
        return {}
    if not isinstance(document.value, dict):
        raise document.refusal("expected an object with named fields")
    return {key: value for key, value in document.value.items() if value not in (None, [], {})}


def each_of(document: Document) -> list[Document]:
    """One value stands for a list of it."""
    if isinstance(document.value, list):
        return document.items("items")
    return [] if document.value is None else [document]


def values_of(document: Document) -> list[Any]:
    return [each.value for each in each_of(document)]


def _as_text(value: object) -> object:
    """YAML reads an unquoted `42` or `true` as something else."""
    return str(value).lower() if isinstance(value, int | float) else value
