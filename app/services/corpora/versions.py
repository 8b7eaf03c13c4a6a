"""Making corpora and their versions: from a file, from a sample, and from the labels given since the last one."""

import asyncio
from collections.abc import Sequence
from itertools import chain

from app.domain.access import Caller
from app.domain.base import JsonObject
from app.domain.corpora.corpus import Case, summarise
from app.domain.corpora.labelling import Correction, imported_over, is_same_request, with_labels
from app.domain.corpora.sampling import Sampling
from app.domain.corpora.views import CorpusView, ImportedCorpus
from app.domain.edits import ABSENT, require_unchanged
from app.domain.errors import Conflict, NotFound
from app.domain.guards import printable
from app.domain.pieces import sha256_of
from app.domain.words import counted
from app.formats.readers.corpora import name_after_file, read_corpus
from app.services.context import Services
from app.services.corpora.corpora import corpus_etag, corpus_to_change, corpus_view, parse_cases, skill_for_new_corpus
from app.store import corpora, corpus_cases
from app.store.database import Session
from app.store.tables.corpora import CorpusRow
from app.store.tables.skills import SkillRow


async def import_corpus(
    services: Services, caller: Caller, skill_id: str, data: bytes, filename: str, name: str | None, base: str | None
) -> ImportedCorpus:
    """A new corpus, or a new version of the skill's corpus of that name."""
    async with services.database.read() as session:
        skill = await skill_for_new_corpus(session, caller, skill_id)
    loaded = await asyncio.to_thread(read_corpus, data, filename, skill.name)
    name = name or loaded.value.name
    meant_to_replace, name = bool(name or base), name or name_after_file(filename)
    async with services.database.write() as session:
        skill = await skill_for_new_corpus(session, caller, skill_id, lock=True)
        corpus = await corpora.named(session, skill_id, name)
        require_unchanged(base, corpus_etag(corpus) if corpus else ABSENT, f"The corpus {printable(name)}")
        corpus = corpus or await add_corpus(session, skill, name)
        labelled = await corpus_cases.any_labels(session, corpus.id)
        stored = await _save_labels(session, caller, corpus) if corpus.version else []
        gone = await replace_cases(session, caller, corpus, stored, loaded.value.cases, loaded.value.sampling)
        if labelled and gone == len(stored) and not meant_to_replace:
            detail = f"People have labelled the corpus {printable(name)}, and this file has none of its cases."
            raise Conflict(f"{detail} Give it a name of its own, or that name to replace them.", slug="name-taken")
        view = await corpus_view(session, corpus)
    dropped = f"Left out of version {view.version}, as the file lacks or rewords them: {counted(gone, 'earlier case')}"
    return ImportedCorpus(**dict(view), notes=loaded.notes + [dropped] * bool(gone))


async def save_version(services: Services, caller: Caller, corpus_id: str) -> CorpusView:
    async with services.database.write() as session:
        corpus = await corpus_to_change(session, caller, corpus_id)
        await _save_labels(session, caller, corpus)
        return await corpus_view(session, corpus)


async def correct_case(
    services: Services, caller: Caller, corpus_id: str, case_id: str, correction: Correction | None, base: str | None
) -> CorpusView:
    """Saves a version in which the case has this label, or with no `correction`, is gone."""
    async with services.database.write() as session:
        corpus = await corpus_to_change(session, caller, corpus_id, base)
        stored = await _save_labels(session, caller, corpus)
        cases = {case.id: case for case in stored}
        if case_id not in cases:
            raise NotFound(f"The corpus has no case {printable(case_id)}.")
        if correction:
            cases[case_id] = cases[case_id].model_copy(update={**dict(correction), "model_labelled": False})
        elif len(cases) > 1:
            del cases[case_id]
        else:
            raise Conflict("This is the corpus's last case. Delete the corpus instead.", slug="last-case")
        await replace_cases(session, caller, corpus, stored, list(cases.values()), _sampling_of(corpus))
        return await corpus_view(session, corpus)


async def add_corpus(session: Session, skill: SkillRow, name: str) -> CorpusRow:
    corpus = CorpusRow(org=skill.org, mind_id=skill.mind_id, skill_id=skill.id, name=name)
    session.add(corpus)
    await session.flush()
    return corpus


async def replace_cases(
    session: Session,
    caller: Caller,
    corpus: CorpusRow,
    stored: Sequence[Case],
    new: Sequence[Case],
    sampling: Sampling | None,
) -> int:
    """Saves `new` as a version. A case keeps its labels while its id and request stay. Returns how many did not."""
    before = {case.id: case for case in stored}

    def merge() -> tuple[set[str], list[Case]]:
        kept = {case.id for case in new if case.id in before and is_same_request(before[case.id], case)}
        return kept, [imported_over(before[case.id], case) if case.id in kept else case for case in new]

    kept, cases = await asyncio.to_thread(merge)
    rows = await asyncio.to_thread(_rows, cases)
    await corpus_cases.remove(session, corpus.id, before.keys() - kept)
    await corpus_cases.change(session, corpus.id, [row for row in rows if row["id"] in kept])
    await corpus_cases.add(session, corpus.id, [row for row in rows if row["id"] not in kept])
    corpus.sampling = sampling.model_dump(mode="json") if sampling else None
    await _append_version(session, caller, corpus, cases, rows)
    return len(before) - len(kept)


async def _save_labels(session: Session, caller: Caller, corpus: CorpusRow) -> list[Case]:
    stored = await parse_cases(await corpus_cases.contents(session, corpus.id))
    labels = await corpus_cases.unsaved_labels(session, corpus.id)
    cases = [with_labels(case, labels.get(case.id, [])) for case in stored]
    changed = {case.id for case, before in zip(cases, stored, strict=True) if case != before}
    rows = await asyncio.to_thread(_rows, cases)
    await corpus_cases.change(session, corpus.id, [row for row in rows if row["id"] in changed])
    await corpus_cases.mark_saved(session, corpus.id, changed)
    corpus.labelled_since_version = False
    await _append_version(session, caller, corpus, cases, rows)
    return cases


def _sampling_of(corpus: CorpusRow) -> Sampling | None:
    return Sampling.model_validate(corpus.sampling) if corpus.sampling else None


def _rows(cases: Sequence[Case]) -> list[JsonObject]:
    return [
        {"id": case.id, "position": position, "wants_label": case.awaits_people, "content": case.as_stored()}
        for position, case in enumerate(cases)
    ]


async def _append_version(
    session: Session, caller: Caller, corpus: CorpusRow, cases: Sequence[Case], rows: list[JsonObject]
) -> None:
    """`rows` must be what is stored by now. Adds none if nothing differs from the newest."""
    summary = summarise(cases, _sampling_of(corpus))
    lines = chain([summary.model_dump_json()], (f"\n{row['content']}" for row in rows))
    digest = await asyncio.to_thread(sha256_of, lines)
    newest = await corpora.version(session, corpus.id, corpus.version)
    if newest and newest.digest == digest:
        return
    corpus.version += 1
    await corpora.add_version(session, corpus, digest, caller.user, summary.model_dump(mode="json"))
