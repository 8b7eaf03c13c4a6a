"""What a kind of test supplies to the lifecycle that all kinds share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Generic, Literal, TypeVar

from app.domain.base import JsonObject, Model
from app.domain.gates import Gate
from app.domain.report import Block, NextStep
from app.domain.standing import BaseResult, Headline, Standing, Visibility
from app.domain.testing.lifecycle import Done, MoreWork, Outcome
from app.domain.testing.planning import BaseRequest, Plan
from app.domain.testing.runs import BaseRun
from app.engine.assignment import Assignment
from app.services.testing.targets import Planning

Request = TypeVar("Request", bound=BaseRequest)
Inputs = TypeVar("Inputs", bound=Model)
Result = TypeVar("Result", bound=BaseResult)

KindFilter = Literal["all", "benchmarks", "triggers", "evaluations"]


class Kind(ABC, Generic[Request, Inputs, Result]):
    request_type: type[Request]
    inputs_type: type[Inputs]
    """If the test runs the Mind, its `agent` field holds the AgentSetup."""
    result_type: type[Result]
    run_type: type[BaseRun]
    takes_slot = True
    listed_under: KindFilter = "all"
    reports_runs = True
    """The HTML and JUnit exports hold its runs. Say no if they are too many, or add little to the blocks."""

    @abstractmethod
    async def plan(self, planning: Planning, request: Request) -> Plan:
        """Serves both estimate and start, and must give the same plan while nothing has changed."""

    @abstractmethod
    def advance(self, inputs: Inputs, done: Sequence[Done]) -> MoreWork | Result:
        """Pure. Called at the start, and then whenever no work is left."""

    @abstractmethod
    async def execute(self, inputs: Inputs, assignment: Assignment) -> Outcome:
        """Do one piece of work. It may raise Halt to stop the whole test."""

    @abstractmethod
    def blocks(self, result: Result) -> Iterable[Block]:
        """The result as a document, which every renderer draws."""

    @abstractmethod
    def show_runs(
        self, inputs: Inputs, done: Done, detail: JsonObject | None, visibility: Visibility
    ) -> Sequence[BaseRun]:
        """The runs that a piece of work stands for. `detail` is None when the caller may not see it."""

    def partial_result(self, inputs: Inputs, done: Sequence[Done]) -> Result | None:
        """What a stopped test has to show. Its standing must be `undecided`."""
        return None

    def blocks_under(self, result: Result, gate: Gate) -> Iterable[Block]:
        """For a kind whose parts each stand or fall by the gate."""
        return self.blocks(result)

    def brief_blocks(self, result: Result, gate: Gate) -> Iterable[Block]:
        """For a terminal. A kind may leave out what only a page shows, on a click."""
        return self.blocks_under(result, gate)

    def headline(self, result: Result) -> Headline:
        return Headline.of(result, result.decide(Gate()).summary)

    def show_result(self, result: Result, visibility: Visibility) -> Result:
        """Fields of the type `Detail` are hidden already. This is for text that has further rules of access."""
        return result

    def rows(self, result: Result | None, runs: Iterable[BaseRun]) -> Iterable[JsonObject]:
        """For a spreadsheet."""
        return (run.row() for run in runs)

    def next_steps(self, result: Result, standing: Standing) -> list[NextStep]:
        """What the terminal and the console offer to do about the result."""
        return []
