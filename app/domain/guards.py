"""The stated limits on input, and JSON that is safe to validate and store."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from app.domain.base import JsonObject
from app.domain.errors import BadInput

MAX_JSON_BYTES = 2_000_000
MAX_UPLOAD_BYTES = 100_000_000
MAX_DEPTH = 64
MAX_DIGITS = 400
"""Room for any float written out in full."""

TOO_DEEP = f"nesting is limited to {MAX_DEPTH} levels"
HOLDS_NUL = "text cannot hold the NUL character"

Location = tuple[str | int, ...]

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]|NaN|Infinity|[0-9][0-9.eE+-]*')
_SUSPECT_ESCAPE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_SHAPES = bytes.maketrans(b"123456789E{}", b"000000000e[]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]"))


def decode(data: bytes, first_line: int = 1) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        raise BadInput(f"line {line}: this is not UTF-8 text; save it as UTF-8") from None


def parse_json(data: bytes | str, *, first_line: int = 1, unique_keys: bool = False) -> Any:
    """Clean input is only scanned in C. The slow searches run to say where a suspected fault is."""
    text, raw = (decode(data, first_line), data) if isinstance(data, bytes) else (data, data.encode(errors="replace"))
    try:
        value = _load(text, raw, unique_keys)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise BadInput(f"line {line}, column {error.colno}: {error.msg}") from None
    if _SUSPECT_ESCAPE.search(raw) or (isinstance(data, str) and _SURROGATE.search(text)):
        _refuse_unstorable_text(value, ())
    return value


def _load(text: str, raw: bytes, unique_keys: bool) -> Any:
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats if unique_keys else None)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting')})"
        raise json.JSONDecodeError(cause, text, error.pos) from None
    except (RecursionError, ValueError):
        _refuse_bad_token(text)
        raise
    if _may_hold_bad_token(raw):
        _refuse_bad_token(text)
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> JsonObject:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise BadInput.at(field_path([key]), "this key appears twice in one object")
    return members


def _may_hold_bad_token(raw: bytes) -> bool:
    unescaped = raw.replace(b"\\\\", b"").replace(b'\\"', b"")
    shapes = b"".join(unescaped.split(b'"')[::2]).translate(_SHAPES, b"+.")
    if any(sign in shapes for sign in (b"N", b"I", b"e000", b"0" * 100)):
        return True
    brackets = shapes.translate(None, _NOT_BRACKETS)
    for _ in range(MAX_DEPTH):
        brackets = brackets.replace(b"[]", b"")  # Each pass takes off the innermost level.
        if not brackets:
            return False
    return True


def _refuse_bad_token(text: str) -> None:
    depth = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        depth += (token in "[{") - (token in "]}")
        if depth > MAX_DEPTH:
            raise json.JSONDecodeError(TOO_DEEP, text, match.start())
        if token[0] not in '"[]{}' and not _is_usable_number(token):
            cause = f"a number must be finite and at most {MAX_DIGITS} digits long"
            raise json.JSONDecodeError(cause, text, match.start())


def _is_usable_number(token: str) -> bool:
    return len(token) <= MAX_DIGITS and math.isfinite(float(token))


def _refuse_unstorable_text(value: Any, location: Location) -> None:
    if isinstance(value, str):
        if "\0" in value:
            raise BadInput.at(field_path(location), HOLDS_NUL)
        if _SURROGATE.search(value):
            raise BadInput.at(field_path(location), "text cannot hold half of a surrogate pair")
    elif isinstance(value, dict):
        for key, member in value.items():
            _refuse_unstorable_text(key, (*location, key))
            _refuse_unstorable_text(member, (*location, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            _refuse_unstorable_text(item, (*location, index))


def storable(text: str) -> str:
    """For models' and tools' text, which cannot be refused: PostgreSQL holds no NUL, and UTF-8 no lone surrogate."""
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)


def printable(text: str, limit: int = 80) -> str:
    """A name from outside, made short and harmless enough to stand in a message."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text[:limit])
    return shown + "…" * (len(text) > limit)


def field_path(location: Iterable[str | int]) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{printable(part)}" for part in location)
    return path.removeprefix(".") or "(top level)"
