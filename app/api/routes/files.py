from enum import StrEnum
from typing import Annotated

from fastapi import Depends, Query, Request, Response

from app.api.dependencies import App, Base, Id, Who
from app.api.routing import api_router
from app.api.transfers import UPLOAD, Filename, attachment, file_of, read_upload
from app.domain.base import LARGEST_NUMBER
from app.domain.gates import MAX_FALSE_LOAD, MIN_RECALL, Gate, GateName
from app.domain.report import Report
from app.domain.skills.views import ImportedSkill, ImportedTasks, ParsedQuestions
from app.formats.renderers import FORMATS
from app.services.skills import exports, imports
from app.services.skills.exports import SkillFormat
from app.services.skills.imports import ImportOptions
from app.services.testing import exports as test_exports
from app.services.testing.tests import get_test

router = api_router("files")

ExportFormat = StrEnum("ExportFormat", {name: name for name in FORMATS})  # type: ignore[misc]
GateRate = Annotated[float, Query(ge=0, le=1)]
Trim = Annotated[bool, Query(description="Leave out what is over a limit, and list it, in place of refusing.")]
Brief = Annotated[bool, Query(description="Leave out the checks under a benchmark's tasks, which are most of it.")]
Replace = Annotated[bool, Query(description="Delete the saved tasks, questions or criteria that the file lacks.")]


@router.post("/minds/{mind}/skills/import", status_code=201, openapi_extra=UPLOAD)
async def import_skill(
    app: App,
    caller: Who,
    mind: Id,
    request: Request,
    filename: Filename = "SKILL.md",
    tasks: Annotated[bool, Query(description="Save the tasks, questions and spec in the skill's `evals/`.")] = True,
    replace: Replace = False,
    trim: Trim = False,
    base: Base = None,
) -> ImportedSkill:
    """Create a skill from a SKILL.md or a zip, or append a revision to the Mind's own skill of that name."""
    options = ImportOptions(replace, trim) if tasks else None
    return await imports.import_skill(app, caller, mind, await read_upload(request, filename), options, base)


@router.post("/skills/{skill}/tasks/import", status_code=201, openapi_extra=UPLOAD)
async def import_tasks(
    app: App,
    caller: Who,
    skill: Id,
    request: Request,
    filename: Filename = "tasks.yaml",
    replace: Replace = False,
    trim: Trim = False,
    base: Base = None,
) -> ImportedTasks:
    """Add a file's tasks. One with a saved task's title takes its place."""
    file = await read_upload(request, filename)
    return await imports.import_tasks(app, caller, skill, file, ImportOptions(replace, trim), base)


@router.post("/questions/parse", openapi_extra=UPLOAD)
async def parse_questions(
    app: App,
    caller: Who,
    request: Request,
    skill_name: Annotated[str, Query(min_length=1, max_length=128, description="To read `expected_skill` by.")],
    filename: Filename = "questions",
    trim: Trim = False,
) -> ParsedQuestions:
    """Read a file of questions for a trigger test or tuning. Nothing is saved."""
    return await imports.parse_questions(app, caller, await read_upload(request, filename), skill_name, trim=trim)


@router.get("/skills/{skill}/export", response_class=Response, responses=file_of("application/zip", "text/markdown"))
async def export_skill(
    app: App,
    caller: Who,
    skill: Id,
    revision: Annotated[int | None, Query(ge=0, le=LARGEST_NUMBER, description="By default the newest.")] = None,
    format: SkillFormat = "zip",
) -> Response:
    """A revision with all its files and the skill's saved tasks, questions and spec, or its SKILL.md alone."""
    return attachment(await exports.export_skill(app, caller, skill, revision, format))


@router.get("/skills/{skill}/tasks/export", response_class=Response, responses=file_of("application/yaml"))
async def export_tasks(app: App, caller: Who, skill: Id) -> Response:
    return attachment(await exports.export_tasks(app, caller, skill))


async def _gate(
    gate: GateName = GateName.RULE,
    min_rate: GateRate | None = None,
    min_recall: GateRate = MIN_RECALL,
    max_false_load: GateRate = MAX_FALSE_LOAD,
) -> Gate:
    return Gate(gate, min_rate, min_recall, max_false_load)


Gated = Annotated[Gate, Depends(_gate)]


@router.get("/tests/{test}/report")
async def report_on_test(app: App, caller: Who, test: Id, gate: Gated, brief: Brief = False) -> Report:
    """What the test comes to under these limits, and its result as generic blocks that any frontend can draw."""
    return await test_exports.report_on(await get_test(app, caller, test), gate, brief=brief)


@router.get(
    "/tests/{test}/export",
    response_class=Response,
    responses=file_of(*(form.media_type for form in FORMATS.values())),
)
async def export_test(
    app: App, caller: Who, test: Id, gate: Gated, format: ExportFormat = ExportFormat["json"]
) -> Response:
    """The result of a test at rest. `benchmark-json` is skill-creator's benchmark.json, for benchmarks only."""
    return attachment(await test_exports.export_test(app, caller, test, format, gate))
