"""Codex's rollouts, as it keeps them under `~/.codex/sessions`.

Requests are taken from the events, since the model's input also holds instructions and notices as the user's.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count

from app.domain.base import JsonObject
from app.domain.corpora.sessions import CapturedSession
from app.formats.readers.logs.chat import LoggedChat, as_text, text_of, text_parts

_MENTIONED_SKILL = re.compile(r"<skill>\s*<name>([^<]{1,128})</name>")
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"
_UUID_LENGTH = 36


def recognises(record: JsonObject) -> bool:
    return "payload" in record and record.get("type") in ("session_meta", "event_msg", "response_item", "turn_context")


def read(records: Iterable[JsonObject], remarks: Counter[str]) -> Iterator[CapturedSession]:
    chat = LoggedChat(remarks)
    # A fork repeats its parent's turns under their own ids, which makes those the origin of a request.
    scope, numbers = "", count()
    for record in records:
        match record.get("type"), record.get("payload"):
            case "session_meta", (
                {"source": {"subagent": _} | {"internal": _}} | {"thread_source": "subagent" | "memory_consolidation"}
            ):
                return  # Codex itself made these requests.
            case "session_meta", dict(meta):
                scope, numbers = str(meta.get("id")), count()
                chat.set_folder(meta.get("cwd"))
            case "event_msg", {"type": "task_started" | "turn_started", "turn_id": str(turn)}:
                if len(turn) >= _UUID_LENGTH:
                    scope, numbers = turn, count()
            case "event_msg", (
                {"type": "user_message", "message": content}
                | {"type": "item_completed", "item": {"type": "UserMessage", "content": content}}
            ):
                if (text := text_of(content)).startswith(("<environment_context>", "<user_instructions>")):
                    continue
                request = text.rpartition(_AFTER_EDITOR_CONTEXT)[2]
                chat.ask(request, f"{scope}/{next(numbers)}", record.get("timestamp"))
            case "response_item", dict(item):
                _read_item(chat, item)
        yield from chat.take_finished()
    yield from chat.take_finished(last=True)


def _read_item(chat: LoggedChat, item: JsonObject) -> None:
    call_id = str(item.get("call_id"))
    match item:
        case {"type": "message", "role": "assistant", "content": content}:
            chat.say(text_of(content))
        case {"type": "message", "role": "user", "content": content}:
            # Codex adds the skill's text itself when a request says `$name`.
            for mentioned in filter(None, map(_MENTIONED_SKILL.match, text_parts(content))):
                chat.load_by_command(mentioned[1])
        case {"type": "function_call", "arguments": given} | {"type": "custom_tool_call", "input": given}:
            chat.call(call_id, str(item.get("name")), given)
        case {"type": "local_shell_call", "action": action}:
            chat.call(call_id, "shell", action)
        case {"type": "function_call_output" | "custom_tool_call_output", "output": output}:
            chat.answer(call_id, text_of(output) or as_text(output))
