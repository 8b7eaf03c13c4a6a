"""Reasons to trust neither a benchmark's pass nor its failure. A new doubt is a function here, and a line in DOUBTS."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from app.domain.benchmark.arms import Design
from app.domain.benchmark.comparison import compare, pair_up
from app.domain.benchmark.obstacles import criteria_for_a_workspace
from app.domain.benchmark.scores import RunScore
from app.domain.benchmark.tally import TaskRuns, group_runs
from app.domain.benchmark.verdict import reasons_to_fail
from app.domain.skills.scripts import differ_only_in_what_runs, sends_to_scripts
from app.domain.standing import Doubt
from app.domain.words import counted, version_phrase

MOST_UNGRADED = Fraction(1, 5)


@dataclass(frozen=True, slots=True)
class FinishedBenchmark:
    skill_name: str
    design: Design
    table: Sequence[TaskRuns]

    def runs_of(self, arm_id: str) -> list[RunScore]:
        return [run for row in self.table for run in row.cells[arm_id].runs]


def find_doubts(finished: FinishedBenchmark) -> list[Doubt]:
    return [Doubt(code=code, detail=detail) for code, find in DOUBTS.items() if (detail := find(finished))]


def _skill_never_loaded(finished: FinishedBenchmark) -> str | None:
    tested = finished.design.tested.id
    graded = [run for run in finished.runs_of(tested) if run.graded]
    allowed = [run for run in graded if not finished.table[run.task].forbids_loading]
    if not allowed or any(run.loaded for run in graded):
        return None
    cause = "No graded run loaded the skill, so the rates say nothing of its body."
    if misnamed := sum(run.failed_to_load for run in allowed):
        tried = f"{misnamed} of {counted(len(allowed), 'run')} asked for a skill by a name that is not listed"
        return f"{cause} {tried}: give it a simpler name, or try another model."
    return f"{cause} Tune its description, or write tasks that call for it."


def _many_ungraded(finished: FinishedBenchmark) -> str | None:
    shares = []
    for arm in finished.design.arms:
        runs = finished.runs_of(arm.id)
        if (ungraded := sum(not run.graded for run in runs)) > MOST_UNGRADED * len(runs):
            shares.append(f"{ungraded} of {counted(len(runs), 'run')} {version_phrase(arm.id)}")
    if not shares:
        return None
    return f"Ungraded: {', and '.join(shares)}. The rest may not be typical, so mend the cause and regrade."


def _unverified_quotes(finished: FinishedBenchmark) -> str | None:
    design, table = finished.design, finished.table
    runs = [run for arm in design.arms for run in finished.runs_of(arm.id)]
    if not (count := sum(len(run.unquoted) for run in runs if run.graded)):
        return None
    trusting = group_runs([row.task for row in table], finished.skill_name, design, map(_with_unquoted_passes, runs))
    if _outcome(trusting, design) == _outcome(table, design):
        return None
    return (
        f"The judges passed {counted(count, 'check')} with quotes that are not in the runs, and counting those would "
        "change the outcome. Read the votes, then reword the criteria or use a stronger judge model."
    )


def _scripts_not_run(finished: FinishedBenchmark) -> str | None:
    design = finished.design
    skill, runs = design.tested.skill, [run for run in finished.runs_of(design.tested.id) if run.graded]
    if skill is None or not runs or any(run.workspace for run in runs):
        return None
    needy = [criteria_for_a_workspace(row.task, skill) for row in finished.table]
    if any(arm.skill and differ_only_in_what_runs(skill, arm.skill) for arm in design.baselines_of(design.tested)):
        cause = "Only scripts or binary files changed, which no run could use without a workspace."
    elif any(run.loaded for run in runs) and sends_to_scripts(skill):
        cause = "The skill tells the agent to run its scripts, which no run could do without a workspace."
    elif _most_failing_runs(finished, lambda run: run.loaded and not all(run.checks[i] for i in needy[run.task])):
        cause = "The checks expect files to be made or commands to be run, which no run could do without a workspace."
    else:
        return None
    return f"{cause} Use --workspace, or give the Mind a source of kind `workspace`. Either needs bubblewrap."


def _awaited_user(finished: FinishedBenchmark) -> str | None:
    if not (runs := _most_failing_runs(finished, lambda run: run.asked_user)):
        return None
    return (
        f"Most of the tested version's failing runs ({len(runs)}) ended on a question that nobody answered. Give those "
        "tasks a `user` (with `replies` or `knows`), or `user: {replies: []}` if asking is a failure."
    )


def _missing_program(finished: FinishedBenchmark) -> str | None:
    if not (runs := _most_failing_runs(finished, lambda run: bool(run.lacked))):
        return None
    names = ", ".join(sorted({name for run in runs for name in run.lacked}))
    return (
        f"Most of the tested version's failing runs ({len(runs)}) lacked what the skill needs: {names}. "
        "Install that, or mount an environment that has it (--mount, or the workspace's `mounts`)."
    )


def _most_failing_runs(finished: FinishedBenchmark, explains: Callable[[RunScore], bool]) -> list[RunScore]:
    """Those that it explains, if they are most. What held a version back casts no doubt on its pass."""
    failing = [run for run in finished.runs_of(finished.design.tested.id) if run.graded and False in run.checks]
    explained = list(filter(explains, failing))
    if 2 * len(explained) <= len(failing):
        return []
    pairings = pair_up(finished.table, finished.design)
    return explained if reasons_to_fail(finished.table, finished.design, pairings) else []


def _with_unquoted_passes(run: RunScore) -> RunScore:
    checks = [True if index in run.unquoted else passed for index, passed in enumerate(run.checks)]
    return replace(run, checks=checks)


def _outcome(table: Sequence[TaskRuns], design: Design) -> object:
    pairings = pair_up(table, design)
    return not reasons_to_fail(table, design, pairings), [compare(table, pairing).reading for pairing in pairings]


# Each gives the cause and its remedy, in words that hold no text from a run, or None if there is no doubt.
DOUBTS: dict[str, Callable[[FinishedBenchmark], str | None]] = {
    "skill_never_loaded": _skill_never_loaded,
    "many_ungraded": _many_ungraded,
    "unverified_quotes": _unverified_quotes,
    "awaited_user": _awaited_user,
    "scripts_not_run": _scripts_not_run,
    "missing_program": _missing_program,
}
