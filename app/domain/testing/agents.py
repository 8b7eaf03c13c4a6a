"""A Mind as a test freezes it, with its tools, and what its model is told."""

from collections.abc import Sequence
from typing import Literal

from app.domain.base import JsonObject, Model
from app.domain.skills.text import SkillText
from app.domain.transcript import READ_SKILL_FILE
from app.domain.workspace import folder_of_skill

ToolAccess = Literal["read", "query", "planned", "workspace"]


class Tool(Model):
    name: str
    """The name that the model sees: unique, and legal in Chat Completions."""
    description: str
    parameters: JsonObject
    source: str
    remote_name: str
    """The name at the source."""
    access: ToolAccess
    """`read` runs; `query` runs if its SQL only reads; `planned` is never sent; `workspace` runs in a sandbox."""
    environment: str | None = None
    """A fingerprint of a workspace's programs and limits, which shape a run as much as its prompt does."""


class SkippedTool(Model):
    name: str
    source: str
    handling: Literal["planned", "not_offered"]
    reason: str


class ToolList(Model):
    tools: list[Tool]
    skipped: list[SkippedTool]


SKILL_TOOLS_CHARACTERS = 500


class AgentSetup(Model):
    model: str
    instructions: str
    description_length: int
    other_skills: list[SkillText]
    tools: list[Tool]
    max_steps: int

    @property
    def workspace(self) -> str | None:
        """The name of its workspace source."""
        return next((tool.source for tool in self.tools if tool.access == "workspace"), None)

    def skills_with(self, tested: SkillText | None) -> list[SkillText]:
        """The skills that one version can reach, in an order that does not single out the tested skill."""
        others = [skill for skill in self.other_skills if skill.is_listed]
        return sorted([*others, *([tested] if tested else [])], key=lambda skill: skill.name)

    def system_prompt(self, skills: Sequence[SkillText]) -> str:
        listed = [
            f"- {s.name}: {' '.join(s.listing[: self.description_length].split())}" for s in skills if s.is_listed
        ]
        how = "When a request fits a skill below, call load_skill with its name first, then follow what it says."
        section = "\n".join(["## Skills", *([how, *listed] if listed else ["There are none, so work without one."])])
        loaded = [
            f"## The user has loaded the skill {s.name}. Follow it.\n\n{self.as_loaded(s)}"
            for s in skills
            if not s.is_listed
        ]
        parts = [self.instructions.strip(), *([section] if listed or not loaded else []), *loaded]
        return "\n\n".join(parts).lstrip()

    def as_loaded(self, skill: SkillText) -> str:
        """A skill's body, with the way to its files."""
        parts = [skill.body]
        if skill.files:
            parts.append(f"Files for {READ_SKILL_FILE}: {', '.join(skill.files)}")
        if self.workspace:
            parts.append(f"This skill's own paths start in {folder_of_skill(skill.name)}, which is read-only.")
        return "\n\n".join(parts)

    def prompt_characters(self, tested: SkillText | None) -> int:
        """Roughly how much every request of a chat carries before the conversation."""
        tools = sum(len(tool.description) + len(str(tool.parameters)) for tool in self.tools)
        return len(self.system_prompt(self.skills_with(tested))) + tools + SKILL_TOOLS_CHARACTERS


def required_strings(*names: str, choices: Sequence[str] = ()) -> JsonObject:
    """The schema of a built-in tool's arguments. An empty enum would not be a valid one."""
    string = {"type": "string", "enum": list(choices)} if choices else {"type": "string"}
    return {"type": "object", "properties": dict.fromkeys(names, string), "required": list(names)}
