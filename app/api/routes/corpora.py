from typing import Annotated

from fastapi import Path, Query, Request, Response
from pydantic import Field

from app.api.dependencies import App, Base, Id, Who
from app.api.routing import api_router, read_body
from app.api.transfers import JSON_LINES, UPLOAD, Filename, attachment, file_of
from app.domain.base import LARGEST_NUMBER, Input
from app.domain.corpora.labelling import Correction, NewLabel
from app.domain.corpora.sampling import MAX_CASES, SamplingRule
from app.domain.corpora.sessions import ExternalId
from app.domain.corpora.views import CorpusVersion, CorpusView, ImportedCorpus, LabelQueue, ListedCase
from app.domain.guards import MAX_UPLOAD_BYTES
from app.domain.views import Items, Page
from app.formats.files import Download
from app.services.corpora import corpora, labelling, sampling, versions
from app.services.corpora.corpora import CaseFilter

router = api_router("corpora")

VersionNumber = Annotated[int | None, Query(ge=1, le=LARGEST_NUMBER, description="By default the newest.")]
CaseId = Annotated[ExternalId, Path()]


class NewSample(Input):
    name: ExternalId
    rule: SamplingRule = Field(default_factory=SamplingRule)


@router.post("/skills/{skill}/corpora", status_code=201, openapi_extra=UPLOAD)
async def import_corpus(
    app: App,
    caller: Who,
    skill: Id,
    request: Request,
    filename: Filename = "corpus.jsonl",
    name: Annotated[
        ExternalId | None, Query(description="By default the name in the file's head, or the file's.")
    ] = None,
    base: Base = None,
) -> ImportedCorpus:
    """Import a corpus. If the skill has one of this name, the file becomes its next version."""
    data = await read_body(request, MAX_UPLOAD_BYTES)
    return await versions.import_corpus(app, caller, skill, data, filename, name, base)


@router.post("/skills/{skill}/corpora/sample", status_code=201)
async def sample_corpus(app: App, caller: Who, skill: Id, new: NewSample) -> CorpusView:
    """Draw an unlabelled corpus from the opening requests of the Mind's captured sessions."""
    return await sampling.sample_corpus(app, caller, skill, new.name, new.rule)


@router.get("/skills/{skill}/corpora")
async def list_corpora(app: App, caller: Who, skill: Id) -> Items[CorpusView]:
    return Items[CorpusView](items=await corpora.list_corpora(app, caller, skill))


@router.get("/corpora/{corpus}")
async def get_corpus(app: App, caller: Who, corpus: Id, version: VersionNumber = None) -> CorpusView:
    return await corpora.get_corpus(app, caller, corpus, version)


@router.delete("/corpora/{corpus}", status_code=204)
async def delete_corpus(app: App, caller: Who, corpus: Id, base: Base = None) -> None:
    """Delete a corpus with its versions and labels. Tests keep the cases that they ran."""
    await corpora.delete_corpus(app, caller, corpus, base)


@router.get("/corpora/{corpus}/versions")
async def list_corpus_versions(app: App, caller: Who, corpus: Id) -> Items[CorpusVersion]:
    return Items[CorpusVersion](items=await corpora.list_versions(app, caller, corpus))


@router.post("/corpora/{corpus}/versions", status_code=201)
async def save_corpus_version(app: App, caller: Who, corpus: Id) -> CorpusView:
    """Save the labels given so far as a version, and report agreement. Adds none if no case changed."""
    return await versions.save_version(app, caller, corpus)


@router.get("/corpora/{corpus}/cases")
async def list_cases(
    app: App,
    caller: Who,
    corpus: Id,
    version: VersionNumber = None,
    show: CaseFilter = "all",
    after: Annotated[int, Query(ge=0, le=MAX_CASES, description="`next` of the page before.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    blind: Annotated[bool, Query(description="Hide a model's labels where the caller has given none.")] = False,
) -> Page[ListedCase]:
    """`both_ways` shows the requests that occur with both labels, which tests leave out."""
    return await corpora.list_cases(app, caller, corpus, version, show, after, limit, blind=blind)


@router.put("/corpora/{corpus}/cases/{case:path}")
async def correct_case(
    app: App, caller: Who, corpus: Id, case: CaseId, new: Correction, base: Base = None
) -> CorpusView:
    """Save a version in which the case has this label. What its labellers said stays in kappa."""
    return await versions.correct_case(app, caller, corpus, case, new, base)


@router.delete("/corpora/{corpus}/cases/{case:path}")
async def remove_case(app: App, caller: Who, corpus: Id, case: CaseId, base: Base = None) -> CorpusView:
    """Save a version without the case."""
    return await versions.correct_case(app, caller, corpus, case, None, base)


@router.get("/corpora/{corpus}/export", response_class=Response, responses=file_of(JSON_LINES))
async def export_corpus(app: App, caller: Who, corpus: Id, version: VersionNumber = None) -> Response:
    """One version as JSON Lines, headed by kappa and the sampling rule."""
    lines = await corpora.export_corpus(app, caller, corpus, version)
    return attachment(Download(f"{corpus}.jsonl", JSON_LINES, lines))


@router.get("/corpora/{corpus}/queue")
async def next_cases(app: App, caller: Who, corpus: Id, limit: Annotated[int, Query(ge=1, le=200)] = 20) -> LabelQueue:
    """The next cases for the caller to label, with nothing of what the agent did or another person said."""
    return await labelling.next_cases(app, caller, corpus, limit)


@router.put("/corpora/{corpus}/labels/{case:path}", status_code=204)
async def save_label(app: App, caller: Who, corpus: Id, case: CaseId, label: NewLabel, base: Base = None) -> None:
    """Give or change the caller's own label."""
    await labelling.save_label(app, caller, corpus, case, label, base)


@router.delete("/corpora/{corpus}/labels/{case:path}", status_code=204)
async def undo_label(app: App, caller: Who, corpus: Id, case: CaseId) -> None:
    """Take back the caller's own label, which puts the case in their queue again."""
    await labelling.undo_label(app, caller, corpus, case)
