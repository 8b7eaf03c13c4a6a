import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from skilltrial.simulator import HttpError, say
from tests.cli.files import REPEATS_THE_SKILL, write, write_skill
from tests.support.api import SAYS_DONE, task
from tests.support.scripts import LOAD, acting, has_skill, prompt_of, vote

JUDGED = {"kind": "judged", "criterion": "Closes the books"}


def rates(ended):
    return {version["version"]: version["pass_rate"] for version in ended.json["result"]["versions"]}


def git(*arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout


def test_a_folder_is_benchmarked_as_it_is_whatever_the_limits(local, model):
    cases = [
        {"prompt": f"Close month {n}.", "assertions": [f"Rule {k}" for k in range(4 - bool(n) * 3)]} for n in range(11)
    ]
    write(write_skill(tasks=[], body="See [the rules](rules.md).") / "evals/evals.json", {"evals": cases})
    model.script = acting(LOAD, say("All done."), judge=lambda _: vote(True, "All done."))
    ended = local("bench", "close", "--yes", "--json", "--junit", "out/r.xml", "--markdown", "out/r.md")
    assert (ended.status, ended.json["runs_total"]) == (0, 66)
    assert [len(each["checks"]) for each in ended.json["result"]["tasks"]] == [4] + [1] * 10
    assert "66 runs" in ended.err and "simulated model" in ended.err
    assert "links to files that are missing: rules.md" in ended.err
    assert ElementTree.parse("out/r.xml").findall(".//testcase")
    assert "monthly" in Path("out/r.md").read_text()
    assert local("show", ended.json["id"], "--json").json == ended.json


def test_a_failure_shows_the_versions_the_delta_the_evidence_and_what_to_do(remote, model):
    write_skill(body="Say nothing.")
    write_skill("old", body="Say done.", name="its-old-name")
    model.script = REPEATS_THE_SKILL
    ended = remote("bench", "close", "--against", "old", "--against", "without", "--repeats", 4, "-y")
    assert ended.status == 1
    assert "Pass rate 0% 100% 0%" in " ".join(ended.out.split())
    for expected in ("Worse: 0% against 100%", "95% interval", "Passed in 0 of 4 runs", "Evidence: ", "DID NOT PASS"):
        assert expected in ended.out
    assert "skilltrial improve close --test tst_" in ended.out
    assert "\x1b" not in ended.out + ended.err


def test_the_gate_for_ci_fails_only_a_clear_loss_or_a_rate_below_its_floor(remote, model):
    def rules(count):
        return " ".join(f"rule{n}" for n in range(count))

    checks = [{"kind": "answer_pattern", "pattern": f"rule{n}"} for n in range(10)]
    model.script = REPEATS_THE_SKILL
    lenient, files = ("--gate", "no-regression"), ("--junit", "junit.xml", "--markdown", "summary.md")
    for before, after, gate, status in [
        (10, 9, (), 1),
        (10, 9, lenient, 0),
        (10, 1, lenient, 1),
        (5, 7, lenient, 0),
        (5, 7, (*lenient, "--min-rate", 0.8), 1),
        (5, 7, ("--min-rate", 0.7), 0),
    ]:
        write_skill("old", body=rules(before))
        write_skill(tasks=[task(*checks)], body=rules(after))
        assert remote("bench", "close", "--against", "old", *gate, "-y", *files).status == status
        assert ("<failure" in Path("junit.xml").read_text()) == bool(status)
        assert Path("summary.md").read_text().startswith("### ❌" if status else "### ✅")


@pytest.mark.parametrize(("answer", "rate", "gate"), [("done", "100%", "no-regression"), ("no", "0%", "rule")])
def test_a_skill_that_never_loaded_is_undecided_and_the_first_two_lines_say_why(remote, model, answer, rate, gate):
    model.script = acting(say(answer))
    ended = remote("bench", write_skill(), "--gate", gate, "--yes")
    first, second = ended.out[ended.out.index("Benchmark of monthly-close: ") :].splitlines()[:2]
    assert ended.status == 3 and f"UNDECIDED  In doubt: skill never loaded. The tested version scores {rate}." in first
    assert "No graded run loaded the skill" in second and "Tune its description" in second
    assert "skilltrial tune close" in ended.out


def test_a_benchmark_that_could_not_be_graded_is_undecided_beside_any_other_reason(remote, model):
    write_skill(tasks=[task(SAYS_DONE), task(JUDGED, title="Judged")])
    model.script = acting(LOAD, say("No."), judge=lambda _: say("garbage"))
    for gate in ("rule", "no-regression"):
        ended = remote("bench", "close", "--gate", gate, "--yes", "--json")
        assert ended.json["result"]["reasons"] == ["below_threshold", "too_few_graded_runs"]
        assert ended.status == 3 and "skilltrial regrade tst_" in ended.err
    model.script = acting(LOAD, say("No."), judge=lambda _: vote(False))
    assert remote("regrade", ended.json["id"]).status == 1


def test_a_test_that_the_provider_stops_is_undecided_and_can_be_continued(remote, model):
    write_skill(body="done")
    model.script, model.faults.out_of_quota = REPEATS_THE_SKILL, True
    ended = remote("bench", "close", "--yes", "--json", "--gate", "no-regression")
    assert (ended.status, ended.json["stop_reason"]) == (3, "quota_exhausted")
    assert f"skilltrial continue {ended.json['id']} --gate no-regression --server" in ended.err
    model.faults.out_of_quota = False
    assert remote("continue", ended.json["id"]).status == 0


def test_with_no_model_the_message_names_the_variables(cli):
    ended = cli("bench", write_skill(), "--yes", "--json")
    assert (ended.status, ended.out) == (2, "")
    assert all(name in ended.err for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY", "SKILLTRIAL_MODEL"))


def test_bad_input_names_its_cause_and_calls_no_model(remote, model):
    write_skill()
    write_skill("bare", tasks=[])
    write_skill("many", [task()] * 11)
    write_skill("twins/a", name="twin", body="One.")
    write_skill("twins/b", name="twin", body="Another.")
    write("broken.yaml", "tasks:\n  - prompt: Hello\n    checks: [{kind: unheard_of}]\n")
    for arguments, cause in [
        (["close"], "--yes"),
        (["absent", "-y"], "absent: No such file"),
        (["many", "-y"], "over the limit of 10 (SKILLTRIAL_MAX_TASKS)"),
        (["bare", "-y"], "skilltrial init"),
        (["close", "-y", "--tasks", "broken.yaml"], "broken.yaml, line 3"),
        (["close", "-y", "--against", "absent"], "no such folder"),
        (["close", "-y", "--against", "bare", "--against", "git:main"], "one folder or git ref"),
        (["close", "-y", "--catalogue", "twins"], "different skills with one name"),
        (["close", "-y", "--source", "absent"], "no source named absent"),
        (["close", "-y", "--junit", "bare"], "this is a folder"),
        (["close", "-y", "--repeats", "2"], "--repeats"),
        (["close", "-y", "--token", "wrong"], "token is malformed"),
        (["close", "-y", "--server", "localhost"], "needs a URL"),
    ]:
        ended = remote("bench", *arguments)
        assert ended.status == 2 and cause in ended.err, arguments
    assert model.received == 0


def test_a_reply_that_is_not_the_services_and_an_error_of_our_own_are_undecided(remote, model_url, monkeypatch):
    ended = remote("bench", write_skill(), "--yes", "--server", model_url)
    assert ended.status == 3 and "not skilltrial's" in ended.err
    monkeypatch.setattr("skilltrial.actions.bench.load_tasks", None)
    ended = remote("bench", "close", "--yes")
    assert ended.status == 3 and "an error of its own" in ended.err


def test_a_git_ref_may_be_missing_lack_the_skill_match_it_or_differ(remote, model):
    model.script = REPEATS_THE_SKILL
    git("init", "--initial-branch", "main")
    git("commit", "--allow-empty", "-m", "Nothing yet")
    git("tag", "empty")
    skill = write_skill("skills/close", body="Not yet.")
    write(".gitattributes", "*.txt text eol=crlf\n*.txt export-ignore\n")
    (skill / "rates.txt").write_bytes(b"one\r\ntwo\r\n")
    (skill / "link.txt").symlink_to("rates.txt")
    git("add", ".")
    git("commit", "-m", "Add the skill")

    missing = remote("bench", skill, "--against", "git:absent", "--yes")
    assert missing.status == 2 and "git:absent" in missing.err
    same = remote("bench", skill, "--against", "git:main", "--json", "--junit", "r.xml", "--markdown", "r.md")
    assert (same.status, same.json["status"], model.received) == (0, "unchanged", 0)
    assert ElementTree.parse("r.xml").find(".//skipped") is not None
    assert "Benchmark of monthly-close: Unchanged" in Path("r.md").read_text()

    write_skill(skill, body="Now done.")
    status = git("status", "--porcelain")
    assert rates(remote("bench", skill, "--against", "git:empty", "-y", "--json")) == {"tested": 1, "without": 0}
    assert rates(remote("bench", skill, "--against", "git:main", "-y", "--json")) == {"tested": 1, "previous": 0}
    assert git("status", "--porcelain") == status


def test_commands_build_one_history_and_measure_no_leftovers(remote, api, model):
    model.script = REPEATS_THE_SKILL
    write_skill("skills/close", [task(), task(title="Second", prompt="Close April.")], body="done")
    write_skill("skills/payroll", name="payroll")
    write_skill("skills/installed-copy", body="A copy that must not stand in for it.")
    write_skill("old", body="Not yet.")
    whole = ["--catalogue", "skills", "--instructions", write("mind.md", "Be brief."), "--against", "old"]
    first, again = (remote("bench", "skills/close", *whole, "-y", "--json") for _ in range(2))
    assert rates(first) == {"tested": 1, "previous": 0}
    assert all(part in model.requests[0]["messages"][0]["content"] for part in ("- payroll:", "Be brief."))
    assert first.json["revision"] == again.json["revision"] == 2

    model.requests.clear()
    plain = remote("bench", write_skill("skills/close", body="done"), "-y", "--json")
    assert rates(plain) == {"tested": 1, "without": 0}
    assert not any(part in str(model.requests) for part in ("payroll", "Be brief.", "April"))
    assert "from earlier tests" in remote("bench", "skills/close").out
    assert len(api.get("/v1/minds")["items"]) == 1
    assert len(api.get(f"/v1/skills/{first.json['skill_id']}/tests")["items"]) == 3


def test_files_larger_than_a_json_request_are_benchmarked(remote, model):
    skill = write_skill(tasks=[task() | {"files": {"big.csv": "1,2\n" * 600_000}}], body="done")
    write(skill / "reference.md", "A long reference. " * 150_000)
    model.script = REPEATS_THE_SKILL
    assert remote("bench", skill, "--yes").status == 0


def test_users_and_models_text_stays_text_in_the_terminal(remote, model):
    hostile = "[bold red]x[/] :smile: <script> \x1b[2J\x1b]0;t\x07 \x9b1m \u202e\n::error::x ##[error]"
    tasks = [task(JUDGED | {"criterion": hostile}, title=hostile), task(prompt="Break.", title="Broken")]
    write_skill(tasks=tasks, name="[link=x]close[/link]", description=hostile * 20)

    def answer(body):
        if prompt_of(body) == "Break.":
            raise HttpError(400, {"error": {"message": hostile}})
        return LOAD if has_skill(body) and len(body["messages"]) < 3 else say(hostile)

    model.script = acting(answer, judge=lambda _: vote(False, reason=hostile))
    ended = remote("bench", "close", "--yes")
    shown = [ended, remote("list"), remote("list", "--json"), remote("validate", "close"), remote("bench", hostile)]
    assert "Evidence: [bold red]x[/] :smile: <script> \\x1b[2J" in ended.out
    assert "[link=x]close[/link]" in ended.out and "Ungraded runs" in ended.out
    text = "".join(each.out + each.err for each in shown)
    assert not set(text) & set("\x1b\x07\x9b\u202e")
    assert not any(line.lstrip().startswith("::") for line in text.splitlines())


def test_an_empty_file_of_tasks_is_called_empty_not_missing(remote):
    write(write_skill(tasks=[]) / "evals/evals.json", "[]")
    ended = remote("bench", "close", "--yes")
    assert (ended.status, "evals.json is empty" in " ".join(ended.err.split())) == (2, True)
