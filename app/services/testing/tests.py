"""Reading and listing tests."""

from collections.abc import Collection

from app.domain.access import Caller, Permission
from app.domain.testing.lifecycle import ACTIVE, Status
from app.domain.testing.views import TestOverview, TestSummary
from app.domain.usage import ModelUsage
from app.domain.views import Action
from app.services.context import Services
from app.services.kinds import KINDS, TestResult
from app.services.kinds.base import KindFilter
from app.services.minds import find_mind
from app.services.skills.access import skill_access
from app.services.skills.catalogue import load_catalogue
from app.services.testing.access import TestAccess, access_to_test, test_to_read
from app.store import outcomes, tests
from app.store.database import Session
from app.store.tables.tests import TestRow
from app.store.tests import TestFilter


class TestView(TestOverview):
    result: TestResult | None
    """Null while the test is active. A stopped test has a partial result, with no verdict."""


async def get_test(services: Services, caller: Caller, test_id: str, *, with_result: bool = True) -> TestView:
    async with services.database.read() as session:
        return await _describe(session, await test_to_read(session, caller, test_id), with_result=with_result)


async def view_after_change(services: Services, caller: Caller, test_id: str) -> TestView:
    """For whoever has just started, stopped or resumed the test, which needs no leave to read it."""
    async with services.database.read() as session:
        return await _describe(session, await access_to_test(session, caller, test_id))


async def list_mind_tests(
    services: Services, caller: Caller, mind_id: str, show: KindFilter = "all"
) -> list[TestSummary]:
    async with services.database.read() as session:
        await find_mind(session, caller, mind_id)
        caller.require_to_read(mind_id, Permission.VIEW)
        rows = await tests.newest(session, caller.org, TestFilter(mind_id=mind_id, kinds=_kinds(show)))
    return [summarise_test(row) for row in rows]


async def list_skill_tests(
    services: Services,
    caller: Caller,
    skill_id: str,
    show: KindFilter = "all",
    *,
    seen_from: str | None = None,
    revision: int | None = None,
) -> list[TestSummary]:
    async with services.database.read() as session:
        skill = await skill_access(session, caller, skill_id)
        skill.require_to_read()
        if seen_from is not None:
            await find_mind(session, caller, seen_from)
            caller.require_to_read(seen_from)
            (await load_catalogue(session, caller.org, seen_from)).require(skill_id)
        wanted = TestFilter(skill_id=skill_id, kinds=_kinds(show), revision=revision)
        rows = await tests.newest(session, caller.org, wanted)
    return [
        summarise_test(row, read_only=row.mind_id != seen_from if seen_from else not caller.manages(row.mind_id))
        for row in rows
        if Action.of(TestAccess(caller, row, skill).require_to_read).allowed
    ]


async def list_organisation_tests(
    services: Services, caller: Caller, show: KindFilter = "all", statuses: Collection[Status] = ()
) -> list[TestSummary]:
    caller.require(Permission.ADMIN)
    async with services.database.read() as session:
        rows = await tests.newest(session, caller.org, TestFilter(kinds=_kinds(show), statuses=statuses))
    return [summarise_test(row) for row in rows]


def summarise_test(test: TestRow, *, read_only: bool = False) -> TestSummary:
    summary = TestSummary.model_validate(test, from_attributes=True)
    return summary.model_copy(update={"read_only": True}) if read_only else summary


def _kinds(show: KindFilter) -> list[str]:
    return [name for name, kind in KINDS.items() if show in ("all", kind.listed_under)]


async def _describe(session: Session, access: TestAccess, *, with_result: bool = True) -> TestView:
    test, visibility, kind = access.test, access.visibility, KINDS[access.test.kind]
    # Someone may stop a test without being allowed to read it.
    has_result = with_result and test.status not in ACTIVE and Action.of(access.require_to_read).allowed
    stored = await tests.result_of(session, test.id) if has_result else None
    has_ungraded = test.status == Status.FINISHED and await outcomes.any_undecided(session, test.id)
    result = kind.result_type.model_validate(stored, context=visibility) if stored else None
    return TestView(
        **dict(summarise_test(test, read_only=not access.caller.manages(test.mind_id))),
        **test.model_dump(include={"waiting", "tokens_used", "token_cap"}),
        usage=[ModelUsage.model_validate(each) for each in test.usage or ()],
        stop_detail=test.stop_detail if visibility.details else None,
        last_event_id=test.last_event,
        details_hidden=not visibility.details,
        actions={
            "stop": Action.of(access.require_to_stop),
            "continue": Action.of(access.require_to_continue),
            "regrade": Action.of(lambda: access.require_to_regrade(has_ungraded=has_ungraded)),
            "delete": Action.of(access.require_to_delete),
            "note": Action.of(access.require_to_note),
        },
        result=kind.show_result(result, visibility) if result else None,
    )
