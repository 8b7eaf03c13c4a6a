"""Messages in the Chat Completions form or Anthropic's, read as a transcript's."""

import json
from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from app.domain.base import JsonObject, Model
from app.domain.guards import printable
from app.domain.masking import mask_secrets
from app.domain.transcript import SKILL_TOOLS, Message, parse_arguments
from app.formats.readers.documents import Document

MAX_CHAT_PARTS = 30_000


def _as_json_text(arguments: object) -> object:
    return json.dumps(arguments, ensure_ascii=False) if isinstance(arguments, dict) else arguments


class _Function(Model):
    name: str
    arguments: Annotated[str, BeforeValidator(_as_json_text)] = ""


class _Call(Model):
    id: str
    function: _Function


class _ToolUse(Model):
    id: str
    name: str
    input: JsonObject


class _ToolResult(Model):
    tool_use_id: str
    content: Any = None
    is_error: bool | None = None


class ChatMessage(Model):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Any = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None


def _require_few_parts(chat: object) -> object:
    """Before they are validated, since that would keep other callers waiting."""
    if isinstance(chat, list):
        lists = (each.get(key) for each in chat if isinstance(each, dict) for key in ("content", "tool_calls"))
        if len(chat) + sum(len(parts) for parts in lists if isinstance(parts, list)) > MAX_CHAT_PARTS:
            raise ValueError(f"a chat is limited to {MAX_CHAT_PARTS:,} messages, parts and tool calls; split it")
    return chat


ChatMessages = Annotated[list[ChatMessage], BeforeValidator(_require_few_parts)]


def read_chat(chat: list[ChatMessage], place: Document, remarks: Counter[str]) -> list[JsonObject]:
    """The fields of each `Message`. What is left out or assumed is counted in `remarks`."""
    messages: list[JsonObject] = []
    unanswered: list[JsonObject] = []
    for index, message in enumerate(chat):
        if message.role in ("system", "developer"):
            remarks["system messages, left out"] += 1
            continue
        content, uses, results = _take_tool_parts(message.content, place.at(index, "content"))
        for part, result in results:
            call = _awaiting(unanswered, result.tool_use_id, part.at("tool_use_id"))
            _answer(call, _text(result.content, part.at("content"), remarks), failed=bool(result.is_error))
        text = _text(content, place.at(index, "content"), remarks)
        if message.role == "tool":
            call = _awaiting(unanswered, message.tool_call_id, place.at(index, "tool_call_id"))
            _answer(call, text, failed=bool(message.is_error))
        elif content or uses or not results:
            calls = [_call(call) for call in [*(message.tool_calls or ()), *uses]]
            unanswered += calls
            messages.append({"role": message.role, "text": text or message.refusal or "", "calls": calls})
    if unanswered:
        remarks["tool calls without a result, read as giving nothing"] += len(unanswered)
    return messages


def masked(text: str, remarks: Counter[str]) -> str:
    text, secrets = mask_secrets(text)
    if secrets:
        remarks["keys, tokens and passwords, masked"] += secrets
    return text


def note_remarks(filename: str, remarks: Counter[str]) -> list[str]:
    return [f"{Document(None, filename).place()}: {remark}: {count:,}" for remark, count in remarks.items()]


def write_chat(messages: list[Message]) -> list[JsonObject]:
    chat: list[JsonObject] = []
    for message in messages:
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
        chat.append({"role": message.role, "content": message.text} | ({"tool_calls": calls} if calls else {}))
        for call in message.calls:
            failed = {"is_error": True} if call.status == "error" else {}
            chat.append({"role": "tool", "tool_call_id": call.id, "content": call.result} | failed)
    return chat


def _take_tool_parts(
    content: object, place: Document
) -> tuple[object, list[_Call], list[tuple[Document, _ToolResult]]]:
    """Anthropic keeps calls and their results among a message's parts. Gives the other parts first."""
    if not isinstance(content, list):
        return content, [], []
    others, calls, results = [], [], []
    for index, part in enumerate(content):
        match part:
            case {"type": "tool_use"}:
                use = place.at(index).holding(part).validate(_ToolUse)
                calls.append(_Call(id=use.id, function=_Function(name=use.name, arguments=use.input)))
            case {"type": "tool_result"}:
                results.append((place.at(index), place.at(index).holding(part).validate(_ToolResult)))
            case _:
                others.append(part)
    return others, calls, results


def _text(content: object, place: Document, remarks: Counter[str]) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list) or not all(isinstance(part, dict) and "type" in part for part in content):
        raise place.refusal("expected text, or a list of parts such as {type, text}")
    texts = [part["text"] for part in content if isinstance(part.get("text"), str)]
    if len(texts) < len(content):
        remarks["parts of messages that are not text, left out"] += len(content) - len(texts)
    return "\n".join(texts)


def _call(call: _Call) -> JsonObject:
    name, arguments = call.function.name, call.function.arguments
    fields = {"id": call.id, "name": name, "arguments": arguments, "status": "ran", "result": ""}
    if name not in SKILL_TOOLS:
        return fields
    skill = (parse_arguments(arguments) or {}).get("name")
    return fields | ({"skill": skill.strip()} if isinstance(skill, str) and skill.strip() else {"status": "error"})


def _awaiting(unanswered: list[JsonObject], call_id: str | None, place: Document) -> JsonObject:
    for index, call in enumerate(unanswered):
        if call["id"] == call_id:
            return unanswered.pop(index)
    raise place.refusal(f"no earlier tool call with the id {printable(str(call_id))} awaits a result")


def _answer(call: JsonObject, result: str, *, failed: bool = False) -> None:
    # A result that may be the text of some skill, but cannot be marked with its name, is not kept.
    call["result"] = result if call["status"] == "ran" else ""
    if failed:
        call.update(status="error", skill=None)
