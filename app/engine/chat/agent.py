"""One version of a Mind as its model meets it: the system prompt, and the tools that serve skills and files."""

from collections.abc import Iterable, Mapping, Sequence

from app.domain.base import JsonObject
from app.domain.skills.text import SkillText
from app.domain.testing.agents import AgentSetup, required_strings
from app.domain.transcript import LOAD_SKILL, READ_INPUT_FILE, READ_SKILL_FILE, SKILL_TOOLS, Message, ToolResult
from app.domain.workspace import WORKSPACE, TaskFiles
from app.engine.providers import Prompt, Reply, ToolSpec


class Agent:
    def __init__(self, setup: AgentSetup, tested: SkillText | None, files: TaskFiles | None = None) -> None:
        skills = setup.skills_with(tested)
        self.setup = setup
        self._skills = {skill.name: skill for skill in skills}
        self.skills = skills
        self.files = files or {}
        self._texts = {path: text for path, text in self.files.items() if isinstance(text, str)}
        self._instructions = setup.system_prompt(skills)
        if setup.workspace and self.files:
            self._instructions += f"\n\nThe request's files are in {WORKSPACE}: {_listed(self.files)}"
        # Small models misspell a name unless the schema lists the choices.
        name = required_strings("name", choices=list(self._skills))
        self._tools = [
            ToolSpec(LOAD_SKILL, "Load a skill's instructions by its name.", name),
            ToolSpec(READ_SKILL_FILE, "Read a text file that belongs to a skill.", required_strings("name", "path")),
            *(ToolSpec(tool.name, tool.description, tool.parameters) for tool in setup.tools),
        ]
        if self._texts:
            about = f"Read a file that came with the request: {_listed(self._texts)}."
            self._tools.append(ToolSpec(READ_INPUT_FILE, about, required_strings("path")))

    def prompt(self, messages: Sequence[Message], replies: Mapping[int, Reply]) -> Prompt:
        return Prompt(self.setup.model, self._instructions, messages, tools=self._tools, replies=replies)

    def skill_named(self, arguments: JsonObject) -> SkillText | None:
        return self._skills.get(str(arguments.get("name", "")).strip())

    def serve(self, tool: str, arguments: JsonObject) -> ToolResult | None:
        """The result of a built-in tool, or None for any other."""
        path = str(arguments.get("path", "")).removeprefix("./")
        if tool == READ_INPUT_FILE and self._texts:
            return _read(self._texts, path, None)
        if tool not in SKILL_TOOLS:
            return None
        skill = self.skill_named(arguments)
        if skill is None:
            # Without the names, a small model repeats its wrong guess until the step limit.
            names = f" The skills are: {_listed(self._skills)}." if self._skills else ""
            return ToolResult(status="error", result=f"There is no skill of that name.{names}")
        if tool == READ_SKILL_FILE:
            return _read(skill.files, path, skill.name)
        return ToolResult(status="ran", result=self.setup.as_loaded(skill), skill=skill.name)


def _read(files: Mapping[str, str], path: str, skill: str | None) -> ToolResult:
    if path in files:
        return ToolResult(status="ran", result=files[path], skill=skill)
    return ToolResult(status="error", result=f"There is no such file. The files are: {_listed(files)}.")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"
