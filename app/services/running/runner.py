"""The tests that one worker process is working on, and how it shares its room among them."""

import asyncio
import contextvars
import math
import time
from collections import Counter
from contextlib import suppress

import structlog

from app.domain.testing.lifecycle import ACTIVE, StopReason
from app.domain.testing.progress import Progress
from app.services.context import Services
from app.services.kinds import KINDS
from app.services.running.crashes import Quarantine
from app.services.running.execution import Execution
from app.services.running.recorder import Recorder, Write
from app.services.testing.lifecycle import INTERNAL_ERROR, locked, settle
from app.store import tests, work
from app.store.outages import Outage

log = structlog.get_logger()

RUNS_PER_SLOT = 2
"""Runs kept alive for each model slot: a run that is in a tool or being saved leaves its slot to another."""
HEARTBEATS_PER_LEASE = 4


class Runner:
    def __init__(self, services: Services, *, resumes_tests: bool) -> None:
        """Unless it `resumes_tests`, it touches only those that were dispatched to it."""
        self._services = services
        self._asked_for: set[str] | None = None if resumes_tests else set()
        self._capacity = services.settings.max_model_calls * RUNS_PER_SLOT
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._executions: dict[str, Execution] = {}
        self._overdue_since: dict[str, float] = {}
        self._quarantine = Quarantine(services)
        self._draining = False
        self.heartbeat_seconds = services.settings.lease_seconds / HEARTBEATS_PER_LEASE
        self.recorder = Recorder(services, self._observe)

    def take_up(self, test_id: str) -> None:
        """Harmless to repeat, here or on another worker."""
        if self._asked_for is not None:
            self._asked_for.add(test_id)
        if execution := self._executions.get(test_id):
            execution.look_again()
        elif test_id not in self._tasks and not self._draining:
            self._tasks[test_id] = asyncio.create_task(self._work_on(test_id), context=contextvars.Context())

    async def sweep(self) -> None:
        """Free the work of dead workers, and take up every test that needs a worker."""
        active = [test for test in await self._active() if self._asked_for is None or test.id in self._asked_for]
        now = time.time()
        self._overdue_since = {test.id: self._overdue_since.get(test.id, now) for test in active if test.has_expired}
        for test in active:
            # A database outage ages every lease. Living workers get a heartbeat's time to save what they hold.
            abandoned = now - self._overdue_since.get(test.id, now) > self.heartbeat_seconds
            if abandoned:
                await self._free_leases(test.id, self._overdue_since.pop(test.id))
            if test.stopping and (execution := self._executions.get(test.id)):
                execution.stop.no_new_runs.set()
            has_work = test.has_pending or abandoned
            if not test.attended or (has_work and (test.id in self._executions or self._spare_room() > 0)):
                self.take_up(test.id)

    async def free_all_leases(self) -> None:
        """For the only process of an embedded database: whoever held a lease before it started is dead."""
        for test in await self._active():
            await self._free_leases(test.id, float("inf"))

    async def renew_leases(self) -> None:
        """Work whose lease is gone is ended at once: its replies would be paid for and dropped."""
        alive = {lease: task for execution in self._executions.values() for lease, task in execution.alive.items()}
        renewed = await asyncio.gather(*(self.recorder.submit(Write(lease)) for lease in alive))
        for task, kept in zip(alive.values(), renewed, strict=True):
            if not kept:
                task.cancel()

    async def drain(self, seconds: float) -> None:
        """Save the replies of calls in flight and hand all work back, for another worker or the next start."""
        self._draining = True
        log.info("draining", tests=len(self._executions))
        for execution in self._executions.values():
            execution.stop.halt()
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=seconds)
        for execution in self._executions.values():
            for task in execution.alive.values():
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=2)

    async def _active(self) -> list[work.ActiveTest]:
        async with self._services.database.read() as session:
            return await work.active_tests(session, time.time())

    async def _work_on(self, test_id: str) -> None:
        structlog.contextvars.bind_contextvars(test_id=test_id)
        try:
            async with self._services.database.read() as session:
                test, stored = await tests.get(session, test_id), await tests.inputs_of(session, test_id)
            if test is None or test.status not in ACTIVE:
                return
            inputs = await asyncio.to_thread(KINDS[test.kind].inputs_type.model_validate, stored)
            del stored
            if not self._draining:
                self._executions[test_id] = execution = Execution(
                    self._services, self.recorder, self._quarantine, test, inputs
                )
                await execution.run(lambda: self._room_for(execution))
        except Outage:
            pass  # the sweeper takes the test up again
        except Exception:
            log.exception("the test could not be worked on")
            await self._fail(test_id)
        finally:
            self._executions.pop(test_id, None)
            del self._tasks[test_id]

    async def _fail(self, test_id: str) -> None:
        with suppress(Outage):
            async with locked(self._services, [test_id]) as held:
                for test in held.tests.values():
                    test.stop(StopReason.INTERNAL_ERROR, INTERNAL_ERROR)
            await settle(self._services, test_id)

    async def _free_leases(self, test_id: str, expired_before: float) -> None:
        async with locked(self._services, [test_id]) as held:
            await work.expire_leases(held.session, test_id, expired_before)
        log.info("freed the work of a worker that is gone", test_id=test_id)

    def _room_for(self, execution: Execution) -> int:
        """A part of its organisation's share, even in a full process: a small test never waits behind others."""
        tests_by_org = Counter(other.org for other in self._executions.values())
        share = math.ceil(self._capacity / len(tests_by_org) / tests_by_org[execution.org])
        room = max(share - len(execution.alive), self._spare_room())
        # Claiming a few at a time would cost a transaction a run.
        return room if room >= max(1, share // 4) else 0

    def _spare_room(self) -> int:
        return self._capacity - sum(len(execution.alive) for execution in self._executions.values())

    def _observe(self, progress: Progress, leased: set[int]) -> None:
        if execution := self._executions.get(progress.id):
            execution.observe(progress, leased)
