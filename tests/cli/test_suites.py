"""Other tools' suites, in the layouts of their repositories."""

import json
from pathlib import Path

import pytest

from skilltrial.inputs.evals import load_questions, load_tasks
from skilltrial.inputs.files import read_skill
from skilltrial.simulator import say

SKILL = "---\nname: close\ndescription: For month end.\n---\nLock the ledger.\n"

DOTNET = """
scenarios:
  - name: Close March
    prompt: Close March.
    setup:
      copy_test_files: true
      files:
        - {path: a.txt, content: inline}
        - {path: b.txt, source: ../../../../tests/books/close/data/ledger.csv}
    assertions:
      - {type: exit_success}
      - {type: output_contains, value: 4.2}
      - {type: output_not_matches, pattern: "err(or)?"}
      - {type: output_matches, pattern: "(?=ahead)"}
      - {type: file_not_contains, path: "**/*.csv", value: TODO}
    reject_tools: [bash, web_fetch]
    max_turns: 3
    rubric: [Locks the ledger]
  - {name: Close April, prompt: Close April., setup: {commands: [make ledger]}, rubric: [Locks the ledger]}
  - name: Close May
    prompt: Close May.
    setup: {files: [{path: key.txt, source: ../../../../secret.txt}]}
    rubric: [Locks the ledger]
  - {name: A poem, prompt: A poem., expect_activation: false}
"""
LATER_DOTNET = """
stimuli:
  - name: Close March
    prompt: Close March.
    environment: {files: [{src: data, dest: in}]}
    graders:
      - {type: output-contains, config: {substring: done}}
      - {type: run-command, config: {command: make test}}
      - {type: prompt}
    rubric: [Locks the ledger]
"""
WAZA = (
    "skill: close\nconfig: {model: x}\ngraders: [{type: text, config: {not_contains: [Oops]}}]\ntasks: [tasks/*.yaml]"
)
WAZA_TASK = """
name: Close March
inputs: {prompt: Close March., files: [{path: ledger.csv}]}
expected: {output_contains_any: [done, closed], behavior: {max_tool_calls: 5}}
graders:
  - type: code
    config:
      assertions: ["len(output) > 10", "'x' not in output.lower()", "'a' in output or 'b' in output", "exit()"]
  - {type: file, config: {must_not_exist: [tmp.txt]}}
  - {type: program, config: {command: bash, args: [graders/check.sh]}}
  - {type: program, name: words, config: {command: wc}}
"""
PROMPTFOO = """
prompts: ["{{skill}}Please {{ task }}"]
providers: [some:model]
defaultTest:
  vars: {skill: "file://../../skills/close/SKILL.md"}
  assert: [{type: not-icontains, value: sorry}]
tests:
  - description: Close March
    vars: {task: close March., month: March}
    assert:
      - {type: contains-all, value: "{{month}}, 4.2"}
      - {type: assert-set, assert: [{type: equals, value: Done}]}
      - {type: skill-used, value: "books:close"}
      - {type: javascript, value: "output.length > 3"}
      - {type: regex, value: a, transform: output.trim()}
  - file://more.yaml
"""


def write(files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


def found(folder, files):
    write({f"{folder}/SKILL.md": SKILL, ".git/HEAD": "", **files})
    skill = read_skill(Path(folder)).value
    tasks, questions = (load(skill, Path(folder), None) for load in (load_tasks, load_questions))
    return tasks.value, [(each.text, each.should_load) for each in questions.value], "\n".join(tasks.notes)


def checks(task):
    return [tuple(check.model_dump(exclude_defaults=True).values()) for check in task.checks]


def test_a_dotnet_suite_is_found_in_the_repositorys_tests(cli):
    suite = {"tests/books/close/eval.yaml": DOTNET, "tests/books/close/data/ledger.csv": "1", "secret.txt": "key"}
    others = {"tests/aaa/close/eval.yaml": "scenarios: []", "tests/books/close/.env": "KEY=1"}
    [march, poem], questions, notes = found("plugins/books/skills/close", suite | others)
    assert march.files == {"data/ledger.csv": "1", "a.txt": "inline", "b.txt": "1"}
    assert checks(march) == [
        (r"\S",),
        (r"(?i)4\.2",),
        ("(?i)err(or)?", True),
        ("**/*.csv",),
        ("**/*.csv", "TODO", True),
        ("Locks the ledger",),
        ("bash", 0, 0),
    ]
    assert checks(poem) == [(True,)]
    assert questions == [("Close March.", True), ("Close April.", True), ("Close May.", True), ("A poem.", False)]
    assert '("Close April"): left out of the tasks, as it would start without its setup commands' in notes
    assert '("Close May"): left out of the tasks, as it would start without the file key.txt' in notes
    for named in ("`max_turns`", "`make ledger`", "(?=ahead)", "web_fetch"):
        assert named in notes


def test_a_later_dotnet_suite_gives_command_checks(cli):
    [task], _, _ = found("close", {"tests/close/eval.yaml": LATER_DOTNET, "tests/close/data/a.csv": "1"})
    assert (task.files, checks(task)) == ({"in/a.csv": "1"}, [("(?i)done",), ("make test",), ("Locks the ledger",)])


@pytest.mark.parametrize("place", ["evals/close", "skills/close/evals", "skills/close"])
def test_a_waza_suite_is_found_and_no_run_sees_it(cli, place):
    suite = {
        "eval.yaml": WAZA,
        "tasks/march.yaml": WAZA_TASK,
        "fixtures/ledger.csv": "1",
        "graders/check.sh": 'test -f "$WAZA_WORKSPACE_DIR/out"',
        "trigger_tests.yaml": "should_trigger_prompts: [{prompt: Close}]\nshould_not_trigger_prompts: [{prompt: Hi}]",
    }
    [task], questions, notes = found("skills/close", {f"{place}/{path}": text for path, text in suite.items()})
    assert checks(task) == [
        ("(?i)done|closed",),
        ("(?i)Oops", True),
        ("(?s:^.{11})",),
        ("(?i:x)", True),
        ("a|b",),
        ("tmp.txt", True),
        ('WAZA_WORKSPACE_DIR="$PWD" bash .checks/0/check.sh',),
    ]
    assert (task.files, list(task.check_files)) == ({"ledger.csv": "1"}, [".checks/0/check.sh"])
    assert questions == [("Close", True), ("Hi", False)]
    assert all(named in notes for named in ("`exit()`", "`wc`", "max_tool_calls", "settings not used: config"))
    seen_by_runs = read_skill(Path("skills/close")).value.text()
    assert (seen_by_runs.files, seen_by_runs.binary_files) == ({}, {})


def test_a_promptfoo_suite_is_filled_in_without_the_skills_text(cli):
    more = "- vars: {task: [a, b]}\n- vars: {task: wait.}"
    files = {"evals/prompts/close.yaml": PROMPTFOO, "evals/prompts/more.yaml": more}
    [march, wait], questions, notes = found("skills/close", files)
    assert checks(march) == [("(?i)sorry", True), ("March",), (r"4\.2",), (r"^\s*Done\s*$",), ()]
    assert (wait.prompt, questions) == ("Please wait.", [("Please close March.", True)])
    assert all(named in notes for named in ("`javascript`", "`regex`", "a prompt with a list"))


def test_bench_runs_a_suite_where_it_stands(remote, model):
    suite = "prompts: [file://prompt.mjs]\ntests: [{vars: {prompt: Close.}, assert: [{type: icontains, value: DONE}]}]"
    write({"skills/close/SKILL.md": SKILL, "evals/prompts/close.yaml": suite})
    model.script = lambda _: say("It is done.")
    ended = remote("bench", "skills/close", "--yes", "--json")
    assert [version["pass_rate"] for version in ended.json["result"]["versions"]] == [1, 1]
    assert "evals/prompts/close.yaml" in ended.err and "a script" in ended.err


@pytest.mark.parametrize(
    ("name", "text"), [("a.yaml", "jobs: {a: 1}"), ("a.toml", "[a]\nb: ["), ("a.json", '[{"a":1}]')]
)
def test_another_format_is_refused_with_those_that_can_be_read(cli, name, text):
    write({"close/SKILL.md": SKILL, name: text})
    for command, option in (("bench", "--tasks"), ("trigger", "--questions")):
        ended = cli(command, "close", option, name)
        assert ended.status == 2 and "promptfoo's YAML, waza's eval.yaml" in " ".join(ended.err.split())


def test_a_skill_whose_tests_cannot_run_is_untested_and_the_others_are_tested(local):
    case = {"prompt": "Close March.", "assertions": ["Locks the ledger"]}
    for name, files in (("close", []), ("chase", ["lost.csv"])):
        cases = json.dumps([case | {"files": files}])
        write({f"skills/{name}/SKILL.md": SKILL.replace("close", name), f"skills/{name}/evals/evals.json": cases})
    ended = local("bench", "skills", "--yes", "--json")
    assert {each["name"]: bool(each["untested"]) for each in ended.json["result"]["skills"]} == {"chase": 1, "close": 0}
    assert "lost.csv was not found" in ended.err


def test_validate_reports_what_the_format_forbids_and_missing_links_and_groups_notes(cli):
    body = "[a](a.md#top) [b](docs/b%20c.md) [n](../next/SKILL.md) [w](https://x.y/z) `[c](c.md)`\n```\n[d](d.md)\n```"
    header = "---\nname: Close--It\ndescription: For month end.\nversion: 2\ncompatibility: ''\n---\n"
    write({"close/SKILL.md": header + body, "close/a.md": "[up](SKILL.md) ![p](p.png)", "next/SKILL.md": SKILL})
    write({f"close/fonts/{number}.ttf": "\0" for number in range(54)})
    [report] = cli("validate", "close", "--json").json
    expected = ("lowercase", "its folder's, close", "compatibility", ": version.", "missing: docs/b c.md", "g: p.png")
    assert [part in problem for part, problem in zip(expected, report["problems"], strict=True)] == [True] * 6
    [note] = report["notes"]
    assert report["ok"] and "and 49 more" in note
