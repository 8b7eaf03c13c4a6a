"""One skill's share of a suite's finished work: which losses it shows, and what it comes to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.domain.benchmark.arms import Arm, Design, arm_id
from app.domain.benchmark.confirmation import LossConfirmation, Rounds, Suspicion
from app.domain.benchmark.gap import Checks
from app.domain.benchmark.models import on_models
from app.domain.benchmark.plan import RUN, BenchmarkInputs, run_work
from app.domain.benchmark.result import BenchmarkResult, Comparison
from app.domain.benchmark.scores import RunScore
from app.domain.benchmark.tally import group_runs
from app.domain.suite.plan import Member, SuiteInputs, SuiteOrder
from app.domain.suite.result import SkillResult
from app.domain.testing.lifecycle import Done, Work
from app.domain.trigger.inputs import PROBE, ProbeOrder, ProbeScore, ProbingInputs, probe_work
from app.domain.trigger.result import TriggerResult
from app.domain.trigger.summary import summarise_trigger
from app.domain.words import model_of

_VERSIONS = ("tested", "previous")
"""Of a trigger test's descriptions."""


def in_suite(work: Work, member: Member, order: SuiteOrder) -> Work:
    subject = None if work.subject is None else work.subject + first_subject(member, work)
    return Work(work.stage, work.payload | order.model_dump(exclude_defaults=True), work.runs, subject)


def on_its_own(work: Work, member: Member) -> Work:
    """As the skill's own benchmark or trigger test would have it."""
    return work if work.subject is None else replace(work, subject=work.subject - first_subject(member, work))


def first_subject(member: Member, work: Work) -> int:
    return member.first_question if work.stage == PROBE else member.first_subject


class Share:
    def __init__(self, suite: SuiteInputs, number: int, done: Sequence[Done]) -> None:
        self._suite, self._number = suite, number
        self.member = member = suite.members[number]
        own = [Done(item.position, on_its_own(item.work, member), item.scores) for item in done]
        self.benchmark_work = [item for item in own if item.work.stage != PROBE]
        self._probes = [(SuiteOrder(**item.work.payload), item) for item in own if item.work.stage == PROBE]
        runs = [RunScore.from_stored(item.scores) for item in own if item.work.stage == RUN]
        self._of_tasks, self._task_losses = _suspect_tasks(member.benchmark, runs)
        self._of_questions, self._question_losses = self._suspect_questions(member.trigger)

    def first_probes(self) -> Iterator[Work]:
        if (trigger := self.member.trigger) and not self._probes:
            for work in probe_work(trigger, range(len(trigger.descriptions))):
                for model in self._models:
                    yield in_suite(work, self.member, SuiteOrder(member=self._number, model=model))

    def confirming_work(self) -> Iterator[Work]:
        for run in self._of_tasks.still_to_run(self._task_losses):
            yield in_suite(run_work(run), self.member, SuiteOrder(member=self._number))
        probes = self.member.trigger.probes if self.member.trigger else 0
        for run in self._of_questions.still_to_run(self._question_losses):
            batch, place = divmod(run.repeat - 1, probes)
            if not place:  # one piece of work puts a question several times
                payload = ProbeOrder(description=_VERSIONS.index(run.version.partition("@")[0])).model_dump()
                order = SuiteOrder(member=self._number, model=model_of(run.version), batch=batch)
                yield in_suite(Work(PROBE, payload, probes, run.task), self.member, order)

    def result(self, benchmark: BenchmarkResult | None, *, complete: bool) -> SkillResult:
        """`benchmark` is what its first runs come to."""
        member = self.member
        losses = [self._of_tasks.confirm(suspicion) for suspicion in self._task_losses]
        return SkillResult(
            **member.model_dump(include={"name", "skill_id", "change", "untested"}),
            benchmark=_as_confirmed(benchmark, losses) if benchmark and losses else benchmark,
            triggers=[self._trigger(member.trigger, model, complete) for model in self._models if member.trigger],
            benchmark_losses=losses,
            trigger_losses=[self._of_questions.confirm(suspicion) for suspicion in self._question_losses],
            first_task=member.first_subject,
            first_question=member.first_question,
        )

    @property
    def _models(self) -> Sequence[str | None]:
        return self._suite.models or [None]

    def _trigger(self, inputs: ProbingInputs, model: str | None, complete: bool) -> TriggerResult:
        first = [item for order, item in self._probes if order.model == model and not order.batch]
        # Naming the other skills in each skill's result would grow with the square of their number.
        listed = "The Mind's other skills were listed." + (f" The model was {model}." if model else "")
        return summarise_trigger(inputs, first, complete=complete, listed=listed)

    def _suspect_questions(self, inputs: ProbingInputs | None) -> tuple[Rounds, list[Suspicion]]:
        """A probe counts as a run with one check: that the skill loaded if and only if it should."""
        if inputs is None:
            return Rounds([], 0), []
        rounds = Rounds((run for order, item in self._probes for run in _as_runs(inputs, order, item)), inputs.probes)
        tested, *previous = (Arm(id=name, role="tested", skill=None) for name in _VERSIONS[: len(inputs.descriptions)])
        pairs = on_models(Design.against(tested, previous), self._suite.models).pairs
        checks = dict.fromkeys(range(len(inputs.cases)), (0,))
        return rounds, [found for pair in pairs if (found := rounds.suspect(pair.baseline, pair.tested, checks))]


def _suspect_tasks(inputs: BenchmarkInputs | None, runs: list[RunScore]) -> tuple[Rounds, list[Suspicion]]:
    if inputs is None or not runs:
        return Rounds([], 0), []
    design, rounds = inputs.design, Rounds(runs, inputs.repeats)
    table = group_runs(inputs.tasks, inputs.skill_name, design, [])

    def checks_against(baseline: str) -> Checks:
        return {row.index: row.checks_for(design.arm(baseline)) for row in table}

    found = (rounds.suspect(pair.baseline, pair.tested, checks_against(pair.baseline)) for pair in design.pairs)
    return rounds, [suspicion for suspicion in found if suspicion]


def _as_runs(inputs: ProbingInputs, order: SuiteOrder, item: Done) -> Iterator[RunScore]:
    question, version = item.work.subject or 0, _VERSIONS[ProbeOrder(**item.work.payload).description]
    for index, loads in enumerate(ProbeScore.model_validate(item.scores).loads):
        loaded = inputs.skill.name in (loads or ())
        yield RunScore(
            task=question,
            version=arm_id(version, order.model),
            repeat=order.batch * inputs.probes + index + 1,
            checks=[None if loads is None else loaded == inputs.cases[question].should_load],
            loaded=loaded,
            tokens=None,
            judge_tokens=None,
            seconds=0,
        )


def _as_confirmed(result: BenchmarkResult, losses: list[LossConfirmation]) -> BenchmarkResult:
    by_pair = {(loss.behind, loss.ahead): loss for loss in losses}

    def read(comparison: Comparison, model: str | None) -> Comparison:
        loss = by_pair.get((arm_id(comparison.version, model), arm_id(comparison.baseline, model)))
        if loss is None:
            return comparison
        said = comparison.explanation if loss.repeated else comparison.explanation.replace("Worse", "Worse at first", 1)
        reading = "worse" if loss.repeated else "no_clear_difference"
        return comparison.model_copy(update={"reading": reading, "explanation": f"{said} {loss.sentence}"})

    confirmed = {
        "comparisons": [read(each, result.model) for each in result.comparisons],
        "model_comparisons": [read(each, None) for each in result.model_comparisons],
        "models": [_as_confirmed(each, losses) for each in result.models],
    }
    return result.model_copy(update=confirmed)
