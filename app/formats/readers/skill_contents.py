"""The files that a skill holds, by path, with those of its evals folder."""

from collections.abc import Iterable, Iterator

from app.domain.errors import BadInput
from app.domain.guards import printable
from app.domain.pieces import encoded, from_base64
from app.domain.skills.text import EVALS, SkillPackage, is_in_evals
from app.formats.readers.skill_markdown import SKILL_FILE, write_skill_markdown


def skill_files(package: SkillPackage) -> dict[str, bytes]:
    """All that the skill's folder holds, by relative path."""
    files = {path: read_asset(package, path) for path in package.assets}
    files |= {path: encoded([text]) for path, text in package.files.items()}
    if SKILL_FILE in package.files:
        raise BadInput.at("files", f"{SKILL_FILE} is the skill itself; give this file another name")
    return files | {SKILL_FILE: write_skill_markdown(package).encode()}


def read_asset(package: SkillPackage, path: str) -> bytes:
    try:
        return from_base64(package.assets[path])
    except ValueError:
        raise BadInput.at(f"assets.{printable(path)}", "not valid Base64") from None


def read_input_file(package: SkillPackage, path: str) -> bytes | None:
    """Cases name their input files from the skill's folder, from its evals folder, or from a folder above."""
    places = (path, EVALS + path, EVALS + path.partition(f"/{EVALS}")[2])
    return next((data for place in places if (data := read_package_file(package, place)) is not None), None)


def input_paths(package: SkillPackage) -> list[str]:
    """The files that a case takes by naming their folder. Those at the top of `evals/` hold the answers."""
    return sorted(path for path in (*package.files, *package.assets) if path.count("/") > is_in_evals(path))


def read_package_file(package: SkillPackage, path: str) -> bytes | None:
    if path in package.files:
        return package.files[path].encode()
    if path == SKILL_FILE:
        return write_skill_markdown(package).encode()
    return read_asset(package, path) if path in package.assets else None


def find_in_evals(package: SkillPackage, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """The path and content of those named files that the skill's evals folder has, in any letter case."""
    paths = {path.lower(): path for path in (*package.assets, *package.files)}
    for name in names:
        if path := paths.get(EVALS + name):
            yield path, read_package_file(package, path) or b""
