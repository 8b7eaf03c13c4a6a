"""Reading a judge's reply. Each vote is read alone, so that a bad one spoils no other."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Literal

from pydantic import ValidationError

from app.domain.base import JsonObject, Model
from app.domain.guards import storable

MOST_OBJECTS = 200
LONGEST_MENDED_VOTE = 4000
_OBJECT = re.compile(r"""\{\s{0,80}["']?(?!votes)\w{1,40}["']? ?:""")
_VOTE = re.compile(r"""\{\s{0,80}["']?(?:id|reason|quote|passed)["']? ?:""")
_ID = re.compile(r"""(?<![\w\\])["']?id["']? ?:\s{0,80}["']?\d""")
_VERDICT = re.compile(r"""[,{"']\s{0,80}["']?passed["']? ?:""")
_PLAIN_VERDICT = re.compile(r"""passed["']? ?:\s{0,80}["']?\w+["']?\s{0,80}[,}]""")
_CLOSING = re.compile(r"""(?:(?<!\\)["']|,|true|false|null|: ?\d{1,3})\s{0,80}\}""", re.IGNORECASE)
# In `\frac` or `\beta`, a judge means a backslash, not a form feed or a backspace.
_LATEX = str.maketrans({"\f": "\\f", "\b": "\\b"})


class Judgement(Model):
    id: int
    reason: str
    quote: str = ""
    passed: bool | Literal["needs_skill"]


class JudgeReply(Model):
    votes: list[Judgement]


def read_judgements(text: str, count: int, material: str) -> dict[int, Judgement]:
    """The clear votes on the criteria numbered 1 to `count`, by number."""
    found: dict[int, set[Judgement | None]] = {}
    for fields in _objects(text, material):
        with suppress(KeyError, ValueError):
            found.setdefault(int(str(fields["id"])), set()).add(_judgement(fields))
    if 0 in found and count not in found:
        return {}  # The judge counted from 0, so each vote would be taken for its neighbour's.
    # Of two different votes under one number, one may have been meant for another criterion.
    single = {number: votes.pop() for number, votes in found.items() if len(votes) == 1}
    return {number: vote for number, vote in single.items() if vote and 1 <= number <= count}


def _judgement(fields: JsonObject) -> Judgement | None:
    texts = {name: storable(text).translate(_LATEX) for name, text in fields.items() if isinstance(text, str)}
    try:
        return Judgement.model_validate({name: value for name, value in fields.items() if value is not None} | texts)
    except ValidationError:
        return None


def _objects(text: str, material: str) -> Iterator[JsonObject]:
    """What may be votes. One that stands in the material was repeated from there, and is not the judge's own."""
    shown = "".join(material.split()) if "passed" in material else ""
    end = 0
    for start in (found.start() for found in islice(_OBJECT.finditer(text), MOST_OBJECTS)):
        if start < end:
            continue
        try:
            fields, stop = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            written = _whole_vote(text, start)
            fields, stop = _mended(written) if written else {}, start + len(written)
        if "id" in fields:
            end = stop
            if not shown or "".join(text[start:end].split()) not in shown:
                yield fields


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> JsonObject:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys, strict=False)


def _whole_vote(text: str, start: int) -> str:
    """The vote that starts here, if it is finished and says one thing. Mending any other would invent a vote."""
    following = _VOTE.search(text, start + 1, start + LONGEST_MENDED_VOTE)
    written = text[start : following.start() if following else start + LONGEST_MENDED_VOTE]
    verdict = _VOTE.match(written) and _PLAIN_VERDICT.search(written)
    closing = verdict and _CLOSING.search(written, verdict.start())
    if closing and len(_ID.findall(written)) == len(_VERDICT.findall(written)) == 1:
        return written[: closing.end()]
    return ""


def _mended(written: str) -> JsonObject:
    import json_repair  # most replies need no mending

    with suppress(ValueError, RecursionError):
        if isinstance(fields := json_repair.loads(written), dict):
            return fields
    return {}
