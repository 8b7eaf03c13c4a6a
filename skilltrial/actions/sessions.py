"""Reading agents' logs: how often a skill loaded, and their requests as a corpus."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from app.domain.corpora.corpus import Case, summarise
from app.domain.corpora.sampling import Candidate, Sampling, SamplingRule, draw, require_neutral
from app.domain.corpora.traffic import LoadCounts
from app.domain.errors import BadInput
from app.domain.skills.text import SkillPackage
from app.domain.words import counted
from app.formats.readers.corpora import name_after_file, read_corpus, write_corpus
from app.formats.readers.documents import Loaded
from app.formats.readers.sessions import SessionReader
from skilltrial.inputs.files import read_file, read_skill, write_file
from skilltrial.inputs.sessions import read_logs
from skilltrial.status import ExitStatus
from skilltrial.terminal.screen import Screen
from skilltrial.terminal.traffic import show_sample, show_traffic, traffic_json

if TYPE_CHECKING:  # It brings in the service, which only --label needs.
    from skilltrial.actions.labelling import Labeller


@dataclass(frozen=True, slots=True)
class DrawnCases:
    cases: list[Case]
    sampling: Sampling


def sessions(
    skill_path: Path,
    logs: Sequence[Path],
    rule: SamplingRule,
    corpus: Path | None,
    labeller: "Labeller | None",
    *,
    json: bool,
) -> ExitStatus:
    skill, screen = read_skill(skill_path).value, Screen(stderr=json)
    require_neutral(rule, skill.description)
    earlier = _labelled_cases(corpus, skill) if corpus else {}
    with Screen(stderr=True).busy("Reading the logs"):
        traffic, sample = _read(logs, skill.name, rule, sampled=bool(corpus or labeller))
    Screen(stderr=True).notes(traffic.notes)
    show_traffic(screen, traffic.value)
    cases = _with_earlier_labels(sample.cases, earlier, corpus)
    if (corpus or labeller) and not cases:
        raise BadInput("No request in the logs passes the filters, so there is nothing to write or label.")
    is_complete = True
    try:
        if labeller:
            is_complete = labeller.label(skill, cases, screen)
    finally:  # Labels that were paid for outlive a failure or an interruption.
        if corpus:
            lines = write_corpus(name_after_file(corpus.name), 1, summarise(cases, sample.sampling), cases)
            write_file(corpus, lines)
    if cases:
        show_sample(screen, cases, sample.sampling, skill_path, corpus)
    if json:
        Screen().json(traffic_json(traffic, cases))
    return ExitStatus.PASSED if is_complete else ExitStatus.UNDECIDED


def _read(
    logs: Sequence[Path], skill: str, rule: SamplingRule, *, sampled: bool
) -> tuple[Loaded[LoadCounts], DrawnCases]:
    """Candidates wait on disk until it is known which are drawn, so that memory does not grow with their text."""
    reader, traffic = SessionReader(), LoadCounts(skill)
    candidates = []
    with tempfile.TemporaryFile() as waiting:
        for session in read_logs(logs, reader):
            if not rule.admits_time(session.time):
                continue
            traffic.add(session)
            if sampled and rule.admits(session):
                candidates.append(Candidate(session.id, session.requester, session.time))
                observed = session.context.observed_load(skill, session.skills_loaded)
                case = Case.of_session(session.id, session.request, session.context.turns, observed)
                waiting.write(case.as_stored().encode() + b"\n")
        drawn, sampling = draw(candidates, rule)
        wanted = set(drawn)
        waiting.seek(0)
        lines = {each.id: line for each, line in zip(candidates, waiting, strict=True) if each.id in wanted}
    cases = sorted(map(Case.model_validate_json, lines.values()), key=lambda case: case.id)
    return Loaded(traffic, reader.notes("In the logs")), DrawnCases(cases, sampling)


def _labelled_cases(corpus: Path, skill: SkillPackage) -> dict[str, Case]:
    cases = read_corpus(read_file(corpus), str(corpus), skill.name).value.cases if corpus.exists() else []
    return {case.id: case for case in cases if case.expect_skill is not None or case.labels or case.source != "session"}


def _with_earlier_labels(cases: list[Case], earlier: dict[str, Case], corpus: Path | None) -> list[Case]:
    """Writing a corpus again keeps its labels, and never drops what a person put in it."""
    drawn = {case.id for case in cases}
    if lost := [case for id, case in earlier.items() if id not in drawn and not case.model_labelled]:
        cause = f"has {counted(len(lost), 'case')} that someone labelled or added, and that this sample would drop"
        raise BadInput(f"{corpus} {cause}. Name another file.")
    return [earlier.get(case.id, case) for case in cases]
