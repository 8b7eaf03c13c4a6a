"""No save overwrites what its author has not seen.

Whatever can be edited shows an `etag`. A change can name that as its `base`, and is refused if it has moved on.
"""

from typing import Annotated

from pydantic import Field

from app.domain.errors import Conflict
from app.domain.pieces import json_pieces, sha256_of

ABSENT = "none"
"""The base of a change that expects nothing to be there yet."""

Etag = Annotated[str, Field(description="Stands for the present state. Send it as `base` with a change.")]


def etag_of(*parts: object) -> str:
    return sha256_of(json_pieces(parts))[:16]


def require_unchanged(base: str | None, etag: str, thing: str) -> None:
    """Call it under the lock that the change takes. `thing` opens a sentence, as in "The task"."""
    if base not in (None, etag):
        raise edit_conflict(thing, etag, expected_none=base == ABSENT)


def edit_conflict(thing: str, etag: str, *, expected_none: bool = False) -> Conflict:
    happened = "already exists" if expected_none else "was deleted meanwhile" if etag == ABSENT else "has changed"
    return Conflict(f"{thing} {happened}, so nothing was saved.", slug="edit-conflict", etag=etag)
