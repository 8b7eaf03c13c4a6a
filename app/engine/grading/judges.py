"""The panel of three judges. Each gets the material once, with all its criteria."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from app.domain.grading.passages import Passage, as_data, fit, render
from app.domain.grading.quotes import Quotable
from app.domain.grading.votes import CRITERIA_A_REQUEST, Ruling, Vote, tally
from app.domain.skills.text import SkillText
from app.domain.transcript import Message
from app.engine.grading.instructions import JUDGE_A_RUN, WORKED_EXAMPLES
from app.engine.grading.replies import Judgement, JudgeReply, read_judgements
from app.engine.journal import together
from app.engine.providers import ModelCalls, Prompt, Reply, Samples, add_tokens

ASKS = 4
"""How often a judge is asked for one readable vote."""

_QUOTE_AGAIN = "An earlier reply's quote was not found where quotes may come from. Copy it exactly, or do not pass."


@dataclass(frozen=True, slots=True)
class PanelResult:
    rulings: list[Ruling]
    """One for each criterion, in their order."""
    tokens: int | None
    saw_skill: bool


@dataclass(slots=True)
class _Ballot:
    """One judge's vote on one criterion, until it is cast."""

    criterion: int
    needs_quote: bool
    vote: Vote | None = None
    unreadable: int = 0
    quote_again: bool = False
    show_skill: bool = False


@dataclass(slots=True)
class _Seat:
    number: int
    model: str
    ballots: list[_Ballot]
    group_size: int


@dataclass(frozen=True, slots=True)
class _Request:
    """Seats that have the same request to make share it, so that a provider with `n` is sent it once."""

    model: str
    criteria: tuple[int, ...]
    quote_again: bool
    show_skill: bool


@dataclass(slots=True)
class Panel:
    """Judges one body of material."""

    calls: ModelCalls
    passages: Sequence[Passage]
    instructions: str = JUDGE_A_RUN
    skill: SkillText | None = None
    """Shown to a judge who replies that a criterion needs it."""
    group_size: int = CRITERIA_A_REQUEST
    models: Sequence[str] = ()
    """In place of the three judges that the settings name."""
    _material: str = field(init=False)
    _quotable: Quotable = field(init=False)

    def __post_init__(self) -> None:
        shown = fit(self.passages, self.calls.settings.judge_context_characters)
        self._material, self._quotable = render(shown), Quotable(shown)

    async def rule(self, key: str, criteria: Sequence[str], *, pass_unquoted: Collection[int] = ()) -> PanelResult:
        """Ask until every vote is cast. After the first round, only the votes that are still open are asked for.

        `pass_unquoted` has the places of the criteria on which a vote to pass needs no quote.
        """
        seats = [
            _Seat(
                number,
                model,
                [_Ballot(index, index not in pass_unquoted) for index in range(len(criteria))],
                self.group_size,
            )
            for number, model in enumerate(self.models or self.calls.judge_models)
        ]
        paid: list[Samples] = []
        rounds = 0
        while requests := _open_requests(seats):
            step = f"{key}/again/{rounds}" if rounds else f"{key}/first"
            paid += await together(self._ask(step, request, asking, criteria) for request, asking in requests.items())
            rounds += 1
        cast = [[vote for seat in seats if (vote := seat.ballots[index].vote)] for index in range(len(criteria))]
        rulings = [Ruling(passed=tally(votes), votes=votes) for votes in cast]
        if any(vote.vote == "missing" for votes in cast for vote in votes):
            self.calls.journal.forget(f"{key}/again/")  # regrading keeps the first round's votes
        saw_skill = any(ballot.show_skill for seat in seats for ballot in seat.ballots)
        return PanelResult(rulings, add_tokens(each.tokens for each in paid), saw_skill)

    async def _ask(self, step: str, request: _Request, seats: list[_Seat], criteria: Sequence[str]) -> Samples:
        orders = [_rotated(request.criteria, seat.number) for seat in seats]
        questions = [self._question(request, [criteria[index] for index in order]) for order in orders]
        material = [Message(role="user", text=self._material)]
        has_examples = self.instructions == JUDGE_A_RUN and self.calls.route(request.model).endpoint.caches_early
        instructions = self.instructions + WORKED_EXAMPLES if has_examples else self.instructions
        prompt = Prompt(request.model, instructions, material, "judge", shape=JudgeReply)
        # The key says all that was asked, so that a replay cannot take a saved reply for another question's.
        asked = (
            request.model,
            request.criteria,
            [seat.number for seat in seats],
            request.quote_again,
            request.show_skill,
        )
        samples = await self.calls.sample(f"{step}/{asked}", prompt, len(seats), questions)
        for seat, reply, sent in zip(seats, samples.replies, samples.requests, strict=False):
            self._read(seat, reply, orders[sent], request)
        for seat in seats[len(samples.replies) :]:
            for index in request.criteria:
                seat.ballots[index].vote = Vote(model=seat.model, vote="missing", reason=samples.failure or "")
        return samples

    def _question(self, request: _Request, criteria: list[str]) -> str:
        # Numbered as they stand, because some judges number their votes so whatever the ids say.
        lines = [f'<criterion id="{number}">{as_data(text)}</criterion>' for number, text in enumerate(criteria, 1)]
        lines.append(f"Vote on every criterion, met or not: {len(criteria)} in all. Quote only from the material.")
        if request.show_skill and self.skill:
            room = max(0, self.calls.settings.judge_context_characters - len(self._material))
            lines.insert(0, _skill_note(self.skill, room))
        return "\n".join([*lines, _QUOTE_AGAIN] if request.quote_again else lines)

    def _read(self, seat: _Seat, reply: Reply, order: Sequence[int], request: _Request) -> None:
        if reply.ending == "cut_off":
            seat.group_size = math.ceil(len(order) / 2)  # fewer votes may fit the output limit
        whole = reply.ending == "complete"
        judgements = read_judgements(reply.text, len(order), self._material) if whole else {}
        for number, index in enumerate(order, 1):
            ballot, judgement = seat.ballots[index], judgements.get(number)
            if judgement and judgement.passed != "needs_skill":
                ballot.vote = self._vote(seat.model, judgement, ballot)
                if ballot.vote.vote == "unquoted" and not ballot.quote_again:
                    ballot.vote, ballot.quote_again = None, True
            elif judgement and self.skill and not request.show_skill:
                ballot.show_skill = True
            else:
                ballot.unreadable += 1
                if ballot.unreadable == ASKS:
                    cause = "was cut off at its output limit" if reply.ending == "cut_off" else "gave no readable vote"
                    ballot.vote = Vote(
                        model=seat.model, vote="missing", reason=f"The judge {cause} in {ASKS} attempts."
                    )

    def _vote(self, model: str, judgement: Judgement, ballot: _Ballot) -> Vote:
        quote = self._quotable.find(judgement.quote)
        if judgement.passed and ballot.needs_quote and quote is None:
            reason = f"Passed without a real quote, which does not count. {judgement.reason}"
            return Vote(model=model, vote="unquoted", reason=reason)
        return Vote(model=model, vote="pass" if judgement.passed else "fail", reason=judgement.reason, quote=quote)


def _open_requests(seats: list[_Seat]) -> dict[_Request, list[_Seat]]:
    requests: dict[_Request, list[_Seat]] = {}
    for seat in seats:
        uncast = [ballot for ballot in seat.ballots if ballot.vote is None]
        groups = math.ceil(len(uncast) / seat.group_size)
        for group in (uncast[start::groups] for start in range(groups)):
            request = _Request(
                seat.model,
                criteria=tuple(ballot.criterion for ballot in group),
                quote_again=any(ballot.quote_again for ballot in group),
                show_skill=any(ballot.show_skill for ballot in group),
            )
            requests.setdefault(request, []).append(seat)
    return requests


def _rotated(criteria: tuple[int, ...], seat: int) -> tuple[int, ...]:
    """Each seat starts a third further on, so that a judge's bias for a position does not hit all three votes."""
    start = seat * max(1, len(criteria) // 3) % len(criteria)
    return criteria[start:] + criteria[:start]


def _skill_note(skill: SkillText, room: int) -> str:
    files = (part for path, text in sorted(skill.files.items()) for part in (f"\n\nIts file {path}:\n", text))
    shown, length = "", 0
    for part in (skill.body, *files):
        shown += part[: max(0, room - length)]
        length += len(part)
    cut = f"\n[{length - room} more characters were cut]" if length > room else ""
    return f"<note>\nThe skill's text, which is no part of the run:\n{as_data(shown)}{cut}\n</note>"
