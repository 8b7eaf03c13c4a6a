"""Following a test to its rest, with Ctrl-C meaning stop."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from app.domain.base import JsonObject
from app.domain.errors import Refusal, Unavailable
from app.domain.testing.progress import EventData
from skilltrial.client.api import test_path
from skilltrial.client.connection import Connection
from skilltrial.status import ExitStatus
from skilltrial.terminal.progress import progress
from skilltrial.terminal.screen import Screen

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def follow(connection: Connection, begin: Callable[[], JsonObject]) -> JsonObject:
    """`begin` sets a test going. It is called here so that no interrupt can fall between it and the following.

    Gives the test at rest, without its result.
    """
    screen = Screen(stderr=True)
    with _stopping_on_signals(connection, screen) as begun:
        test = begin()
        begun.set_result(test["id"])
        try:
            with progress(screen) as update:
                for event in connection.api.events(test["id"], test["last_event_id"] - 1):
                    update(event)
        except Unavailable as lost:
            later = connection.command("show", test["id"])
            raise Unavailable(f"{lost.detail}\nThe test may still be running. To see it: {later}") from None
    rested: JsonObject = connection.api.get(test_path(test["id"]), result=False)
    return rested


def stop_and_wait(connection: Connection, test_id: str) -> EventData:
    stopping = connection.api.post(f"{test_path(test_id)}/stop")
    *_, rest = connection.api.events(test_id, stopping["last_event_id"] - 1)
    return rest


@contextmanager
def _stopping_on_signals(connection: Connection, screen: Screen) -> Iterator[Future[str]]:
    begun: Future[str] = Future()

    def stop() -> None:
        test_id = begun.result()
        screen.say(("Stopping: runs in progress will finish. Ctrl-C again leaves at once.", "yellow"))
        with suppress(Refusal):  # it may have just come to rest
            connection.api.post(f"{test_path(test_id)}/stop")

    def leave(*_: object) -> None:
        screen.console.show_cursor()
        if begun.done():
            os.write(2, f"\nTo continue: {connection.command('continue', begun.result())}\n".encode())
        os._exit(ExitStatus.UNDECIDED)

    def interrupt(*_: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, leave)
        # The interrupted thread may be inside the HTTP client or the console.
        threading.Thread(target=stop, daemon=True).start()

    takes_signals = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, interrupt) for number in _SIGNALS if takes_signals}
    try:
        yield begun
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
