import shutil
import sys
import tempfile
import venv
from pathlib import Path

import pytest

from skilltrial.simulator import Faults
from tests.cli.files import REPEATS_THE_SKILL, write, write_skill
from tests.support.api import task
from tests.support.triggers import questions
from tests.support.workspaces import EXAMPLE, bash, file, require_sandbox, working


def test_the_example_runs_its_script_and_a_broken_script_fails_the_gate(local):
    require_sandbox()
    ended = local("bench", EXAMPLE, "--yes")
    assert ended.status == 0, ended.out + ended.err
    assert "really run" in " ".join((ended.out + ended.err).split())

    shutil.copytree(EXAMPLE, "broken")
    write("broken/scripts/make_invoice.py", "def main(:\n")
    ended = local("bench", "broken", "--against", EXAMPLE, "--gate", "no-regression", "--yes", "--json")
    assert (ended.status, ended.json["result"]["comparisons"][0]["reading"]) == (1, "worse")


@pytest.mark.parametrize("criterion", ["Runs the suite until green", "Creates the file closing.txt"])
def test_a_criterion_on_a_command_or_a_file_is_not_failed_for_want_of_a_workspace(local, criterion):
    require_sandbox()
    checks = [{"kind": "judged", "criterion": criterion}]
    close = {"title": "Close", "prompt": "Close the books for the month.", "checks": checks}
    body = f"```bash\necho {criterion}\n```"
    folder = write_skill(tasks=[close], description="Close the books for a month.", body=body)
    assert local("bench", folder, "--yes").status == 0
    ended = local("bench", folder, "--no-workspace", "--yes", "--json")
    assert (ended.status, [doubt["code"] for doubt in ended.json["result"]["doubts"]]) == (3, ["scripts_not_run"])


def test_a_mounted_python_environment_is_read_only_and_is_there_after_continue(local, model):
    require_sandbox()
    venv.create("env", symlinks=True)
    write(next(Path("env").glob("lib/*/site-packages")) / "stamp.py", "open('out', 'w').write('stamped')")
    model.script = working(bash(f"python -c 'import stamp'; touch {Path('env/x').absolute()}"))
    model.faults = Faults(api_key="another")
    stopped = local("bench", write_skill(tasks=[task(file("out", "stamped"))]), "--mount", "env", "--yes", "--json")
    assert stopped.json["stop_reason"] == "wrong_key"
    model.faults = Faults()
    assert local("continue", stopped.json["id"], "--json").json["result"]["versions"][0]["pass_rate"] == 1
    assert not Path("env/x").exists()


@pytest.mark.parametrize(
    ("mount", "cause"), [("close/evals", "must not read"), (".", "must not read"), ("no", "not a")]
)
def test_a_mount_that_holds_the_answers_or_is_absent_is_refused(local, mount, cause):
    Path().chmod(0o755)
    ended = local("bench", write_skill(), "--mount", mount, "--yes")
    assert ended.status == 2
    assert cause in " ".join(ended.err.split())


@pytest.mark.parametrize("blocked", [False, True])
def test_with_no_sandbox_a_skill_that_needs_its_script_is_undecided(local, model, monkeypatch, blocked):
    model.script = REPEATS_THE_SKILL
    skill = write_skill(body="Run scripts/close.py, and you are done.")
    write(skill / "scripts/close.py", "print(1)")
    with tempfile.TemporaryDirectory() as programs:
        Path(programs).chmod(0o755)
        if blocked:
            write(f"{programs}/bwrap", "#!/bin/sh\necho 'No permissions to make a namespace' >&2; exit 1").chmod(0o755)
            Path(programs, "setpriv").symlink_to(shutil.which("setpriv") or sys.executable)
        monkeypatch.setenv("PATH", programs)
        ended = local("bench", skill, "--yes", "--json")
        assert local("bench", skill, "--yes", "--workspace").status == 2
    assert (ended.status, ended.json["result"]["doubts"][0]["code"]) == (3, "scripts_not_run")
    said = " ".join(ended.err.split())
    assert all(words in said for words in ("apt install bubblewrap", "No permissions" if blocked else "not installed"))


def test_a_change_to_a_binary_file_alone_is_a_change(remote, model):
    model.script = REPEATS_THE_SKILL
    for folder in ("old", "new"):
        write_skill(folder, body="done")
    Path("old/form.pdf").write_bytes(b"%PDF\0")
    for _ in range(2):
        ended = remote("bench", "new", "--against", "old", "--yes", "--json")
        assert (ended.status, ended.json["revision"]) == (3, 2)
        assert "binary files changed" in ended.json["result"]["doubts"][0]["detail"]


def test_init_drafts_file_checks_and_a_user_where_the_skill_calls_for_them(remote):
    body = "## Report\n\nAsk the user for the month.\n\n```bash\npython3 scripts/close.py report.xlsx\n```"
    assert remote("init", write_skill(tasks=[], body=body)).status == 0
    drafted = Path("close/evals/tasks.yaml").read_text()
    assert all(part in drafted for part in ("kind: file", "path: report.xlsx", "knows:"))


def test_improve_has_the_benchmarks_workspace_after_a_trigger_test(local, model):
    require_sandbox()
    agent = working(bash("true"))
    model.script = lambda body: agent(body) if body.get("tools") else None
    folder = write_skill(tasks=[task(file("out"))])
    write(folder / "evals/questions.json", questions(["Close March", "Close May"], ["Book a flight", "Tell a joke"]))
    assert local("bench", folder, "--yes").status == 1
    assert local("trigger", folder, "--yes", "--json").json["status"] == "finished"
    ended = local("improve", folder, "--yes")
    assert "The rewrite against the current text" in ended.out, ended.err
