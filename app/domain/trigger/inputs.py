"""What a trigger test or a tuning freezes, and the work that it comes to."""

from collections.abc import Iterable

from pydantic import Field

from app.domain.base import Model
from app.domain.pieces import OneByOne
from app.domain.skills.text import SkillText
from app.domain.testing.agents import AgentSetup
from app.domain.testing.forecast import CHARACTERS_PER_TOKEN, Workload
from app.domain.testing.lifecycle import Work
from app.domain.transcript import Message
from app.domain.trigger.result import CorpusUsed, Part
from app.domain.trigger.vocabulary import wording_of
from app.domain.words import counted

PROBE = "probe"

TYPICAL_RESPONSE_TOKENS = 150
TYPICAL_LOOKS = 2
"""Further responses of a probe whose window allows them."""
TYPICAL_LOOK_TOKENS = 500
TYPICAL_REWRITE_TOKENS = 3000


class ProbeCase(Model):
    """A question, or a case of a corpus."""

    text: str
    should_load: bool
    set: Part | None = None
    case_id: str | None = None
    note: str = ""
    source: str = ""
    turns: list[Message] = Field(default_factory=list)
    observed_load: bool | None = None

    @property
    def history(self) -> list[Message]:
        return [*self.turns, Message(role="user", text=self.text)]

    @property
    def wording(self) -> tuple[str, ...]:
        return wording_of(self.text, self.turns)


class ProbingInputs(Model):
    agent: AgentSetup
    skill: SkillText
    descriptions: dict[str, str]
    """By label, as the model sees them. A tuning adds its rewrites as it goes."""
    cases: list[OneByOne[ProbeCase]]
    probes: int
    steps: int
    corpus: CorpusUsed | None
    warnings: list[str]
    rewrites: int = 0
    """The most that a tuning may ask for."""
    seed: int | None = None

    def label_of(self, description: int) -> str:
        labels = list(self.descriptions)
        return labels[description] if description < len(labels) else f"rewrite {description}"


class ProbeOrder(Model):
    description: int
    """An index into the descriptions. The work's subject is the question."""


class ProbeScore(Model):
    loads: list[list[str] | None]
    """The skills that each of a question's probes loaded. None for a probe that could not be measured."""
    cut_off: int = 0


def probe_work(inputs: ProbingInputs, descriptions: Iterable[int]) -> list[Work]:
    """Descriptions take turns, so that a provider's drift hits all alike."""
    payloads = [ProbeOrder(description=index).model_dump() for index in descriptions]
    return [Work(PROBE, payload, inputs.probes, number) for number in range(len(inputs.cases)) for payload in payloads]


def workload(inputs: ProbingInputs) -> Workload:
    """For a tuning, the most that it can come to."""
    cases, looks = len(inputs.cases), min(inputs.steps - 1, TYPICAL_LOOKS)
    characters = cases * inputs.agent.prompt_characters(inputs.skill) + sum(map(_characters, inputs.cases))
    # A question's probes share their first request, and then go their own ways.
    requests = 1 + looks * inputs.probes
    added = (1 + looks) * TYPICAL_RESPONSE_TOKENS + sum(range(looks + 1)) * TYPICAL_LOOK_TOKENS
    descriptions = len(inputs.descriptions) + inputs.rewrites
    return Workload(
        runs=descriptions * cases * inputs.probes,
        known_tokens=descriptions * requests * characters // CHARACTERS_PER_TOKEN,
        guessed_tokens=descriptions * cases * inputs.probes * added + inputs.rewrites * TYPICAL_REWRITE_TOKENS,
        calls=descriptions * cases * requests + inputs.rewrites,
        calls_in_a_row=(1 + inputs.rewrites) * (1 + looks) + inputs.rewrites,
    )


def describe(inputs: ProbingInputs) -> str:
    parts = [counted(len(inputs.cases), "case" if inputs.corpus else "question"), counted(inputs.probes, "probe")]
    if inputs.rewrites:
        parts.append(f"up to {1 + inputs.rewrites} descriptions")
    elif len(inputs.descriptions) > 1:
        parts.append(f"{len(inputs.descriptions)} descriptions ({', '.join(inputs.descriptions)})")
    return " × ".join(parts)


def _characters(case: ProbeCase) -> int:
    calls = sum(len(call.arguments) + len(call.result) for turn in case.turns for call in turn.calls)
    return len(case.text) + sum(len(turn.text) for turn in case.turns) + calls
