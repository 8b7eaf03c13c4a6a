import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from app.domain.errors import BadInput
from app.domain.grading.tasks import Task
from app.domain.guards import parse_json
from app.domain.validation import field_errors
from tests.formats.strategies import json_values


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"a": 1,\n "b": }', "line 2, column 7: not valid JSON"),
        (b"", "line 1, column 1: not valid JSON"),
        (b'{\n"a": "\xff"}', "line 2: this is not UTF-8"),
        (b"[" * 65 + b"]" * 65, "column 65: nesting is limited to 64"),
        (b'{"a":' * 100_000, "nesting is limited to 64"),
        (b'["\\\\",' + b"[" * 64 + b"]" * 65, "nesting is limited to 64"),
        (b"[1,\nNaN]", "line 2, column 1: a number must be finite"),
        (b"[-Infinity]", "must be finite"),
        (b"[1E+999]", "must be finite"),
        (b"9" * 500, "at most 400 digits"),
        (b"9" * 100_000, "at most 400 digits"),
        (b'{"a": [{"b": "x\\u0000"}]}', "a[0].b: text cannot hold the NUL"),
        (b'{"a\\u0000": 1}', "a\\x00: text cannot hold the NUL"),
        (b'{"a": "\\uD800"}', "a: text cannot hold half of a surrogate pair"),
        ('{"\udc00": 1}', "\\udc00: text cannot hold half"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_unsafe_json_is_refused_with_its_place_and_cause(data, message):
    with pytest.raises(BadInput) as refusal:
        parse_json(data)
    assert message in refusal.value.detail


@pytest.mark.parametrize(
    "text",
    ["[" * 64 + "]" * 64, json.dumps(['\\"' + "[" * 99, "NaN 1e999", "\\u0000", "😀", 1e-300, 10**150])],
    ids=["at the depth limit", "faults that only seem so"],
)
def test_sound_json_is_accepted(text):
    assert parse_json(text.encode()) == json.loads(text)


@settings(max_examples=60)
@given(json_values, st.integers(55, 65))
def test_json_is_refused_exactly_when_it_is_too_deep(value, wrappers):
    def depth(item):
        members = item.values() if isinstance(item, dict) else item
        return 1 + max(map(depth, members), default=0) if isinstance(item, dict | list) else 0

    for _ in range(wrappers):
        value = [value]
    if depth(value) <= 64:
        assert parse_json(json.dumps(value)) == value
    else:
        with pytest.raises(BadInput, match="nesting"):
            parse_json(json.dumps(value))


def test_field_errors_name_fields_as_written_and_echo_no_value():
    checks = [{"kind": "answer_pattern"}, {"kind": "hunter2"}, {"kind": "tool_called", "tool": "t", "min": 0}]
    with pytest.raises(ValidationError) as failure:
        Task.model_validate({"title": "t", "prompt": " ", "checks": checks, "colour": "hunter2"})
    errors = {error["field"]: error["message"] for error in field_errors(failure.value.errors())}
    assert errors.keys() == {"prompt", "checks[0].pattern", "checks[1].kind", "checks[2]", "colour"}
    assert errors["prompt"] == "Input should not be blank"
    assert errors["checks[2]"].startswith("min 0 with no max")
    assert "hunter2" not in str(errors)


@pytest.mark.parametrize(
    ("location", "field"),
    [
        (("tasks", 0, "checks", 1, "judged", "about"), "tasks[0].checks[1].about"),
        (("body",), "body"),
        (("limit",), "limit"),
        (("files", "a.md", "[key]"), "files.a.md"),
    ],
)
def test_field_paths_leave_out_union_tags(location, field):
    assert field_errors([{"loc": location, "type": "missing", "msg": "m"}]) == [{"field": field, "message": "m"}]
