"""Turns a case of `evals.json`, in any of its dialects, into a task."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath

from pydantic import ValidationError

from app.domain.base import JsonObject
from app.domain.errors import BadInput
from app.domain.grading.checks import AnswerPattern, Check, Judged, SkillLoaded
from app.domain.grading.tasks import Task
from app.domain.guards import printable
from app.domain.skills.text import EVALS
from app.domain.workspace import FileContent, content_of
from app.formats.readers.cases import (
    EXPECTED_SKILL,
    LOAD_KEYS,
    find_key,
    is_blank,
    plain_key,
    prompt_key,
    read_expected_skill,
    read_truth,
)
from app.formats.readers.documents import Document

ReadFile = Callable[[str], bytes | None]

ASSERTION_KEYS = (
    "expectations",
    "assertions",
    "expected_behavior",
    "expected_behaviors",
    "expected_behaviour",
)
_GROUND_TRUTH = "ground_truth"
OUTPUT_KEYS = (_GROUND_TRUTH, "expected_output")

_TITLE_KEYS = ("title", "name", "eval_name")
_TITLE_LENGTH = 80
_STATEMENT_KEYS = ("text", "criterion", "assertion", "expectation", "description", "check", "statement")
_LABEL_KEYS = ("id", "name", "type", "kind", "weight")
_OPERAND_KEYS = ("value", "pattern", "phrase")
_MATCH_TYPE = re.compile(
    r"(?:output_)?(?P<negated>not_)?(?:(?P<literal>contains(?:_phrase)?)|contains_pattern|regex|matches)"
)
_COMPARES_TEXT = re.compile(r"contain|regex|matches|(?:starts|ends)_with|equals|exact")
_MEETS_OUTPUT = "The response agrees in substance with this expected result: "


class MissingInput(BadInput):
    """A run without a file that its task names would fail for want of it, which says nothing of the skill."""


class CaseReader:
    """Reads the cases of one file, and gathers its notes."""

    def __init__(self, skill_name: str, read_file: ReadFile | None, paths: Sequence[str] = ()) -> None:
        self._paths = paths
        self._skill_name = skill_name
        self._read_file = read_file
        self._contents: dict[str, FileContent] = {}
        self.notes: list[str] = []
        self.missing: list[MissingInput] = []

    def task(self, case: Document) -> Task | None:
        """None for a case that gives nothing to check, or lacks an input file."""
        prompt = case.at(prompt_key(case))
        if not isinstance(prompt.value, str) or is_blank(prompt.value):
            raise prompt.refusal("expected the text of a request")
        unused = {key: value for key, value in case.value.items() if key != prompt.location[-1]}
        checks = self._assertions(case, unused)
        outputs = _expected_outputs(case, unused)
        # An expected output is often a loose description, but a ground truth is there to be graded against.
        if graded := next((key for key in outputs if plain_key(key) == _GROUND_TRUTH or not checks), None):
            checks.append(case.at(graded).holding({"criterion": _MEETS_OUTPUT + outputs[graded]}).validate(Judged))
        checks += self._loading(case, unused)
        if not checks:
            self.notes.append(f"{case.place()}: left out, as it has no assertion and no expected output")
            return None
        title = _title(case, prompt.value, unused)
        fields: JsonObject = {"title": title, "prompt": prompt.value, "checks": checks}
        fields["reference"] = "\n\n".join(dict.fromkeys(outputs.values())) or None
        try:
            files = self.input_files(case.at(key := find_key(case, ["files"]) or "files"))
        except MissingInput as missing:
            self.notes.append(f'{missing.detail}, so the task "{printable(title, 50)}" is left out')
            self.missing.append(missing)
            return None
        unused.pop(key, None)
        return case.holding({**fields, "files": files, "metadata": unused}).validate(Task)

    def input_files(self, field: Document) -> dict[str, FileContent]:
        """From a list of paths or of `{path, content}`, or from a mapping of path to content."""
        if isinstance(field.value, dict):
            return field.value
        entries = (each for entry in _one_or_many(field) for each in self._opened(entry))
        return dict(map(self._input_file, entries))

    def _opened(self, entry: Document) -> Iterator[Document]:
        """A folder stands for the files in it."""
        folder = entry.value.replace("\\", "/").removeprefix("./").rstrip("/") if isinstance(entry.value, str) else ""
        for base in ("", EVALS) if folder and f"{folder}/" != EVALS else ():
            if inside := [path.removeprefix(base) for path in self._paths if path.startswith(f"{base}{folder}/")]:
                return map(entry.holding, inside)
        return iter([entry])

    def _input_file(self, entry: Document) -> tuple[str, FileContent]:
        given = entry.value if isinstance(entry.value, dict) else {"path": entry.value}
        name = given.get("path", given.get("name"))
        if not isinstance(name, str):
            raise entry.refusal("expected a file's path")
        path = PurePosixPath(name.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or ":" in name or not path.parts:
            cause = "is outside the skill"
        elif isinstance(content := given.get("content", self._content_of(str(path))), FileContent):
            return str(path), content
        else:
            cause = "was not found"
        raise MissingInput(f"{entry.place()}: the input file {printable(name)} {cause}")

    def _content_of(self, path: str) -> FileContent | None:
        if path not in self._contents and self._read_file and (data := self._read_file(path)) is not None:
            self._contents[path] = content_of(data)
        return self._contents.get(path)

    def _assertions(self, case: Document, unused: JsonObject) -> list[Check]:
        checks: list[Check] = []
        for key in case.value:
            if plain_key(key) in (*ASSERTION_KEYS, "checks"):
                assertions = _one_or_many(case.at(key))
                checks += map(self._assertion, assertions)
                if all(isinstance(assertion.value, str) for assertion in assertions):
                    del unused[key]
        return checks

    def _assertion(self, assertion: Document) -> Check:
        criterion = assertion.value
        if isinstance(criterion, dict):
            if check := self._pattern(assertion):
                return check
            criterion = _statement(assertion)
        if not isinstance(criterion, str) or is_blank(criterion):
            raise assertion.refusal("expected a statement that a judge can check")
        return assertion.holding({"criterion": criterion}).validate(Judged)

    def _pattern(self, assertion: Document) -> AnswerPattern | None:
        """An assertion that only asks for some text in the answer needs no judge."""
        fields = assertion.value
        kind = _MATCH_TYPE.fullmatch(plain_key(str(fields.get("type"))))
        value = fields.get(find_key(assertion, _OPERAND_KEYS))
        qualifiers = fields.keys() - {*_LABEL_KEYS, *_STATEMENT_KEYS, *_OPERAND_KEYS}
        if not kind or not isinstance(value, str) or not value or qualifiers:
            return None
        pattern = "(?i)" + escaped(value) if kind["literal"] else value
        description = str(fields.get(find_key(assertion, _STATEMENT_KEYS)) or "")
        try:
            return AnswerPattern(pattern=pattern, negate=bool(kind["negated"]), description=description)
        except ValidationError:
            self.notes.append(f"{assertion.place()}: RE2 cannot run this pattern, so judges will check it")
            return None

    def _loading(self, case: Document, unused: JsonObject) -> list[Check]:
        key = find_key(case, (*LOAD_KEYS, EXPECTED_SKILL))
        if key is None:
            return []
        del unused[key]
        field = case.at(key)
        if plain_key(key) in LOAD_KEYS:
            return [SkillLoaded(negate=not read_truth(field))]
        expected = read_expected_skill(field, self._skill_name)
        if isinstance(expected, bool):
            return [SkillLoaded(negate=not expected)]
        self.notes.append(f"{field.place()}: {printable(expected)} is not the tested skill; the Mind needs it too")
        return [field.holding({"skill": expected}).validate(SkillLoaded)]


def escaped(text: str) -> str:
    """As a pattern that people can still read: spaces and letters stay as they are."""
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def title_from(text: str) -> str:
    line = " ".join(text.split(maxsplit=_TITLE_LENGTH))
    return line if len(line) <= _TITLE_LENGTH else line[: _TITLE_LENGTH - 1].rstrip() + "…"


def _expected_outputs(case: Document, unused: JsonObject) -> dict[str, str]:
    keys = filter(None, (find_key(case, [name]) for name in OUTPUT_KEYS))
    return {key: _in_words(unused.pop(key)) for key in keys if not is_blank(case.value[key])}


def _title(case: Document, prompt: str, unused: JsonObject) -> str:
    key = find_key(case, _TITLE_KEYS)
    if key and isinstance(name := case.value[key], str) and name.strip():
        return unused.pop(key) if title_from(name) == name else title_from(name)
    identifier = case.value.get("id")
    if isinstance(identifier, str) and identifier.strip() and not identifier.isdigit():
        return title_from(identifier)
    return title_from(prompt)


def _one_or_many(field: Document) -> list[Document]:
    if is_blank(field.value):
        return []
    return field.items("items") if isinstance(field.value, list) else [field]


def _statement(assertion: Document) -> str:
    """What the object says in words, followed by whatever else of it a judge needs."""
    fields = {key: value for key, value in assertion.value.items() if not is_blank(value)}
    # Under such a type, `text` may be what to look for, which alone says nothing, or the opposite.
    compares = _COMPARES_TEXT.search(plain_key(str(fields.get("type", fields.get("kind")))))
    is_operand = compares and fields.keys().isdisjoint(_OPERAND_KEYS)
    words = [fields.pop(key) for key in _STATEMENT_KEYS if key in fields and not (is_operand and key == "text")]
    if fields.keys() - {*_LABEL_KEYS, "passed", "evidence"} or (fields and not words):
        words.append(f"The run satisfies this assertion: {_in_words(fields)}")
    return "\n".join(map(_in_words, words))


def _in_words(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
