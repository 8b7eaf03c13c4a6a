"""The Agent Trajectory Interchange Format, which Harbor and others write."""

from collections import Counter
from collections.abc import Iterable, Iterator

from app.domain.base import JsonObject
from app.domain.corpora.corpus import case_id
from app.domain.corpora.sessions import CapturedSession
from app.domain.guards import storable
from app.formats.readers.logs.chat import LoggedChat, as_text, objects, text_of


def recognises(record: JsonObject) -> bool:
    return "steps" in record and "schema_version" in record


def read(records: Iterable[JsonObject], remarks: Counter[str]) -> Iterator[CapturedSession]:
    for trajectory in records:
        chat = LoggedChat(remarks)
        # Ids and times are optional, and trials of one task begin with the same request.
        run = trajectory.get("session_id") or case_id(storable(as_text(trajectory.get("steps"))))
        name = f"{run}/{trajectory.get('trajectory_id')}"
        for step in objects(trajectory.get("steps")):
            text = text_of(step.get("message"))
            match step:
                case {"extra": {"is_sidechain": True}}:
                    continue
                case {"is_copied_context": True, "source": "user" | "agent" as source}:
                    chat.recall("user" if source == "user" else "assistant", text)
                case {"source": "user"}:
                    chat.ask(text, f"{name}/{step.get('step_id')}/{step.get('timestamp')}", step.get("timestamp"))
                case {"source": "agent"}:
                    chat.say(text)
                    _read_calls(chat, step)
        yield from chat.take_finished(last=True)


def _read_calls(chat: LoggedChat, step: JsonObject) -> None:
    calls = objects(step.get("tool_calls"))
    only = calls[0].get("tool_call_id") if len(calls) == 1 else None  # A result need not name its call.
    for call in calls:
        chat.call(str(call.get("tool_call_id")), str(call.get("function_name")), call.get("arguments"))
    observation = step.get("observation")
    for result in objects(observation.get("results") if isinstance(observation, dict) else None):
        text = text_of(result.get("content"))
        # The format has no mark for a failed call. This one is Claude Code's.
        chat.answer(str(result.get("source_call_id") or only), text, failed=text.startswith("<tool_use_error>"))
