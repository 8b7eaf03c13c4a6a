"""The keys under which a run can be reused, and taking an earlier run in place of a new chat."""

from contextlib import suppress

from app.domain.base import Model
from app.domain.benchmark.plan import BenchmarkInputs, RunOrder
from app.domain.benchmark.reuse import Keys, Stamp, digest_of
from app.domain.benchmark.runs import RunDetail
from app.domain.benchmark.scores import RunScore
from app.domain.errors import Conflict
from app.domain.transcript import Transcript
from app.engine.assignment import Assignment
from app.engine.grading.instructions import JUDGE_A_RUN, WORKED_EXAMPLES
from app.settings import Settings

_JUDGING = digest_of(JUDGE_A_RUN, WORKED_EXAMPLES)
"""So that an upgrade which rewords them grades a baseline anew."""


class ReusedRun(Model):
    scores: RunScore
    detail: RunDetail


def keys_of(inputs: BenchmarkInputs, task_index: int, version: str, settings: Settings) -> Keys:
    """Models are read from the settings in force, since Continue can change them in the middle of a test."""
    task, arm = inputs.tasks[task_index], inputs.design.arm(version)
    judges = [_served_by(model, settings) for model in settings.judge_models]
    # Files that checks look at are gone once a run is graded, so such a chat cannot be graded anew.
    has_workspace = bool(inputs.agent.workspace)
    chat = digest_of(
        inputs.arm_keys[version],
        _served_by(arm.model or inputs.agent.model, settings),
        inputs.task_keys[task_index],
        judges if task.user else None,  # the first of them plays the user
    )
    grades = digest_of(chat, task.checks, task.reference, judges, settings.sampling, _JUDGING)
    return Keys(grades if has_workspace else chat, grades)


def stamp_of(
    inputs: BenchmarkInputs,
    order: RunOrder,
    transcript: Transcript,
    settings: Settings,
    ran_at: float,
    *,
    saw_skill: bool,
) -> Stamp | None:
    """None for a run that called a live source, which might answer differently now."""
    live = {tool.name for tool in inputs.agent.tools if tool.access not in ("planned", "workspace")}
    if order.version not in inputs.arm_keys or any(call.name in live for call in transcript.calls):
        return None
    keys = keys_of(inputs, order.task, order.version, settings)
    rests_on_more = saw_skill or any(check.query for check in inputs.tasks[order.task].checks)
    if rests_on_more and keys.chat == keys.grades:
        return None
    return Stamp(keys.chat, None if rests_on_more else keys.grades, ran_at)


async def earlier_run(
    inputs: BenchmarkInputs, order: RunOrder, assignment: Assignment
) -> tuple[ReusedRun, bool] | None:
    """The run that the plan chose, and whether its grades hold too. None if it is gone or no longer fits."""
    chosen = inputs.earlier_run(order)
    if chosen is None:
        return None
    journal = assignment.calls.journal
    if (saved := journal.recall("earlier")) is None:
        # Saved with the next step, so that a replay grades the same chat whatever became of the other test.
        saved = await assignment.stored_run(chosen.test_id, chosen.position) or {}
        journal.note("earlier", saved)
    run = ReusedRun.model_validate(saved) if saved else None
    keys = keys_of(inputs, order.task, order.version, assignment.calls.settings)
    if run is None or run.scores.stamp is None or run.scores.stamp.chat != keys.chat:
        return None
    if (digests := run.detail.transcript.file_digests) and journal.recall("files") is None:
        # Kept for this test too, so that they can be downloaded after the other is deleted.
        contents = await journal.files(digests)
        if len(contents) < len(digests):
            return None
        await journal.keep("files", {}, contents)
    return run, run.scores.stamp.grades == keys.grades


def _served_by(model: str, settings: Settings) -> object:
    with suppress(Conflict):
        route = settings.route(model)
        return repr(route), route.endpoint.url
    return model
