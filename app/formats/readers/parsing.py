"""From a file's bytes to text, or to documents of JSON, JSON Lines or YAML."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import IO, Any

from app.domain import guards
from app.domain.errors import BadInput, TooLarge
from app.domain.pieces import PIECE, decoded_pieces
from app.formats.readers.documents import Document, Loaded, naming, remaining_size, require_upload_size

MAX_DOCUMENT_BYTES = 20_000_000
"""For JSON that is parsed in one piece, which can take 25 times its size in memory."""
MAX_ITEMS = 500_000
"""Parsing and validating many more would hold up other callers."""
_STRING_OR_COMMA = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|,')
_UNMISTAKABLE = ("ascii", "utf-8", "utf-8-sig", "utf-16")
_GUESSED = ("utf-16-le", "cp874", "cp932", "gb18030", "cp949", "cp950", *(f"cp{page}" for page in range(1250, 1258)))
_TOO_CLOSE = 0.8
"""A guess is refused when another reading has this share of its confidence."""
_WORD = re.compile(r"\S+")
_CHUNK_BYTES = 1 << 20
_ARRAY_OF_OBJECTS = re.compile(rb"\[\s*(?:\{|$)")


def read_text(data: bytes, filename: str) -> Loaded[str]:
    """Without a byte order mark and with plain line ends. An encoding that had to be guessed is noted."""
    with naming(filename):
        require_upload_size(len(data))
        text, encoding = _decode(data)
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if (position := text.find("\0")) >= 0:
            line = text.count("\n", 0, position) + 1
            raise BadInput(f"line {line}: {guards.HOLDS_NUL}; save the file as UTF-8 text")
    is_certain = encoding in _UNMISTAKABLE or text.isascii()
    return Loaded(text, [] if is_certain else [_guess_note(filename, text, encoding)])


def _decode(data: bytes) -> tuple[str, str]:
    from chardet import detect_all

    known = _UNMISTAKABLE + _GUESSED
    best, *others = detect_all(
        data, ignore_threshold=True, max_bytes=len(data) + 1, include_encodings=known, compat_names=False
    )
    encoding = best["encoding"] or "utf-8"  # The library names none for text with many control characters.
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise BadInput("this is not text in a known encoding; save it as UTF-8") from None
    for rival in (each["encoding"] for each in others if each["confidence"] >= _TOO_CLOSE * best["confidence"]):
        if rival and data.decode(rival, "replace") != text:
            raise BadInput(f"this is not UTF-8, and could be {encoding} or {rival}; save it as UTF-8")
    return text, encoding


def _guess_note(filename: str, text: str, encoding: str) -> str:
    """A code page can only be guessed, so the user is shown the words that depend on the guess."""
    found = (word[0] for word in _WORD.finditer(text) if not word[0].isascii())
    words = " ".join(dict.fromkeys(islice(found, 8)))
    guess = f'read as {encoding}, which gives "{guards.printable(words, 200)}"'
    return f"{Document(None, filename).place()}: not UTF-8, so {guess}. If that is wrong, save it as UTF-8"


def read_json(data: bytes, filename: str) -> Document:
    plain = _as_utf_8(data, filename)
    with naming(filename):
        return Document(_parse_json(plain.value, first_line=1), filename, notes=plain.notes)


def _as_utf_8(data: bytes, filename: str) -> Loaded[bytes]:
    """Decoding many megabytes at once stops every other thread, so a large file is not recoded without need."""
    with suppress(UnicodeDecodeError):
        if len(data) > PIECE and not any("\0" in piece for piece in decoded_pieces(data)):
            return Loaded(data)
    text = read_text(data, filename)
    return Loaded(text.value.encode(), text.notes)


def _parse_json(data: bytes, first_line: int) -> Any:
    require_document_size(len(data))
    # Only a file with that many commas has them told apart from those in its strings.
    if data.count(b",") > MAX_ITEMS and sum(mark[0] == b"," for mark in _STRING_OR_COMMA.finditer(data)) > MAX_ITEMS:
        raise TooLarge(f"one JSON value is limited to {MAX_ITEMS:,} items")
    return guards.parse_json(data.rstrip(), first_line=first_line, unique_keys=True)


def require_document_size(size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise TooLarge(f"one JSON value is limited to {MAX_DOCUMENT_BYTES // 1_000_000} MB")


def read_json_lines(source: bytes | IO[bytes], filename: str) -> Iterator[Document]:
    """One document for each line that is not blank, read as it is asked for. A stream must be UTF-8."""
    notes: list[str] = []
    if isinstance(source, bytes):
        plain = _as_utf_8(source, filename)
        source, notes = io.BytesIO(plain.value), plain.notes
    with naming(filename):
        require_upload_size(remaining_size(source))
    for number, line in enumerate(lines_of(source), start=1):
        if content := line.removeprefix(BOM_UTF8).strip():
            with naming(filename, number):
                if _ARRAY_OF_OBJECTS.match(content):
                    raise BadInput("this is a JSON array; JSON Lines has one object on each line, and no brackets")
                value = _parse_json(line, first_line=number)
            yield Document(value, filename, {(): number}, notes=notes)


def lines_of(stream: IO[bytes]) -> Iterator[bytes]:
    """With any line ends. A line that is over the limit comes in part, to be refused."""
    rest = b""
    while chunk := stream.read(_CHUNK_BYTES):
        *whole, rest = (rest + chunk).splitlines(keepends=True)
        yield from whole
        if len(rest) > MAX_DOCUMENT_BYTES:
            yield rest
            rest = b""
    yield rest


def read_document(data: bytes, filename: str) -> Document:
    """JSON if the file's name says so, else YAML."""
    if filename.lower().endswith(".json"):
        return read_json(data, filename)
    from app.formats.readers.yaml_text import parse_yaml

    text = read_text(data, filename)
    document = parse_yaml(text.value, filename, keep_hashes=True)
    return replace(document, notes=text.notes + document.notes)
