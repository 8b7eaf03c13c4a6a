"""What holds for the messages of every API: how a reply ended, what is its answer, and what may be sent back."""

import json
import re
from typing import NamedTuple

from app.domain.base import JsonObject
from app.domain.errors import Refusal
from app.domain.guards import parse_json, storable
from app.domain.transcript import Message, ToolCall, parse_arguments
from app.engine.providers.base import Ending, Reply

NOTHING = "(empty)"
"""Stands for blank text, which Anthropic refuses."""

_ENDINGS: dict[str, Ending] = {
    # Snowflake and some local servers give no reason at all.
    **dict.fromkeys(("", "stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "completed"), "complete"),
    **dict.fromkeys(("tool_call", "tool_calls", "tool_use", "function_call"), "complete"),
    **dict.fromkeys(("length", "model_length", "max_tokens", "max_output_tokens", "repetition"), "cut_off"),
    **dict.fromkeys(("content_filter", "safety", "sensitive", "refusal", "recitation"), "filtered"),
    **dict.fromkeys(("malformed_function_call", "malformed_tool_use"), "malformed_call"),
}
_LEADING_REASONING = re.compile(r"\A\s*<(think|thinking|thought|reasoning)>.*?(?:</\1>\s*|\Z)", re.DOTALL)
_ILLEGAL_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")


class SentCall(NamedTuple):
    id: str
    name: str
    arguments: str
    result: str


def read_ending(reason: object) -> Ending:
    """Gemini adds a detail, as in `content_filter: RECITATION`."""
    return _ENDINGS.get(str(reason or "").partition(":")[0].lower(), "unknown")


def without_reasoning(content: str) -> str:
    """Some chat templates write the opening tag into the prompt, so that a reply has the closing one alone."""
    thought, closed, answer = content.partition("</think>")
    is_mentioned = "<think>" in thought or thought.endswith((" ", "`"))
    return answer.lstrip() if closed and not is_mentioned else _LEADING_REASONING.sub("", content)


def storable_json(echo: JsonObject) -> JsonObject:
    try:
        return dict(parse_json(storable(json.dumps(echo, ensure_ascii=False)))) if echo else {}
    except Refusal:  # it could not be stored, and the answer can do without it
        return {}


def sendable_calls(message: Message, position: int, reply: Reply | None) -> list[SentCall]:
    """Providers refuse a history with an illegal name or broken JSON, though their own model wrote it."""
    return [
        SentCall(
            # A call from a captured session has another provider's id. Mistral takes only nine letters or digits.
            id=call.id if reply else f"{position:05}{index:04}",
            name=_ILLEGAL_IN_NAMES.sub("_", call.name)[:64] or "_",
            arguments="{}" if _is_broken(call, reply) else call.arguments,
            result=call.result if call.result.strip() else NOTHING,
        )
        for index, call in enumerate(message.calls)
    ]


def _is_broken(call: ToolCall, reply: Reply | None) -> bool:
    may_be = reply is None or call.status == "error"
    return not call.arguments.strip() or (may_be and parse_arguments(call.arguments) is None)
