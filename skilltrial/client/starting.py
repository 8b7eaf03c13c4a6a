"""One test, from a command's files to its rest: fill a Mind, estimate, confirm, start, follow."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from app.domain.base import JsonObject
from app.domain.errors import BadInput, Conflict, NotFound, Unavailable
from app.domain.testing.views import EstimateView
from skilltrial.client.connection import Connection
from skilltrial.client.following import follow, stop_and_wait
from skilltrial.client.mind import CommandMind, MindFiles
from skilltrial.terminal.estimate import show_estimate
from skilltrial.terminal.screen import Screen

NO_TERMINAL = "no-terminal"
MOST_MINDS = 50
"""So many commands can test one skill on one server at once."""


class LocalTest(ABC):
    """What one kind of test adds to the Mind and its skills."""

    @abstractmethod
    def prepare(self, mind: CommandMind) -> JsonObject:
        """Save what the test reads from the service, and give its request."""

    def is_untouched(self, mind: CommandMind, estimate: EstimateView) -> bool:
        """Whether what `prepare` saved is still there."""
        return True

    def compares_models(self) -> bool:
        return False

    def needs_workspace(self, files: MindFiles) -> bool:
        return False

    def limits(self) -> dict[str, int]:
        """The settings that the files need raised."""
        return {}

    def facts(self) -> dict[str, str]:
        """Lines for the estimate, on where the inputs came from."""
        return {}


@dataclass(slots=True)
class Confirmer:
    screen: Screen
    yes: bool
    _agreed: object = None

    def require(self, estimate: EstimateView, facts: dict[str, str]) -> None:
        terms = (estimate.summary, estimate.runs, estimate.model, estimate.judge_models)
        if terms == self._agreed:
            return
        show_estimate(self.screen, estimate, facts)
        confirm("Start?", yes=self.yes or not estimate.runs)
        self._agreed = terms


def confirm(question: str, *, yes: bool) -> None:
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise BadInput(
            "There is no terminal to confirm at, so nothing was done. Add --yes to go ahead.", slug=NO_TERMINAL
        )
    if not Screen(stderr=True).ask(question):
        raise KeyboardInterrupt


def run_local_test(
    connection: Connection, files: MindFiles, local: LocalTest, confirmation: Confirmer, models: Sequence[str]
) -> JsonObject:
    for number in range(1, MOST_MINDS + 1):
        mind = CommandMind(connection.api, files, number)
        if test := _attempt(connection, mind, local, confirmation, models):
            return test
    raise Unavailable(f"{MOST_MINDS} other commands are testing this skill. Try again when one has ended.")


def _attempt(
    connection: Connection, mind: CommandMind, local: LocalTest, confirmation: Confirmer, models: Sequence[str]
) -> JsonObject | None:
    """None when another command is using the Mind."""
    api = connection.api
    try:
        mind.fill()
        named = {"models": models} if len(models) > 1 else {"model": next(iter(models), None)}
        request = {"skill_id": mind.skill_id, **named, **local.prepare(mind)}
        estimate = EstimateView.model_validate(api.post(f"{mind.path}/estimates", request))
    except NotFound as gone:
        if connection.alone or "no skill" not in gone.detail:
            raise
        return None
    # From here on, the service itself refuses the estimate if anything changes.
    if not (connection.alone or (mind.is_untouched() and local.is_untouched(mind, estimate))):
        return None
    confirmation.require(estimate, local.facts() | {"Also listed": ", ".join(mind.other_scopes)})
    start = partial(_start, connection, mind, estimate.id)
    del estimate  # it holds a copy of every task
    try:
        return follow(connection, start)
    except Conflict as refusal:
        if refusal.slug not in ("mind-busy", "estimate-stale"):
            raise
        return None


def _start(connection: Connection, mind: CommandMind, estimate_id: str) -> JsonObject:
    def start() -> JsonObject:
        return dict(connection.api.post(f"{mind.path}/tests", {"estimate_id": estimate_id}))

    try:
        return start()
    except Conflict as refusal:
        if not (connection.alone and refusal.slug == "mind-busy"):
            raise
        abandoned = refusal.extra["test_id"]
    stop_and_wait(connection, abandoned)
    note = "An earlier test of this skill was cut short, and is now marked as stopped. To finish it"
    Screen(stderr=True).notes([f"{note}: {connection.command('continue', abandoned)}"])
    return start()
