"""Running some of a benchmark's tasks."""

from collections.abc import Collection, Sequence

from app.domain.base import Model
from app.domain.errors import BadInput
from app.domain.grading.checks.base import listed
from app.domain.words import counted


class Selection(Model):
    numbers: list[int]
    """The number of each task that runs, from 1, among all the tasks."""
    of: int

    @property
    def phrase(self) -> str:
        return f"{len(self.numbers)} of {self.of} tasks ({listed(map(str, self.numbers), 10)})"


def select(titles: Sequence[str], numbers: Collection[int], failed_titles: Collection[str]) -> Selection:
    """The tasks that are named or that failed. Titles find the failed ones though tasks were added or moved."""
    if unknown := [number for number in numbers if number > len(titles)]:
        raise BadInput.at("only_tasks", f"there is no task {unknown[0]} among {counted(len(titles), 'task')}")
    chosen = [number for number, title in enumerate(titles, 1) if number in numbers or title in failed_titles]
    return Selection(numbers=chosen, of=len(titles))
