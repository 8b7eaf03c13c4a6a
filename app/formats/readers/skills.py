"""A whole skill: from a folder or a zip, and back to a zip."""

import io
import os
import re
import stat
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from app.domain.errors import BadInput, TooLarge
from app.domain.guards import printable
from app.domain.pieces import pieces, to_base64
from app.domain.skills.text import MAX_FILES, SkillPackage, is_in_evals, places_of_tests
from app.domain.workspace import as_text
from app.formats.readers.archives import UnreadFile, unzipped
from app.formats.readers.cases import grouped
from app.formats.readers.documents import Document, Loaded, naming, require_upload_size
from app.formats.readers.skill_contents import skill_files
from app.formats.readers.skill_markdown import SKILL_FILE, read_skill_markdown, require_markdown_size

LONGEST_TEXT_BYTES = 5_000_000
"""No model could read a longer file, so it is kept as bytes."""
_CLUTTER = re.compile(
    r"(?:^|/)(?:\.git|\.hg|\.svn|\.venv|\.env|\.env\.local|\.\w+_cache|node_modules|__pycache__|__MACOSX"
    r"|\.DS_Store|Thumbs\.db|desktop\.ini)(?=/|$)"
)


def read_skill_folder(path: Path | str) -> Loaded[SkillPackage]:
    folder = Path(path)
    notes: list[str] = []
    try:
        if not any(_is_skill_file(child.name) for child in folder.iterdir()):
            raise Document(None, str(folder)).refusal(f"this folder has no {SKILL_FILE}")
        root = folder.resolve()
        named = folder if folder.name not in ("", "..") else root
        return _assemble(_walk(root, root, notes), str(named), notes)
    except OSError as error:
        raise Document(None, str(error.filename or folder)).refusal(str(error.strerror)) from None


def read_skill_zip(source: bytes | IO[bytes], filename: str = "skill.zip") -> Loaded[SkillPackage]:
    """The skill may be at the top of the zip or in a folder."""
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    notes: list[str] = []
    with unzipped(stream, filename, notes) as found:
        folder, files = _skill_folder(list(_without_clutter(found, notes)), notes)
        return _assemble(files, folder, notes)


def write_skill_zip(package: SkillPackage) -> bytes:
    """The same package always gives the same bytes."""
    folder = re.sub(r"[^\w-]+", "-", package.name)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in sorted(skill_files(package).items()):
            entry = zipfile.ZipInfo(f"{folder}/{path}")
            entry.external_attr = (stat.S_IFREG | (0o755 if data.startswith(b"#!") else 0o644)) << 16
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as file:
                file.writelines(pieces(data))
    return buffer.getvalue()


def _assemble(found: Iterable[UnreadFile], folder: str, notes: list[str]) -> Loaded[SkillPackage]:
    place = Document(None, folder or "the skill")
    with naming(place.filename):
        files = _within_limits(_without_clutter(found, notes))
    main = next(filter(_is_skill_file, sorted(files)), None)
    if main is None:
        raise place.refusal("; ".join([f"there is no {SKILL_FILE}", *notes[:3]]))
    skill = read_skill_markdown(files.pop(main).read(), f"{folder}/{main}" if folder else main)
    texts, assets = {}, dict(skill.value.assets)
    tests = places_of_tests(files)
    for path in sorted(files):
        data, is_test = files[path].read(), path.lower().startswith(tests)
        is_long = len(data) > LONGEST_TEXT_BYTES
        if not (is_test or is_long) and (text := as_text(data)) is not None:
            texts[path] = text
            continue
        assets[path] = to_base64(data)
        if not is_test:
            cause = f"over {LONGEST_TEXT_BYTES // 1_000_000} MB" if is_long else "not UTF-8 text"
            notes.append(f"{printable(path)}: {cause}, so a run can use it only in a workspace")
    package = place.holding({**dict(skill.value), "files": texts, "assets": assets}).validate(SkillPackage)
    return Loaded(package, skill.notes + grouped(notes))


def is_clutter(path: str) -> bool:
    return bool(_CLUTTER.search(path))


def _is_skill_file(path: str) -> bool:
    return path.lower() == SKILL_FILE.lower()


def _without_clutter(files: Iterable[UnreadFile], notes: list[str]) -> Iterator[UnreadFile]:
    return (file for file in files if not _skips_clutter(file.path, notes))


def _skips_clutter(path: str, notes: list[str]) -> bool:
    if clutter := _CLUTTER.search(path):
        notes.append(f"{printable(path[: clutter.end()])}: skipped, as it is no part of a skill")
    return bool(clutter)


def _within_limits(found: Iterable[UnreadFile]) -> dict[str, UnreadFile]:
    files: dict[str, UnreadFile] = {}
    size = 0
    for file in found:
        if file.path in files:
            raise BadInput(f"{printable(file.path)} appears twice")
        if not file.path.isprintable() and re.search("[\0-\x1f\ud800-\udfff]", file.path):
            raise BadInput(f"{printable(file.path)}: a file's name must be printable UTF-8 text")
        files[file.path] = file
        size += file.size
        require_upload_size(size)
        if _is_skill_file(file.path):
            require_markdown_size(file.size)
        if len(files) > MAX_FILES:
            raise TooLarge(f"a skill is limited to {MAX_FILES} files")
    return files


def _walk(folder: Path, root: Path, notes: list[str]) -> Iterator[UnreadFile]:
    for child in sorted(folder.iterdir()):
        path = child.relative_to(root).as_posix()
        if _skips_clutter(path, notes):
            continue
        if child.is_symlink() and not _is_harmless_link(child, root):
            notes.append(f"{printable(path)}: skipped, as it is a link to something other than the skill's files")
        elif child.is_dir():
            yield from _walk(child, root, notes)
        elif child.is_file():
            yield UnreadFile(path, child.stat().st_size, child.read_bytes)
        else:
            notes.append(f"{printable(path)}: skipped, as it is not a regular file")


def _is_harmless_link(link: Path, root: Path) -> bool:
    """A link must not bring in an outside file, a skipped one, or the answers to the skill's tests."""
    target = Path(os.path.realpath(link))
    if not target.is_relative_to(root) or not target.is_file():
        return False
    source, path = target.relative_to(root).as_posix(), link.relative_to(root).as_posix()
    return not is_clutter(source) and (is_in_evals(path) or not is_in_evals(source))


def _skill_folder(files: list[UnreadFile], notes: list[str]) -> tuple[str, list[UnreadFile]]:
    """The folder of the topmost SKILL.md, and its files."""
    folders = {file.path[: -len(SKILL_FILE)] for file in files if _is_skill_file(file.path.rpartition("/")[2])}
    if not folders:
        raise BadInput(f"there is no {SKILL_FILE} in this zip")
    top = min(sorted(folders), key=len)
    if other := next((folder for folder in sorted(folders) if not folder.startswith(top)), None):
        raise BadInput(f"this zip holds several skills ({printable(top)}, {printable(other)}); zip one at a time")
    notes += [f"{printable(f.path)}: skipped, as it is outside the skill" for f in files if not f.path.startswith(top)]
    inside = [UnreadFile(f.path.removeprefix(top), f.size, f.read) for f in files if f.path.startswith(top)]
    return top.rstrip("/"), inside
