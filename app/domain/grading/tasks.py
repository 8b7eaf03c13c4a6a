"""What a skill is tested on: tasks with the checks that grade them, and trigger questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from app.domain.base import NOT_BLANK, Input, JsonObject, Model, Text, Title
from app.domain.errors import BadInput
from app.domain.grading.checks import Check
from app.domain.grading.checks.workspace import WorkspaceCheck
from app.domain.pieces import size_of
from app.domain.workspace import TaskFiles

MAX_TASK_DATA = 20_000_000
"""Of all a skill's tasks. They are read, saved and sent together, and many can name one large file."""


class TaskUser(Input):
    """Who answers the agent each time that it stops: give either `replies` or `knows`."""

    replies: list[Text] | None = Field(default=None, max_length=20)
    """Given in turn. An empty list says that the agent should not need to ask."""
    knows: Text | None = None
    """What the user knows and wants. The writer's model plays them, and sees neither the checks nor the skill."""
    max_turns: int = Field(default=5, ge=1, le=20)
    """How many times a user who `knows` may answer."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if (self.replies is None) == (self.knows is None):
            raise ValueError("give the user either `replies` or what they know in `knows`")
        return self

    @property
    def usual_turns(self) -> float:
        return self.max_turns / 2 if self.replies is None else len(self.replies)


class Task(Input):
    title: Title = Field(pattern=NOT_BLANK)
    prompt: Text
    """The first user message of each run."""
    checks: list[Check] = Field(min_length=1)
    reference: Text | None = None
    """The author's description of a right answer. The judges are shown it, and cannot quote it."""
    files: TaskFiles = Field(default_factory=dict)
    """By relative path: text, or `{base64}`. A workspace starts with them. Without one, text is read by a tool."""
    check_files: TaskFiles = Field(default_factory=dict)
    """Files that only `command` checks get, such as tests. The agent never sees them."""
    user: TaskUser | None = None
    metadata: JsonObject = Field(default_factory=dict)
    """Other keys of an imported task, kept for export."""

    @property
    def needs_workspace(self) -> bool:
        has_binary_file = any(not isinstance(content, str) for content in self.files.values())
        return has_binary_file or any(isinstance(check, WorkspaceCheck) for check in self.checks)


class Question(Input):
    """A request, marked with whether the skill should load for it."""

    text: Text
    should_load: bool
    set: Literal["training", "held_out"] | None = None
    """For a tuning with a manual split."""


@dataclass(frozen=True, slots=True)
class Limits:
    max_tasks: int
    max_judged_checks: int


def enforce_limits(tasks: Sequence[Task], limits: Limits, field: str = "tasks") -> None:
    if len(tasks) > limits.max_tasks:
        cause = f"{len(tasks)} tasks are over the limit of {limits.max_tasks} (SKILLTRIAL_MAX_TASKS)"
        raise BadInput.at(field, cause)
    data = [task.model_dump(include={"prompt", "files", "check_files", "metadata"}) for task in tasks]
    if size_of(data, MAX_TASK_DATA) > MAX_TASK_DATA:
        cause = f"a skill's tasks are limited to {MAX_TASK_DATA // 1_000_000} MB, with each one's files counted"
        raise BadInput.at(field, cause)
    for task in tasks:
        judged = sum(check.judged for check in task.checks)
        if judged > limits.max_judged_checks:
            cause = (
                f"the task {task.title!r} has {judged} judged checks, over the limit of "
                f"{limits.max_judged_checks} (SKILLTRIAL_MAX_JUDGED_CHECKS)"
            )
            raise BadInput.at(field, cause)


class Advice(Model):
    """A weakness of a task that does not keep it from being saved or run."""

    code: Literal["no_result_check", "no_process_check", "criterion_only_asks_for_skill"]
    message: str
    check: int | None = None
    """The position of the check that it is about, from 0."""


_NO_RESULT_CHECK = Advice(code="no_result_check", message="No check looks at the result, so a wrong answer can pass.")
_NO_PROCESS_CHECK = Advice(code="no_process_check", message="No check looks at the process, so a lucky guess can pass.")
_ONLY_ASKS_FOR_SKILL = (
    "This criterion only asks whether the skill was chosen or read, so the comparison with no skill leaves it out. "
    "A skill_loaded check decides the same without judges."
)


def advise(task: Task, skill_name: str) -> list[Advice]:
    looked_at = {check.looks_at for check in task.checks}
    gaps = {"result": _NO_RESULT_CHECK, "process": _NO_PROCESS_CHECK}
    return [advice for aspect, advice in gaps.items() if aspect not in looked_at] + [
        Advice(code="criterion_only_asks_for_skill", message=_ONLY_ASKS_FOR_SKILL, check=position)
        for position, check in enumerate(task.checks)
        if check.judged and check.concerns_loading(skill_name)
    ]
