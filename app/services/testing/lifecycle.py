"""Moving a test along, for the API and the workers alike. Every change is made under the test's row lock."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import structlog

from app.domain.base import JsonObject, Model
from app.domain.errors import Conflict
from app.domain.testing.lifecycle import ACTIVE, Done, MoreWork, Status, StopReason
from app.domain.testing.progress import Progress
from app.services.context import Services
from app.services.kinds import KINDS
from app.store import blobs, outcomes, progress, tests, work
from app.store.database import Session
from app.store.tables.columns import now
from app.store.tables.tests import TestRow
from app.store.tests import TestFilter

log = structlog.get_logger()

EVALUATIONS_AT_ONCE = 5
INTERNAL_ERROR = "skilltrial met an error of its own. The operator's log has it, under this test's id."


@dataclass(frozen=True, slots=True)
class Locked:
    session: Session
    tests: dict[str, Progress]
    """Those that still exist."""


@dataclass(frozen=True, slots=True)
class _Step:
    more: MoreWork | None = None
    result: blobs.Packed | None = None
    headline: JsonObject | None = None
    """Only a finished test has one."""


@asynccontextmanager
async def locked(services: Services, test_ids: Collection[str]) -> AsyncIterator[Locked]:
    """One transaction on these tests. Their changes and events are saved together, and then announced."""
    async with services.database.write() as session:
        held = Locked(session, await progress.lock(session, test_ids))
        spent = {test.id: test.tokens_used for test in held.tests.values()}
        yield held
        await progress.save(session, [t for t in held.tests.values() if t.events or t.tokens_used != spent[t.id]])
    services.queue.announce([test.id for test in held.tests.values() if test.events])
    for test in held.tests.values():
        if any(event.type == "status" for event in test.events):
            log.info("test moved on", test_id=test.id, status=test.status, stop_reason=test.stop_reason)


async def settle(services: Services, test_id: str, known_inputs: Mapping[int, Model] | None = None) -> None:
    """If no work is in progress, hand out more, finish the test, or let a stopping one come to rest.

    A result can take seconds, so it is computed outside the transaction, and kept if the test has not moved meanwhile.
    `known_inputs` are by the number of times that the test was resumed, since a Continue can change them.
    """
    while True:
        async with services.database.read() as session:
            state = await work.state_of(session, test_id)
            if state is None or not state.can_settle:
                return
            inputs = (known_inputs or {}).get(state.resumed) or await tests.inputs_of(session, test_id)
            done = await outcomes.all_done(session, test_id)
        step = await asyncio.to_thread(_next_step, state, inputs, done)
        async with locked(services, [test_id]) as held:
            if await work.state_of(held.session, test_id) == state:
                await _take_step(held.session, held.tests[test_id], step)
                return


async def _take_step(session: Session, test: Progress, step: _Step | Exception) -> None:
    if test.resumed:
        # Not at the Continue itself: a reader who saw the test at rest a moment before still finds its result.
        await tests.clear_result(session, test.id)
    if isinstance(step, Exception):
        # Left as it is, the test would meet the same error on every sweep and keep its Mind for ever.
        log.error("a result could not be computed", test_id=test.id, exc_info=step)
        test.stop(StopReason.INTERNAL_ERROR, INTERNAL_ERROR)
        test.come_to_rest(now())
        return
    if step.more:
        await work.add(session, test.id, step.more.work)
        # Runs that confirm a loss can be more than the estimate allowed for.
        test.runs_total = max(test.runs_total, test.runs_done + sum(each.runs for each in step.more.work))
        if step.more.round is not None:
            test.emit("round", **step.more.round)
    if step.result is not None:
        await tests.save_result(session, test.id, step.result, step.headline)
    if step.headline is not None:
        test.finish(now())
    elif test.status == Status.STOPPING:
        test.come_to_rest(now())


def _next_step(state: work.WorkState, given: Model | JsonObject | None, done: Sequence[Done]) -> _Step | Exception:
    kind = KINDS[state.kind]
    try:
        inputs = given if isinstance(given, Model) else kind.inputs_type.model_validate(given)
        step = None if state.has_pending else kind.advance(inputs, done)
        if isinstance(step, Model):
            return _Step(result=blobs.pack_lists(step), headline=kind.headline(step).model_dump())
        partial = kind.partial_result(inputs, done) if state.status == Status.STOPPING else None
        return _Step(more=step, result=blobs.pack_lists(partial) if partial else None)
    except Exception as error:
        return error


async def require_room(session: Session, test: TestRow) -> None:
    """The Mind's row must be locked. A unique index stands behind the check on its slot."""
    active = await tests.newest(session, test.org, TestFilter(mind_id=test.mind_id, statuses=ACTIVE))
    alike = [other for other in active if other.takes_slot == test.takes_slot]
    if test.takes_slot and alike:
        detail = f"The Mind is busy with the test {alike[0].id}. Wait for it, or stop it."
        raise Conflict(detail, slug="mind-busy", test_id=alike[0].id)
    if len(alike) >= EVALUATIONS_AT_ONCE:
        detail = f"A Mind runs at most {EVALUATIONS_AT_ONCE} evaluations at once. Wait for one, or stop it."
        raise Conflict(detail, slug="mind-busy", test_id=alike[-1].id)
