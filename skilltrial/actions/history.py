"""Looking after tests that exist: list, show, stop, continue, regrade, delete and export."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from app.domain.errors import BadInput
from app.domain.testing.lifecycle import ACTIVE, Status
from app.domain.testing.views import TestSummary
from app.formats.renderers import FORMATS
from skilltrial.actions.reporting import Output, exported, report
from skilltrial.client.api import test_path
from skilltrial.client.connection import Connection, Service
from skilltrial.client.following import follow, stop_and_wait
from skilltrial.inputs.files import write_file
from skilltrial.status import ExitStatus
from skilltrial.terminal.listing import show_tests
from skilltrial.terminal.result import show_next_steps
from skilltrial.terminal.screen import Screen


def list_tests(service: Service, skill_name: str | None, limit: int, *, json: bool) -> None:
    with service.for_saved_tests() as connection:
        tests = [test for test in connection.api.get("/tests")["items"] if skill_name in (None, test["skill_name"])]
    if json:
        Screen().json(tests[:limit])
    else:
        show_tests(Screen(), [TestSummary.model_validate(test) for test in tests[:limit]], alone=connection.alone)


def show(service: Service, test_id: str, output: Output) -> None:
    with service.for_saved_tests() as connection:
        report(connection, connection.api.get(test_path(test_id), result=False), output)


def stop(service: Service, test_id: str) -> None:
    with service.for_saved_tests() as connection:
        now = stop_and_wait(connection, test_id)
    screen = Screen()
    screen.say(f"{test_id} is {now.status}, with {now.runs_done:,} of {now.runs_total:,} runs done.")
    if now.status == Status.STOPPED:
        show_next_steps(screen, [("Run what is left", connection.command("continue", test_id))])


def resume(service: Service, test_id: str, action: str, output: Output) -> ExitStatus:
    """`action` is `continue` or `regrade`."""
    output.prepare_files()
    with service.for_saved_tests(lasting=True) as connection:
        if connection.alone:
            service.require_model(agent=False)
        path, under_way = test_path(test_id), _settle_if_abandoned(connection, test_id) in ACTIVE
        begin = partial(connection.api.get, path) if under_way else partial(connection.api.post, f"{path}/{action}")
        return report(connection, follow(connection, begin), output)


def delete(service: Service, test_ids: Sequence[str]) -> None:
    with service.for_saved_tests() as connection:
        for test_id in test_ids:
            _settle_if_abandoned(connection, test_id)
            connection.api.delete(test_path(test_id))
            Screen().say(f"Deleted {test_id}.")


def export(service: Service, test_id: str, form: str | None, file: Path | None) -> None:
    form = form or _format_of(file)
    if form not in FORMATS:
        raise BadInput(f"--format must be one of {', '.join(FORMATS)}.")
    with service.for_saved_tests() as connection:
        content = exported(connection.api, test_id, form)
    if file:
        write_file(file, content)
        Screen().say(f"Wrote {file}.")
    else:
        Screen().file(content)


def _format_of(file: Path | None) -> str | None:
    if file is None:
        return "json"
    if file.name.lower() == "benchmark.json":
        return "benchmark-json"
    suffix = file.suffix.lower().removeprefix(".")
    return next((name for name, form in FORMATS.items() if form.suffix.rpartition(".")[2] == suffix), None)


def _settle_if_abandoned(connection: Connection, test_id: str) -> Status:
    """A test whose command was killed still reads as active, which would bar anything else from being done to it."""
    status = Status(connection.api.get(test_path(test_id), result=False)["status"])
    return stop_and_wait(connection, test_id).status if connection.alone and status in ACTIVE else status
