"""The work, as data. It is written to job.json in each job's folder, and every tool reads that."""

from dataclasses import dataclass, field, replace
from typing import Any

Job = dict[str, Any]

CALLS_IN_FLIGHT = 64
REPEATS = 3
VOTES = 3
SKILL = "monthly-close"
DESCRIPTION = "how to close the books for a month and report net revenue."
ASKS_FOR_EVIDENCE = "Quote the evidence from the run."
CRITERIA = {
    "method": f"The run counts posted entries only and says so. {ASKS_FOR_EVIDENCE}",
    "drivers": f"The answer explains which regions drove the change. {ASKS_FOR_EVIDENCE}",
    "next_step": f"The answer ends with a concrete next step. {ASKS_FOR_EVIDENCE}",
}
EDITS = 4

_RULES = "".join(
    f"{group}. Count posted entries only for account group {group}; leave out intercompany transfers and voided "
    "invoices, and convert at the closing rate.\n"
    for group in range(1, 16)
)
_INSTRUCTIONS = "You are an analyst."
_LISTING = f"{_INSTRUCTIONS} Skills:\n- {SKILL}: {DESCRIPTION}"
_VERSIONS = {
    "rev4": {"system": _LISTING, "skill": f"# Monthly close (revision 4)\n{_RULES}"},
    "rev3": {"system": _LISTING, "skill": f"# Monthly close (revision 3)\n{_RULES}"},
    "none": {"system": f"{_INSTRUCTIONS} Skills: none.", "skill": "No such skill."},
}
# The mock loads the skill on the word "close", so one question in ten is a miss and one a false load.
_QUESTIONS = [
    *[("Help me close month {}.", True)] * 4,
    ("Wrap up the books for month {}.", True),
    ("How close is store {}?", False),
    *[("Chart the sign-ups of week {}.", False)] * 4,
]


def _tool(name: str, argument: str, description: str) -> Job:
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


_COMMON: Job = {
    "max_in_flight": CALLS_IN_FLIGHT,
    "repeats": REPEATS,
    "instructions": _INSTRUCTIONS,
    "skill": SKILL,
    "description": DESCRIPTION,
    "other_skills": {},
    "rows": "region,month,net\n" + "".join(f"region-{i:02d},2026-11,{100 + i * 7}.50\n" for i in range(30)),
    "tools": [_tool("load_skill", "name", "Load a skill."), _tool("run_query", "sql", "Run a read-only SQL query.")],
}


@dataclass(frozen=True)
class Scenario:
    job: Job
    runs: int
    passes: int
    """How many checks or probes pass, when a tool has done all the work and read every reply rightly."""
    model: Job = field(default_factory=dict)
    """How the mock behaves: the arguments of `Mock`."""

    @property
    def votes(self) -> int:
        return self.runs * len(self.job.get("criteria", ())) * VOTES


def checks_in(job: Job) -> int:
    return 1 + bool(job["tool"]) + len(job["criteria"])


def benchmark(tasks: int, *, repeats: int = REPEATS, latency: float = 0) -> Scenario:
    """Each run is three agent calls, two exact checks, and three judged checks of three votes."""
    prompt = "Please close November for business unit {} and report net revenue by region."
    job = _COMMON | {
        "kind": "benchmark",
        "versions": _VERSIONS,
        "repeats": repeats,
        "tasks": [{"id": f"task{i:04d}", "prompt": prompt.format(i)} for i in range(tasks)],
        "figure": "4,210",
        "tool": "run_query",
        "criteria": CRITERIA,
        "votes": VOTES,
    }
    runs = tasks * len(_VERSIONS) * repeats
    return Scenario(job, runs, runs * checks_in(job), {"latency": latency})


def trigger(questions: int) -> Scenario:
    """Each probe is one call, and no tool runs."""
    forms = (_QUESTIONS[i % len(_QUESTIONS)] for i in range(questions))
    asked: list[Job] = [
        {"id": f"q{i:04d}", "prompt": form.format(i), "should": should} for i, (form, should) in enumerate(forms)
    ]
    job = _COMMON | {"kind": "trigger", "versions": {"rev4": _VERSIONS["rev4"]}, "questions": asked}
    right = sum(("close" in question["prompt"]) == question["should"] for question in asked)
    return Scenario(job, questions * REPEATS, right * REPEATS)


def edit_loop(tasks: int, criteria: int, other_skills: int, *, paragraphs: int, queries: bool = False) -> Scenario:
    """One test of the loop: the skill against no skill. An answer has `paragraphs` of 900 characters."""
    others = {
        f"topic-{number:02d}": f"Use when the user asks about topic {number}. " + "It covers the usual requests. " * 10
        for number in range(other_skills)
    }
    listed = "".join(f"\n- {name}: {description}" for name, description in others.items())
    job = benchmark(tasks).job | {
        "cache": True,
        "other_skills": others,
        "versions": {
            "rev4": {"system": _LISTING + listed, "skill": f"# Monthly close\n{_RULES * 3}"},
            "none": {"system": f"{_INSTRUCTIONS} Skills:{listed or ' none.'}", "skill": "No such skill."},
        },
        "criteria": {
            f"rule{number}": f"The answer covers point {number} of the close, with its reason. {ASKS_FOR_EVIDENCE}"
            for number in range(criteria)
        },
    }
    if not queries:
        job |= {"tool": None, "tools": job["tools"][:1]}
    runs = tasks * len(job["versions"]) * REPEATS
    model = {"latency": 0.25, "paragraphs": paragraphs, "queries": queries, "billed": True}
    return Scenario(job, runs, runs * checks_in(job), model)


def edited(job: Job, edit: int) -> Job:
    """The job after a one-line edit of the skill's body."""
    tested = job["versions"]["rev4"]
    skill = f"{tested['skill']}Round totals to {edit} decimal places.\n"
    return job | {"edit": edit, "versions": job["versions"] | {"rev4": tested | {"skill": skill}}}


def _with_n(scenario: Scenario) -> Scenario:
    return replace(scenario, model=scenario.model | {"takes_n": True})


def through_openai(scenario: Scenario) -> Scenario:
    return replace(scenario, job=scenario.job | {"provider": "openai:"})


_COMPARED = {
    "9_runs": benchmark(1),
    "90_runs_500ms": benchmark(10, latency=0.5),
    "900_runs": benchmark(100),
    "3000_probes": trigger(1000),
}
SCENARIOS = {
    **_COMPARED,
    **{f"{name}_named": through_openai(scenario) for name, scenario in _COMPARED.items()},
    **{f"{name}_n": _with_n(scenario) for name, scenario in _COMPARED.items()},
    "9000_runs_n": _with_n(benchmark(100, repeats=30)),
    "9000_runs_1000_tasks_n": _with_n(benchmark(1000)),
}
EDIT_LOOPS = {
    "7 tasks of 6 judged checks, 30 other skills": edit_loop(7, 6, 30, paragraphs=1),
    "10 tasks of 3, 5 other skills, a SQL query": edit_loop(10, 3, 5, paragraphs=1, queries=True),
    "3 tasks of 10, no other skill, long answers": edit_loop(3, 10, 0, paragraphs=9),
}
