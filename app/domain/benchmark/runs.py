"""One run of a benchmark, as a reviewer sees it."""

from dataclasses import fields
from typing import Literal

from pydantic import Field

from app.domain.base import JsonObject, Model
from app.domain.benchmark.scores import Reused, RunScore, Stage
from app.domain.grading.tasks import Task
from app.domain.grading.votes import Vote
from app.domain.standing import standing_of
from app.domain.testing.runs import BaseRun, GradedCheck, RunCard, run_id
from app.domain.transcript import Query, ToolCall, Transcript
from app.domain.words import counted, label, number, percent


class Evidence(Model):
    text: str
    votes: list[Vote] = Field(default_factory=list)


class RunDetail(Model):
    """What is stored of a run beside its score."""

    transcript: Transcript
    evidence: list[Evidence]


class WhyUngraded(Model):
    stage: Stage
    cause: str | None


class BenchmarkRun(BaseRun):
    """Every field from `answer` on is null when details are hidden."""

    kind: Literal["benchmark"] = "benchmark"
    task: int
    task_number: int
    """From 1, among all the skill's tasks, though only some ran. `task` is its index in the test."""
    task_title: str
    version: str
    repeat: int
    score: float | None
    """The share of checks passed. Null for an ungraded run."""
    ungraded: WhyUngraded | None
    checks: list[GradedCheck]
    loaded: bool
    tokens: int | None
    judge_tokens: int | None
    seconds: float
    reused: Reused | None
    """What was taken from an earlier test."""
    answer: str | None = None
    tool_calls: list[ToolCall] | None = None
    queries: list[Query] | None = None
    skills_loaded: list[str] | None = None
    transcript: Transcript | None = None

    def card(self) -> RunCard:
        facts = [
            "Loaded the skill" if self.loaded else "Did not load the skill",
            None if self.tokens is None else counted(self.tokens, "token"),
            f"{number(self.seconds, 1)} s",
            self.reused and "Reused from an earlier test",
        ]
        return RunCard(
            subject=self.first_subject + self.task,
            about=self._about(self.task_title),
            column=self._column(label(self.version)),
            title=f"Run {self.repeat}",
            standing=standing_of(None if self.score is None else self.score == 1),
            order={"tested": -1, "whole": -1, "without": 1}.get(self.version, 0),
            score="ungraded" if self.score is None else percent(self.score),
            facts=" · ".join(filter(None, facts)),
            fault=self._why_ungraded(),
            seconds=self.seconds,
            checks=self.checks,
            transcript=self.transcript,
        )

    def row(self) -> JsonObject:
        failed = (check for check in self.checks if check.passed is False)
        return {
            **self._place(),
            "run": self.id,
            "task": self.task_number,
            "task_title": self.task_title,
            "version": self.version,
            "repeat": self.repeat,
            "score": self.score,
            "ungraded": self._why_ungraded(),
            "loaded": self.loaded,
            "tokens": self.tokens,
            "judge_tokens": self.judge_tokens,
            "seconds": self.seconds,
            "failed_checks": "\n".join(f"{c.summary} ({c.evidence})" if c.evidence else c.summary for c in failed),
            "answer": self.answer,
            "note": self.note and self.note.text,
        }

    def _why_ungraded(self) -> str | None:
        if self.ungraded:
            return ": ".join(filter(None, [self.ungraded.stage, self.ungraded.cause]))
        return "a check could not be decided" if self.score is None else None


_SHOWN_AS_SCORED = {field.name for field in fields(RunScore)} - {"checks", "notes", "ungraded"}


def describe_run(
    position: int, task: Task, task_number: int, score: RunScore, detail: RunDetail | None
) -> BenchmarkRun:
    """Without `detail`, the scores alone."""
    checks = [
        GradedCheck(
            kind=check.kind,
            summary=check.summary(),
            passed=passed,
            evidence=detail.evidence[index].text if detail else None,
            votes=detail.evidence[index].votes if detail else None,
        )
        for index, (check, passed) in enumerate(zip(task.checks, score.checks, strict=False))
    ]
    fault = score.ungraded
    shown = ("answer", "queries", "skills_loaded")
    return BenchmarkRun(
        id=run_id(position),
        details_hidden=detail is None,
        task_number=task_number,
        task_title=task.title,
        score=score.score,
        ungraded=WhyUngraded(stage=fault.stage, cause=fault.cause if detail else None) if fault else None,
        checks=checks,
        transcript=detail.transcript if detail else None,
        tool_calls=detail.transcript.calls if detail else None,
        **{name: getattr(score, name) for name in _SHOWN_AS_SCORED},
        **({name: getattr(detail.transcript, name) for name in shown} if detail else {}),
    )
