"""One worker's share of one test, from a start or a Continue until nothing is left for it to do."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from functools import partial

import structlog

from app import metrics
from app.domain.base import JsonObject, Model
from app.domain.testing.lifecycle import CONTROL, WORKING, Halt, Outcome, StopReason
from app.domain.testing.progress import Progress
from app.domain.testing.runs import run_id
from app.engine.assignment import Assignment, run_control
from app.engine.journal import Interrupted
from app.engine.providers import Lane, ModelCalls
from app.engine.providers.budget import TokenBudget
from app.engine.sources import Person
from app.services.context import Services
from app.services.kinds import KINDS
from app.services.running.crashes import SET_ASIDE, Quarantine, SetAsideCalls
from app.services.running.journal import StopSignals, WorkJournal
from app.services.running.recorder import Recorder
from app.services.testing.lifecycle import INTERNAL_ERROR, locked, settle
from app.store import outcomes, work
from app.store.outages import Outage
from app.store.outcomes import RunFilter
from app.store.tables.columns import now
from app.store.tables.tests import TestRow
from app.store.work import MOST_CRASHES, Claim, Lease

log = structlog.get_logger()

POLL_SECONDS = 0.05


class Execution:
    def __init__(
        self, services: Services, recorder: Recorder, quarantine: Quarantine, test: TestRow, inputs: Model
    ) -> None:
        self._services = services
        self._recorder = recorder
        self._quarantine = quarantine
        self._test = test
        self.org = test.org
        self._kind = KINDS[test.kind]
        self._inputs = inputs
        self._settings = services.reread_settings().as_pinned(test.judge_models, test.sampling)
        self._awaited: dict[str, JsonObject] = {}
        self._awaiting = asyncio.Lock()
        self._changed = asyncio.Event()
        self._exhausted = False
        self.stop = StopSignals()
        self.alive: dict[Lease, asyncio.Task[None]] = {}
        self._budget = TokenBudget(lambda: [lease.position for lease in self.alive])

    async def run(self, room: Callable[[], int]) -> None:
        """Claim work as room frees. Whoever finds none left and none in progress moves the test on."""
        try:
            while True:
                self._changed.clear()
                if not self.alive:
                    if not await self._claim(max(1, room())):
                        return
                elif not self._exhausted and (count := room()):
                    await self._claim(count)
                await self._changed.wait()
        except Exception:
            # Work that outlived its execution would get no heartbeat, and hear of no stop.
            self.stop.halt()
            await asyncio.gather(*self.alive.values(), return_exceptions=True)
            raise

    def look_again(self) -> None:
        """Work may have become pending, such as a dead worker's."""
        self._exhausted = False
        self._changed.set()

    def observe(self, progress: Progress, leased: set[int]) -> None:
        self._budget.update(progress.token_limit - progress.tokens_used, leased)
        # After a Continue, a new execution takes over, with the settings as they are by then.
        if progress.halted or progress.resumed != self._test.resumed:
            self.stop.halt()
        elif progress.status not in WORKING:
            self.stop.no_new_runs.set()

    async def _claim(self, count: int, stage: str | None = None) -> int:
        claims: list[Claim] = []
        with suppress(Outage):  # the sweeper calls again
            claims = await self._take(count, stage)
        for claim in claims:
            self.alive[claim.lease] = task = asyncio.create_task(self._perform(claim, awaited=stage is not None))
            task.add_done_callback(partial(self._ended, claim.lease))
        self._exhausted = stage is None and len(claims) < count
        return len(claims)

    async def _take(self, count: int, stage: str | None) -> list[Claim]:
        test_id = self._test.id
        if not self.alive:
            await settle(self._services, test_id, {self._test.resumed: self._inputs})
        async with locked(self._services, [test_id]) as held:
            progress = held.tests.get(test_id)
            if progress is None:
                return []
            self.observe(progress, {position for _, position, _ in await work.leases(held.session, [test_id])})
            if (self.stop.no_new_calls if stage else self.stop.no_new_runs).is_set():
                return []
            progress.begin(now())
            return await work.claim(held.session, test_id, count, time.time() + self._settings.lease_seconds, stage)

    async def _perform(self, claim: Claim, *, awaited: bool) -> None:
        structlog.contextvars.bind_contextvars(run_id=run_id(claim.lease.position))
        journal = WorkJournal(claim, self._recorder, self.stop, awaited=awaited)
        began = time.monotonic()
        try:
            await journal.finish(await self._execute(claim, journal))
            if claim.work.runs:
                metrics.WORK_SECONDS.labels(self._test.kind).observe(time.monotonic() - began)
        except (Interrupted, asyncio.CancelledError):
            await journal.hand_back()
        except Halt as halt:
            self.stop.halt()
            log.warning("stopping the test", reason=halt.reason.value)
            await journal.hand_back(halt)
        except Exception:
            self.stop.halt()
            log.exception("work failed")
            await journal.hand_back(Halt(StopReason.INTERNAL_ERROR, INTERNAL_ERROR))

    async def _execute(self, claim: Claim, journal: WorkJournal) -> Outcome:
        if claim.crashes >= MOST_CRASHES and not claim.work.runs:
            raise Halt(StopReason.WORKER_CRASHED, f"The test's {claim.work.stage} step could not be done. {SET_ASIDE}")
        async with AsyncExitStack() as suspicion:
            await suspicion.enter_async_context(self._quarantine.until_it_progresses(claim))
            journal.after_saving = suspicion.aclose
            return await self._kind.execute(self._inputs, self._assignment(claim, journal))

    def _ended(self, lease: Lease, _task: asyncio.Task[None]) -> None:
        del self.alive[lease]
        self._changed.set()

    def _assignment(self, claim: Claim, journal: WorkJournal) -> Assignment:
        test, services = self._test, self._services
        calling = SetAsideCalls if claim.crashes >= MOST_CRASHES else ModelCalls
        calls = calling(services.models, self._settings, journal, Lane(test.org, test.mind_id), self._budget)
        person = Person(test.started_by, test.org)
        return Assignment(
            claim.work, calls, services.sources, person, partial(self._scores_of, calls), self._stored_run
        )

    async def _stored_run(self, test_id: str, position: int) -> JsonObject | None:
        with suppress(Outage):  # the run is then made afresh
            async with self._services.database.read() as session:
                for done, detail in await outcomes.runs(session, test_id, RunFilter(position=position), details=True):
                    return {"scores": done.scores, "detail": detail}
        return None

    async def _scores_of(self, calls: ModelCalls, stage: str) -> JsonObject:
        async with self._awaiting:
            while stage not in self._awaited:
                await self._look_for(calls, stage)
        return self._awaited[stage]

    async def _look_for(self, calls: ModelCalls, stage: str) -> None:
        if self.stop.no_new_calls.is_set():
            raise Interrupted
        found: tuple[str, JsonObject | None] | None = work.LEASED, None
        with suppress(Outage):
            async with self._services.database.read() as session:
                found = await outcomes.of_stage(session, self._test.id, stage)
        if found is None and stage == CONTROL:
            # A test with no judged check plans no control. The first run that has a question pays for it.
            found = work.DONE, (await run_control(calls)).scores
        if found is None:
            raise Interrupted
        state, scores = found
        if scores is not None:
            self._awaited[stage] = scores
            return
        if state == work.PENDING:
            # Its worker died or handed it back, and this one may be full of runs that wait for it.
            await self._claim(1, stage)
        await asyncio.sleep(POLL_SECONDS)
