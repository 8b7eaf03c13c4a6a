"""The long-running processes, each of which drains on SIGTERM or Ctrl-C."""

import asyncio
import signal
from contextlib import nullcontext

import structlog

from app.domain.errors import BadInput
from app.logs import configure_logs
from app.settings import Settings, load_settings
from skilltrial.client.address import announcing
from skilltrial.memory import keep_collections_short, spare_memory
from skilltrial.server import run, serving
from workers.wiring import open_database, open_services

log = structlog.get_logger()

SIGN_IN_SECONDS = 7 * 24 * 3600


def serve(host: str, port: int, *, worker: bool) -> None:
    settings = _settings(shared=None if worker else "--no-worker")

    async def main() -> None:
        stopped = _stop_signal()
        async with (
            open_services(load_settings, worker=worker) as services,
            serving(services, host, port) as running,
        ):
            with nullcontext() if settings.database_url else announcing(settings.data_dir, running.url, lasting=True):
                log.info("serving", url=running.url, worker=worker)
                if not (settings.jwt_secret or settings.jwks_url):
                    sign = services.tokens.sign if settings.database_url else services.tokens.sign_for_this_process
                    # In the fragment, the token reaches no server's or proxy's log.
                    print(f"Sign in: {running.url}/sign-in#{sign(SIGN_IN_SECONDS)}", flush=True)
                await _until(stopped)

    run(main())


def work(host: str, port: int | None) -> None:
    _settings(shared="A separate worker")

    async def main() -> None:
        stopped = _stop_signal()
        async with (
            open_services(load_settings, worker=True) as services,
            nullcontext() if port is None else serving(services, host, port, only_health=True) as running,
        ):
            log.info("working", url=running.url if running else None)
            await _until(stopped)

    run(main())


def migrate() -> None:
    async def main() -> None:
        async with open_database(_settings(shared=None)):
            print("The database is up to date.")

    run(main())


def _settings(shared: str | None) -> Settings:
    settings = load_settings()
    if shared and not (settings.database_url and settings.redis_url):
        raise BadInput(f"{shared} needs SKILLTRIAL_DATABASE_URL and SKILLTRIAL_REDIS_URL.")
    configure_logs(settings.log_level)
    spare_memory()
    return settings


async def _until(stopped: asyncio.Event) -> None:
    keep_collections_short()
    await stopped.wait()


def _stop_signal() -> asyncio.Event:
    stopped, loop = asyncio.Event(), asyncio.get_running_loop()

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second signal ends the process at once
        loop.call_soon_threadsafe(stopped.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    return stopped
