"""Work on long values, a piece at a time.

One call that copies or encodes 100 MB holds Python's lock for up to half a second, and so stops the event loop even
when it is made on another thread. `bytes.join` lets go of the lock, and is safe at any size.
"""

import base64
import codecs
import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, AnyStr, TypeVar

from pydantic import AfterValidator, WrapSerializer
from pydantic_core import to_json

PIECE = 3 << 20
"""A multiple of three and of four, so that Base64 can be cut there."""

T = TypeVar("T")
OneByOne = Annotated[T, AfterValidator(lambda item: item), WrapSerializer(lambda item, dump: dump(item))]
"""An item of a long list. Pydantic comes back to Python with each, which gives other threads their turn."""


def pieces(whole: AnyStr) -> Iterator[AnyStr]:
    return (whole[start : start + PIECE] for start in range(0, len(whole), PIECE))


def joined(texts: Iterable[str]) -> str:
    whole = ""
    for text in texts:
        whole += text  # grows in place, where `str.join` would copy all at once
    return whole


def encoded(texts: Iterable[str]) -> bytes:
    return b"".join(piece.encode() for text in texts for piece in pieces(text))


def decoded_pieces(data: bytes) -> Iterator[str]:
    return codecs.iterdecode(pieces(data), "utf-8")


def sha256_of(texts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for text in texts:
        for piece in pieces(text):
            digest.update(piece.encode())
    return digest.hexdigest()


def to_base64(data: bytes) -> str:
    return joined(base64.b64encode(piece).decode() for piece in pieces(data))


def from_base64(text: str) -> bytes:
    return b"".join(base64.b64decode(piece, validate=True) for piece in pieces(text))


def _compact(value: object) -> str:
    return to_json(value).decode()


def json_pieces(value: Any, write: Callable[[Any], str] = _compact) -> Iterator[str]:
    """What `write` gives for `value`, which is made of dicts, lists, tuples and scalars."""
    comma, colon = write([0, 0])[2:-2], write({"": 0})[3:-2]

    def parts(part: Any) -> Iterator[str]:
        if size_of(part, PIECE) <= PIECE:
            yield write(part)
        elif isinstance(part, str):
            yield '"'
            yield from (write(piece)[1:-1] for piece in pieces(part))
            yield '"'
        elif isinstance(part, dict):
            for index, (name, each) in enumerate(part.items()):
                yield (comma if index else "{") + write(name) + colon
                yield from parts(each)
            yield "}"
        else:
            for index, each in enumerate(part):
                yield comma if index else "["
                yield from parts(each)
            yield "]"

    return parts(value)


def size_of(value: Any, enough: int) -> int:
    """About the length of its JSON, counted no further than it takes to know that it is over `enough`."""
    size, waiting = 0, [value]
    while waiting and size <= enough:
        part = waiting.pop()
        size += 16
        if isinstance(part, str):
            size += len(part)
        elif isinstance(part, dict | list | tuple):
            waiting += part.values() if isinstance(part, dict) else part
    return size
