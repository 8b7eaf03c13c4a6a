import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.errors import BadInput
from app.formats.readers.logs.chat import STEP_CHARACTERS
from app.formats.readers.logs.loads import skills_read
from app.formats.readers.sessions import SessionReader
from tests.support.logs import (
    claude_log,
    codex,
    codex_command,
    codex_message,
    codex_turn,
    otlp,
    replied,
    slash_command,
    span,
    typed,
    used,
)
from tests.support.sessions import jsonl


def read(*files):
    reader = SessionReader()
    sessions = [session for data in files for _, session in reader.read(io.BytesIO(data), "log")]
    return sessions, " ".join(reader.notes("log"))


def loads(sessions):
    return [(session.request, [load.name for load in session.skills_loaded]) for session in sessions]


def observed(sessions, skill):
    return [session.context.observed_load(skill, session.skills_loaded) for session in sessions]


def queued(prompt, mode):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt, "commandMode": mode}}


CLAUDE = claude_log(
    {"type": "file-history-snapshot"},
    typed("<local-command-caveat>Caveat</local-command-caveat>", isMeta=True),
    typed("<command-name>/clear</command-name>\n<command-message>clear</command-message>"),
    typed("<bash-input>pwd</bash-input>"),
    typed([{"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}, {"type": "text", "text": "Edit it"}]),
    *used("Skill", "Unknown skill", is_error=True, skill="close"),
    *used("Read", file_path="/skills/close/SKILL.md"),
    typed("Find it", isSidechain=True),
    typed("<task-notification>Done</task-notification> Read it."),
    typed("<tick>12:00</tick>"),
    typed("An agent finished", origin={"kind": "task-notification"}),
    replied("Edited."),
    *slash_command("chase", "Acme"),
    replied(),
    typed("This session is being continued", isCompactSummary=True),
    typed("<system-reminder>Be brief.</system-reminder>\nClose März"),
    *used("Skill", "The skill's text", skill="books:close"),
    queued("<task-notification>", "task-notification"),
    queued("And April", "prompt"),
    replied(),
    typed("[Request interrupted by user]"),
    typed("Hello?"),
    replied("Overloaded") | {"isApiErrorMessage": True},
)
CODEX = [
    codex("session_meta", id="s1", cwd="C:\\Users\\bo\\books", source="cli"),
    codex_message("developer", "Skills: /skills/listed/SKILL.md"),
    codex_message("user", "<environment_context></environment_context>"),
    *codex_turn(1, "Close March"),
    *codex_command("sed -n 1,200p /skills/close/SKILL.md"),
    *codex_command("cat /skills/gone/SKILL.md", "cat: /skills/gone/SKILL.md: No such file or directory"),
    *codex_turn(2, "$chase Acme"),
    codex_message("user", "<skill>\n<name>chase</name>\nThe body.</skill>"),
    codex_message("assistant", "Chased."),
    codex(
        "event_msg",
        type="item_completed",
        item={"type": "UserMessage", "content": [{"text": "# Context\n## My request for Codex:\nThanks"}]},
    ),
    codex_message("assistant", "Welcome."),
]
ATIF = {
    "schema_version": "ATIF-v1.7",
    "session_id": "s1",
    "steps": [
        {"step_id": 1, "source": "system", "message": "Be good."},
        {"step_id": 2, "source": "user", "message": "Earlier", "is_copied_context": True},
        {"step_id": 3, "source": "user", "message": [{"type": "text", "text": "Close März"}]},
        {
            "step_id": 4,
            "source": "agent",
            "message": "",
            "tool_calls": [
                {"tool_call_id": "a", "function_name": "read_file", "arguments": {"path": "close/SKILL.md"}},
                {"tool_call_id": "b", "function_name": "bash", "arguments": {"command": "ls"}},
            ],
            "observation": {"results": [{"source_call_id": id, "content": "Text."} for id in "ab"]},
        },
    ],
}


def said(role, *parts):
    return {"role": role, "parts": [{"type": "text", "content": p} if isinstance(p, str) else p for p in parts]}


ASKED = [said("user", "Earlier"), said("assistant", "Yes."), said("user", "Close March")]
CALLED = said("assistant", {"type": "tool_call", "id": "c", "name": "load_skill", "arguments": {"name": "close"}})
ANSWERED = said("tool", {"type": "tool_call_response", "id": "c", "response": "The body."})
SPANS = [
    span(
        "t1",
        4,
        {"gen_ai.input.messages": [*ASKED, CALLED, ANSWERED], "gen_ai.output.messages": [said("assistant", "Closed.")]},
    ),
    span(
        "t2",
        5,
        {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Chase", "gen_ai.completion.0.content": "No."},
    ),
    span("t1", 3, {"gen_ai.input.messages": json.dumps([said("user", "A subagent's brief")])}),
    span("t1", 1, {"gen_ai.input.messages": json.dumps(ASKED), "user.id": "cy"}),
    span("t2", 6, {"gen_ai.skill.name": "chase"}, spanId="1"),
    span("t2", 7, {"gen_ai.skill.name": "gone"}, spanId="2", status={"code": 2}),
    span("t2", 8, {"gen_ai.skill.name": "other", "gen_ai.skill.resource.name": "a.md"}, spanId="3"),
    span("t2", 8, {"gen_ai.skill.name": "other", "process.executable.name": "bash"}, spanId="4"),
    span("t3", 9, {"gen_ai.operation.name": "chat"}),
]


def test_claude_codes_log_gives_what_was_typed_and_what_each_request_loaded():
    sessions, notes = read(jsonl(*CLAUDE))
    assert loads(sessions) == [
        ("Edit it", []),
        ("/chase Acme", ["chase"]),
        ("Close März", ["books:close"]),
        ("And April", []),
        ("Hello?", []),
    ]
    assert observed(sessions, "close") == [False, None, True, None, None]
    assert observed(sessions, "chase")[:3] == [False, None, None]
    assert [turn.text for turn in sessions[1].context.turns] == ["Edit it", "Edited."]
    assert (sessions[0].requester, sessions[2].transcript.calls[0].result, notes) == ("ana", "", "")


def test_codexs_log_gives_each_request_once_with_the_skills_that_it_read_or_named():
    subagent = [codex("session_meta", id="s2", source={"subagent": "review"}), *codex_turn(9, "Review")]
    fork = [codex("session_meta", id="s3"), *CODEX[3:], *codex_turn(3, "Close March")]
    internal = [codex("session_meta", id="s4", source={"internal": "memory_consolidation"}), *codex_turn(8, "Recall")]
    sessions, notes = read(jsonl(*CODEX), jsonl(*subagent), jsonl(*internal), jsonl(*fork))
    assert loads(sessions) == [
        ("Close March", ["close"]),
        ("$chase Acme", ["chase"]),
        ("Thanks", []),
        ("Close March", []),
    ]
    assert [session.context.by_command for session in sessions] == [False, True, False, False]
    assert sessions[0].requester == "bo" and "counted once: 3" in notes


@pytest.mark.parametrize("data", [json.dumps(otlp(*SPANS), indent=2).encode(), jsonl(*map(otlp, SPANS))])
def test_traces_give_their_requests_in_whatever_order_the_spans_come(data):
    sessions, notes = read(data)
    assert loads(sessions) == [("Close March", ["close"]), ("Chase", ["chase"])]
    first = sessions[0]
    assert (first.requester, first.transcript.answer, len(first.context.turns)) == ("cy", "Closed.", 2)
    assert first.time.isoformat() == "2026-03-02T09:00:01+00:00" and "traces without their messages" in notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_trajectory_gives_the_requests_that_are_not_copied_context(encoding):
    [session], notes = read(json.dumps(ATIF, indent=2, ensure_ascii=False).encode(encoding))
    assert loads([session]) == [("Close März", ["close"])]
    assert [call.result for call in session.transcript.calls] == ["", "Text."]
    assert "no time" in notes


def test_trials_of_one_request_count_apart_though_they_have_no_ids():
    def trial(result):
        call = {"tool_call_id": "a", "function_name": "bash", "arguments": {"command": "cat close/SKILL.md"}}
        acted = {"source": "agent", "tool_calls": [call], "observation": {"results": [{"content": result}]}}
        return jsonl({"schema_version": "ATIF-v1.7", "steps": [{"source": "user", "message": "Close"}, acted]})

    sessions, _ = read(trial("Lock it."), trial("cat: close/SKILL.md: No such file"))
    assert loads(sessions) == [("Close", ["close"]), ("Close", [])]


def test_a_log_that_is_still_being_written_or_holds_broken_text_reads():
    whole = jsonl(*claude_log(typed("Cut \ud83d\0"), replied(), typed("Next")))
    sessions, notes = read(whole[:-20])
    assert loads(sessions) == [("Cut \ufffd\ufffd", [])]
    assert "unfinished" in notes and "not valid text" in notes


@pytest.mark.parametrize("data", [b"", b"query,label\n", b'{"hello": 1}', b"[1, 2]", b"\x89PNG\0\0\xff"])
def test_another_format_is_refused_with_those_that_can_be_read(data):
    with pytest.raises(BadInput, match="Claude Code's logs, Codex's logs, OTLP JSON, ATIF"):
        read(data)


@pytest.mark.parametrize(
    ("tool", "arguments", "skills"),
    [
        ("shell", {"command": ["cat", "a/SKILL.md", "b/SKILL.md"]}, ["a", "b"]),
        ("exec_command", {"cmd": "cd x\nGet-Content C:\\skills\\a\\SKILL.md"}, ["a"]),
        ("str_replace_editor", {"command": "view", "path": "/a/SKILL.md"}, ["a"]),
        ("exec_command", {"cmd": "cat > a/SKILL.md; sed -i s/x/y/ b/SKILL.md; cat x | grep y c/SKILL.md"}, []),
        ("apply_patch", {"input": "+ cat a/SKILL.md"}, []),
    ],
)
def test_only_reading_a_skills_file_loads_it(tool, arguments, skills):
    assert skills_read(tool, json.dumps(arguments)) == skills


def with_one_value_changed(value, data):
    if isinstance(value, dict | list) and value and data.draw(st.integers(0, 9)):
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        copy = value.copy()
        copy[key] = with_one_value_changed(value[key], data)
        return copy
    return data.draw(st.sampled_from([None, 7, "", " ", "\ud800", "x" * 400, [], [None], {}, True]))


@settings(max_examples=150)
@given(st.sampled_from([CLAUDE, CODEX, [ATIF], [otlp(*SPANS)]]), st.data())
def test_no_shape_of_a_record_breaks_a_reader(records, data):
    changed = [with_one_value_changed(record, data) for record in records]
    for session in read(jsonl(*changed, *records))[0]:
        assert session.request.strip() and session.model_dump_json()


def test_a_secret_is_masked_where_a_long_step_is_cut():
    result = "postgres://ana:hunter2hunter2".rjust(STEP_CHARACTERS) + "@db/books"
    [session], _ = read(jsonl(*claude_log(typed("Connect."), *used("Bash", result))))
    assert "hunter2" not in session.model_dump_json()
