"""Claude Code's transcripts, as it keeps them under `~/.claude/projects`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from app.domain.base import JsonObject
from app.domain.corpora.sessions import CapturedSession
from app.formats.readers.logs.chat import LoggedChat, objects, text_of, text_parts

# Much that nobody typed is logged as the user's. A built-in command starts with its name, a skill's with its message.
_NOT_TYPED = (
    *("<command-name>", "<local-command-", "<bash-", "<task-notification>", "<teammate-message", "<user-memory-input>"),
    *("<user-prompt-submit-hook>", "[Request interrupted by user", "Caveat: The messages below were generated"),
    *("<session-start-hook>", "<tick>", "<goal>"),
)
_INJECTED = re.compile(r"\s*<(system-reminder|ide_\w{1,40})>.*?(?:</\1>|\Z)", re.DOTALL)
_SKILL_TEXT = "Base directory for this skill:"
_BOOKKEEPING = ("summary", "file-history-snapshot")


def recognises(record: JsonObject) -> bool:
    return record.get("type") in _BOOKKEEPING or ("type" in record and ("sessionId" in record or "uuid" in record))


def read(records: Iterable[JsonObject], remarks: Counter[str]) -> Iterator[CapturedSession]:
    chat = LoggedChat(remarks, loads_by_reading=False)
    command = ""  # the slash command that was just typed
    for record in records:
        match record:
            case {"isSidechain": True} | {"isCompactSummary": True} | {"isApiErrorMessage": True}:
                continue
            case {"message": {"model": "<synthetic>"}} | {"attachment": {"isMeta": True}}:
                continue
            case {"type": "assistant", "message": {"content": content}}:
                _read_reply(chat, content)
                command = ""
            case {"type": "user", "isMeta": True, "message": {"content": content}}:
                if command and text_of(content).startswith(_SKILL_TEXT):
                    chat.load_by_command(command)
            case {"type": "user", "message": {"content": content}}:
                command = _read_input(chat, record, content, record.get("origin"))
            case {"attachment": {"type": "queued_command", "prompt": content, "commandMode": "prompt"} as queued}:
                command = _read_input(chat, record, content, queued.get("origin"))
        yield from chat.take_finished()
    yield from chat.take_finished(last=True)


def _read_reply(chat: LoggedChat, content: object) -> None:
    chat.say(text_of(content))
    for part in objects(content):
        if part.get("type") == "tool_use":
            chat.call(str(part.get("id")), str(part.get("name")), part.get("input"))


def _read_input(chat: LoggedChat, record: JsonObject, content: object, origin: object) -> str:
    """Gives the name of the slash command, if it is one."""
    results = [part for part in objects(content) if part.get("type") == "tool_result"]
    for result in results:
        chat.answer(str(result.get("tool_use_id")), text_of(result.get("content")), failed=bool(result.get("is_error")))
    if results or (isinstance(origin, dict) and origin.get("kind") != "human"):
        return ""
    text = "\n".join(filter(None, map(_typed, text_parts(content))))
    command = _tagged(text, "command-name").removeprefix("/") if text.startswith("<command-message>") else ""
    if text:
        request = f"/{command} {_tagged(text, 'command-args')}" if command else text
        chat.ask(
            request, str(record.get("uuid", record.get("timestamp"))), record.get("timestamp"), by_command=bool(command)
        )
        chat.set_folder(record.get("cwd"))
    return command


def _typed(text: str) -> str:
    start = 0
    while injected := _INJECTED.match(text, start):
        start = injected.end()
    text = text[start:].strip()
    return "" if text.startswith(_NOT_TYPED) else text


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
