"""YAML that holds only what JSON can. Import this module where it is used: PyYAML is slow to load."""

import math
import re
from collections.abc import Iterator
from typing import Any

import yaml

from app.domain.errors import BadInput, TooLarge
from app.domain.guards import HOLDS_NUL, MAX_DEPTH, TOO_DEEP, Location, printable
from app.domain.pieces import pieces
from app.formats.readers.documents import Document, naming

MAX_VALUES = 100_000

_PARSER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_FLOAT = re.compile(r"-?(0|[1-9][0-9]{0,99})\.(0|[0-9]{0,99}[1-9])(e[+-][0-9]{1,3})?")
_COMMENT = re.compile(r"[ \t]+#(?P<next>\S?).*")
_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_OTHER_LINE_BREAKS = "\x85\u2028\u2029"


class MalformedYaml(BadInput):
    """The syntax is wrong, as against sound YAML that is past a limit."""


def parse_yaml(text: str, filename: str, first_line: int = 1, *, keep_hashes: bool = False) -> Document:
    """YAML ends unquoted text at ` #`. With `keep_hashes`, `order #1042` stays whole, and other such cuts are noted."""
    lines = _lines(text) if keep_hashes and "#" in text else []
    builder = _Builder(yaml.parse(_Stream(text), Loader=_PARSER), first_line, lines)
    with naming(filename):
        try:
            document = Document(builder.document(), filename, builder.lines)
            document.notes.extend(f"{document.at(*location).place()}: {note}" for location, note in builder.notes)
            return document
        except yaml.MarkedYAMLError as error:
            line = first_line + (error.problem_mark.line if error.problem_mark else 0)
            if "nesting depth" in str(error.problem):  # The scanner looks ahead and can meet its own limit.
                raise BadInput(f"line {line}: {TOO_DEEP}") from None
            raise MalformedYaml(f"line {line}: not valid YAML ({error.problem}{_begun(error, first_line)})") from None
        except yaml.reader.ReaderError as error:
            line = first_line + text.count("\n", 0, text.find(chr(error.character)))
            raise BadInput(f"line {line}: YAML cannot hold the character U+{error.character:04X}") from None


class _Stream:
    """The parser is in C. Each time that it comes back for more of a long value, other threads get their turn."""

    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def read(self, size: int = 16_384, /) -> str:
        self._at += size
        return self._text[self._at - size : self._at]


def _lines(text: str) -> list[str]:
    lines = [""]
    for first, *others in map(_LINE_BREAK.split, pieces(text)):
        lines[-1:] = [lines[-1] + first, *others]
    return lines


def _begun(error: yaml.MarkedYAMLError, first_line: int) -> str:
    mark = error.context_mark
    return f", {error.context} from line {first_line + mark.line}" if mark else ""


class _Builder:
    """Builds values from the parser's events, so that a limit is met before memory is spent."""

    def __init__(self, events: Iterator[Any], first_line: int, source: list[str]) -> None:
        self._events = events
        self._source = source
        self._first_line = first_line
        self.lines: dict[Location, int] = {}
        self.notes: list[tuple[Location, str]] = []

    def document(self) -> Any:
        roots = (event for event in self._events if isinstance(event, yaml.NodeEvent))
        first = next(roots, None)
        value = self._value(first, ()) if first else None
        for event in roots:
            if getattr(event, "value", None) != "":
                raise self._refusal(event, "a second YAML document starts here; a file holds one")
        return value

    def _value(self, event: Any, location: Location) -> Any:
        self._admit(event)
        self.lines.setdefault(location, self._line(event))
        if len(self.lines) > MAX_VALUES:
            raise TooLarge(f"line {self._line(event)}: YAML is limited to {MAX_VALUES:,} values")
        if isinstance(event, yaml.ScalarEvent):
            return event.value if event.style or event.tag else _plain_value(self._with_hash(event, location))
        if len(location) >= MAX_DEPTH:
            raise self._refusal(event, TOO_DEEP)
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(location)
        return [self._value(item, (*location, index)) for index, item in enumerate(self._members())]

    def _with_hash(self, event: Any, location: Location) -> str:
        text: str = event.value
        end = event.end_mark
        cut = _COMMENT.match(self._source[end.line], end.column) if end.line < len(self._source) else None
        if cut is None or not isinstance(_plain_value(text), str):
            return text
        rest, is_sentence, is_attached = cut[0].rstrip(), " " in text, bool(cut["next"].strip("#"))
        shown = printable(rest.strip(), 40)
        if is_attached and (is_sentence or cut["next"].isdigit()):
            self.notes.append(
                (location, f'"{shown}" is kept as text; put quotes around the value, as other tools cut it')
            )
            return text + rest
        if is_attached or is_sentence:
            self.notes.append((location, f'"{shown}" is read as a comment; put quotes around the value to keep it'))
        return text

    def _mapping(self, location: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._members():
            self._admit(key)
            if not isinstance(key, yaml.ScalarEvent):
                self._value(key, (*location, "?"))
                cause = "a key must be plain text; put quotes around a value that starts with { or ["
                raise MalformedYaml(f"line {self._line(key)}: {cause}")
            if key.value in mapping:
                raise self._refusal(key, f"the key {printable(key.value)} appears twice")
            self.lines[*location, key.value] = self._line(key)
            mapping[key.value] = self._value(next(self._events), (*location, key.value))
        return mapping

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _admit(self, event: Any) -> None:
        if isinstance(event, yaml.AliasEvent):
            raise self._refusal(event, "YAML aliases are not allowed; write the value out, or put it in quotes")
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._refusal(event, "YAML tags are not allowed; put quotes around text that starts with !")
        if "\0" in getattr(event, "value", ""):
            raise self._refusal(event, HOLDS_NUL)

    def _line(self, event: Any) -> int:
        return self._first_line + int(event.start_mark.line)

    def _refusal(self, event: Any, cause: str) -> BadInput:
        return BadInput(f"line {self._line(event)}: {cause}")


def _plain_value(text: str) -> Any:
    """Text stays text unless a type gives it back as written: `1.10`, `007`, `no` and dates all do."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return _WORDS.get(_as_word(text), text)


def _as_word(text: str) -> str:
    """Longer than any of the words, so that no huge text is lowered."""
    return text[:6].lower()


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        needs_escapes = any(each in data for each in _OTHER_LINE_BREAKS) or _as_word(data) in _WORDS
        style = '"' if needs_escapes else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def write_yaml(value: Any) -> str:
    """Block style, keys in their order, and no line folded, so that edits make small diffs."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)
