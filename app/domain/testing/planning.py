"""What a test will do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from app.domain.base import Identifier, Input, Model
from app.domain.grading.tasks import Question, Task
from app.domain.minds import MindProfile
from app.domain.pieces import json_pieces, sha256_of
from app.domain.skills.text import SkillText
from app.domain.testing.agents import SkippedTool
from app.domain.testing.forecast import Workload

CAP_TIMES_ESTIMATE = 5


class BaseRequest(Input):
    kind: str
    skill_id: Identifier | None = None
    model: Annotated[str, Field(pattern=r"^[^\s\x00-\x1f]+$", max_length=200)] | None = None
    """The agent's model, in place of the Mind's. The judges stay the operator's."""
    token_cap: Annotated[int, Field(ge=1, le=10**12)] | None = None
    """The test stops on reaching this many tokens. By default, five times its estimate."""

    @property
    def named_models(self) -> list[str]:
        """From `model`, or from `models` in a kind that compares several."""
        return getattr(self, "models", None) or ([self.model] if self.model else [])


class Subject(Model):
    """The skill text that a test is about."""

    skill_id: str | None
    """Null for a skill that was never saved."""
    name: str
    revision: int | None
    """The saved revision, or the one that a draft was made on."""
    draft: bool
    digest: str


class CutDescription(Model):
    skill: str
    seen: str
    unseen: str


class Preview(Model):
    """What a person should see before confirming a test."""

    summary: str
    model: str | None
    judge_models: list[str] = Field(default_factory=list)
    versions: list[str] = Field(default_factory=list)
    tasks: list[Task] = Field(default_factory=list)
    questions: list[Question] = Field(default_factory=list)
    diff: str | None = None
    """A draft's changes to the saved text."""
    skipped_tools: list[SkippedTool] = Field(default_factory=list)
    cut_descriptions: list[CutDescription] = Field(default_factory=list)
    """Descriptions that are longer than the model is shown."""
    warnings: list[str] = Field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Plan:
    inputs: Model
    """Everything that the test needs, to be frozen with it."""
    subject: Subject
    workload: Workload
    preview: Preview
    arms: Mapping[str, str | None] = field(default_factory=dict)
    """Digests by id, stored beside the test so that its runs can be found by the text that they were given."""

    def fingerprint(self, mind: MindProfile) -> str:
        """Changes whenever something that the estimate was confirmed for changes."""
        parts = (self.inputs, self.subject, self.preview, mind)
        return sha256_of(piece for part in parts for piece in json_pieces(part.model_dump()))


def cut_descriptions(skills: Sequence[SkillText], length: int) -> list[CutDescription]:
    return [
        CutDescription(skill=skill.name, seen=skill.listing[:length], unseen=skill.listing[length:])
        for skill in skills
        if skill.is_listed and len(skill.listing) > length
    ]
