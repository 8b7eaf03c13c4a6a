"""Parts that many views share."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pydantic import ConfigDict, Field

from app.domain.base import Model
from app.domain.errors import Refusal

Item = TypeVar("Item")


class Items(Model, Generic[Item]):
    # Each `Items[X]` is a class with no source, and the search for its docstrings would slow every start.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[Item]

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        """`MindItems`, which is what generated clients call it."""
        item = getattr(params[0], "__name__", "")
        return item[:1].upper() + item[1:] + cls.__name__


class Page(Items[Item], Generic[Item]):
    next: str | None = Field(description="Pass as `after` for the next page. Null on the last one.")


class Action(Model):
    """Whether the caller may do something now, so that a frontend can hide or grey out its button."""

    allowed: bool
    reason: str | None = None
    problem: str | None = None
    """The slug of the problem that trying would give."""
    permission: str | None = None

    @classmethod
    def of(cls, guard: Callable[[], object]) -> "Action":
        """Asks the very guard that the action itself passes through, so that the two cannot disagree."""
        try:
            guard()
        except Refusal as no:
            return cls.refused(no)
        return cls(allowed=True)

    @classmethod
    def refused(cls, no: Refusal) -> "Action":
        return cls(allowed=False, reason=no.detail, problem=no.slug, permission=no.extra.get("permission"))

    def given(self, condition: object, reason: str) -> "Action":
        """The same, but refused for this reason too unless the condition holds."""
        return self if condition or not self.allowed else Action(allowed=False, reason=reason)
