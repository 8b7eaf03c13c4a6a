"""A version's skills as a workspace holds them."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from app.domain.pieces import encoded, from_base64
from app.domain.skills.text import SkillText, is_in_evals
from app.domain.workspace import folder_of_skill
from app.engine.workspace.mounts import read_only

# Programs such as git and LibreOffice look up their user and their host.
_IDENTITY = {
    "passwd": "agent:x:1000:1000:agent:/home/agent:/bin/bash\n",
    "hosts": "127.0.0.1 localhost workspace\n",
}
_LINE_NUMBER = re.compile(r"^\d+[:\t-]")


def write_skills(skills: Sequence[SkillText], folder: Path) -> None:
    (folder / "skills").mkdir()
    for name, text in _IDENTITY.items():
        (folder / name).write_text(text)
    for skill in skills:
        files = {path: encoded([text]) for path, text in _texts(skill).items()}
        files |= {path: from_base64(content) for path, content in skill.binary_files.items()}
        for path, content in files.items():
            target = folder / folder_of_skill(skill.name).lstrip("/") / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)


def mounts_of(folder: Path) -> list[str]:
    places = {"skills": "/skills"} | {name: f"/etc/{name}" for name in _IDENTITY}
    return [word for name, target in places.items() for word in read_only(folder / name, target)]


def skill_printed(skills: Sequence[SkillText], command: str, output: str) -> str | None:
    """The skill whose own text makes up most of a command's output. Judges must not see that, or quote it."""
    lines = [line for line in map(_bare, output.splitlines()) if line]
    for skill in skills if len(lines) > 2 else ():
        if folder_of_skill(skill.name) in command or "/skills/*" in command:
            named = (text for path, text in _texts(skill).items() if path.endswith(".md") or Path(path).name in command)
            own = {_bare(line) for text in named for line in text.splitlines()}
            if 2 * sum(len(line) for line in lines if line in own) > sum(map(len, lines)):
                return skill.name
    return None


def _texts(skill: SkillText) -> dict[str, str]:
    name, description = (json.dumps(text, ensure_ascii=False) for text in (skill.name, skill.description))
    markdown = f"---\nname: {name}\ndescription: {description}\n---\n{skill.body}"
    return {path: text for path, text in skill.files.items() if not is_in_evals(path)} | {"SKILL.md": markdown}


def _bare(line: str) -> str:
    return _LINE_NUMBER.sub("", line.strip()).strip()
