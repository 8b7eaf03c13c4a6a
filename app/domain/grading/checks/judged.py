"""A check that the judges vote on."""

from collections.abc import Collection
from typing import Annotated, ClassVar, Literal

from app.domain.base import Text
from app.domain.grading.checks.base import Aspect, BaseCheck, PanelQuestion, RunContext, label
from app.domain.grading.checks.loading import asks_for_loading


class Judged(BaseCheck):
    """Two of three judges find that the run meets a criterion, and quote it."""

    judged: ClassVar[bool] = True

    kind: Annotated[Literal["judged"], label("Judged criterion")] = "judged"
    criterion: Annotated[Text, label("Criterion", multiline=True)]
    """Two of three judges must agree, and quote the run."""
    about: Annotated[Aspect, label("Looks at", {"result": "The result", "process": "The process"})] = "result"

    @property
    def looks_at(self) -> Aspect:
        return self.about

    def _what_passes(self) -> str:
        return self.criterion

    async def grade(self, context: RunContext) -> PanelQuestion:
        # "result" is also what an imported criterion gets, whatever it is about, so judges are not told that.
        about = "About how the agent worked: " if self.about == "process" else ""
        return PanelQuestion(about + self.criterion)

    def concerns_loading(self, skill_name: str, files: Collection[str] = ()) -> bool:
        return asks_for_loading(self.criterion, skill_name, files) is not None

    def forbids_loading(self, skill_name: str) -> bool:
        return asks_for_loading(self.criterion, skill_name) is False
