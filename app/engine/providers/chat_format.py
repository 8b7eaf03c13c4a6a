"""Chat Completions requests and replies, as compatible providers really speak them."""

import json
from typing import Any

from app.domain.base import JsonObject
from app.domain.guards import storable
from app.domain.transcript import Message
from app.domain.usage import Usage
from app.engine.providers.base import Completion, Prompt, Reply, RequestedCall
from app.engine.providers.messages import NOTHING, read_ending, sendable_calls, storable_json, without_reasoning
from app.engine.providers.structured import strict_schema

SIMULATED_FINGERPRINT = "skilltrial-simulated"
# Reasoning and signatures, which providers want handed back unchanged on the next turn, even when empty.
_ECHOES = ("reasoning_content", "reasoning_details", "reasoning", "extra_content", "thought_signature")
_MOST_TOKENS = 100_000_000


class ErrorInReply(Exception):
    """OpenRouter and other gateways send their provider's error under the status 200."""

    def __init__(self, error: object) -> None:
        code = error.get("code") if isinstance(error, dict) else None
        self.status = int(str(code)) if str(code) in map(str, range(400, 600)) else 502
        self.text = json.dumps(error, ensure_ascii=False)


def write_request(prompt: Prompt) -> JsonObject:
    messages: list[JsonObject] = [{"role": "system", "content": prompt.instructions}]
    for position, message in enumerate(prompt.messages):
        messages += _write_message(message, position, prompt.replies.get(position))
    if prompt.question:
        messages[-1]["content"] += f"\n{prompt.question}"
    body: JsonObject = {"messages": messages}
    if prompt.tools:
        body["tools"] = [
            {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
            for t in prompt.tools
        ]
    if prompt.shape:
        schema = {"name": prompt.shape.__name__, "strict": True, "schema": strict_schema(prompt.shape)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def _write_message(message: Message, position: int, reply: Reply | None) -> list[JsonObject]:
    calls = sendable_calls(message, position, reply)
    text = message.text if message.text.strip() else None if calls else NOTHING
    said: JsonObject = {"role": message.role, "content": text}
    if reply:
        said |= {key: value for key, value in reply.echo.items() if key in ("content", *_ECHOES)}
    if calls:
        said["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            | (reply.calls[index].echo if reply else {})
            for index, call in enumerate(calls)
        ]
    return [said, *({"role": "tool", "tool_call_id": call.id, "content": call.result} for call in calls)]


def read_completion(raw: bytes, *, echoes: bool = True) -> Completion:
    """Raises ValueError when the body is not a completion. `echoes` are for a chat that may go on."""
    try:
        body = json.loads(raw.decode(errors="replace"))
        for part in (body, *(body.get("choices") or ())):
            if part.get("error"):
                raise ErrorInReply(part["error"])
        replies = [_read_choice(choice, echoes) for choice in body["choices"]]
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("not a chat completion") from error
    if not replies:
        raise ValueError("no choices")
    usage = _read_usage(body.get("usage"))
    tokens = usage.total if usage else _count(body, "usage", "total_tokens") or None
    simulated = body.get("system_fingerprint") == SIMULATED_FINGERPRINT
    return Completion(replies=replies, tokens=tokens, usage=usage, simulated=simulated)


def _read_choice(choice: JsonObject, echoes: bool) -> Reply:
    reason = choice.get("finish_reason")
    if reason in ("error", "abort", "aborted", "insufficient_system_resource"):
        raise ValueError("the provider failed part-way")
    ending = read_ending(reason)
    if ending == "filtered" or (ending != "complete" and not choice.get("message")):
        return Reply(ending=ending)
    message = choice["message"]
    text = content = message.get("content") or message.get("refusal") or ""
    if isinstance(content, list):
        text = "".join(part[part["type"]] for part in content if part["type"] in ("text", "refusal"))
    text = without_reasoning(text)
    # Reasoning that stands in the content goes back as it came, too.
    echo = _echo(message) | ({} if text == content else {"content": content})
    calls = [_read_call(call) for call in message.get("tool_calls") or ()]
    return Reply(text=storable(text), calls=calls, ending=ending, echo=storable_json(echo) if echoes else {})


def _read_call(call: JsonObject) -> RequestedCall:
    function = call["function"]
    arguments = function.get("arguments") or "{}"
    return RequestedCall(
        id=storable(str(call.get("id") or "")),
        name=storable(function.get("name") or ""),
        arguments=storable(arguments if isinstance(arguments, str) else json.dumps(arguments)),
        echo=storable_json(_echo(call)),
    )


def _echo(source: JsonObject) -> JsonObject:
    return {key: source[key] for key in _ECHOES if source.get(key) is not None}


def _read_usage(usage: object) -> Usage | None:
    """A reply is good whatever its counts look like."""
    read, written = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    if not read or written is None:  # some servers fill in zeros where they did not count
        return None
    # Gemini counts its thinking in the total alone.
    unlisted = max(0, (_count(usage, "total_tokens") or 0) - read - written)
    cached = _count(usage, "prompt_tokens_details", "cached_tokens") or _count(usage, "num_cached_tokens")
    return Usage(
        input=read,
        cached=cached or 0,
        cache_written=_count(usage, "prompt_tokens_details", "cache_write_tokens") or 0,
        output=written + unlisted,
        reasoning=_count(usage, "completion_tokens_details", "reasoning_tokens") or unlisted,
    )


def _count(value: Any, *path: str) -> int | None:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if type(value) is int and 0 <= value <= _MOST_TOKENS else None
