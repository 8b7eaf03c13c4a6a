"""From questions or a corpus to the cases of a test."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from app.domain.corpora.corpus import Case, FrozenCorpus, labelled_both_ways
from app.domain.errors import BadInput, Conflict
from app.domain.grading.tasks import Question
from app.domain.transcript import SKILL_TOOLS, Message, ToolCall, parse_arguments
from app.domain.trigger.inputs import ProbeCase
from app.domain.trigger.request import EarlierTurns
from app.domain.trigger.result import CorpusUsed
from app.domain.trigger.vocabulary import echoes, key_words, plain
from app.domain.words import counted

_KEPT_SHARE = 0.7
_NO_SHOULD_NOT = (
    "There are no should-not-load questions, which flatters the score: "
    "a description that loads for everything would pass."
)
_NO_SHOULD = "There are no should-load questions, so a description that never loads would pass."


def cases_from_questions(questions: Sequence[Question], limit: int) -> list[ProbeCase]:
    if len(questions) > limit:
        cause = f"{len(questions)} questions are over the limit of {limit} (SKILLTRIAL_MAX_QUESTIONS)"
        raise BadInput.at("questions", cause)
    cases = [ProbeCase(text=q.text, should_load=q.should_load, set=q.set) for q in questions]
    if clash := _labelled_both_ways(cases):
        raise BadInput.at(f"questions[{clash[1]}]", f"it has the text of questions[{clash[0]}] and the opposite label")
    return cases


def cases_from_corpus(corpus: FrozenCorpus, turns: EarlierTurns, skill: str) -> tuple[list[ProbeCase], CorpusUsed]:
    wanted = [case for case in corpus.cases if turns == "replay" or not case.turns]
    if not wanted:
        which = "settled opening request" if corpus.cases else "settled case"
        raise Conflict(f"Version {corpus.version} of the corpus has no {which} to test.", slug="no-cases")
    both_ways = {case.id: case for case in labelled_both_ways(wanted)}
    cases = [_case(case, skill) for case in wanted if case.id not in both_ways]
    if not cases:
        first, second = list(both_ways)[:2]
        cause = f"every request is labelled both ways, as in the cases {first!r} and {second!r}"
        raise BadInput.at("corpus_id", cause)
    return cases, _corpus_used(corpus, cases, turns, len(both_ways))


def flattery(cases: Sequence[ProbeCase], description: str) -> list[str]:
    """What about these questions makes a description look better than it is."""
    wanted = [case.text for case in cases if case.should_load]
    words = key_words(description, most_characters=None)
    warnings = [_NO_SHOULD] * (not wanted) + [_NO_SHOULD_NOT] * (len(wanted) == len(cases))
    if 2 * (echoing := sum(echoes(text, words) for text in wanted)) > len(wanted):
        warnings.append(
            f"{echoing:,} of {counted(len(wanted), 'should-load question')} reuse the description's own words, "
            "which flatters the score. People who have not read it will ask in other words."
        )
    return warnings


def comes_from(description: str, original: str, rewrite: str) -> bool:
    """Whether a description is a tuning's rewrite, perhaps edited since: it has most of the words that were added."""
    words, before, after = (key_words(text, most_characters=None) for text in (description, original, rewrite))
    added = after - before
    return plain(description) == plain(rewrite) != plain(original) or len(added & words) > _KEPT_SHARE * len(added)


def tuned_on(cases: Sequence[ProbeCase], tunings: Iterable[Sequence[ProbeCase]]) -> list[str]:
    """`tunings` has the cases of each tuning that the tested description comes from."""
    used = {plain(case.text) for tuning in tunings for case in tuning if case.set != "final"}
    if not (count := sum(plain(case.text) in used for case in cases)):
        return []
    return [
        f"This description was tuned on {count:,} of these {counted(len(cases), 'question')}, "
        "which flatters the score. Test it on new questions."
    ]


def _labelled_both_ways(cases: Sequence[ProbeCase]) -> tuple[int, int] | None:
    first_seen: dict[tuple[str, ...], int] = {}
    for position, case in enumerate(cases):
        first = first_seen.setdefault(case.wording, position)
        if cases[first].should_load != case.should_load:
            return first, position
    return None


def _case(case: Case, skill: str) -> ProbeCase:
    return ProbeCase(
        text=case.request,
        should_load=bool(case.expect_skill),
        case_id=case.id,
        note=case.note,
        source=case.source,
        turns=_before_loading(case.turns, skill),
        observed_load=case.observed_load,
    )


def _before_loading(turns: Sequence[Message], skill: str) -> list[Message]:
    """An agent that already has the skill's text has no reason to load it, and that would read as a miss."""
    kept = (_without_opening(turn, skill) for turn in turns)
    return [turn for turn in kept if turn.text or turn.calls]


def _without_opening(turn: Message, skill: str) -> Message:
    calls = tuple(call for call in turn.calls if not _opens(call, skill))
    return turn if calls == turn.calls else replace(turn, calls=calls)


def _opens(call: ToolCall, skill: str) -> bool:
    asked = parse_arguments(call.arguments) if call.name in SKILL_TOOLS else None
    return skill in (call.skill, str((asked or {}).get("name", "")).strip())


def _corpus_used(corpus: FrozenCorpus, cases: Sequence[ProbeCase], turns: EarlierTurns, both_ways: int) -> CorpusUsed:
    replayed, left_out = sum(bool(case.turns) for case in cases), len(corpus.cases) - len(cases) - both_ways
    kappa = corpus.agreement.kappa if corpus.agreement else None
    said = [f"Corpus {corpus.name}, version {corpus.version}: {counted(len(cases), 'case')}."]
    if corpus.unsettled:
        said.append(f"Left out as unsettled: {corpus.unsettled:,}.")
    if both_ways:
        said.append(f"Left out as repeats of one request with opposite labels: {both_ways:,}.")
    if corpus.has_newer_labels:
        said.append("Labels given since that version count only once a new one is saved.")
    if turns == "opening_only":
        said.append(f"Only opening requests were put, which left out {left_out:,}.")
    elif replayed:
        said.append(f"Replayed with their earlier turns, less any load of this skill: {replayed:,}.")
    else:
        said.append("All are opening requests.")
    if corpus.model_labelled:
        said.append(f"Model-labelled: {corpus.model_labelled:,}.")
    said.append(kappa_note(kappa))
    return CorpusUsed(
        **corpus.model_dump(include={"id", "name", "version", "unsettled", "model_labelled"}),
        cases=len(cases),
        kappa=kappa,
        replayed_with_turns=replayed,
        left_out_for_turns=left_out,
        text=" ".join(said),
    )


def kappa_note(kappa: float | None) -> str:
    if kappa is None:
        return "The labels have no kappa, so how far they can be trusted is unknown."
    return f"The labellers' kappa is {kappa:.2f}, which limits how finely the figures can be read."
