"""What one run of a benchmark came to: all that the result is computed from."""

from dataclasses import field
from functools import cache
from typing import Literal

from pydantic import TypeAdapter

from app.domain.base import JsonObject, Model, part
from app.domain.benchmark.reuse import Stamp

Stage = Literal["chat", "source", "judging"]
Reused = Literal["chat", "chat_and_grades"]


class Ungraded(Model):
    stage: Stage
    cause: str


@part
class RunScore:
    task: int
    """The task's index in the test, from 0."""
    version: str
    repeat: int
    checks: list[bool | None]
    """One for each check of the task, null where it could not be decided. Empty when the chat failed."""
    notes: dict[int, str] = field(default_factory=dict)
    """A judge's reason, or the evidence for a failure, by the check's index."""
    unquoted: tuple[int, ...] = ()
    """The checks that failed only because the quotes of judges who passed them were not found."""
    ungraded: Ungraded | None = None
    loaded: bool
    """The run loaded the tested skill."""
    failed_to_load: bool = False
    """It asked for a skill by a name that was not listed."""
    workspace: bool = False
    """It had one."""
    asked_user: bool = False
    """It ended by asking the user, on a task that says nothing of one."""
    lacked: tuple[str, ...] = ()
    """Programs and modules that its skill names, and that its commands did not find."""
    tokens: int | None
    """The chat's tokens as the provider counted them, or null if it gave no count."""
    judge_tokens: int | None
    seconds: float
    """The chat's time, without queueing and judging."""
    stamp: Stamp | None = None
    """Set if a later test may reuse the run."""
    reused: Reused | None = None

    @staticmethod
    def from_stored(scores: JsonObject) -> "RunScore":
        return _adapter().validate_python(scores)

    def as_stored(self) -> JsonObject:
        scores: JsonObject = _adapter().dump_python(self, exclude_defaults=True)
        return scores

    @property
    def graded(self) -> bool:
        return self.ungraded is None and bool(self.checks) and None not in self.checks

    @property
    def score(self) -> float | None:
        """The share of checks passed, or None for an ungraded run."""
        return self.checks.count(True) / len(self.checks) if self.graded else None


@cache
def _adapter() -> TypeAdapter[RunScore]:
    return TypeAdapter(RunScore)
