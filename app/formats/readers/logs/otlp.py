"""OpenTelemetry traces as OTLP JSON, with the `gen_ai` conventions: one document, or a collector's JSON Lines.

A trace's request is the last thing that the user said in its first model call. Each call repeats the chat so far,
so the longest that holds that request tells what the agent did.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from app.domain.base import JsonObject
from app.domain.corpora.sessions import CapturedSession
from app.formats.readers.logs.chat import LoggedChat, as_text, objects
from app.formats.readers.logs.gen_ai import LoggedMessage, attributes_of, messages_of
from app.formats.readers.logs.loads import skills_called

OPEN_TRACES = 500
"""Spans come in any order, so a trace is kept until this many newer ones have been seen."""

_RESOURCES = ("resourceSpans", "batches", "resourceLogs")
_SCOPES = ("scopeSpans", "instrumentationLibrarySpans", "scopeLogs")
_USER_KEYS = ("user.id", "enduser.id", "user.email", "gen_ai.user.id")
_USES_A_SKILL = ("gen_ai.skill.resource.name", "process.executable.name", "process.exit.code")


@dataclass(slots=True)
class _Trace:
    user: object = None
    first: tuple[int, str] | None = None
    """When the first model call began, and its request."""
    chats: dict[str, list[LoggedMessage]] = field(default_factory=dict)
    """The longest, by the last thing that the user said in it."""
    loads: dict[str, list[str]] = field(default_factory=dict)
    """The skills that tools' spans name, by call."""
    failed: set[str] = field(default_factory=set)


def recognises(record: JsonObject) -> bool:
    return any(key in _unwrapped(record) for key in _RESOURCES)


def read(records: Iterable[JsonObject], remarks: Counter[str]) -> Iterator[CapturedSession]:
    traces: dict[str, _Trace] = {}
    for span in (span for record in records for span in _spans(_unwrapped(record))):
        attributes = attributes_of(span)
        if not any(key.startswith("gen_ai.") for key in attributes):
            continue
        id = str(span.get("traceId") or span.get("timeUnixNano"))
        traces[id] = traces.pop(id, _Trace())
        _add_span(traces[id], span, attributes)
        if len(traces) > OPEN_TRACES:
            oldest = next(iter(traces))
            yield from _sessions(oldest, traces.pop(oldest), remarks)
    for id, trace in traces.items():
        yield from _sessions(id, trace, remarks)


def _unwrapped(record: JsonObject) -> JsonObject:
    """Tempo's newer API puts it all under `trace`."""
    return inner if isinstance(inner := record.get("trace"), dict) else record


def _spans(record: JsonObject) -> Iterator[JsonObject]:
    """With log records, where some instrumentations put the messages."""
    resources = (resource for key in _RESOURCES for resource in objects(record.get(key)))
    scopes = (scope for resource in resources for key in _SCOPES for scope in objects(resource.get(key)))
    return (span for scope in scopes for key in ("spans", "logRecords") for span in objects(scope.get(key)))


def _add_span(trace: _Trace, span: JsonObject, attributes: JsonObject) -> None:
    time = str(span.get("startTimeUnixNano") or span.get("timeUnixNano"))
    start = int(time) if time.isdecimal() and len(time) < 25 else 0
    trace.user = trace.user or next(filter(None, map(attributes.get, _USER_KEYS)), None)
    messages = messages_of(attributes)
    if asked := [message.text for message in messages if message.is_request]:
        trace.first = min(trace.first or (start, asked[-1]), (start, asked[-1]))
        trace.chats[asked[-1]] = max(trace.chats.get(asked[-1], []), messages, key=len)
    call_id = str(attributes.get("gen_ai.tool.call.id") or span.get("spanId"))
    status = span.get("status")
    if "error.type" in attributes or (isinstance(status, dict) and status.get("code") in (2, "STATUS_CODE_ERROR")):
        trace.failed.add(call_id)
    elif skills := _skills_loaded(attributes):
        trace.loads[call_id] = skills


def _skills_loaded(attributes: JsonObject) -> list[str]:
    """A span that reads one of a skill's files or runs its script names the skill too."""
    name = attributes.get("gen_ai.skill.name")
    if isinstance(name, str) and attributes.keys().isdisjoint(_USES_A_SKILL):
        return [name]
    return skills_called(str(attributes.get("gen_ai.tool.name")), as_text(attributes.get("gen_ai.tool.call.arguments")))


def _sessions(id: str, trace: _Trace, remarks: Counter[str]) -> Iterator[CapturedSession]:
    if trace.first is None:
        remarks["traces without their messages, left out (turn on the capture of message content)"] += 1
        return
    start, request = trace.first
    own = trace.chats[request]
    opening = max(index for index, message in enumerate(own) if message.is_request and message.text == request)
    longest = max((each for each in trace.chats.values() if each[opening : opening + 1] == [own[opening]]), key=len)
    chat = LoggedChat(remarks)
    chat.set_requester(trace.user)
    loads = dict(trace.loads)
    for index, message in enumerate(longest):
        if message.is_request and index >= opening:
            chat.ask(message.text, f"{id}/{index}", start // 1_000_000)
        elif message.is_request:
            chat.recall("user", message.text)
        elif message.role == "assistant":
            chat.say(message.text)
        for call_id, name, arguments in message.calls:
            chat.call(call_id, name, arguments)
            chat.load(loads.pop(call_id, []), call_id)
            chat.answer(call_id, "", failed=call_id in trace.failed)
        for call_id, result in message.results:
            chat.answer(call_id, result, failed=call_id in trace.failed)
    chat.load([skill for skills in loads.values() for skill in skills])
    yield from chat.take_finished(last=True)
