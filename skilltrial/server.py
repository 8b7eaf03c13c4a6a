"""Running the API on uvicorn: in the foreground for `serve`, or on a thread for a command or a test."""

import asyncio
import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

import uvicorn
from fastapi import FastAPI

from app.api.application import create_app
from app.api.problems import handle_problems
from app.api.routes import health
from app.domain.errors import BadInput
from app.services.context import Services
from app.settings import Settings
from skilltrial.memory import spare_memory
from workers.supervisor import in_background
from workers.wiring import open_services

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Running:
    url: str
    services: Services


class _Uvicorn(uvicorn.Server):
    """Stops at once when it is idle. uvicorn's own way takes up to 0.2 s, which every command would pay."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stop = asyncio.Event()

    async def main_loop(self) -> None:
        async with in_background(super().main_loop()):
            await self.stop.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        busy = self.server_state.connections or self.server_state.tasks
        await (super().shutdown(sockets) if busy else self.lifespan.shutdown())

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Signals are left to the caller, who has a worker to drain after the last request."""
        return nullcontext()


def run(main: Coroutine[Any, Any, T]) -> T:
    if sys.platform == "win32":
        return asyncio.run(main)
    import uvloop

    return uvloop.run(main)


@asynccontextmanager
async def serving(services: Services, host: str, port: int, *, only_health: bool = False) -> AsyncIterator[Running]:
    """Port 0 takes a free one."""
    app = _health_app() if only_health else create_app(services.settings.allowed_origins)
    app.state.services = services
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=5)
    server = _Uvicorn(config)
    with _listen(host, port) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            name = f"[{host}]" if ":" in host else host
            yield Running(f"http://{name}:{listener.getsockname()[1]}", services)
        finally:
            services.feed.close()
            server.stop.set()
            await task


@contextmanager
def serving_in_background(
    read_settings: Callable[[], Settings], *, worker: bool = True, resumes_tests: bool = False
) -> Iterator[Running]:
    """The whole service on a free loopback port, for as long as the block lasts."""
    started: Future[Running] = Future()
    stop: Future[None] = Future()

    async def main() -> None:
        try:
            async with (
                open_services(read_settings, worker=worker, resumes_tests=resumes_tests) as services,
                serving(services, "127.0.0.1", 0) as running,
            ):
                started.set_result(running)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    spare_memory()
    thread = threading.Thread(target=lambda: run(main()), name="skilltrial", daemon=True)
    thread.start()
    try:
        yield started.result()
    finally:
        stop.set_result(None)
        thread.join()


def _health_app() -> FastAPI:
    app = FastAPI(openapi_url=None)
    handle_problems(app)
    app.include_router(health.router)
    return app


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise BadInput(f"Cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
