"""Captured sessions, one on each line of JSON Lines, or from an agent's own log."""

import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath
from typing import IO, Annotated

from pydantic import BeforeValidator, Field

from app.domain.base import Model
from app.domain.corpora.sessions import CapturedSession, ExternalId, SkillLoad, Time
from app.domain.errors import BadInput
from app.domain.transcript import Transcript
from app.formats.readers.archives import unzipped
from app.formats.readers.cases import note_names
from app.formats.readers.chats import ChatMessages, masked, note_remarks, read_chat
from app.formats.readers.documents import Document
from app.formats.readers.logs import FORMATS, read_log
from app.formats.readers.parsing import read_json_lines

SESSION_FILES = (".jsonl", ".ndjson", ".json")
READABLE = f"The formats that can be read are {', '.join(FORMATS)} and captured sessions as JSON Lines."

_MAX_LOADS = 1000
_UNUSED_FIELDS_KEPT = 100


def _named(load: object) -> object:
    return {"name": load} if isinstance(load, str) else load


class _Line(Model):
    id: ExternalId
    requester: ExternalId
    time: Time
    skills_loaded: list[Annotated[SkillLoad, BeforeValidator(_named)]] | None = Field(None, max_length=_MAX_LOADS)
    messages: ChatMessages


_FIELDS = frozenset(_Line.model_fields)


class UnknownFormat(BadInput):
    """Among the files of a folder or a zip, such a file is passed over."""


class SessionReader:
    """Reads any number of files, a line at a time, and gathers their notes."""

    def __init__(self) -> None:
        self._remarks: Counter[str] = Counter()
        self._unused: set[str] = set()
        self._logged: set[str] = set()
        self._passed_over: list[str] = []
        self._skipped: list[str] = []

    def read(self, stream: IO[bytes], filename: str) -> Iterator[tuple[Document, CapturedSession]]:
        """Each session, after its place in the file."""
        if logged := read_log(stream, filename, self._remarks):
            place = Document(None, filename)
            return ((place, session) for session in logged if self._is_new(session))
        stream.seek(0)
        return self._captured(stream, filename)

    def read_if_known(self, stream: IO[bytes], filename: str) -> Iterator[tuple[Document, CapturedSession]]:
        """For one of many files, as agents keep other JSON beside their logs."""
        try:
            yield from self.read(stream, filename)
        except UnknownFormat:
            self._passed_over.append(PurePath(filename).name)

    def read_upload(self, stream: IO[bytes], filename: str) -> Iterator[tuple[Document, CapturedSession]]:
        """One file, or a zip of many."""
        is_zip = stream.read(2) == b"PK"
        stream.seek(0)
        if not is_zip:
            yield from self.read(stream, filename)
            return
        with unzipped(stream, filename, self._skipped) as files:
            for file in files:
                if file.path.endswith(SESSION_FILES):
                    yield from self.read_if_known(io.BytesIO(file.read()), file.path)
                else:
                    self._passed_over.append(PurePath(file.path).name)
            if len(self._passed_over) == len(files):
                raise BadInput(f"holds no sessions. {READABLE}")

    def notes(self, place: str) -> list[str]:
        return [
            *self._skipped,
            *note_remarks(place, self._remarks),
            *note_names(place, "fields not used", sorted(self._unused)),
            *note_names(place, "passed over, being in no known format", self._passed_over),
        ]

    def _is_new(self, session: CapturedSession) -> bool:
        if session.id in self._logged:
            self._remarks["requests that are logged again, as by a resumed chat, counted once"] += 1
            return False
        self._logged.add(session.id)
        return True

    def _captured(self, stream: IO[bytes], filename: str) -> Iterator[tuple[Document, CapturedSession]]:
        lines = read_json_lines(stream, filename)
        try:
            first = next(lines, None)
        except BadInput as refusal:
            raise UnknownFormat(f"{refusal.detail}. {READABLE}") from None
        if first is None or not any(first.at(key).value is not None for key in ("messages", "requester")):
            raise UnknownFormat(f"{Document(None, filename).place()}: holds no sessions. {READABLE}")
        for line in chain([first], lines):
            yield line.holding(None), self._session(line)

    def _session(self, line: Document) -> CapturedSession:
        given = line.validate(_Line)
        if len(self._unused) < _UNUSED_FIELDS_KEPT:
            self._unused |= line.value.keys() - _FIELDS
        messages = read_chat(given.messages, line.at("messages"), self._remarks)
        if not messages:
            raise line.at("messages").refusal("expected a message from the user or the assistant")
        for message in messages:
            message["text"] = masked(message["text"], self._remarks)
            for call in message["calls"]:
                call |= {part: masked(call[part], self._remarks) for part in ("arguments", "result")}
        transcript = Transcript.model_validate({"messages": messages})
        loads = given.skills_loaded
        if loads is None:
            if any(call.name.lower() == "skill" for call in transcript.calls):
                raise line.at("skills_loaded").refusal("required where skills load through a tool named Skill")
            loads = [line.holding({"name": name}).validate(SkillLoad) for name in transcript.skills_loaded]
        return CapturedSession(
            id=given.id,
            requester=given.requester,
            time=given.time,
            skills_loaded=list(dict.fromkeys(loads)),
            transcript=transcript,
        )
