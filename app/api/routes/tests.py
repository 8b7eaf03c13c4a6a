from typing import Annotated

from fastapi import Body, Query

from app.api.dependencies import App, Id, SeenFrom, Who
from app.api.routing import api_router
from app.domain.base import LARGEST_NUMBER, Identifier, Input
from app.domain.testing.lifecycle import Status
from app.domain.testing.views import EstimateView, TestSummary
from app.domain.trigger.figures import DIFFERENCE_OF_INTEREST
from app.domain.trigger.result import ResultComparison
from app.domain.views import Items
from app.services.kinds import Run, TestRequest
from app.services.kinds.base import KindFilter
from app.services.testing import comparisons, control, estimates, runs, starting, tests
from app.services.testing.runs import RunPage
from app.services.testing.tests import TestView

router = api_router("tests")
comparisons_router = api_router("comparisons")

OptionalNumber = Annotated[int | None, Query(ge=0, le=LARGEST_NUMBER)]
Difference = Annotated[float, Query(ge=0.001, le=1, description="The difference that `cases_needed` is for.")]


class Start(Input):
    estimate_id: Identifier


@router.post("/minds/{mind}/estimates", status_code=201)
async def estimate_test(app: App, caller: Who, mind: Id, request: Annotated[TestRequest, Body()]) -> EstimateView:
    """Plan a test and say what it would take. Nothing runs until the estimate is confirmed."""
    return await estimates.estimate_test(app, caller, mind, request)


@router.post("/minds/{mind}/tests", status_code=202)
async def start_test(app: App, caller: Who, mind: Id, start: Start) -> TestView:
    """Confirm an estimate. Repeating the request returns the same test."""
    return await starting.start_test(app, caller, mind, start.estimate_id)


@router.get("/minds/{mind}/tests")
async def list_mind_tests(app: App, caller: Who, mind: Id, show: KindFilter = "all") -> Items[TestSummary]:
    """The Mind's newest 200 tests, with those of skills that were never saved."""
    return Items[TestSummary](items=await tests.list_mind_tests(app, caller, mind, show))


@router.get("/skills/{skill}/tests")
async def list_skill_tests(
    app: App,
    caller: Who,
    skill: Id,
    show: KindFilter = "all",
    mind: SeenFrom = None,
    revision: OptionalNumber = None,
) -> Items[TestSummary]:
    """The skill's newest 200 tests."""
    found = await tests.list_skill_tests(app, caller, skill, show, seen_from=mind, revision=revision)
    return Items[TestSummary](items=found)


@router.get("/tests")
async def list_organisation_tests(
    app: App, caller: Who, show: KindFilter = "all", status: Annotated[list[Status] | None, Query()] = None
) -> Items[TestSummary]:
    """For administrators: the newest 200 tests across all Minds."""
    return Items[TestSummary](items=await tests.list_organisation_tests(app, caller, show, status or ()))


@router.get("/tests/{test}")
async def get_test(
    app: App, caller: Who, test: Id, result: Annotated[bool, Query(description="False leaves `result` null.")] = True
) -> TestView:
    return await tests.get_test(app, caller, test, with_result=result)


@router.delete("/tests/{test}", status_code=204)
async def delete_test(app: App, caller: Who, test: Id) -> None:
    """Delete a test at rest, with its runs, chats, notes and events."""
    await control.delete_test(app, caller, test)


@router.post("/tests/{test}/stop")
async def stop_test(app: App, caller: Who, test: Id) -> TestView:
    """Let runs in progress finish, and start no more."""
    return await control.stop_test(app, caller, test)


@router.post("/tests/{test}/continue")
async def continue_test(app: App, caller: Who, test: Id) -> TestView:
    """Run what is left of a stopped test."""
    return await control.continue_test(app, caller, test)


@router.post("/tests/{test}/regrade")
async def regrade_test(app: App, caller: Who, test: Id) -> TestView:
    """Grade a finished test's ungraded runs again, without repeating their chats."""
    return await control.regrade_test(app, caller, test)


@router.get("/tests/{test}/runs")
async def list_runs(
    app: App,
    caller: Who,
    test: Id,
    after: Annotated[int, Query(ge=0, le=LARGEST_NUMBER, description="`next` of the page before.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000, description="A question's probes count as one.")] = runs.PAGE,
    task: Annotated[
        int | None,
        Query(ge=0, le=LARGEST_NUMBER, description="Review one task, question or criterion, from 0."),
    ] = None,
) -> RunPage:
    """Finished runs, with their checks, votes and tool calls."""
    return await runs.list_runs(app, caller, test, after=after, limit=limit, subject=task)


@router.get("/tests/{test}/runs/{run}")
async def get_run(app: App, caller: Who, test: Id, run: Id) -> Run:
    return await runs.get_run(app, caller, test, run)


@comparisons_router.get("/tests/{test}/comparison")
async def compare_tests(
    app: App,
    caller: Who,
    test: Id,
    against: Annotated[Identifier, Query(description="The earlier test. Deltas are this test minus that one.")],
    difference: Difference = DIFFERENCE_OF_INTEREST,
) -> ResultComparison:
    """Compare two finished trigger tests or tunings on the cases that they share."""
    return await comparisons.compare_tests(app, caller, against, test, difference)
