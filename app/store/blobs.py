"""Statements on blobs, and moving the long strings of a JSON value into them."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Table, exists, select
from sqlalchemy.sql.dml import ReturningDelete

from app.domain.base import JsonObject, Model
from app.domain.pieces import PIECE, joined, pieces, size_of
from app.store.database import Session, insert_new
from app.store.tables.blobs import BlobRow, SkillBlobRow, TestBlobRow
from app.store.tables.columns import table_of

INPUTS, RESULT = -1, -2
"""The positions under which a test holds the blobs of its inputs and of its result."""
SHORTEST = 1000
"""Shorter strings stay in their JSON."""

_MARK, _LIST_MARK = "$blob", "$items"
_DIGESTS_AT_ONCE = 5000
_ITEMS_A_BLOB = 100
_blobs, _of_tests, _of_skills = table_of(BlobRow), table_of(TestBlobRow), table_of(SkillBlobRow)
_UNUSED = [~exists().where(uses.c.digest == _blobs.c.digest) for uses in (_of_tests, _of_skills)]


@dataclass(frozen=True, slots=True)
class Packed:
    value: JsonObject
    """With `{"$blob": "digest digest"}` in place of each long string: a digest for each of its pieces.

    A list that is still larger than a piece becomes `{"$items": "digest digest"}`, with an array in each blob."""
    contents: dict[str, bytes]


def pack(value: JsonObject) -> Packed:
    contents: dict[str, bytes] = {}

    def lean(part: Any) -> Any:
        if isinstance(part, dict):
            return {name: lean(each) for name, each in part.items()}
        if isinstance(part, list):
            items = [lean(each) for each in part]
            if size_of(items, PIECE) <= PIECE:
                return items
            return {_LIST_MARK: _keep(contents, map(to_json, _in_pieces(items)))}
        if not isinstance(part, str) or len(part) < SHORTEST:
            return part
        return {_MARK: _keep(contents, map(str.encode, pieces(part)))}

    return Packed(lean(value), contents)


def pack_lists(model: Model) -> Packed:
    """Moves only the model's own long lists, and never holds more than a blob's worth of them as plain data."""
    contents: dict[str, bytes] = {}
    marks = {}
    for name, items in model:
        if isinstance(items, list) and len(items) > _ITEMS_A_BLOB:
            parts = (items[start : start + _ITEMS_A_BLOB] for start in range(0, len(items), _ITEMS_A_BLOB))
            marks[name] = {_LIST_MARK: _keep(contents, map(to_json, parts))}
    return Packed(model.model_dump(mode="json", exclude=set(marks)) | marks, contents)


@dataclass(frozen=True, slots=True)
class _Items:
    parts: list[bytes]

    def __iter__(self) -> Iterator[Any]:
        return (item for part in self.parts for item in from_json(part))


async def with_lists(session: Session, packed: JsonObject) -> JsonObject | None:
    """Undoes `pack_lists`, but a long list is parsed only as it is iterated. None if its blobs have just gone."""
    marks = {name: part[_LIST_MARK] for name, part in packed.items() if isinstance(part, dict) and _LIST_MARK in part}
    contents = await get(session, [digest for mark in marks.values() for digest in mark.split(" ")])
    lists = {name: _Items(_named_by(mark, contents)) for name, mark in marks.items()}
    return packed | lists if all(items.parts for items in lists.values()) else None


def _keep(contents: dict[str, bytes], parts: Iterable[bytes]) -> str:
    digests = []
    for part in parts:
        digests.append(hashlib.sha256(part).hexdigest())
        contents[digests[-1]] = part
    return " ".join(digests)


def unpack(value: Any, contents: Mapping[str, bytes]) -> Any:
    """A mark that names none of `contents` is a user's own JSON, and stays as it is."""
    if isinstance(value, list):
        return [unpack(each, contents) for each in value]
    if not isinstance(value, dict):
        return value
    if parts := _named_by(value.get(_MARK), contents):
        return joined(part.decode() for part in parts)
    if parts := _named_by(value.get(_LIST_MARK), contents):
        return [unpack(each, contents) for each in _Items(parts)]
    return {name: unpack(each, contents) for name, each in value.items()}


def _named_by(mark: object, contents: Mapping[str, bytes]) -> list[bytes]:
    digests = mark.split(" ") if isinstance(mark, str) else []
    return [contents[digest] for digest in digests] if all(digest in contents for digest in digests) else []


def _in_pieces(items: list[Any]) -> Iterator[list[Any]]:
    start = size = 0
    for end, item in enumerate(items, 1):
        if (size := size + size_of(item, PIECE)) > PIECE or end == len(items):
            yield items[start:end]
            start, size = end, 0


def marked_in(files: JsonObject) -> set[str]:
    return {digest for file in files.values() if isinstance(file, dict) for digest in file[_MARK].split(" ")}


async def put(session: Session, test_id: str, position: int, contents: Mapping[str, bytes]) -> None:
    """Harmless to repeat."""
    await _put(session, contents, _of_tests, {"test_id": test_id, "position": position})


async def put_for_skill(session: Session, skill_id: str, contents: Mapping[str, bytes]) -> None:
    await _put(session, contents, _of_skills, {"skill_id": skill_id})


async def get(session: Session, digests: Collection[str]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for some in _in_batches(digests):
        query = select(_blobs.c.digest, _blobs.c.content).where(_blobs.c.digest.in_(some))
        found.update((await (await session.connection()).execute(query)).all())
    return found


async def held_at(session: Session, test_id: str, position: int) -> dict[str, bytes]:
    query = select(_blobs.c.digest, _blobs.c.content).join_from(_blobs, _of_tests)
    query = query.where(_of_tests.c.test_id == test_id, _of_tests.c.position == position)
    return dict((await (await session.connection()).execute(query)).all())


async def keep_only(session: Session, test_id: str, position: int, digests: Collection[str]) -> None:
    """Let go of the other blobs of a piece of work, such as earlier states of its workspace."""
    others = _of_tests.c.test_id == test_id, _of_tests.c.position == position, _of_tests.c.digest.not_in(digests)
    await _release(session, _of_tests.delete().where(*others).returning(_of_tests.c.digest))


async def release(session: Session, test_id: str) -> None:
    """Delete the blobs that only this test uses."""
    await _release(session, _of_tests.delete().where(_of_tests.c.test_id == test_id).returning(_of_tests.c.digest))


async def release_for_skill(session: Session, skill_id: str) -> None:
    await _release(session, _of_skills.delete().where(_of_skills.c.skill_id == skill_id).returning(_of_skills.c.digest))


async def remove_unused(session: Session, among: Iterable[str] | None = None) -> None:
    """A blob that someone is putting just now is locked, and is passed over."""
    connection = await session.connection()
    if among is None:
        among = await connection.scalars(select(_blobs.c.digest).where(*_UNUSED))
    for some in _in_batches(among):
        locked = select(_blobs.c.digest).where(_blobs.c.digest.in_(some)).with_for_update(skip_locked=True)
        await connection.execute(
            _blobs.delete().where(_blobs.c.digest.in_(list(await connection.scalars(locked))), *_UNUSED)
        )


async def _put(session: Session, contents: Mapping[str, bytes], uses: Table, user: JsonObject) -> None:
    for some in _in_batches(contents):
        stored = select(_blobs.c.digest).where(_blobs.c.digest.in_(some)).with_for_update(read=True, key_share=True)
        present = set(await (await session.connection()).scalars(stored))
        await insert_new(session, _blobs, [{"digest": d, "content": contents[d]} for d in some if d not in present])
        await insert_new(session, uses, [{**user, "digest": digest} for digest in some])


async def _release(session: Session, ending_uses: ReturningDelete[Any]) -> None:
    await remove_unused(session, await (await session.connection()).scalars(ending_uses))


def _in_batches(digests: Iterable[str]) -> Iterator[list[str]]:
    """In order, so that two transactions that add the same blobs cannot deadlock."""
    ordered = sorted(set(digests))
    return (ordered[start : start + _DIGESTS_AT_ONCE] for start in range(0, len(ordered), _DIGESTS_AT_ONCE))
