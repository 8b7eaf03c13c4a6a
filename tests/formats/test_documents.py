import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.errors import BadInput, TooLarge
from app.domain.grading.tasks import Question
from app.formats.readers.documents import Loaded
from app.formats.readers.parsing import MAX_DOCUMENT_BYTES, MAX_ITEMS, read_document, read_json_lines, read_text
from app.formats.readers.yaml_text import MAX_VALUES, parse_yaml, write_yaml
from tests.formats.strategies import json_values


@pytest.mark.parametrize(
    ("filename", "data", "message"),
    [
        ("a.yaml", b"a: &x [1]\nb: *x", "a.yaml, line 2: YAML aliases are not allowed"),
        ("a.yaml", b"a: " + b"[" * 100_000, "a.yaml, line 1: nesting is limited to 64"),
        ("a.yaml", b"{" * 100_000, "nesting is limited to 64"),
        ("a.yaml", b"a: 1\nb: 2\na: 3", "line 3: the key a appears twice"),
        ("a.yaml", b"a: 1\n---\na: 2", "line 3: a second YAML document"),
        ("a.yaml", b"a: !!python/name:os.getcwd ''", "line 1: YAML tags are not allowed"),
        ("a.yaml", b'a: 1\nb: "\\0"', "line 2: text cannot hold the NUL"),
        ("a.yaml", b"a: 1\nb: \x1b[0m", "line 2: YAML cannot hold the character U+001B"),
        ("a.yaml", b"a: 1\nb: c: d", "line 2: not valid YAML"),
        ("a.json", b'{"a": 1, "a": 2}', "a.json: a: this key appears twice"),
        ("A.JSON", b"[1\n2]", "A.JSON, line 2, column 1: not valid JSON"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_refusal_names_the_file_the_line_and_the_cause(filename, data, message):
    with pytest.raises(BadInput) as refusal:
        read_document(data, filename)
    assert message in refusal.value.detail


def test_documents_past_their_limits_are_too_large():
    with pytest.raises(TooLarge, match="100,000 values"):
        read_document(b"- a\n" * MAX_VALUES, "a.yaml")
    with pytest.raises(TooLarge, match="line 2: one JSON value is limited to 20 MB"):
        list(read_json_lines(b"1\n" + b"1" * (MAX_DOCUMENT_BYTES + 1), "a.jsonl"))
    items = b"0," * (MAX_ITEMS + 1)
    with pytest.raises(TooLarge, match="500,000 items"):
        read_document(b"[%s0]" % items, "a.json")
    assert read_document(b'["\\"%s"]' % items, "a.json").value == [f'"{items.decode()}']


def test_yaml_changes_no_value_by_guessing_its_type():
    document = read_document(b"[1.10, 007, no, 12:30, 2025-01-02, .nan, 1.5, -3, True, ~, '1']", "a.yaml")
    assert document.value == ["1.10", "007", "no", "12:30", "2025-01-02", ".nan", 1.5, -3, True, None, "1"]


@settings(max_examples=150)
@given(json_values)
def test_written_yaml_reads_back_the_same(value):
    assert parse_yaml(write_yaml({"value": value}), "a.yaml").value == {"value": value}


def test_json_lines_are_read_one_at_a_time_with_their_numbers():
    data = b'\xef\xbb\xbf{"text": "a", "should_load": true}\r\n\r\n{"text": "b"}\r\n{"text":\r\n'
    lines = read_json_lines(io.BytesIO(data), "a.jsonl")
    assert next(lines).validate(Question) == Question(text="a", should_load=True)
    with pytest.raises(BadInput, match=r"a\.jsonl, line 3: should_load: Field required"):
        next(lines).validate(Question)
    with pytest.raises(BadInput, match=r"a\.jsonl, line 4, column 9: not valid JSON"):
        next(lines)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_json_lines_take_any_line_ends_and_leave_their_stream_open(end):
    stream = io.BytesIO(end.join([b'{"a": "\xc3\xa9\xc2\x85"}', b"", b'{"a": 2}']))
    lines = [(line.value, line.place()) for line in read_json_lines(stream, "a.jsonl")]
    assert lines == [({"a": "é\x85"}, "a.jsonl, line 1"), ({"a": 2}, "a.jsonl, line 3")]
    assert not stream.closed


@pytest.mark.parametrize("data", [b'[{"a": 1}]', b'\xef\xbb\xbf[\n  {"a": 1}\n]'])
def test_a_json_array_given_as_json_lines_is_named_as_one(data):
    with pytest.raises(BadInput, match="line 1: this is a JSON array"):
        list(read_json_lines(data, "a.jsonl"))


@given(st.text("ab {}#:|-é€→😀ß三Ж\x1b\xa0’\n"))
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert read_text(text.encode(), "a.txt") == Loaded(text)


@pytest.mark.parametrize(
    ("line", "value", "note"),
    [
        ("Names order #1042 as late", "Names order #1042 as late", "is kept as text"),
        ("März\n  order #7", "März order #7", "is kept as text"),
        ("Names order # 1042", "Names order", '"# 1042" is read as a comment'),
        ("judged # by the panel", "judged", None),
        ("5 #1 of many", 5, None),
        ("'An order' #7", "An order", None),
    ],
)
def test_text_after_a_hash_in_yaml_is_kept_or_reported(line, value, note):
    document = read_document(f"# A comment\nkey: {line}\n".encode(), "a.yaml")
    assert document.value == {"key": value}
    assert [note in each for each in document.notes] == ([True] if note else [])
