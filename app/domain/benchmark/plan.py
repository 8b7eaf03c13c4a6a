"""What a benchmark is asked for, what it freezes, and the work that it comes to."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from app.domain.base import Model
from app.domain.benchmark.arms import Arm, Design
from app.domain.benchmark.reuse import EarlierRun, digest_of, reuse_phrase
from app.domain.benchmark.selection import Selection
from app.domain.errors import BadInput
from app.domain.grading.checks import SourceQuery
from app.domain.grading.tasks import Task
from app.domain.grading.votes import CRITERIA_A_REQUEST
from app.domain.pieces import json_pieces, sha256_of
from app.domain.skills.scripts import sends_to_scripts
from app.domain.skills.text import Draft, SkillText
from app.domain.testing.agents import AgentSetup
from app.domain.testing.forecast import CHARACTERS_PER_TOKEN, Chats, Side, Workload
from app.domain.testing.lifecycle import CONTROL, Work
from app.domain.testing.planning import BaseRequest
from app.domain.words import counted
from app.domain.workspace import NO_WORKSPACE

Baselines = Literal["without", "previous", "both"]

REFERENCES = "references"
RUN = "run"
TOKENS_A_TURN = 5000
"""A guess at what each further message of a task's user costs, with the agent's reply."""


Repeats = Annotated[int, Field(ge=3, le=100)]
Models = Annotated[
    list[Annotated[str, StringConstraints(pattern=r"^\S+$", max_length=200)]],
    Field(min_length=1, max_length=8, description="In place of the Mind's. Each later one is compared with the first."),
    AfterValidator(lambda names: list(dict.fromkeys(names))),
]


class TaskRunsRequest(BaseRequest):
    """What benchmarks and ablations share."""

    draft: Draft | None = None
    """Unsaved text to test in place of the saved text. It is never saved."""
    repeats: Repeats = 3
    tasks: list[Task] | None = Field(default=None, min_length=1)
    """Tasks for this test alone, in place of the skill's saved ones."""


class BenchmarkRequest(TaskRunsRequest):
    kind: Literal["benchmark"]
    compare_with: Baselines | None = None
    """By default `previous` where there is one, else `without`; for an organisation skill, `without`."""
    models: Models | None = None
    only_tasks: list[Annotated[int, Field(ge=1)]] = Field(default_factory=list)
    """Run only the tasks with these numbers, from 1."""
    only_failed: bool = False
    """Run only the tasks that did not pass in the last finished benchmark, and any in `only_tasks`."""
    reuse: bool = False
    """Take a baseline's runs from this Mind's tests of the last 24 hours, where all that shaped them is the same."""


class RunOrder(Model):
    task: int
    version: str
    repeat: int


class BenchmarkInputs(Model):
    agent: AgentSetup
    skill_name: str
    design: Design
    tasks: list[Task]
    repeats: int
    query_sources: dict[str, str]
    """The source of each reference query, by `check_key`."""
    selection: Selection | None = None
    """Set when `tasks` are only some of the skill's."""
    skips_own_model: bool = False
    """The Mind has a model, and the request named only others."""
    arm_keys: dict[str, str] = Field(default_factory=dict)
    """From `keys_of_arms`. The runs of an arm that has none are never reused."""
    task_keys: list[str] = Field(default_factory=list)
    """From `keys_of_tasks`, wherever there are `arm_keys`."""
    earlier_runs: dict[str, list[EarlierRun]] = Field(default_factory=dict)
    """By `cell`. They take the place of its first repeats."""

    @property
    def is_judged(self) -> bool:
        return any(check.judged for task in self.tasks for check in task.checks)

    def agent_of(self, arm: Arm) -> AgentSetup:
        return self.agent.model_copy(update={"model": arm.model}) if arm.model else self.agent

    def earlier_run(self, order: RunOrder) -> EarlierRun | None:
        runs = self.earlier_runs.get(cell(order.task, order.version), [])
        return runs[order.repeat - 1] if order.repeat <= len(runs) else None


def cell(task: int, version: str) -> str:
    return f"{task}/{version}"


def keys_of_arms(inputs: BenchmarkInputs) -> dict[str, str]:
    """A digest of all that shapes an arm's runs but the task and the model, which each run adds for itself."""
    apart = dict.fromkeys(
        ("design", "tasks", "repeats", "query_sources", "selection", "arm_keys", "task_keys", "earlier_runs"), True
    )
    shared = sha256_of(json_pieces(inputs.model_dump(exclude={**apart, "agent": {"model"}})))
    own = {arm.id: arm.model_dump(exclude={"id", "role", "model"}) for arm in inputs.design.arms}
    return {arm_id: sha256_of(json_pieces([shared, arm])) for arm_id, arm in own.items()}


def keys_of_tasks(inputs: BenchmarkInputs) -> list[str]:
    """A digest of all that shapes a task's chats. Its files can be too large to digest again for each run."""
    return [digest_of(task.model_dump(exclude={"checks", "reference"})) for task in inputs.tasks]


def check_key(task: int, check: int) -> str:
    return f"{task}.{check}"


def reference_queries(tasks: list[Task]) -> Iterator[tuple[int, int, SourceQuery]]:
    for number, task in enumerate(tasks):
        for index, check in enumerate(task.checks):
            if check.query:
                yield number, index, check.query


def choose_design(
    tested: SkillText, previous: SkillText | None, wanted: Baselines | None, *, organisation_skill: bool
) -> Design:
    wanted = wanted or ("previous" if previous and not organisation_skill else "without")
    baselines = []
    if wanted != "without":
        if previous is None:
            raise BadInput.at("compare_with", "this text has no earlier revision, so compare it with `without`")
        baselines.append(Arm(id="previous", role="baseline", skill=previous))
    if wanted != "previous":
        baselines.append(Arm(id="without", role="baseline", skill=None))
    return Design.against(Arm(id="tested", role="tested", skill=tested), baselines)


def chats(inputs: BenchmarkInputs) -> list[Work]:
    """Versions take turns, each going first as often as the others, so that a provider's drift hits all alike."""
    versions = [arm.id for arm in inputs.design.arms]
    work = [Work(CONTROL)] if inputs.is_judged else []
    for repeat in range(inputs.repeats):
        for task in range(len(inputs.tasks)):
            first = (repeat + task) % len(versions)
            for version in versions[first:] + versions[:first]:
                work.append(run_work(RunOrder(task=task, version=version, repeat=repeat + 1)))
    return work


def run_work(order: RunOrder) -> Work:
    return Work(RUN, order.model_dump(), runs=1, subject=order.task)


def workload(inputs: BenchmarkInputs) -> Workload:
    sides: dict[Side, list[Arm]] = {}
    for arm in inputs.design.arms:
        sides.setdefault("with_skill" if arm.skill else "without", []).append(arm)
    turns = [task.user.usual_turns if task.user else 0 for task in inputs.tasks]
    all_turns = len(inputs.design.arms) * inputs.repeats * sum(turns)
    return Workload(
        runs=len(inputs.design.arms) * len(inputs.tasks) * inputs.repeats,
        guessed_tokens=all_turns * TOKENS_A_TURN,
        calls=inputs.is_judged + 2 * all_turns,
        calls_in_a_row=inputs.is_judged + 2 * max(turns),
        chats={side: _chats_of(arms, inputs) for side, arms in sides.items()},
    )


def _chats_of(arms: list[Arm], inputs: BenchmarkInputs) -> Chats:
    """What is reused costs nothing."""
    count = openings = files = judge_requests = 0
    for arm in arms:
        system, body = inputs.agent.prompt_characters(arm.skill), len(arm.skill.body) if arm.skill else 0
        for index, task in enumerate(inputs.tasks):
            reused = inputs.earlier_runs.get(cell(index, arm.id), [])
            fresh, to_grade = inputs.repeats - len(reused), inputs.repeats - sum(run.with_grades for run in reused)
            count += fresh
            openings += fresh * (system + len(task.prompt))
            files += fresh * (body + sum(len(text) for text in task.files.values() if isinstance(text, str)))
            judge_requests += to_grade * math.ceil(sum(check.judged for check in task.checks) / CRITERIA_A_REQUEST)
    return Chats(
        count=count,
        opening_tokens=openings // CHARACTERS_PER_TOKEN,
        file_tokens=files // CHARACTERS_PER_TOKEN,
        judge_requests=judge_requests,
    )


def describe(inputs: BenchmarkInputs) -> str:
    tasks = inputs.selection.phrase if inputs.selection else counted(len(inputs.tasks), "task")
    names, models = list(dict.fromkeys(arm.version for arm in inputs.design.arms)), inputs.design.models
    versions = f"{len(names)} versions ({', '.join(names)})"
    if models:
        versions += f" × {counted(len(models), 'model')} ({', '.join(models)})"
    plan = f"{tasks} × {versions} × {inputs.repeats} repeats"
    reused = [run for runs in inputs.earlier_runs.values() for run in runs]
    return f"{plan}, reusing {reuse_phrase(len(reused), sum(run.with_grades for run in reused))}" if reused else plan


def _workspace_warnings(inputs: BenchmarkInputs) -> list[str]:
    if inputs.agent.workspace:
        return [
            "The agent's commands and the skills' scripts will really run, on the worker's machine, in a sandbox with "
            "no network that can change none of its files."
        ]
    found = []
    if any(arm.skill and sends_to_scripts(arm.skill) for arm in inputs.design.arms):
        found.append(f"The skill's scripts cannot run, which can leave the result undecided: {NO_WORKSPACE}.")
    if any(task.needs_workspace for task in inputs.tasks):
        found.append(f"The agent cannot read the tasks' binary files: {NO_WORKSPACE}.")
    return found


def warnings(inputs: BenchmarkInputs) -> list[str]:
    seen = {arm.id: (arm.model, arm.digest) for arm in inputs.design.arms}
    return _workspace_warnings(inputs) + [
        f"The model sees the same text in `{pair.tested}` and `{pair.baseline}`, "
        "so any difference between them is chance."
        for pair in inputs.design.pairs
        if seen[pair.tested] == seen[pair.baseline]
    ]
