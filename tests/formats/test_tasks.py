import json

import pytest

from app.domain.errors import BadInput
from app.domain.grading.checks import AnswerPattern, Judged, SkillLoaded
from app.domain.grading.tasks import Limits, Task, enforce_limits
from app.domain.workspace import content_of
from app.formats.readers.tasks import find_tasks, read_tasks, trim_tasks, write_tasks
from tests.formats.packages import package_of

EVERY_CHECK = """\
tasks:
  - title: Net revenue
    prompt: |-
      What was net revenue?
      Use a.csv.
    checks:
      - kind: answer_pattern
        pattern: \\bgross\\b
        negate: true
      - kind: answer_number
        description: States the total
        value: 1234.5
        tolerance: 0.5
      - kind: reference_query
        sql: SELECT 1
        match: rows
      - kind: tool_called
        tool: drop_table
        min: 0
        max: 0
      - kind: tool_order
        before: describe_tables
        after: run_query
      - kind: query_pattern
        pattern: refunds
      - kind: skill_loaded
      - kind: judged
        criterion: Looks before it asks
        about: process
    files:
      a.csv: |
        წელი,ჯამი
    metadata:
      id: 7
"""


def read(cases):
    return read_tasks(json.dumps(cases).encode(), "evals.json", "revenue")


def package_with(files):
    files = {"SKILL.md": b"---\nname: revenue\ndescription: d\n---\n", **files}
    return package_of(files, "revenue")


def test_own_format_holds_every_check_and_is_written_as_it_was_read():
    loaded = read_tasks(EVERY_CHECK.encode(), "tasks.yaml", "revenue")
    assert (write_tasks(loaded.value), loaded.notes) == (EVERY_CHECK, [])
    assert read([task.model_dump() for task in loaded.value]) == loaded
    assert read_tasks(EVERY_CHECK.replace("\n", "\r\n").encode("utf-8-sig"), "t.yml", "revenue") == loaded


@pytest.mark.parametrize(
    "document",
    [
        {"evals": [{"id": 1, "prompt": "Total?", "expected_output": "42", "expectations": ["A", "B"]}]},
        {"evals": [{"id": 1, "prompt": "Total?", "expected_output": "42", "assertions": ["A", "B"]}]},
        [{"id": 1, "question": "Total?", "ground_truth": "42", "expected_behavior": ["A", "B"]}],
    ],
)
def test_the_three_dialects_give_the_same_task(document):
    [task] = read(document).value
    assert (task.prompt, task.checks[:2]) == ("Total?", [Judged(criterion="A"), Judged(criterion="B")])
    assert (task.reference, task.metadata) == ("42", {"id": 1})


@pytest.mark.parametrize(("key", "graded"), [("expected_output", []), ("Ground Truth", ["42"])])
def test_beside_assertions_only_a_ground_truth_is_a_check_of_its_own(key, graded):
    [task] = read({"prompt": "Total?", key: 42, "assertions": ["A"]}).value
    assert (task.reference, [check.criterion[-2:] for check in task.checks[1:]]) == ("42", graded)


@pytest.mark.parametrize("document", [[], {"evals": []}])
def test_an_empty_list_is_read_as_no_tasks(document):
    assert read(document).value == []


def test_an_expected_output_alone_becomes_one_judged_check():
    [task] = read([{"prompt": "Total?", "expected_output": "It is 42", "assertions": []}]).value
    [check] = task.checks
    assert check.criterion.endswith(": It is 42")


@pytest.mark.parametrize(
    ("label", "check"),
    [
        ({"expected_skill": "revenue"}, SkillLoaded()),
        ({"expected_skill": None}, SkillLoaded(negate=True)),
        ({"expected_skill": "churn"}, SkillLoaded(skill="churn")),
        ({"should_trigger": False}, SkillLoaded(negate=True)),
    ],
)
def test_an_expected_skill_becomes_a_check_on_loading(label, check):
    [task] = read([{"prompt": "Total?", "assertions": ["A"], **label}]).value
    assert task.checks == [Judged(criterion="A"), check]


def test_assertions_may_be_objects():
    assertions = [
        {"id": "short", "text": "Is short", "type": "semantic"},
        {"type": "not_contains", "value": "$1.0"},
        {"type": "regex", "pattern": r"\d+", "description": "Has a number"},
        {"type": "regex", "value": "(?=a)"},
        {"text": "Saves it", "path": "a.csv"},
    ]
    loaded = read({"evals": [{"prompt": "Total?", "assertions": assertions}]})
    [task] = loaded.value
    assert task.checks[:3] == [
        Judged(criterion="Is short"),
        AnswerPattern(pattern=r"(?i)\$1\.0", negate=True),
        AnswerPattern(pattern=r"\d+", description="Has a number"),
    ]
    assert "(?=a)" in task.checks[3].criterion
    assert "Saves it" in task.checks[4].criterion and "a.csv" in task.checks[4].criterion
    assert task.metadata == {"assertions": assertions}
    assert [note.split(": ")[1] for note in loaded.notes] == ["evals[0].assertions[3]"]


def test_whatever_is_not_graded_is_noted():
    cases = [{"prompt": "A", "assertions": "B", "must_include": ["C"]}, {"prompt": "Nothing to check"}]
    loaded = read({"skill_name": "revenue", "version": 2, "evals": cases})
    assert [task.metadata for task in loaded.value] == [{"must_include": ["C"]}]
    assert loaded.notes == [
        "evals.json: top-level keys not used: version",
        "evals.json: evals[1]: left out, as it has no assertion and no expected output",
        "evals.json: keys kept but not graded: must_include",
    ]


def test_input_files_come_from_the_skill_and_never_from_outside():
    names = ["evals/a.csv", "files\\b.txt", {"path": "c", "content": "C"}, "d.png"]
    lacking = [{"prompt": name, "assertions": ["A"], "files": [*names, name]} for name in ("evals", "../e", "/e")]
    cases = json.dumps([{"prompt": "Total?", "assertions": ["A"], "files": names}, *lacking]).encode()
    files = {"evals/a.csv": b"A", "evals/files/b.txt": b"B", "d.png": b"\xff", "evals/evals.json": cases}
    loaded = find_tasks(package_with(files))
    [task] = loaded.value
    assert task.files == {"evals/a.csv": "A", "files/b.txt": "B", "c": "C", "d.png": content_of(b"\xff")}
    assert [note.split(": ")[2] for note in loaded.notes] == [
        'the input file evals was not found, so the task "evals" is left out',
        'the input file ../e is outside the skill, so the task "../e" is left out',
        'the input file /e is outside the skill, so the task "/e" is left out',
    ]


def test_a_skills_own_tasks_file_wins_over_evals_json():
    loaded = find_tasks(package_with({"evals/evals.json": b"[]", "evals/tasks.yml": EVERY_CHECK.encode()}))
    assert [task.title for task in loaded.value] == ["Net revenue"]
    assert loaded.notes == ["evals/tasks.yml: read for tasks in place of: evals/evals.json"]
    assert find_tasks(package_with({})) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.yaml: expected a list of tasks"),
        ("tasks:\n  - just words", "line 2: tasks[0]: expected an object"),
        (EVERY_CHECK.replace("refunds", "(?=a)"), "line 25: tasks[0].checks[5].pattern: "),
        (EVERY_CHECK.replace("negate", "negated"), "line 9: tasks[0].checks[0].negated: Unknown field"),
        (EVERY_CHECK.replace("kind: judged", "kind: judge"), "line 27: tasks[0].checks[7].kind: "),
        ("- prompt: a\n  check: []", "line 1: [0]: no case has `checks`"),
        ("- assertions: [a]", "line 1: [0]: there is no `prompt`"),
        ("- prompt: a\n  assertions:\n    - ''", "line 3: [0].assertions[0]: expected a statement"),
        ("- prompt: a\n  assertions: [b]\n  files: 3", "line 3: [0].files: expected a file's path"),
        ("- prompt: a\n  assertions: [b]\n  files: [c]", "line 3: [0].files[0]: the input file c was not found"),
        ("tasks:\n- prompt: a\n  files: [c]\n  checks: [{kind: skill_loaded}]", "the input file c was not found"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_task_is_refused_with_its_line_and_field(text, message):
    with pytest.raises(BadInput) as refusal:
        read_tasks(text.encode(), "t.yaml", "revenue")
    assert message in refusal.value.detail


def test_trimming_meets_the_limits_and_lists_all_that_it_left_out():
    checks = [Judged(criterion="A"), Judged(criterion="B"), SkillLoaded()]
    limits = Limits(max_tasks=1, max_judged_checks=1)
    trimmed = trim_tasks([Task(title=title, prompt="p", checks=checks) for title in ("One", "Two")], limits)
    enforce_limits(trimmed.value, limits)
    assert [task.checks for task in trimmed.value] == [[checks[0], checks[2]]]
    assert trimmed.notes == [
        'Left out "B" of the task "One": the limit on judged checks is 1.',
        'Left out the task "Two": the limit on tasks is 1.',
    ]


def test_an_assertion_whose_text_is_what_to_look_for_keeps_its_type():
    assertions = [{"type": "not_contains", "text": "TODO"}, {"type": "semantic", "text": "Is polite"}]
    [task] = read([{"prompt": "Close March.", "assertions": assertions}]).value
    assert [check.criterion for check in task.checks] == [
        'The run satisfies this assertion: {"type": "not_contains", "text": "TODO"}',
        "Is polite",
    ]


@pytest.mark.parametrize(
    ("named", "found"),
    [
        ("evals/fixtures/one", {"evals/fixtures/one/a.md": "A", "evals/fixtures/one/deep/b.md": "B"}),
        ("fixtures/one/deep/", {"fixtures/one/deep/b.md": "B"}),
        ("skills/revenue/evals/fixtures/one/a.md", {"skills/revenue/evals/fixtures/one/a.md": "A"}),
    ],
)
def test_input_files_may_be_a_folder_or_be_named_from_the_repositorys_root(named, found):
    files = {
        "SKILL.md": "---\nname: revenue\ndescription: Revenue.\n---\n",
        "evals/evals.json": json.dumps([{"prompt": "Check it.", "files": [named], "expectations": ["Checks it"]}]),
        "evals/fixtures/one/a.md": "A",
        "evals/fixtures/one/deep/b.md": "B",
        "evals/fixtures/one-more/c.md": "C",
    }
    package = package_of({path: text.encode() for path, text in files.items()}, "revenue")
    assert find_tasks(package).value[0].files == found


def test_one_case_alone_with_typed_phrases_and_patterns_gives_code_checks():
    assertions = [
        {"text": "Names the tool", "type": "contains_phrase", "phrase": "v1.0"},
        {"text": "Leaks no key", "type": "not_contains_pattern", "pattern": "sk-.+"},
    ]
    [task] = read_tasks(json.dumps({"prompt": "Go.", "assertions": assertions}).encode(), "evals.json", "x").value
    assert [(check.pattern, check.negate) for check in task.checks] == [(r"(?i)v1\.0", False), ("sk-.+", True)]
