"""Reading a test's finished runs."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from app.domain.access import Caller
from app.domain.base import Model
from app.domain.benchmark.runs import BenchmarkRun
from app.domain.errors import NotFound
from app.domain.pieces import size_of
from app.domain.testing.runs import BaseRun, Note
from app.domain.views import Page
from app.formats.files import Download
from app.services.context import Services
from app.services.kinds import KINDS, Run
from app.services.testing.access import TestAccess, test_to_read
from app.store import blobs, outcomes, review, tests
from app.store.database import Session
from app.store.outcomes import RunFilter, StoredPage
from app.store.tables.review import NoteRow
from app.store.tables.tests import TestRow

PAGE = 100
PAGE_CHARACTERS = 2_000_000
"""Of stored transcripts. A page of large runs ends early. One task's runs, which a review shows together, get more."""
REVIEW_CHARACTERS = 20_000_000
KEPT_CHARACTERS = 10_000_000
"""Of stored JSON. The newest is kept whatever its size."""

_kept: dict[tuple[str, int], tuple[Model, int]] = {}


async def frozen_inputs(session: Session, test: TestRow) -> Model:
    key = test.id, test.resumed  # a Continue can mend the model's name
    entry = _kept.pop(key, None) or await _read(session, test)
    _kept[key] = entry
    size = sum(characters for _, characters in _kept.values())
    while size > KEPT_CHARACTERS and len(_kept) > 1:
        size -= _kept.pop(next(iter(_kept)))[1]
    return entry[0]


async def _read(session: Session, test: TestRow) -> tuple[Model, int]:
    stored = await tests.inputs_of(session, test.id)
    if stored is None:
        raise NotFound(f"There is no test {test.id}.")
    inputs = await asyncio.to_thread(KINDS[test.kind].inputs_type.model_validate, stored)
    return inputs, await asyncio.to_thread(size_of, stored, KEPT_CHARACTERS)


@dataclass(frozen=True, slots=True)
class RunReader:
    """Reads a test's runs as one caller may see them."""

    access: TestAccess
    inputs: Model
    notes: dict[str, NoteRow]

    @classmethod
    async def open(cls, session: Session, access: TestAccess) -> Self:
        notes = {row.run_id: row for row in await review.notes_of_test(session, access.test.id) if access.may_see(row)}
        return cls(access, await frozen_inputs(session, access.test), notes)

    async def fetch(self, session: Session, wanted: RunFilter) -> StoredPage:
        characters = PAGE_CHARACTERS if wanted.subject is None else REVIEW_CHARACTERS
        return await outcomes.page(
            session, self.access.test.id, wanted, characters, details=self.access.visibility.details
        )

    def show(self, page: StoredPage, subject: int | None = None) -> Iterator[BaseRun]:
        kind = KINDS[self.access.test.kind]
        for done, detail in page.rows:
            for run in kind.show_runs(self.inputs, done, detail, self.access.visibility):
                # Some work is about several subjects.
                if subject in (None, done.work.subject) or run.card().subject == subject:
                    yield _with_note(run, self.notes.get(run.id))


class RunPage(Page[Run]):
    pass


async def list_runs(
    services: Services,
    caller: Caller,
    test_id: str,
    *,
    after: int = 0,
    limit: int = PAGE,
    subject: int | None = None,
) -> RunPage:
    """`subject` narrows the list to one task, question or criterion."""
    async with services.database.read() as session:
        reader = await RunReader.open(session, await test_to_read(session, caller, test_id))
        page = await reader.fetch(session, RunFilter(after=after, subject=subject, limit=limit))
    runs = await asyncio.to_thread(list, reader.show(page, subject))
    return RunPage(items=runs, next=str(page.next) if page.next else None)


async def get_run(services: Services, caller: Caller, test_id: str, run_id: str) -> BaseRun:
    async with services.database.read() as session:
        return await find_run(session, await test_to_read(session, caller, test_id), run_id)


async def download_file(services: Services, caller: Caller, test_id: str, run_id: str, path: str) -> Download:
    async with services.database.read() as session:
        run = await find_run(session, await test_to_read(session, caller, test_id), run_id)
        # Only a benchmark's own digests are trusted: an evaluation's transcripts can be uploaded ones.
        files = run.transcript.files if isinstance(run, BenchmarkRun) and run.transcript else []
        digests = [file.digest for file in files if file.path == path and file.digest]
        for content in (await blobs.get(session, digests)).values():
            # Never its own type: a browser must not show a run's page as one of ours.
            return Download(path.rpartition("/")[2], "application/octet-stream", content)
    raise NotFound("The run made no such file, or its details are hidden from you.")


async def find_run(session: Session, access: TestAccess, run_id: str) -> BaseRun:
    position = run_id.partition(".")[0]
    if position.isascii() and position.isdigit() and len(position) < 10:
        reader = await RunReader.open(session, access)
        for run in reader.show(await reader.fetch(session, RunFilter(position=int(position), limit=1))):
            if run.id == run_id:
                return run
    raise NotFound(f"The test has no finished run {run_id}.")


def _with_note(run: BaseRun, row: NoteRow | None) -> BaseRun:
    return run.model_copy(update={"note": Note.model_validate(row, from_attributes=True)}) if row else run
