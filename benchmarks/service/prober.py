"""Asks for /healthz over and over, from a process of its own, so that the measuring client's work is not counted."""

import asyncio
import http.client
import select
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from benchmarks.service.deployment import Unmeasured

PAUSE_SECONDS = 0.005

LongestWait = Callable[[], Awaitable[float]]
"""In seconds, since it was last asked."""


@asynccontextmanager
async def probing(url: str) -> AsyncIterator[LongestWait]:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", __name__, url, stdin=pipe, stdout=pipe)

    async def longest_wait() -> float:
        assert process.stdin and process.stdout
        process.stdin.write(b"\n")
        if not (answer := await process.stdout.readline()):
            raise Unmeasured("/healthz failed")
        return float(answer)

    try:
        yield longest_wait
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


def _probe(url: str) -> None:
    connection, longest = http.client.HTTPConnection(urlsplit(url).netloc), 0.0
    while True:
        began = time.perf_counter()
        connection.request("GET", "/healthz")
        with connection.getresponse() as reply:
            if not reply.read() or reply.status != http.client.OK:
                return
        longest = max(longest, time.perf_counter() - began)
        if select.select([sys.stdin], [], [], PAUSE_SECONDS)[0]:
            if not sys.stdin.readline():
                return
            print(longest, flush=True)
            longest = 0.0


if __name__ == "__main__":
    _probe(sys.argv[1])
