"""A test's report, and its result as a file. Both hold only what the caller may see of it."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import islice

from app.domain.access import Caller
from app.domain.errors import BadInput, Conflict
from app.domain.gates import Gate
from app.domain.report import Report
from app.domain.standing import Decision
from app.domain.testing.lifecycle import ACTIVE, Status
from app.domain.testing.runs import BaseRun
from app.domain.usage import usage_blocks
from app.formats.files import Download
from app.formats.renderers import FORMATS, phrases
from app.formats.renderers.export import Export
from app.services.context import Services
from app.services.kinds import KINDS
from app.services.testing.access import test_to_read
from app.services.testing.chats import follow_ups_by_run
from app.services.testing.runs import PAGE, RunReader
from app.services.testing.tests import TestView, get_test
from app.services.threads import compute
from app.store.outcomes import RunFilter, StoredPage

_PIECES_A_CHUNK = 200
_CHUNK_CHARACTERS = 250_000


async def report_on(test: TestView, gate: Gate, *, brief: bool = False) -> Report:
    return await asyncio.to_thread(_report, test, gate, brief)


async def export_test(services: Services, caller: Caller, test_id: str, name: str, gate: Gate) -> Download:
    form, test = FORMATS[name], await get_test(services, caller, test_id)
    kind = KINDS[test.kind]
    if not form.takes(test.kind):
        raise BadInput.at("format", f"only a {form.only_for} can be exported as {name}")
    if test.status in ACTIVE:
        raise Conflict(f"Only a test at rest can be exported, and this one is {test.status}.", slug="wrong-state")
    needs_runs = form.runs == "all" or (form.runs == "reported" and kind.reports_runs)
    follow_ups = await follow_ups_by_run(services, caller, test_id) if needs_runs else {}
    async with services.database.read() as session:
        reader = await RunReader.open(session, await test_to_read(session, caller, test_id))
    loop = asyncio.get_running_loop()

    def runs() -> Iterable[BaseRun]:
        return _all_runs(services, reader, loop) if needs_runs else ()

    report = await report_on(test, gate)
    export = Export(test, test.result, report, runs, lambda: kind.rows(test.result, runs()), follow_ups)
    content = _chunks(caller, form.write(export))
    return Download(f"{test.skill_name}-{test.kind}-{test.id}.{form.suffix}", form.media_type, content)


def _report(test: TestView, gate: Gate, brief: bool) -> Report:
    kind, result = KINDS[test.kind], test.result
    if result and test.status == Status.FINISHED:
        decision = result.decide(gate)
    else:
        decision = Decision(standing="undecided", summary=phrases.how_far(test))
    blocks = kind.brief_blocks if brief else kind.blocks_under
    return Report(
        title=phrases.title(test),
        decision=decision,
        caveats=[caveat for caveat in phrases.caveats(test) if caveat != decision.summary],
        blocks=[*blocks(result, gate), *usage_blocks(test.usage)] if result else [],
        next_steps=kind.next_steps(result, decision.standing) if result else [],
    )


def _all_runs(services: Services, reader: RunReader, loop: asyncio.AbstractEventLoop) -> Iterator[BaseRun]:
    """For the thread that writes an export. Only the event loop can use the database, so it fetches each page."""

    async def fetch(wanted: RunFilter) -> StoredPage:
        async with services.database.read() as session:
            return await reader.fetch(session, wanted)

    wanted: RunFilter | None = RunFilter(limit=PAGE)
    while wanted:
        page = asyncio.run_coroutine_threadsafe(fetch(wanted), loop).result()
        yield from reader.show(page)
        # The database measures as many runs as are asked for, so ask for about as many as fit.
        wanted = RunFilter(after=page.next, limit=min(1000, 2 * len(page.rows))) if page.next else None


async def _chunks(caller: Caller, pieces: Iterator[str]) -> AsyncIterator[bytes]:
    """Each chunk is written only when the last has been sent, so memory does not grow with the file."""
    while (chunk := await compute(caller, _next_chunk, pieces)) is not None:
        yield chunk


def _next_chunk(pieces: Iterator[str]) -> bytes | None:
    taken, size = [], 0
    for piece in islice(pieces, _PIECES_A_CHUNK):
        taken.append(piece)
        if (size := size + len(piece)) > _CHUNK_CHARACTERS:
            break
    return "".join(taken).encode() if taken else None
