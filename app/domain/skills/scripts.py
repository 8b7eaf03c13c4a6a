"""What a skill needs a workspace for."""

import re
from pathlib import PurePosixPath

from app.domain.pieces import pieces
from app.domain.skills.text import SkillText, is_in_evals

_SUFFIXES = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".r")
_RUN_WITH = re.compile(r"\b(?:python3?|bash|sh|node|bun|tsx|ruby|perl|pwsh|Rscript|[Rr]un) +[`\"']?([^\s`\"']{1,300})")


def scripts_of(skill: SkillText) -> list[str]:
    files = ((path, text) for path, text in skill.files.items() if not is_in_evals(path))
    return [path for path, text in files if path.lower().endswith(_SUFFIXES) or text.startswith("#!")]


def sends_to_scripts(skill: SkillText) -> bool:
    """Whether it tells the agent to run one of its files. Code that is only there to be read does not count."""
    scripts = [PurePosixPath(path) for path in scripts_of(skill)]
    pages = [skill.body, *(text for path, text in skill.files.items() if path.lower().endswith(".md"))]
    return bool(scripts) and any(_sends_to(scripts, skill, prose) for page in pages for prose in pieces(page))


def _sends_to(scripts: list[PurePosixPath], skill: SkillText, prose: str) -> bool:
    run = {PurePosixPath(word.rstrip(".,")).name for word in _RUN_WITH.findall(prose)}
    for path in scripts:
        is_a_program = path.parts[0] in ("scripts", "bin") or skill.files[str(path)].startswith("#!")
        if path.name in run or (is_a_program and (path.name in prose or f"scripts.{path.stem}" in prose)):
            return True
    return False


def differ_only_in_what_runs(one: SkillText, other: SkillText) -> bool:
    """True when scripts or binary files changed, and nothing that an agent without a workspace works from."""

    def without_them(skill: SkillText) -> SkillText:
        scripts = set(scripts_of(skill))
        files = {path: text for path, text in skill.files.items() if path not in scripts}
        return skill.model_copy(update={"files": files, "assets": {}})

    return not one.reads_like(other) and without_them(one).reads_like(without_them(other))


def names(skill: SkillText, program: str) -> bool:
    word = re.compile(rf"(?<![\w-]){re.escape(program)}(?![\w-])", re.IGNORECASE)
    return any(word.search(text) for text in (skill.body, *skill.files.values()))
