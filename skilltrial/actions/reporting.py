"""Ending a command that ran a test: the result, its files, and the exit status."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.domain.base import JsonObject
from app.domain.errors import BadInput
from app.domain.gates import Gate
from app.domain.report import Report
from app.domain.testing.lifecycle import ACTIVE
from app.domain.testing.views import TestOverview
from app.formats.renderers.phrases import models
from skilltrial.client.api import Api, test_path
from skilltrial.client.connection import Connection
from skilltrial.inputs.files import touching, write_file
from skilltrial.status import ExitStatus
from skilltrial.terminal.price import price_line
from skilltrial.terminal.result import show_blocks, show_decision, show_next_steps, show_verdict
from skilltrial.terminal.screen import Screen

FAILURES_SHOWN = 5

STATUSES = {"passed": ExitStatus.PASSED, "failed": ExitStatus.NOT_PASSED, "undecided": ExitStatus.UNDECIDED}


@dataclass(frozen=True, slots=True)
class Output:
    json: bool = False
    junit: Path | None = None
    markdown: Path | None = None
    gate: Gate = field(default_factory=Gate)
    most: int | None = FAILURES_SHOWN
    next_steps: bool = True

    @property
    def screen(self) -> Screen:
        """For people. With --json, standard output is not theirs."""
        return Screen(stderr=self.json)

    @property
    def files(self) -> dict[str, Path]:
        return {name: path for name, path in (("junit", self.junit), ("markdown", self.markdown)) if path}

    def prepare_files(self) -> None:
        """A path that cannot be written should be found before tokens are spent."""
        for path in self.files.values():
            with touching(path):
                path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                raise BadInput(f"{path}: this is a folder; name a file")


def report(
    connection: Connection, raw: JsonObject, output: Output, subject: Sequence[str] = ("SKILL_DIR",)
) -> ExitStatus:
    """`subject` is the skill's path and its Mind's options, for the commands that are suggested."""
    test, screen, limits = TestOverview.model_validate(raw), output.screen, output.gate.changes()
    found = Report.model_validate(connection.api.get(f"{test_path(test.id)}/report", brief=True, **limits))
    show_decision(screen, found)
    if output.json:
        Screen().json(connection.api.get(test_path(test.id)))
    elif test.runs_done and found.blocks:
        show_blocks(screen, found.blocks, output.most)
        if named := models(test):
            screen.say((f"Models: {named}", "dim"), indent=2)
        if price := price_line(test.usage):
            screen.say(price, indent=2)
        show_verdict(screen, found, test.id)
    if output.next_steps:
        show_next_steps(screen, _next_steps(connection, test, found, output, subject))
    for name, path in output.files.items():
        write_file(path, exported(connection.api, test.id, name, **limits))
    return STATUSES[found.decision.standing]


def exported(api: Api, test_id: str, form: str, **limits: str) -> bytes:
    return api.request("GET", f"{test_path(test_id)}/export", params={"format": form, **limits}).content


def _next_steps(
    connection: Connection, test: TestOverview, found: Report, output: Output, subject: Sequence[str]
) -> list[tuple[str, str]]:
    command = connection.command
    if test.status in ACTIVE:
        return [("Follow it to its end", command("continue", test.id)), ("Stop it", command("stop", test.id))]
    flags = [word for name, value in output.gate.changes().items() for word in (f"--{name.replace('_', '-')}", value)]
    is_cut = found.decision.standing == "failed" and output.most is not None
    steps = [
        (test.actions["continue"].allowed, "Run what is left", ("continue", test.id, *flags)),
        (test.actions["regrade"].allowed, "Retry what is ungraded", ("regrade", test.id, *flags)),
        ("tune" in found.next_steps, "Tune the description", ("tune", *subject)),
        ("improve" in found.next_steps, "Get a proposed rewrite", ("improve", subject[0], "--test", test.id)),
        (is_cut, "List every failure", ("show", test.id, "--all")),
        (test.runs_done > 0, "Read the runs", ("export", test.id, "-o", "result.html")),
    ]
    return [(purpose, command(*words)) for applies, purpose, words in steps if applies]
