from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.corpora.corpus import Case, summarise
from app.domain.errors import BadInput, TooLarge
from app.formats.readers.corpora import read_corpus, write_corpus
from app.formats.readers.questions import read_questions
from tests.support.sessions import jsonl, tool_use

EXAMPLE = Path(__file__).parents[2] / "examples/ledger/corpus.jsonl"


def read(*lines):
    return read_corpus(jsonl(*lines), "c.jsonl", "close")


def written(cases):
    return write_corpus("example", 1, summarise(cases, None), cases).decode()


@settings(max_examples=40)
@given(st.text(st.characters(codec="utf-8", min_codepoint=1)), st.none() | st.booleans())
def test_any_request_stays_on_its_line_and_reads_back(text, expected):
    cases = [Case(id="a", request=f"={text}\u2028\x85", expect_skill=expected)]
    assert len(written(cases).splitlines()) == 2
    assert read_corpus(written(cases).encode(), "c.jsonl", "close").value.cases == cases


def test_earlier_turns_read_back():
    turns = [{"role": "user", "content": "Hi"}, *tool_use("load_skill", "Body", name="other")]
    cases = read({"request": "And April?", "turns": turns}).value.cases
    assert cases[0].turns[1].calls[0].skill == "other"
    assert read_corpus(written(cases).encode(), "c.jsonl", "close").value.cases == cases


def test_tickets_come_in_unlabelled_with_ids_that_survive_other_lines():
    loaded = read({"text": "Fix March", "url": "x"}, {"text": "Fix March"})
    ids = [case.id for case in loaded.value.cases]
    assert len(set(ids)) == 2
    assert [case.expect_skill for case in loaded.value.cases] == [None, None]
    assert loaded.notes == ["c.jsonl: fields not used: url"]
    assert read({"text": "New"}, {"text": "Fix March"}).value.cases[1].id == ids[0]


def test_agreement_comes_from_the_cases_and_never_from_the_head():
    assert "agreement not used" in read({"corpus": {"agreement": {"kappa": 1}}}, {"request": "a"}).notes[0]


def test_a_model_cannot_settle_what_people_dispute():
    [case] = read({"request": "a", "expect_skill": True, "model_labelled": True, "labels": [True, False]}).value.cases
    assert (case.expect_skill, case.model_labelled) == (None, False)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "c.jsonl: holds no cases"),
        ([{"id": 1, "request": "a"}, {"id": "1", "request": "b"}], "line 2: id: an earlier case also has the id 1"),
        ([{"request": " "}], "line 1: request:"),
        ([{"request": "a", "should_trigger": "maybe"}], "line 1: should_trigger: expected true or false"),
        ([{"request": "a", "turns": [{"role": "user", "content": 1}]}], "line 1: turns[0].content:"),
        ([{"corpus": {"sampling": {"rule": {"cap": 0}}}}], "line 1: corpus.sampling.rule.cap:"),
    ],
)
def test_a_bad_corpus_is_refused_with_its_place(lines, message):
    with pytest.raises(BadInput) as refusal:
        read(*lines)
    assert message in refusal.value.detail


def test_a_corpus_is_limited_to_ten_thousand_cases():
    with pytest.raises(TooLarge, match=r"line 10001.*10,000 cases"):
        read(*[{"request": "a"}] * 10_001)


def test_a_corpus_is_limited_in_its_turns_and_calls_together(monkeypatch):
    monkeypatch.setattr("app.formats.readers.corpora.MAX_TURNS", 4)
    case = {"request": "a", "turns": tool_use("read", "Text.")}
    assert len(read(case, case).value.cases) == 2
    with pytest.raises(TooLarge, match=r"line 3.*4 earlier turns and tool calls"):
        read(case, case, case)


def test_the_example_is_marked_as_a_models_work_and_also_reads_as_questions():
    cases = read_corpus(EXAMPLE.read_bytes(), "corpus.jsonl", "monthly-close").value.cases
    settled = [case for case in cases if case.expect_skill is not None]
    assert written(cases).encode() == EXAMPLE.read_bytes()
    assert {(case.source, case.model_labelled) for case in settled} == {("model-written", True)}
    questions = read_questions(EXAMPLE.read_bytes(), "corpus.jsonl", "monthly-close").value
    assert [(q.text, q.should_load) for q in questions] == [(case.request, case.expect_skill) for case in settled]
