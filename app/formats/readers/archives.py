"""The files in a zip, within the limits on uploads."""

import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO

from app.domain.errors import BadInput, TooLarge
from app.domain.guards import printable
from app.domain.pieces import PIECE
from app.formats.readers.documents import Document, naming, remaining_size, require_upload_size

MAX_ZIP_ENTRIES = 20_000
"""Folders and skipped files count too, so this is well above a skill's own limit."""

_OUTSIDE = re.compile(r"^/|^[A-Za-z]:|(?:^|/)\.\.(?:/|$)")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


@dataclass(frozen=True, slots=True)
class UnreadFile:
    """A file that is not read until all are known to be within the limits."""

    path: str
    size: int
    read: Callable[[], bytes]


@contextmanager
def unzipped(stream: IO[bytes], filename: str, notes: list[str]) -> Iterator[list[UnreadFile]]:
    try:
        with naming(filename):
            _require_small_zip(stream)
            with zipfile.ZipFile(stream, metadata_encoding="utf-8") as archive:
                yield list(_unpack(archive, notes))
    except UnicodeDecodeError:
        raise Document(None, filename).refusal("the names of its files are not UTF-8") from None
    except _ZIP_FAULTS as error:
        raise Document(None, filename).refusal(f"not a readable zip ({printable(str(error))})") from None


def _require_small_zip(stream: IO[bytes]) -> None:
    """Counts the entries by their signature, as zipfile lists them all before it can be asked how many."""
    require_upload_size(remaining_size(stream))
    chunks = iter(partial(stream.read, 1 << 20), b"")
    if sum(chunk.count(b"PK\x01\x02") for chunk in chunks) > MAX_ZIP_ENTRIES:
        raise TooLarge(f"a zip is limited to {MAX_ZIP_ENTRIES:,} entries")


def _unpack(archive: zipfile.ZipFile, notes: list[str]) -> Iterator[UnreadFile]:
    require_upload_size(sum(entry.file_size for entry in archive.infolist()))
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        if _OUTSIDE.search(name):
            raise BadInput(f"{printable(name)} names a path outside the zip")
        path = "/".join(part for part in name.split("/") if part not in ("", "."))
        if name.endswith("/"):
            continue
        if stat.S_ISLNK(entry.external_attr >> 16):
            notes.append(f"{printable(path)}: skipped, as it is a link")
        else:
            yield UnreadFile(path, entry.file_size, partial(_read_entry, archive, entry))


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Unpacks no more than the stated size, which may be a lie. Only deflate can be held to that."""
    if entry.flag_bits & 1:
        raise BadInput(f"{printable(entry.filename)} is encrypted; zip it without a password")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadInput(f"{printable(entry.filename)} must be stored or compressed with deflate")
    with archive.open(entry) as content:
        return b"".join(iter(partial(content.read, PIECE), b""))
