"""Stop, continue, regrade and delete. Each decides under the test's row lock, so races leave one legal state."""

import asyncio
import time

import structlog

from app.domain.access import Caller
from app.domain.base import JsonObject
from app.domain.errors import Conflict
from app.domain.minds import Mind
from app.domain.testing.lifecycle import StopReason
from app.services.context import Services
from app.services.minds import find_mind
from app.services.testing.access import access_to_test
from app.services.testing.lifecycle import locked, require_room, settle
from app.services.testing.tests import TestView, view_after_change
from app.settings import Settings
from app.store import blobs, outcomes, progress, tests, work
from app.store.database import Session
from app.store.tables.tests import TestRow

log = structlog.get_logger()


async def stop_test(services: Services, caller: Caller, test_id: str) -> TestView:
    async with locked(services, [test_id]) as held:
        (await access_to_test(held.session, caller, test_id)).require_to_stop()
        held.tests[test_id].stop(StopReason.REQUESTED, f"{caller.user} stopped the test.")
        await work.expire_leases(held.session, test_id, time.time())
    await settle(services, test_id)
    log.info("stop requested", test_id=test_id)
    return await view_after_change(services, caller, test_id)


async def continue_test(services: Services, caller: Caller, test_id: str) -> TestView:
    return await _resume(services, caller, test_id, regrade=False)


async def regrade_test(services: Services, caller: Caller, test_id: str) -> TestView:
    return await _resume(services, caller, test_id, regrade=True)


async def delete_test(services: Services, caller: Caller, test_id: str) -> None:
    async with locked(services, [test_id]) as held:
        (await access_to_test(held.session, caller, test_id)).require_to_delete()
        await tests.remove(held.session, test_id)
    log.info("test deleted", test_id=test_id)


async def _resume(services: Services, caller: Caller, test_id: str, *, regrade: bool) -> TestView:
    settings = services.reread_settings()
    async with services.database.write() as session:
        # The Mind's lock comes before the test's, as in a start.
        mind_id = (await access_to_test(session, caller, test_id)).test.mind_id
        mind = await find_mind(session, caller, mind_id, lock=True)
        states = await progress.lock(session, [test_id])
        access = await access_to_test(session, caller, test_id)
        if regrade:
            access.require_to_regrade(has_ungraded=await outcomes.any_undecided(session, test_id))
        else:
            access.require_to_continue()
        await require_room(session, access.test)
        access.test.headline = None
        await _take_up_mended_models(session, access.test, mind, settings)
        states[test_id].resume(await work.reopen(session, test_id, undecided=regrade))
        await progress.save(session, states.values())
    log.info("test resumed", test_id=test_id, regrade=regrade)
    services.queue.announce([test_id])
    view = await view_after_change(services, caller, test_id)
    await services.queue.dispatch(test_id)
    return view


async def _take_up_mended_models(session: Session, test: TestRow, mind: Mind, settings: Settings) -> None:
    test.sampling = _sampling_from_now_on(test, settings)
    if test.judge_models and settings.judge_models:
        test.judge_models = settings.judge_models
    model = mind.model or settings.model
    if test.model and not test.models and model and model != test.model:
        await _change_the_agents_model(session, test, model)
    await session.flush()


def _sampling_from_now_on(test: TestRow, settings: Settings) -> JsonObject:
    """A name in SKILLTRIAL_MODELS keeps the model behind it, if that has answered as the agent."""
    sampling, before = settings.sampling, (test.sampling or {}).get("models", {})
    answered = tuple(each["model"] for each in test.usage or () if each["role"] == "agent")
    for name in {test.model, *test.models} & before.keys() & sampling["models"].keys():
        if before[name]["model"].endswith(answered):  # usage names it without its provider
            sampling["models"][name]["model"] = before[name]["model"]
    return sampling


async def _change_the_agents_model(session: Session, test: TestRow, model: str) -> None:
    """A test keeps a model that has answered: no test mixes two models' runs."""
    if not await outcomes.any_run_answered(session, test.id):
        inputs = await tests.inputs_of(session, test.id) or {}
        test.model = inputs["agent"]["model"] = model
        await tests.save_inputs(session, test.id, await asyncio.to_thread(blobs.pack, inputs))
    elif test.stop_reason == StopReason.UNKNOWN_MODEL:
        detail = (
            f"This test has runs on {test.model}, so it cannot go on with {model}. Start a new test. "
            f"If {test.model} is served again, make it the Mind's model and continue."
        )
        raise Conflict(detail, slug="new-test-needed")
