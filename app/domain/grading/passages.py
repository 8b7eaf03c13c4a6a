"""What a judge is shown: labelled passages, of which only some may be quoted as evidence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from app.domain.transcript import SKILL_TOOLS, Transcript

PassageLabel = Literal["user", "assistant", "tool_call", "tool_result", "file", "note", "skill", "session"]
MOST_FILES = 100
TAG_CHARACTERS = 25
"""About what stands around each passage when it is shown."""
_CUT_TO_FIT = ("tool_result", "file")
_OWN_TAGS = re.compile(rf"<(?=\s*+/?\s*+(?:{'|'.join(get_args(PassageLabel))}|material|criterion)\b)", re.IGNORECASE)
_ENDINGS = {
    "step_limit": "The run reached its step limit without a final answer.",
    "context_overflow": "The run outgrew the model's context window without a final answer.",
    "malformed_call": "The run ended on a tool call that could not be read, without a final answer.",
    "cut_off": "The last message was cut off at the model's length limit.",
}


@dataclass(frozen=True, slots=True)
class Passage:
    label: PassageLabel
    text: str
    where: str | None = None
    """Its path in the transcript, such as `messages/1/calls/0/result`. Without one it cannot be quoted."""
    cut: int = 0
    """Characters removed from its end."""


def passages_of(transcript: Transcript, prefix: str = "") -> Iterator[Passage]:
    """The run in order, without what skill tools replied: that would tell the judge which version this is."""
    for number, message in enumerate(transcript.messages):
        path = f"{prefix}messages/{number}"
        if message.text:
            yield Passage(message.role, message.text, f"{path}/text" if message.role == "assistant" else None)
        for index, call in enumerate(message.calls):
            yield Passage("tool_call", call.text, f"{path}/calls/{index}/call")
            if call.skill:
                yield Passage("note", "The skill's text is not shown.")
            elif call.name in SKILL_TOOLS:
                yield Passage("note", "The call failed.")
            elif call.status == "planned":
                yield Passage("note", "This call was recorded, not sent. Treat it as made.")
            else:
                yield Passage("tool_result", call.result, f"{path}/calls/{index}/result")
    if transcript.ending in _ENDINGS:
        yield Passage("note", _ENDINGS[transcript.ending])
    for number, file in enumerate(transcript.files[:MOST_FILES]):
        size = f" ({file.size:,} bytes)" if file.digest else ""
        text = f"{file.change.capitalize()}: {file.path}{size}\n{file.text or ''}".rstrip()
        yield Passage("file", text, f"{prefix}files/{number}")
    if (more := len(transcript.files) - MOST_FILES) > 0:
        yield Passage("note", f"The run made or changed {more} more files.")


def fit(passages: Sequence[Passage], characters: int) -> list[Passage]:
    """Cut the longest tool results and files, and nothing else, until the passages fit."""
    results = sorted(len(p.text) for p in passages if p.label in _CUT_TO_FIT)
    room = max(0, characters - sum(len(p.text) for p in passages if p.label not in _CUT_TO_FIT))
    for index, length in enumerate(results):
        share = room // (len(results) - index)
        if length > share:
            return [_cut(p, share) if p.label in _CUT_TO_FIT else p for p in passages]
        room -= length
    return list(passages)


def render(passages: Sequence[Passage]) -> str:
    return "<material>\n" + "".join(map(_render_one, passages)) + "</material>"


def as_data(text: str) -> str:
    """Keep text from closing or forging our tags. Quotes treat the look-alike as `<`."""
    return _OWN_TAGS.sub("‹", text)


def _cut(passage: Passage, length: int) -> Passage:
    return replace(passage, text=passage.text[:length], cut=max(0, len(passage.text) - length))


def _render_one(passage: Passage) -> str:
    mark = f"\n[{passage.cut} more characters were cut]" if passage.cut else ""
    return f"<{passage.label}>\n{as_data(passage.text)}{mark}\n</{passage.label}>\n"
