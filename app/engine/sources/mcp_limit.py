"""The limit on one reply of an MCP server. The SDK reads a reply whole, so it is counted on its way there."""

import codecs
from collections.abc import AsyncIterator
from contextvars import ContextVar
from dataclasses import dataclass
from encodings import utf_8

import httpx2

from app.engine.sources.results import MAX_REPLY_BYTES

LIMITED_UTF_8 = "skilltrial_limited_utf_8"
"""For stdio, where the choice of an encoding is the only way to see the bytes as they come."""


@dataclass(slots=True)
class ReplyLimit:
    was_passed: bool = False

    def check(self, size: int) -> None:
        if size > MAX_REPLY_BYTES:
            self.was_passed = True
            raise ConnectionAbortedError


limit_of_this_link: ContextVar[ReplyLimit] = ContextVar("limit_of_this_link")


class LimitedBody(httpx2.AsyncByteStream):
    def __init__(self, body: httpx2.AsyncByteStream, limit: ReplyLimit) -> None:
        self._body, self._limit = body, limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._body:
            self._limit.check(size := size + len(chunk))
            yield chunk

    async def aclose(self) -> None:
        await self._body.aclose()


class _LimitedLines(utf_8.IncrementalDecoder):
    _line_so_far = 0

    def decode(self, input: bytes, final: bool = False) -> str:  # type: ignore[override]
        _, line_end, begun = input.rpartition(b"\n")
        self._line_so_far = len(begun) + (0 if line_end else self._line_so_far)
        limit_of_this_link.get().check(self._line_so_far)
        return super().decode(input, final)


_UTF_8 = codecs.lookup("utf-8")
_LIMITED = codecs.CodecInfo(_UTF_8.encode, _UTF_8.decode, incrementaldecoder=_LimitedLines, name=LIMITED_UTF_8)
codecs.register({LIMITED_UTF_8: _LIMITED}.get)
