"""What an evaluation is asked for, what it freezes, and the work that it comes to."""

from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from app.domain.base import LARGEST_NUMBER, Model
from app.domain.evaluation.evidence import THE_SKILL, Exhibit, skill_passages
from app.domain.evaluation.result import Origin, Sample
from app.domain.evaluation.scores import FINDINGS, RULING, ExhibitOrder, RulingOrder
from app.domain.evaluation.spec import Spec
from app.domain.grading.passages import TAG_CHARACTERS, Passage
from app.domain.minds import MindProfile
from app.domain.skills.text import SkillText
from app.domain.testing.forecast import CHARACTERS_PER_TOKEN, Workload
from app.domain.testing.lifecycle import CONTROL, Work
from app.domain.testing.planning import BaseRequest, Plan
from app.domain.words import counted

TYPICAL_CALL_TOKENS = 450
"""A judge's instructions."""
TYPICAL_VOTES_TOKENS = 250
"""One criterion and its three votes."""


class EvaluationRequest(BaseRequest):
    kind: Literal["evaluation"]
    model: None = None
    """An evaluation runs no agent."""
    revision: int | None = Field(default=None, ge=1, le=LARGEST_NUMBER)
    """By default the newest."""
    sample_size: int = Field(default=10, ge=1, le=100)
    """The most sessions and benchmark runs to judge."""
    seed: int = Field(default=0, ge=0, le=LARGEST_NUMBER)
    """Another seed draws another sample."""


class Earlier(Model):
    """What is kept of an evaluation that this one is compared with."""

    test_id: str
    revision: int
    score: float | None
    unscored_weight: int
    rubric_digest: str


class EvaluationInputs(Model):
    skill: SkillText
    unseen_files: list[str]
    revision: int
    spec: Spec
    exhibits: list[Exhibit]
    sample: Sample
    previous: Earlier | None = None
    base: Earlier | None = None

    def origin(self, exhibit: int | None) -> Origin:
        """None stands for the skill's text, here and in `passages`."""
        return THE_SKILL if exhibit is None else self.exhibits[exhibit].origin

    def passages(self, exhibit: int | None) -> list[Passage]:
        return skill_passages(self.skill, self.unseen_files) if exhibit is None else self.exhibits[exhibit].passages


@dataclass(frozen=True, slots=True)
class EvaluationPlan(Plan):
    def fingerprint(self, mind: MindProfile) -> str:
        """Another evaluation that finishes meanwhile changes nothing that was confirmed."""
        confirmed = replace(self, inputs=self.inputs.model_copy(update={"previous": None, "base": None}))
        return Plan.fingerprint(confirmed, mind)


def judging(inputs: EvaluationInputs) -> list[Work]:
    """Each session is judged alone, so that a good one cannot speak for the rest."""
    work = _rulings(inputs.spec, None)
    for exhibit in range(len(inputs.exhibits)):
        work += _rulings(inputs.spec, exhibit)
        if inputs.origin(exhibit).kind == "session":
            work.append(Work(FINDINGS, ExhibitOrder(exhibit=exhibit).model_dump()))
    return [Work(CONTROL), *work] if work else []


def _rulings(spec: Spec, exhibit: int | None) -> list[Work]:
    criteria = [index for index, each in enumerate(spec.criteria) if each.needs_sessions == (exhibit is not None)]
    order = RulingOrder(exhibit=exhibit, criteria=criteria)
    return [Work(RULING, order.model_dump(), runs=len(criteria))] if criteria else []


def workload(inputs: EvaluationInputs, context_characters: int) -> Workload:
    work = judging(inputs)
    sizes = {
        exhibit: min(context_characters, sum(TAG_CHARACTERS + len(p.text) for p in inputs.passages(exhibit)))
        for exhibit in (None, *range(len(inputs.exhibits)))
    }
    shown = sum(sizes[ExhibitOrder(**item.payload).exhibit] for item in work if item.stage != CONTROL)
    return Workload(
        runs=sum(item.runs for item in work),
        known_tokens=shown // CHARACTERS_PER_TOKEN,
        guessed_tokens=sum(TYPICAL_CALL_TOKENS + item.runs * TYPICAL_VOTES_TOKENS for item in work),
        calls=len(work),
        calls_in_a_row=min(2, len(work)),
    )


def describe(inputs: EvaluationInputs) -> str:
    criteria = len(inputs.spec.criteria)
    rubric = "1 criterion" if criteria == 1 else f"{criteria} criteria"
    return f"Revision {inputs.revision} against {rubric}, with {counted(len(inputs.exhibits), 'session')}"


def warnings(inputs: EvaluationInputs) -> list[str]:
    found = []
    properties = [criterion.rule_id for criterion in inputs.spec.criteria if criterion.needs_sessions]
    if properties and not inputs.exhibits:
        found.append(f"With no evidence, these will be unscored: {', '.join(properties)}. {inputs.sample.explanation}")
    elif len(inputs.exhibits) < inputs.sample.sessions_available + inputs.sample.runs_available * bool(properties):
        found.append(inputs.sample.explanation)
    if inputs.unseen_files:
        found.append(f"The judges have no room for these files of the skill: {', '.join(inputs.unseen_files)}.")
    return found
