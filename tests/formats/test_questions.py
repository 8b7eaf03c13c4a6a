import json

import pytest

from app.domain.errors import BadInput, TooLarge
from app.domain.grading.tasks import Question
from app.formats.readers.questions import find_questions, read_questions, write_questions
from tests.formats.test_tasks import package_with
from tests.support.sessions import jsonl

YES, NO = "შემოსავალი, net; now", "A poem"
QUESTIONS = [Question(text=YES, should_load=True), Question(text=NO, should_load=False)]


def read(filename, text):
    return read_questions(text.encode(), filename, "revenue")


def lines(*values):
    return jsonl(*values).decode()


@pytest.mark.parametrize(
    ("filename", "text"),
    [
        ("q.json", lines([{"query": YES, "should_trigger": True}, {"query": NO, "should_trigger": False}])),
        ("upload", lines([{"text": YES, "shouldLoad": "yes"}, {"text": NO, "shouldLoad": 0}])),
        ("q.yaml", f"questions:\n- text: {YES}\n  should_load: yes\n- text: {NO}\n  should_load: no"),
        ("q.jsonl", lines({"request": YES, "expect_skill": "revenue"}, {"request": NO, "expect_skill": "x"})),
        (
            "e.json",
            lines([{"prompt": YES, "expected_skill": "Revenue"}, {"prompt": NO, "expected_skill": None}]),
        ),
        ("q.csv", f'query,should_trigger\n"{YES}",true\n{NO},false'),
        ("q.csv", f'\ufeffQuery;Should Trigger?\r\n"{YES}";TRUE\r\n{NO};FALSE\r\n'),
        ("Q.CSV", f'sep=;\nMy questions, v2;;\n;;\n;LABEL;Question\n\n;WAHR;"{YES}"\n;;\n;ЛОЖЬ;{NO};;\n'),
        ("q.csv", f'id, prompt , should-load\r1, "{YES}", Yes \r2, {NO}, N\r'),
        ("q.tsv", f"query\tlabel\n{YES}\t1,00\n{NO}\t0E+00\n"),
        ("q.tsv", f"request\texpect_skill\n{YES}\t1\nrequest\texpect_skill\n{NO}\t0\n"),
    ],
)
def test_every_form_gives_the_same_questions(filename, text):
    assert read(filename, text).value == QUESTIONS


def test_a_corpus_leaves_out_and_counts_unsettled_cases():
    cases = [{"request": text, "expect_skill": label} for text, label in [(YES, True), ("?", None), (NO, False)]]
    loaded = read("c.jsonl", lines({"corpus": {"version": 1}}, *cases))
    assert (loaded.value, loaded.notes) == (QUESTIONS, ["c.jsonl: left out as unsettled: 1 case"])


def test_a_file_without_questions_says_so():
    assert read("q.csv", "query,label\n").notes == ["q.csv: holds no labelled questions"]


def test_skipped_rows_and_columns_are_noted():
    loaded = read("q.csv", 'Title\nquery,expected_skill,owner,split\n"Two\nlines",churn,Ana,Held out\n')
    assert loaded.value == [Question(text="Two\nlines", should_load=False, set="held_out")]
    assert loaded.notes == [
        "q.csv, line 1: skipped, as it is above the header",
        "q.csv: read as should not load, being other skills: churn",
        "q.csv: fields not used for questions: owner",
    ]


@pytest.mark.parametrize(
    ("filename", "text", "message"),
    [
        ("q.csv", 'query,label\n"a\nb",yes\nc,maybe', "line 4: label: expected true or false"),
        ("q.csv", "query,label\na,\n", "line 2: label: expected true or false"),
        ("q.csv", "query,label\n,yes\n", "line 2: query: expected the text"),
        ("q.csv", "query,label\nAnswer yes,no,true\n", 'line 2: "true" is beyond the last column'),
        ("q.csv", 'query,label\n"a,yes\nb,no\n', "line 2: cannot read this row"),
        ("q.csv", "query,label,Label\na,yes,no", "line 1: two columns are named Label"),
        ("q.csv", "a,yes\nb,no", "line 1: no header row"),
        ("q.json", '[{"query": "a", "should_trigger": null}]', "[0].should_trigger: expected true or false"),
        ("q.json", '[{"query": "a"}]', "[0]: there is no `should_trigger`"),
        ("q.jsonl", '{"request": "a", "expect_skill": true}\n[]', "line 2: expected an object"),
    ],
)
def test_an_unclear_question_is_refused_with_its_place(filename, text, message):
    with pytest.raises(BadInput, match=f"^{filename}") as refusal:
        read(filename, text)
    assert message in refusal.value.detail


def test_a_file_is_limited_to_ten_thousand_cases():
    with pytest.raises(TooLarge, match="10,000 cases"):
        read("q.json", json.dumps([{}] * 10_001))


def test_written_questions_read_back_with_their_repeats_and_sets():
    questions = [*QUESTIONS, *QUESTIONS, Question(text=" =1+1\n", should_load=True, set="training")]
    assert read("q.json", write_questions(questions)).value == questions


def test_a_skills_questions_are_found_in_its_evals_folder():
    tasks_only = {"evals/evals.json": b'[{"prompt": "a", "assertions": ["b"]}]'}
    assert find_questions(package_with(tasks_only)) is None
    triggering = {"evals/triggering.json": write_questions(QUESTIONS).encode()}
    assert find_questions(package_with(tasks_only | triggering)).value == QUESTIONS
    mixed = find_questions(
        package_with({"evals/evals.json": b'[{"prompt": "a", "expected_skill": null}, {"prompt": "b"}]'})
    )
    assert mixed.value == [Question(text="a", should_load=False)]
    assert mixed.notes[0].startswith("evals/evals.json: [1]: left out")


def test_questions_may_stand_in_a_list_for_each_label():
    loaded = read("q.json", json.dumps({"skill": "revenue", "should_trigger": [YES], "should_not_trigger": [NO]}))
    assert (loaded.value, loaded.notes) == (QUESTIONS, ["q.json: top-level keys not used: skill"])


def test_a_validation_set_is_held_out():
    assert read("q.csv", "query,should_trigger,split\nA poem,no,validation").value[0].set == "held_out"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Qual é a receita de março, em €? Não sei"),
        ("cp1250", "Jaki był przychód w marcu?"),
        ("cp1250", "Jaké byly tržby v březnu?"),
        ("cp1253", "Ποια ήταν τα έσοδα τον Μάρτιο;"),
        ("cp1254", "Mart ayında gelir ne kadardı?"),
        ("cp949", "3월 매출은 얼마입니까?"),
        ("cp1251", "Какая выручка за март?"),
        ("cp932", "3月の売上はいくらですか"),
        ("utf-16", "Umsatz im März, 三月"),
    ],
)
def test_a_table_in_excels_encodings_gives_the_same_questions_and_shows_any_guess(encoding, text):
    found = read_questions(f"query\tshould_trigger\r\n{text}\tTRUE\r\n".encode(encoding), "q.txt", "revenue")
    assert [question.text for question in found.value] == [text]
    assert [f"read as {encoding}, which gives" in note for note in found.notes] == [True] * (encoding != "utf-16")


def test_a_table_that_reads_as_well_in_two_code_pages_is_refused():
    with pytest.raises(BadInput, match=r"q\.csv: .*cp1252.*cp1254.*save it as UTF-8"):
        read_questions('query,should_trigger\r\n"Bir şiir yaz",TRUE\r\n'.encode("cp1254"), "q.csv", "revenue")


def test_a_skill_may_be_expected_under_its_plugins_name():
    assert read("q.csv", "query,expected_skill\nNet revenue?,books:revenue").value[0].should_load
