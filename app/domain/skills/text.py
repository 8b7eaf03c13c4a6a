"""A skill's text, and the scopes in which a Mind can see it."""

import json
from collections.abc import Collection
from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from app.domain.base import Input, JsonObject, Title
from app.domain.diff import unified_diff
from app.domain.guards import MAX_JSON_BYTES
from app.domain.pieces import joined, json_pieces, sha256_of

MAX_BODY_BYTES = 1_000_000
MAX_FILES = 500
EVALS = "evals/"
SUITES_IN_A_SKILL = {
    "eval.yaml": ("trigger_tests.yaml", "tasks/", "fixtures/", "graders/"),
    "tests/eval.yaml": ("tests/",),
    "promptfooconfig.yaml": (),
}
"""Where other tools put a suite outside `evals/`, each with the files that belong to it."""

_WHEN_TO_USE = "when_to_use"
_USER_ONLY = "disable-model-invocation"


def _within_body_limit(body: str) -> str:
    if len(body.encode()) > MAX_BODY_BYTES:
        raise ValueError("a skill's body is limited to 1 MB")
    return body


def _inside_the_skill(path: str) -> str:
    if "\\" in path or any(part in ("", ".", "..") for part in path.split("/")):
        raise ValueError(f"{path!r} must be a relative path with '/' between names and no '..'")
    return path


def _one_trimmed_line(name: str) -> str:
    if name != name.strip() or not name.isprintable():
        raise ValueError("a name is one line, with no spaces at its ends")
    return name


SkillName = Annotated[str, StringConstraints(min_length=1, max_length=128), AfterValidator(_one_trimmed_line)]
Description = Annotated[str, StringConstraints(max_length=20_000)]
Body = Annotated[str, AfterValidator(_within_body_limit)]
FilePath = Annotated[str, StringConstraints(max_length=1000), AfterValidator(_inside_the_skill)]
Files = Annotated[dict[FilePath, str], Field(max_length=MAX_FILES)]


class Scope(StrEnum):
    OWN = "own"
    ORGANISATION = "organisation"
    SHARED = "shared"
    BUILT_IN = "built_in"


class SkillText(Input):
    """Everything of a skill that a model can come to see, and its title."""

    name: SkillName
    title: Title = ""
    description: Description
    body: Body
    files: Files = Field(default_factory=dict)
    """Text files by relative path, which the model reads with `read_skill_file`."""
    front_matter: JsonObject = Field(default_factory=dict)
    """The keys of SKILL.md that change what an agent is shown: `when_to_use` and `disable-model-invocation`."""
    assets: Files = Field(default_factory=dict)
    """Files that are not text, in Base64. A run meets them only in a workspace."""

    @property
    def binary_files(self) -> dict[str, str]:
        hidden = places_of_tests(self.assets)
        return {
            path: data
            for path, data in self.assets.items()
            if path != "SKILL.md" and not path.lower().startswith(hidden)
        }

    @property
    def is_listed(self) -> bool:
        """False for a skill that only its user can load."""
        return str(self.front_matter.get(_USER_ONLY)).lower() not in ("true", "yes", "on", "1")

    @property
    def listing(self) -> str:
        """What the skill list says of it, before any cut."""
        when = self.front_matter.get(_WHEN_TO_USE) or ""
        when = " ".join(map(str, when)) if isinstance(when, list) else when
        return f"{self.description} {when}" if when else self.description

    def reads_like(self, other: "SkillText") -> bool:
        return self._seen() == other._seen()

    def _seen(self) -> tuple[object, ...]:
        return self.description, self.body, self.files, self.binary_files, shown_to_agents(self.front_matter)

    def digest(self) -> str:
        """Equal for two texts that a run cannot tell apart, in the list or once loaded."""
        of_text = _sha256([self.description, self.body, sorted(self.files.items())])
        binaries = [(path, sha256_of([content])) for path, content in self.binary_files.items()]
        # Only where there are any, so that the stored digests of other skills hold.
        extras = [sorted(part) for part in (binaries, shown_to_agents(self.front_matter).items()) if part]
        return _sha256([of_text, *extras]) if extras else of_text


def _sha256(value: object) -> str:
    return sha256_of(json_pieces(value, json.dumps))


def places_of_tests(paths: Collection[str]) -> tuple[str, ...]:
    """How the paths of a skill's own tests begin. They hold the answers, so no run may see them."""
    return EVALS, *(
        place for suite, others in SUITES_IN_A_SKILL.items() if suite in paths for place in (suite, *others)
    )


def is_in_evals(path: str) -> bool:
    return path.lower().startswith(EVALS)


class SkillPackage(SkillText):
    """A skill with what its folder also held, kept so that it exports without loss."""

    front_matter: JsonObject = Field(default_factory=dict)
    """Keys of SKILL.md other than the name and the description."""
    assets: Files = Field(default_factory=dict)
    """Binary files, and the skill's own tests, which no run sees. In Base64."""

    def text(self) -> SkillText:
        fields = {name: getattr(self, name) for name in SkillText.model_fields}
        fields |= {"front_matter": shown_to_agents(self.front_matter), "assets": self.binary_files}
        return SkillText.model_construct(**fields)


def shown_to_agents(front_matter: JsonObject) -> JsonObject:
    return {key: front_matter[key] for key in (_WHEN_TO_USE, _USER_ONLY) if front_matter.get(key)}


class Edit(Input):
    """Changes to a skill's text. What is left out stays as it is."""

    title: Title | None = None
    description: Description | None = None
    body: Body | None = None
    files: Files | None = None

    def changes(self) -> JsonObject:
        return self.model_dump(exclude_none=True)


class NewRevision(Edit):
    base_revision: int | None = Field(default=None, exclude=True)
    """The revision that the changes were made on. If there is a newer one, the save is an `edit-conflict`."""


class Draft(Edit):
    """Unsaved text to test. Without a saved skill under it, it needs a name or title and a description."""

    name: SkillName | None = None


def diff(old: SkillText, new: SkillText) -> str:
    """A unified diff, part by part. Empty when nothing differs."""
    before, after = _parts(old), _parts(new)
    changed = (name for name in {**before, **after} if before.get(name) != after.get(name))
    diffs = (unified_diff(_lines(before.get(name)), _lines(after.get(name)), name) for name in changed)
    return joined("".join(f"{line}\n" for line in lines) for lines in diffs)


def _lines(part: str | None) -> list[str]:
    """A file that is longer than an edit can be is not compared line by line."""
    if part is None:
        return []
    return part.split("\n") if len(part) <= MAX_JSON_BYTES else [f"Long text, {sha256_of([part])[:12]}"]


def _parts(text: SkillText) -> dict[str, str]:
    parts = {"title": text.title, "description": text.description, "body": text.body}
    parts |= {key: str(value) for key, value in shown_to_agents(text.front_matter).items()}
    parts |= {f"files/{path}": content for path, content in sorted(text.files.items())}
    parts |= {f"files/{path}": f"Binary, {_sha256(data)[:12]}" for path, data in sorted(text.binary_files.items())}
    return parts
