"""A corpus: a versioned set of real requests for a skill, each labelled with whether the skill should load."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field, StringConstraints

from app.domain.base import Input, Model, Text
from app.domain.corpora.sampling import Sampling
from app.domain.corpora.sessions import ExternalId
from app.domain.transcript import Message
from app.domain.trigger.vocabulary import wording_of


class Agreement(Model):
    kappa: float | None
    """Cohen's kappa. Null when both gave one and the same label throughout, as chance then explains everything."""
    raw: float
    """The share of `cases` on which they agree."""
    cases: int
    """Cases that two people labelled."""
    both_yes: int
    both_no: int
    only_first_yes: int
    only_second_yes: int


def agreement_of(pairs: Iterable[tuple[bool, bool]]) -> Agreement | None:
    table = Counter(pairs)
    cases = table.total()
    if not cases:
        return None
    yes, no, only_first, only_second = table[True, True], table[False, False], table[True, False], table[False, True]
    by_chance = (yes + only_first) * (yes + only_second) + (no + only_second) * (no + only_first)
    room = cases**2 - by_chance
    return Agreement(
        cases=cases,
        raw=(yes + no) / cases,
        kappa=((yes + no) * cases - by_chance) / room if room else None,
        both_yes=yes,
        both_no=no,
        only_first_yes=only_first,
        only_second_yes=only_second,
    )


CaseNote = Annotated[str, StringConstraints(max_length=2000)]


class Case(Input):
    id: ExternalId
    request: Text
    expect_skill: bool | None = None
    """Null until the label is settled."""
    source: CaseNote = ""
    note: CaseNote = ""
    model_labelled: bool = False
    labels: tuple[bool, bool] | None = None
    """What two people said, each without seeing the other's label."""
    observed_load: bool | None = None
    """Whether the captured session loaded the skill."""
    turns: list[Message] = Field(default_factory=list)
    """The chat before the request."""

    @classmethod
    def of_session(cls, session_id: str, request: str, turns: list[Message], observed_load: bool | None) -> "Case":
        return cls(id=case_id(session_id), request=request, source="session", turns=turns, observed_load=observed_load)

    @property
    def disputed(self) -> bool:
        return self.labels is not None and self.labels[0] != self.labels[1]

    @property
    def awaits_people(self) -> bool:
        return self.expect_skill is None or self.model_labelled

    def as_stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def shown(self) -> "Case":
        """What the agent did stays hidden for as long as someone may still label the case."""
        return self.model_copy(update={"observed_load": None}) if self.awaits_people else self


class CorpusSummary(Model):
    agreement: Agreement | None
    """Null when no case has the labels of two people."""
    cases: int
    should_load: int
    should_not_load: int
    unsettled: int
    model_labelled: int
    disputed: int
    """Cases on which two people disagreed, whether or not a third has settled them."""
    sampling: Sampling | None


class FrozenCorpus(Model):
    """One version, as a test takes it."""

    id: str
    name: str
    version: int
    cases: list[Case]
    """The settled ones."""
    unsettled: int
    agreement: Agreement | None
    model_labelled: int
    has_newer_labels: bool = False


def summarise(cases: Sequence[Case], sampling: Sampling | None) -> CorpusSummary:
    expected = [case.expect_skill for case in cases]
    return CorpusSummary(
        agreement=agreement_of(case.labels for case in cases if case.labels),
        cases=len(cases),
        should_load=expected.count(True),
        should_not_load=expected.count(False),
        unsettled=expected.count(None),
        model_labelled=sum(case.model_labelled for case in cases),
        disputed=sum(case.disputed for case in cases),
        sampling=sampling,
    )


def labelled_both_ways(cases: Sequence[Case]) -> list[Case]:
    """The cases whose request also occurs with the opposite label, those of one request together."""
    repeats = defaultdict(list)
    for case in cases:
        if case.expect_skill is not None:
            repeats[wording_of(case.request, case.turns)].append(case)
    return [case for same in repeats.values() if len({case.expect_skill for case in same}) > 1 for case in same]


def case_id(origin: str) -> str:
    """The same for the same origin, and no pointer back to it."""
    return hashlib.sha256(origin.encode()).hexdigest()[:16]
