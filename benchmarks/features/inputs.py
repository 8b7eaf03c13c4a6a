"""Generated skills, suites, logs and tables, at any size."""

import json
from dataclasses import dataclass

from app.domain.base import JsonObject
from benchmarks.logs import chat
from benchmarks.service.samples import prose

_RULE = "Give every total in euros"


@dataclass(frozen=True, slots=True)
class Skill:
    tasks: int = 3
    sections: int = 3
    questions: int = 0
    files_made: int = 0
    has_user: bool = False

    def files(self, name: str, *, earlier: bool = False) -> dict[str, str]:
        description = f"Close the {name} books" + ("." if earlier else " for a month, and report revenue.")
        body = f"- {_RULE}.\n" * 4  # so that the simulated model never forgets it, and no chance decides what runs
        body += "".join(f"\n## Part {n}\n\n{prose(60, n)}.\n" for n in range(self.sections))
        if self.files_made:
            command = f"for n in $(seq {self.files_made}); do seq $n 900 > out$n.txt; done; echo 1 >> in.csv"
            body += f"\n```bash\n{command}\n```\n"
        if self.has_user:
            body += "\nWhich month do you mean?\n"
        files = {"SKILL.md": f"---\nname: {name}\ndescription: {description}\n---\n{body}"}
        files["evals/tasks.json"] = json.dumps({"tasks": [self._task(name, n) for n in range(self.tasks)]})
        return files | ({"evals/questions.csv": questions_csv(self.questions).decode()} if self.questions else {})

    def _task(self, name: str, number: int) -> JsonObject:
        """Every third one fails."""
        checks = [{"kind": "judged", "criterion": _RULE}, {"kind": "answer_pattern", "pattern": "euros"}]
        checks += [{"kind": "answer_pattern", "pattern": "never said"}] * (number % 3 == 2)
        task: JsonObject = {
            "title": f"Close {number}",
            "prompt": f"Close the {name} books, {number}.",
            "checks": checks,
        }
        if self.files_made:
            task |= {"files": {"in.csv": "0\n" * 500}, "checks": [*checks, {"kind": "file", "path": "out1.txt"}]}
        return task | ({"user": {"knows": "Close the books for March."}} if self.has_user else {})


def questions_csv(count: int) -> bytes:
    rows = (f"Report revenue for month {n};yes" if n % 2 else f"Explain {prose(9, n)} {n};no" for n in range(count))
    return "\r\n".join(["query;should_trigger", *rows]).encode()


def promptfoo_suite(count: int) -> bytes:
    tests = (
        f"  - description: Case {n}\n    vars:\n      query: {prose(30, n)}\n    assert:\n"
        f"      - type: icontains\n        value: euros\n      - type: llm-rubric\n        value: {prose(15, n)}\n"
        for n in range(count)
    )
    return ("prompts: ['{{query}}']\ntests:\n" + "".join(tests)).encode()


def claude_code_log(chats: int) -> bytes:
    return b"".join(map(chat, range(chats)))
