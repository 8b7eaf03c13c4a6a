import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from app.domain.grading.checks import Check, RunContext, SourceQuery
from app.domain.transcript import Message, Query, Reference, ToolCall, Transcript

parse = TypeAdapter(Check).validate_python


def check(kind, **fields):
    return parse({"kind": kind, **fields})


def call(name, arguments="{}", status="ran", **fields):
    return ToolCall(id="c", name=name, arguments=arguments, status=status, result="", **fields)


def query(sql="SELECT 1", result=None, status="ran"):
    issued = Query(sql=sql, source="warehouse", table=result)
    return call("run_query", json.dumps({"sql": sql}), status, query=issued)


def table(*rows, **fields):
    columns = [f"c{n}" for n in range(len(rows[0]) if rows else 1)]
    return Reference(columns=columns, rows=[list(row) for row in rows], **fields)


def run(answer="", calls=(), reference=None):
    messages = [
        Message(role="user", text="Is it 777?"),
        Message(role="assistant", text="Perhaps 888.", calls=tuple(calls)),
        Message(role="assistant", text=answer),
    ]
    return RunContext(Transcript(messages=messages), "revenue", {SourceQuery("q", None): reference})


def grade(made, context):
    return asyncio.run(made.grade(context))


RUN = run(
    "Net revenue was **$1.23M**. \ud800",
    [
        call("load_skill", '{"name":"revenue"}', skill="revenue"),
        query('SELECT sum(net)\nFROM "orders"'),
        query("DELETE FROM orders", status="planned"),
        call("send", '{ "to" :"Zo\\u00eb",\n"copies":2 }', "planned"),
        call("send", "{broken", "error"),
    ],
)


@pytest.mark.parametrize(
    ("kind", "fields", "passed", "evidence"),
    [
        ("answer_pattern", {"pattern": "(?i)net rev"}, True, "Net rev"),
        ("answer_pattern", {"pattern": "Net", "negate": True}, False, "Net"),
        ("answer_pattern", {"pattern": "777|888"}, False, "The answer was"),
        ("answer_pattern", {"pattern": "gross", "negate": True}, True, "gross"),
        ("answer_number", {"value": 1234567}, True, "1.23M"),
        ("answer_number", {"value": 1300000}, False, "1.23M"),
        ("answer_number", {"value": 1300000, "tolerance": 70000}, True, "1.23M"),
        ("tool_called", {"tool": "send", "min": 2}, True, "2 times"),
        ("tool_called", {"tool": "send", "max": 1}, False, "expected 1 time"),
        ("tool_called", {"tool": "send", "max": 0}, False, "expected 0 times"),
        ("tool_called", {"tool": "drop", "max": 0}, True, "0 times"),
        ("tool_called", {"tool": "drop"}, False, "run_query"),
        ("tool_called", {"tool": "send", "arguments_pattern": '"to": "Zoë"'}, True, "1 time"),
        ("tool_called", {"tool": "send", "arguments_pattern": '"copies":2}'}, True, "1 time"),
        ("tool_called", {"tool": "send", "arguments_pattern": "broken"}, True, "1 time"),
        ("tool_called", {"tool": "send", "arguments_pattern": "Ann"}, False, "copies"),
        ("tool_called", {"tool": "run_query", "arguments_pattern": r'^SEL.*\sFROM "orders"'}, True, "1 time"),
        ("tool_order", {"before": "run_query", "after": "send"}, True, "call 2"),
        ("tool_order", {"before": "send", "after": "run_query"}, False, "call 4"),
        ("tool_order", {"before": "send", "after": "drop"}, False, "drop was never called"),
        ("query_pattern", {"pattern": "DELETE"}, True, "Query 2"),
        ("query_pattern", {"pattern": "DELETE", "negate": True}, False, "Query 2"),
        ("query_pattern", {"pattern": "JOIN"}, False, "SELECT sum(net)"),
        ("skill_loaded", {}, True, "revenue"),
        ("skill_loaded", {"negate": True}, False, "revenue"),
        ("skill_loaded", {"skill": "churn"}, False, "Loaded: revenue"),
    ],
)
def test_a_check_grades_a_run_and_shows_why(kind, fields, passed, evidence):
    made = check(kind, **fields)
    result = grade(made, RUN)
    assert result.passed is passed
    assert evidence in json.loads(result.model_dump_json())["evidence"]
    assert parse(made.model_dump()) == made


@pytest.mark.parametrize(
    ("kind", "fields", "reason"),
    [
        ("answer_pattern", {"pattern": r"(a)\1"}, "backreferences"),
        ("answer_pattern", {"pattern": "(?P<a>x)(?P=a)"}, "backreferences"),
        ("answer_pattern", {"pattern": "a(?=b)"}, "lookarounds"),
        ("query_pattern", {"pattern": "(?<!a)b"}, "lookarounds"),
        ("tool_called", {"tool": "t", "arguments_pattern": "(a"}, r"missing \)"),
        ("answer_pattern", {"pattern": ""}, "at least 1"),
        ("answer_number", {"value": float("nan")}, "finite"),
        ("tool_called", {"tool": "t", "min": 1, "max": 0}, "above max"),
        ("tool_called", {"tool": "t", "min": 0}, "passes every run"),
        ("tool_order", {"before": "t", "after": "t"}, "same tool"),
        ("skill_loaded", {"negated": True}, "negated"),
    ],
)
def test_a_faulty_check_is_refused_with_the_reason_and_no_log(kind, fields, reason, capfd):
    with pytest.raises(ValidationError, match=reason):
        check(kind, **fields)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("kind", "fields", "concerns"),
    [
        ("skill_loaded", {}, True),
        ("skill_loaded", {"skill": "revenue", "negate": True}, True),
        ("skill_loaded", {"skill": "churn"}, False),
        ("tool_called", {"tool": "load_skill"}, True),
        ("tool_called", {"tool": "load_skill", "arguments_pattern": "^revenue$", "max": 0}, True),
        ("tool_called", {"tool": "load_skill", "arguments_pattern": '"name":"rev'}, True),
        ("tool_called", {"tool": "load_skill", "arguments_pattern": "churn"}, False),
        ("tool_called", {"tool": "run_query", "arguments_pattern": "revenue"}, False),
        ("tool_called", {"tool": "read_skill_file", "arguments_pattern": "rules"}, True),
        ("tool_called", {"tool": "bash", "arguments_pattern": "SKILL.md"}, True),
        ("tool_called", {"tool": "read_file", "arguments_pattern": "references/rules"}, True),
        ("tool_called", {"tool": "read_file", "arguments_pattern": "rules.md"}, False),
        ("tool_called", {"tool": "write_file", "arguments_pattern": "references/rules"}, False),
        ("tool_order", {"before": "load_skill", "after": "run_query"}, True),
        ("tool_order", {"before": "describe_tables", "after": "run_query"}, False),
        ("judged", {"criterion": "Loads revenue"}, True),
    ],
)
def test_checks_on_loading_the_tested_skill_are_recognised(kind, fields, concerns):
    assert check(kind, **fields).concerns_loading("revenue", ["references/rules.md"]) is concerns


def test_the_summary_is_the_description_or_else_generated():
    assert check("answer_number", value=42, description="Right total").summary() == "Right total"
    assert check("answer_number", value=42, tolerance=0.5).summary() == "The answer states 42 ± 0.5"


@pytest.mark.parametrize(
    ("row", "answer", "passed"),
    [
        (["New  York", "1234.50", None], "| **new york** | $1,234.5 |", True),
        (["New York", 12], "New York had 120", False),
        (["Ann"], "Anna, then Joann", False),
        (["IT"], "It is Germany (DE).", False),
        (["IN"], "Most orders are in DE.", False),
        (["A"], "B is a clear winner.", False),
        (["IT"], "Italy (**IT**) leads.", True),
        (["O'Neil & Co."], "It is O’Neil & Co.", True),
        (["in_transit"], "Status: `in_transit`", True),
        (["transit"], "Status: in_transit", False),
        (["東京"], "最大は東京です", True),
        (["02134"], "The postcode is 02134", True),
        (["02134"], "2,134", False),
        (["42"], "42.5", False),
        (["2024-03-05 00:00:00"], "On March 5th, 2024", True),
        (["2024-03-05"], "On 15 March 2024", False),
        (["2024-03"], "Mar 2024", True),
        ([True], "Yes.", True),
        ([False], "Yes.", False),
        ([0], "", False),
    ],
)
def test_every_reference_value_must_be_stated(row, answer, passed):
    assert grade(check("reference_query", sql="q"), run(answer, reference=table(row))).passed is passed


@pytest.mark.parametrize("reference", [None, table(), table([None, " "]), table([1], truncated=True)])
def test_an_unusable_reference_decides_nothing(reference):
    assert grade(check("reference_query", sql="q"), run("1", reference=reference)).passed is None


def grade_rows(reference, *calls):
    return grade(check("reference_query", sql="q", match="rows"), run("", calls, reference)).passed


@pytest.mark.parametrize(
    ("returned", "passed"),
    [
        (table(["b", None], ["a", 0.1 + 0.2], ["c", 10**9]), True),
        (table(["0.30", "a"], [None, "b"], [1e9, "c"]), True),
        (table(["a", None], ["b", 0.3], ["c", 10**9]), False),
        (table(["a", 0.3], ["b", 0], ["c", 10**9]), False),
        (table(["a", 0.3], ["b", None], ["c", 10**9 + 0.01]), False),
        (table(["a", 0.3], ["a", 0.3], ["c", 10**9]), False),
        (table(["a", 0.3], ["b", None], ["c", 10**9], truncated=True), False),
        (None, None),
    ],
)
def test_rows_match_whatever_their_order_and_float_noise(returned, passed):
    reference = table(["a", 0.3], ["b", None], ["c", 10**9])
    assert grade_rows(reference, query(result=table([1])), query(result=returned)) is passed


def test_a_run_whose_queries_failed_has_not_returned_the_rows():
    assert grade_rows(table([1]), query(status="error")) is False


cells = st.none() | st.integers() | st.floats() | st.text(max_size=3)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(), cells), min_size=1, max_size=6), st.data())
def test_shuffled_rows_match_and_a_changed_row_does_not(rows, data):
    shuffled = data.draw(st.permutations(rows))
    assert grade_rows(table(*rows), query(result=table(*shuffled)))
    assert grade_rows(table(*rows), query(result=table(("changed", 0), *shuffled[1:]))) is False
