import io
from datetime import UTC, datetime

import pytest

from app.domain.errors import BadInput
from app.domain.grading.passages import passages_of, render
from app.formats.readers.sessions import SessionReader
from tests.support.sessions import captured, jsonl, tool_use


def read(data):
    reader = SessionReader()
    return [session for _, session in reader.read(io.BytesIO(data), "s.jsonl")], reader.notes("s.jsonl")


def test_judges_see_the_runs_own_words_and_no_skill_text():
    steps = [
        {"role": "system", "content": "SECRET rules"},
        *tool_use("load_skill", "SECRET body", name="close"),
        *tool_use("read_skill_file", "SECRET file", name="close", path="a.md"),
        *tool_use("load_skill", "SECRET of no name"),
        *tool_use("run_query", "42 rows", sql="SELECT 1"),
    ]
    [session], notes = read(jsonl(captured("a", "Hello", *steps, channel="web")))
    shown = render(list(passages_of(session.transcript)))
    assert "42 rows" in shown
    assert "SECRET" not in shown
    assert [(load.name, load.revision) for load in session.skills_loaded] == [("close", None)]
    assert notes == ["s.jsonl: system messages, left out: 1", "s.jsonl: fields not used: channel"]


def anthropic_use(tool, result, is_error=False, **arguments):
    use = {"type": "tool_use", "id": "c1", "name": tool, "input": arguments}
    answer = {"type": "tool_result", "tool_use_id": "c1", "content": result, "is_error": is_error}
    return [{"role": "assistant", "content": [use]}, {"role": "user", "content": [answer]}]


def test_anthropic_messages_read_as_chat_completions_do():
    ours = [*tool_use("load_skill", "Body", name="close"), *tool_use("run_query", "42", sql="SELECT 1")]
    theirs = [
        *anthropic_use("load_skill", "Body", name="close"),
        *anthropic_use("run_query", [{"type": "text", "text": "42"}], sql="SELECT 1"),
    ]
    [session], notes = read(jsonl(captured("a", "Hi", *theirs)))
    assert ([session], notes) == read(jsonl(captured("a", "Hi", *ours)))
    assert [load.name for load in session.skills_loaded] == ["close"]


def test_a_load_that_failed_loads_nothing():
    [session], _ = read(jsonl(captured("a", "Hi", *anthropic_use("load_skill", "No such skill", True, name="x"))))
    assert (session.skills_loaded, session.transcript.calls[0].status) == ([], "error")


def test_the_platforms_list_of_loads_outranks_the_calls():
    refused = tool_use("load_skill", "No such skill.", name="clsoe")
    [session], _ = read(jsonl(captured("a", "Hi", *refused, skills_loaded=["x", {"name": "y", "revision": 2}, "x"])))
    assert [(load.name, load.revision) for load in session.skills_loaded] == [("x", None), ("y", 2)]


@pytest.mark.parametrize("time", ["2026-03-02T13:00:00+04:00", "2026-03-02 09:00", 1772442000, 1772442000000])
def test_a_session_reads_the_same_however_it_was_saved(time):
    saved = jsonl(captured(7, [{"type": "text", "text": "Hi"}], time=time))
    [session], notes = read(b"\xef\xbb\xbf\r\n" + saved.replace(b"\n", b"\r\n"))
    assert (session.id, session.request, session.time, notes) == ("7", "Hi", datetime(2026, 3, 2, 9, tzinfo=UTC), [])


def test_what_cannot_be_kept_is_noted():
    [session], notes = read(jsonl(captured("a", [{"type": "image_url", "image_url": {}}], tool_use("f")[0])))
    assert session.request == ""
    assert notes == [
        "s.jsonl: parts of messages that are not text, left out: 1",
        "s.jsonl: tool calls without a result, read as giving nothing: 1",
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ([], "Input should be an object"),
        (captured(" "), "id:"),
        (captured("b", time="yesterday"), "time:"),
        (captured("b", time=20260302), "time: a time lies between"),
        (captured("b", messages=[]), "messages: expected a message"),
        (captured("b", 5), "messages[0].content: expected text"),
        (captured("b", "Hi", tool_use("f")[1]), "messages[1].tool_call_id: no earlier tool call with the id c1"),
        (captured("b", "Hi", anthropic_use("f", "")[1]), "messages[1].content[0].tool_use_id: no earlier tool call"),
        (captured("b", [{"type": "tool_use", "id": "c1", "input": {}}]), "messages[0].content[0].name:"),
        (captured("b", "Hi", *anthropic_use("Skill", "Launching", skill="x")), "skills_loaded: required"),
        (captured("b", "Hi", {"role": "robot"}), "messages[1].role:"),
        (captured("b", skills_loaded=[{"name": "x", "revision": 2**40}]), "skills_loaded[0].revision:"),
    ],
)
def test_a_bad_line_is_refused_by_its_number(line, message):
    with pytest.raises(BadInput, match=r"^s\.jsonl, line 2") as refusal:
        read(jsonl(captured("a"), line))
    assert message in refusal.value.detail


@pytest.mark.parametrize("extra", [{"channel": "web"}, {"type": "chat", "uuid": "1"}])
def test_an_extra_key_is_noted_even_if_an_agents_log_has_it(extra):
    [session], notes = read(jsonl(captured("a", "Hi") | extra))
    assert (session.id, notes) == ("a", [f"s.jsonl: fields not used: {', '.join(extra)}"])


@pytest.mark.parametrize(
    "steps",
    [
        [{"role": "assistant"}] * 30_000,
        [{"role": "assistant", "content": [{}] * 30_000}],
        [{"role": "assistant", "tool_calls": [{}] * 30_000}],
    ],
    ids=["messages", "parts", "calls"],
)
def test_a_session_of_too_many_parts_is_refused(steps):
    with pytest.raises(BadInput, match=r"line 1: messages: .*30,000 messages, parts and tool calls"):
        read(jsonl(captured("a", "Hello", *steps)))
