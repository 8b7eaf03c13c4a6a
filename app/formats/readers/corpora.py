"""A corpus as JSON Lines: an optional head, then one case a line."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath

from app.domain.base import JsonObject, Model
from app.domain.corpora.corpus import Case, CorpusSummary, case_id
from app.domain.corpora.labelling import with_labels
from app.domain.corpora.sampling import Sampling
from app.domain.corpora.sessions import ExternalId
from app.domain.errors import TooLarge
from app.domain.guards import printable
from app.domain.pieces import encoded
from app.formats.readers.cases import (
    EXPECTED_SKILL,
    LOAD_KEYS,
    each_case,
    find_key,
    is_blank,
    note_names,
    plain_key,
    prompt_key,
    read_expected_skill,
    read_truth,
)
from app.formats.readers.chats import ChatMessages, note_remarks, read_chat, write_chat
from app.formats.readers.documents import Document, Loaded
from app.formats.readers.parsing import read_json_lines

MAX_TURNS = 100_000
"""With their tool calls, in all cases. Holding many more would keep other callers waiting."""
_EXPECT_SKILL = "expect_skill"
LABEL_KEYS = (*LOAD_KEYS, _EXPECT_SKILL, EXPECTED_SKILL, "label", "trigger", "expected")
OTHER_SKILLS = "read as should not load, being other skills"

_PLAIN_FIELDS = ("id", "source", "note", "model_labelled", "labels", "observed_load")
_ALWAYS_WRITTEN = {"id", "request", _EXPECT_SKILL, "source", "note"}
# JSON allows these unescaped, but editors break lines at some and terminals obey others.
_UNSAFE_IN_A_LINE = re.compile("[\x7f-\x9f\u2028\u2029]")


@dataclass(frozen=True, slots=True)
class CorpusFile:
    name: str | None
    sampling: Sampling | None
    cases: list[Case]


class _Head(Model):
    name: ExternalId | None = None
    sampling: Sampling | None = None


class _Turns(Model):
    turns: ChatMessages | None = None


def read_corpus(data: bytes, filename: str, skill_name: str) -> Loaded[CorpusFile]:
    head, lines = head_and_cases(data, filename)
    given = head.validate(_Head)
    reader = _CaseReader(skill_name)
    cases = [reader.case(line) for line in each_case(lines)]
    if not cases:
        raise Document(None, filename).refusal("holds no cases")
    notes = head.notes + reader.notes(filename)
    if (head.at("agreement").value or head.at("kappa").value) and not any(case.labels for case in cases):
        notes.append(f"{head.place()}: agreement not used, as it is computed from the cases' `labels`")
    return Loaded(CorpusFile(given.name, given.sampling, cases), notes)


def name_after_file(filename: str) -> str:
    return str(Document({"name": PurePath(filename).stem or filename}, filename).validate(_Head).name)


def write_corpus(name: str, version: int, summary: CorpusSummary, cases: Iterable[Case]) -> bytes:
    head = summary.model_dump(mode="json") | {"name": name, "version": version}
    return encoded(map(_line, chain([{"corpus": head}], map(_fields, cases))))


def head_and_cases(data: bytes, filename: str) -> tuple[Document, Iterator[Document]]:
    """The head is empty if the file has none."""
    lines = read_json_lines(data, filename)
    first = next(lines, None)
    if first and isinstance(first.at("corpus").value, dict):
        return first.at("corpus"), lines
    return Document({}, filename, notes=first.notes if first else []), chain([first] if first else [], lines)


def read_label(field: Document, skill_name: str) -> bool | str | None:
    """Whether the skill should load, the name of another that should, or None for unsettled."""
    key = plain_key(str(field.location[-1]))
    if key == _EXPECT_SKILL and is_blank(field.value):
        return None
    return read_expected_skill(field, skill_name) if key in (_EXPECT_SKILL, EXPECTED_SKILL) else read_truth(field)


class _CaseReader:
    def __init__(self, skill_name: str) -> None:
        self._skill_name = skill_name
        self._ids: set[str] = set()
        self._repeats: Counter[str] = Counter()
        self._remarks: Counter[str] = Counter()
        self._unused: dict[str, None] = {}
        self._other_skills: list[str] = []
        self._turns = 0

    def case(self, line: Document) -> Case:
        keys = {name: find_key(line, [name]) for name in _PLAIN_FIELDS}
        keys |= {"request": prompt_key(line), _EXPECT_SKILL: find_key(line, LABEL_KEYS)}
        self._unused |= dict.fromkeys(key for key in line.value if key not in (*keys.values(), "turns"))
        fields = {name: line.value[key] for name, key in keys.items() if key and not is_blank(line.value[key])}
        fields["turns"] = read_chat(line.validate(_Turns).turns or [], line.at("turns"), self._remarks)
        self._turns += sum(1 + len(turn["calls"]) for turn in fields["turns"])
        if self._turns > MAX_TURNS:
            cause = f"a corpus is limited to {MAX_TURNS:,} earlier turns and tool calls in all"
            raise TooLarge(f"{line.place()}: {cause}; keep each case's last few")
        fields[_EXPECT_SKILL] = self._expected(line, keys[_EXPECT_SKILL])
        if fields[_EXPECT_SKILL] is None:
            fields.pop("model_labelled", None)
        if "id" not in fields:
            fields["id"] = self._new_id(str(fields.get("request")))
        case = line.holding(fields).validate(Case)
        if case.id in self._ids:
            raise line.at("id").refusal(f"an earlier case also has the id {printable(case.id)}")
        self._ids.add(case.id)
        return with_labels(case, [])

    def _expected(self, line: Document, key: str | None) -> bool | None:
        label = read_label(line.at(key), self._skill_name) if key else None
        if isinstance(label, str):
            self._other_skills.append(label)
            return False
        return label

    def _new_id(self, request: str) -> str:
        self._repeats[request] += 1
        return case_id(f"{self._repeats[request]} {request}")

    def notes(self, filename: str) -> list[str]:
        return [
            *note_remarks(filename, self._remarks),
            *note_names(filename, OTHER_SKILLS, self._other_skills),
            *note_names(filename, "fields not used", self._unused),
        ]


def _fields(case: Case) -> JsonObject:
    fields = case.model_dump(include=_ALWAYS_WRITTEN) | case.model_dump(exclude_defaults=True)
    return fields | ({"turns": write_chat(case.turns)} if case.turns else {})


def _line(fields: JsonObject) -> str:
    text = json.dumps(fields, ensure_ascii=False)
    return _UNSAFE_IN_A_LINE.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"
