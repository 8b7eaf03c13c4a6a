"""A benchmark's result. Rates run from 0 to 1, and are null when no graded run stands behind them."""

from typing import Literal

from pydantic import Field

from app.domain.base import Model, part
from app.domain.benchmark.scores import Stage
from app.domain.benchmark.selection import Selection
from app.domain.gates import Gate, GateName
from app.domain.standing import BaseResult, Decision, Detail, Details, Standing, standing_of, worst_of
from app.domain.statistics import Reading
from app.domain.words import baseline_phrase, model_of, number, percent, points

MIN_GRADED_RUNS = 2

Verdict = Literal["passed", "failed"]
Reason = Literal["below_threshold", "worse_than_baseline", "too_few_graded_runs"]
CheckBadge = Literal["same_in_all_versions", "fails_in_all_versions"]
TaskBadge = Literal["flaky"]
ComplianceReading = Literal["never_loaded", "made_worse", "ignored", "partly_followed", "followed"]

_COMPARED = {"better": "better than", "worse": "worse than", "no_clear_difference": "not clearly different from"}


class VersionResult(Model):
    version: str
    pass_rate: float | None
    """The mean of the tasks' rates, over all checks. A task with no graded run is left out."""
    spread: float | None
    """The standard deviation of the graded runs' scores. Null with fewer than two."""
    runs: int
    graded_runs: int
    loaded_runs: int
    """Runs that loaded the tested skill, graded or not."""
    failed_load_runs: int = 0
    """Runs that asked for a skill by a name that was not listed."""
    reused_runs: int = 0
    """Runs whose chats were taken from earlier tests."""
    reused_grades: int = 0
    """Those of them that kept their grades too."""
    tokens_per_run: float | None
    """The mean of the provider's counts for completed chats, judges apart. Null if it gave none."""
    judge_tokens_per_run: float | None
    seconds_per_run: float | None
    """The mean over completed chats, without queueing and judging."""


class Comparison(Model):
    """The tested version against a baseline, on the tasks that have graded runs in both."""

    version: str = "tested"
    baseline: str
    tested_rate: float | None = None
    """Differs from the version's pass rate when checks or tasks are left out of this comparison."""
    baseline_rate: float | None = None
    delta: float | None = None
    """`tested_rate` minus `baseline_rate`. Null when there is nothing to compare."""
    interval: tuple[float, float] | None = None
    """A 95% interval on the delta, for these tasks."""
    reading: Reading | None = None
    """Where the interval lies: above zero, below it or across it. It takes no part in the verdict."""
    repeats_to_settle: int | None = None
    """For `no_clear_difference`: the repeats that would show a gap of this size, or of 5 points if larger.
    Null if that takes more than a benchmark may have."""
    wins: int = 0
    """Tasks on which the tested version has the higher rate."""
    ties: int = 0
    losses: int = 0
    checks_left_out: int
    """Checks on whether the skill was loaded or its files read, which `without` settles in advance."""
    tasks_left_out: list[int]
    """Indexes of tasks with no check left, or with no graded run on one side."""
    explanation: str
    """The comparison in plain words."""


@part
class JudgeNote:
    passed: bool
    text: str


@part
class CheckRate:
    version: str
    pass_rate: float | None
    passed_runs: int
    graded_runs: int
    notes: Details[JudgeNote]
    """A few distinct reasons that judges gave, or that code gave for a failure. Failures come first."""


@part
class Compliance:
    """How a check fares once the tested version of the skill has been loaded."""

    reading: ComplianceReading
    """`followed`: 80% or more. Below that, `partly_followed` beats the baseline and `made_worse` falls short of it."""
    loaded_runs: int
    """Graded runs of the tested version that loaded the skill."""
    loaded_rate: float | None
    """The check's pass rate in those runs."""
    baseline: str | None
    """`without` if it ran, else `previous`."""
    baseline_rate: float | None


@part
class CheckSummary:
    kind: str
    summary: str
    """What passes."""
    concerns_loading: bool
    """It asks whether the tested skill was loaded or read, so the comparison with `without` leaves it out."""
    versions: list[CheckRate]
    badges: list[CheckBadge]
    compliance: Compliance | None
    """Null for a check that concerns loading, a skill that rightly stayed unloaded, or no graded run."""
    advice: str | None = None
    """Where to look, if the tested version failed it."""


@part
class TaskRate:
    version: str
    pass_rate: float | None
    """The mean score of the graded runs, over all checks."""
    runs: int
    graded_runs: int
    loaded_runs: int
    flaky: bool
    """The graded runs did not all get the same score."""


@part
class TaskResult:
    task: int
    """The task's index in the test, from 0."""
    title: str
    versions: list[TaskRate]
    checks: list[CheckSummary]
    badges: list[TaskBadge]


class UngradedRuns(Model):
    stage: Stage
    cause: Detail[str]
    """Null for the sum of a stage's rarer causes, and when details are hidden."""
    runs: int


class BenchmarkResult(BaseResult):
    kind: Literal["benchmark"] = "benchmark"
    verdict: Verdict | None
    """Null for the partial result of a stopped test."""
    reasons: list[Reason]
    """Every reason for not passing, each once."""
    explanations: list[str]
    """One sentence for each of `reasons`, in the same order."""
    threshold: float
    """The pass rate that the tested version must reach."""
    versions: list[VersionResult]
    """The tested version comes first, here and in each task and check."""
    comparisons: list[Comparison]
    tasks: list[TaskResult]
    ungraded: list[UngradedRuns]
    """Runs that count as neither pass nor fail, by cause, the commonest first."""
    selection: Selection | None = None
    """Set when only some of the tasks ran."""
    model: str | None = None
    """With `models` in the request: the model that the figures above are of."""
    models: list["BenchmarkResult"] = Field(default_factory=list)
    """Each model's own result. The figures above are then the first model's, and the verdict is on them all."""
    model_comparisons: list[Comparison] = Field(default_factory=list)
    """The tested version on each later model, against the same on the first."""

    def number_of(self, task: TaskResult) -> int:
        """From 1, among all the skill's tasks."""
        return self.selection.numbers[task.task] if self.selection else task.task + 1

    def is_to_blame(self, task: TaskResult) -> bool:
        """Whether the task has a part in a reason for not passing."""
        tested, *baselines = (version.pass_rate for version in task.versions)
        low = tested is not None and tested < self.threshold
        lost = tested is not None and any(rate is not None and tested < rate for rate in baselines)
        return (low and "below_threshold" in self.reasons) or (lost and "worse_than_baseline" in self.reasons)

    def standing_of(self, task: TaskResult) -> Standing:
        rate = task.versions[0].pass_rate
        return standing_of(None if rate is None else rate >= self.threshold and not self.is_to_blame(task))

    def measure_against(self, gate: Gate) -> Decision:
        if self.models:
            return self._on_every_model(gate)
        rate, reasons = self.versions[0].pass_rate, dict(zip(self.reasons, self.explanations, strict=True))
        reasons.pop("below_threshold", None)  # the summary says it, against the gate's own floor
        if gate.gate == GateName.NO_REGRESSION:
            floor, demand = gate.min_rate, "is not clearly worse than"
            worse = [each.explanation for each in self.comparisons if each.reading == "worse"]
        else:
            floor, demand = self.threshold if gate.min_rate is None else gate.min_rate, "is not below"
            worse = [reasons["worse_than_baseline"]] if "worse_than_baseline" in reasons else []
        too_low = rate is not None and floor is not None and rate < floor
        too_few = [reasons["too_few_graded_runs"]] if "too_few_graded_runs" in reasons else []
        scores = "" if floor is None else f"scores at least {percent(floor)} and "
        part_only = [f"Only {self.selection.phrase} ran."] if self.selection else []
        # A rate that decides nothing is not held against the floor or a baseline, which would read as a failure.
        is_open = bool(self.verdict is None or too_few or self.doubts)
        doubted = [f"In doubt: {', '.join(each.name for each in self.doubts)}."] if self.doubts else []
        score = _score_sentence(rate, None if is_open else floor)
        return Decision(
            standing="undecided" if is_open else standing_of(not (too_low or worse)),
            summary=" ".join([*doubted, *part_only, score, *map(self._effect, self.comparisons)]),
            reasons=too_few if is_open else worse,
            rule=f"A benchmark passes when the tested version {scores}{demand} any baseline.",
        )

    def on_its_model(self, sentence: str) -> str:
        return f"On {self.model}: {sentence}"

    def _on_every_model(self, gate: Gate) -> Decision:
        decided = [(each, each.measure_against(gate)) for each in self.models]
        counts_losses = gate.gate == GateName.NO_REGRESSION and self.verdict is not None
        worse = [each.explanation for each in self.model_comparisons if counts_losses and each.reading == "worse"]
        summaries = [each.on_its_model(decision.summary) for each, decision in decided]
        also = ", and no later model may be clearly worse than the first" if counts_losses else ""
        return Decision(
            standing="failed" if worse else worst_of(decision.standing for _, decision in decided),
            summary=" ".join([*summaries, *map(_model_sentence, self.model_comparisons)]),
            reasons=[each.on_its_model(why) for each, decision in decided for why in decision.reasons] + worse,
            rule=f"{decided[0][1].rule} That must hold on every model{also}.",
        )

    def lack_of_gain(self, comparison: Comparison) -> str:
        """Such as `no clear gain over no skill, for 1,820 more tokens a run`."""
        tokens = {version.version: version.tokens_per_run for version in self.versions}
        own, other = tokens[comparison.version], tokens[comparison.baseline]
        text = f"no {'clear ' if (comparison.delta or 0) > 0 else ''}gain over no skill"
        if own is None or other is None:
            return text
        return f"{text}, for {number(abs(own - other))} {'fewer' if own < other else 'more'} tokens a run"

    def _effect(self, comparison: Comparison) -> str:
        against = baseline_phrase(comparison.baseline)
        if comparison.delta is None or comparison.reading is None:
            return f"It could not be compared with {against}."
        gap = f"{points(comparison.delta)} points"
        # Under a doubt the gap is a fact, but it may not be the skill's doing.
        if self.doubts:
            return f"That is {gap} against {against}."
        if comparison.baseline != "without":
            return f"It is {_COMPARED[comparison.reading]} {against} ({gap})."
        if comparison.reading == "no_clear_difference":
            return f"It shows {self.lack_of_gain(comparison)} ({gap})."
        return f"The skill {'helps' if comparison.reading == 'better' else 'does harm'} ({gap} against no skill)."


def _model_sentence(comparison: Comparison) -> str:
    later, first = model_of(comparison.version), model_of(comparison.baseline)
    if comparison.delta is None or comparison.reading is None:
        return f"The models {later} and {first} could not be compared."
    return f"With the skill, {later} is {_COMPARED[comparison.reading]} {first} ({points(comparison.delta)} points)."


def _score_sentence(rate: float | None, floor: float | None) -> str:
    if rate is None:
        return "No run of the tested version was graded."
    if floor is None:
        return f"The tested version scores {percent(rate)}."
    needed = f", below the {percent(floor)} needed" if rate < floor else f", where {percent(floor)} is needed"
    return f"The tested version scores {percent(rate, floor)}{needed}."
