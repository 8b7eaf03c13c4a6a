"""Skills and the files around them, from disk."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from app.domain.errors import BadInput
from app.domain.skills.text import SkillPackage
from app.formats.readers.cases import note_names
from app.formats.readers.documents import Loaded, naming, require_upload_size
from app.formats.readers.skill_markdown import SKILL_FILE
from app.formats.readers.skill_rules import broken_links
from app.formats.readers.skills import read_skill_folder, read_skill_zip

_NOT_SEARCHED = (".git", ".venv", "node_modules", "__pycache__", "__MACOSX")


@contextmanager
def touching(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{error.filename or path}: {error.strerror}") from None


def read_file(path: Path) -> bytes:
    with touching(path), naming(str(path)):
        require_upload_size(path.stat().st_size)
        return path.read_bytes()


def write_file(path: Path, content: bytes) -> None:
    with touching(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def is_skill_file(path: Path) -> bool:
    return path.name.lower() == SKILL_FILE.lower()


def is_zip(path: Path) -> bool:
    return path.suffix.lower() in (".zip", ".skill") and not path.is_dir()


def skill_folder(path: Path) -> Path:
    return path.parent if is_skill_file(path) and path.is_file() else path


def read_skill(path: Path) -> Loaded[SkillPackage]:
    return read_skill_zip(read_file(path), str(path)) if is_zip(path) else read_skill_folder(skill_folder(path))


def note_broken_links(skill: SkillPackage, path: Path) -> Iterator[str]:
    """`path` is where the skill was read from, since a link may lead to its neighbour."""
    for page, targets in broken_links(skill).items():
        missing = [each for each in targets if not os.path.exists(skill_folder(path) / each)]  # noqa: PTH110
        yield from note_names(page, "links to files that are missing", missing)


def find_skills(folder: Path, seen: set[Path] | None = None) -> Iterator[Path]:
    """The skills at any depth. Links are followed, since agents' skill folders are often made of them."""
    seen = set() if seen is None else seen
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    with touching(folder):
        children = sorted(folder.iterdir())
    if any(map(is_skill_file, children)):
        yield folder
        return
    for child in children:
        if child.is_dir() and child.name not in _NOT_SEARCHED:
            yield from find_skills(child, seen)


def holds_skills(path: Path) -> bool:
    """It is a folder of skills, and not itself a skill."""
    return path.is_dir() and next(find_skills(path), path) != path


def read_skills(
    folder: Path, leaving_out: Collection[Path] = (), apart_from: Collection[str] = ()
) -> dict[Path, SkillPackage]:
    """By their folders. Copies of one skill count once."""
    found = list(find_skills(folder))
    if not found:
        raise BadInput(f"{folder}: there is no {SKILL_FILE} in this catalogue")
    left_out = {skill_folder(path).resolve() for path in leaving_out}
    skills: dict[str, tuple[Path, SkillPackage]] = {}
    for path in (path for path in found if path.resolve() not in left_out):
        skill = read_skill(path).value
        if skill.name not in apart_from:
            first_path, first = skills.setdefault(skill.name, (path, skill))
            if first is not skill and first.digest() != skill.digest():
                raise BadInput(f"{first_path} and {path} are different skills with one name, {skill.name}")
    return dict(skills.values())
