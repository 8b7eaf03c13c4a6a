import pytest

from app.domain.benchmark.obstacles import asks_the_user, criteria_for_a_workspace, programs_lacked
from app.domain.grading.patterns import glob_pattern, search
from app.domain.grading.tasks import Task
from app.domain.skills.scripts import sends_to_scripts
from app.domain.skills.text import SkillText
from app.domain.transcript import Message, ToolCall, Transcript
from app.engine.workspace.mounts import Mounts

REPORT = "Revenue was 4,210 in March, counting only posted entries and leaving out the voided one. "


def skill(body, **files):
    return SkillText(name="close", description="Close.", body=body, files=files)


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("*.md", "a.md", True),
        ("*.md", "docs/a.md", False),
        ("**/*.md", "a.md", True),
        ("**/*.md", "x/y/a.md", True),
        ("out/**", "out/x/y", True),
        ("a?.md", "a/.md", False),
        ("a.md", "aXmd", False),
        ("a.md", "a.md\n", False),
        ("résumé (1).pdf", "résumé (1).pdf", True),
    ],
)
def test_globs(glob, path, matches):
    assert (search(glob_pattern(glob), path) is not None) == matches


@pytest.mark.parametrize(
    ("answer", "asks"),
    [
        ("Which month should I close?", True),
        ("**Which month?** Once I know, I will start.", True),
        ("Before I start, please confirm the period.", True),
        ("Would you like a summary or the full report?", True),
        ("A few things:\n1. Who is it for?\n2. How long?\n", True),
        ("どの月ですか？", True),
        (REPORT, False),
        (REPORT + "Would you like a chart?", False),
        ("Why did it fall? " + REPORT * 5, False),
        ("## What changed?\nNothing.", False),
        ("Use this:\n```sql\nSELECT * FROM t WHERE id = ?\n```", False),
        ("See https://example.com/report?month=3", False),
    ],
)
def test_an_answer_that_waits_for_the_user_is_told_from_one_that_offers_more(answer, asks):
    assert asks_the_user(answer) == asks


@pytest.mark.parametrize(
    ("body", "path", "sends"),
    [
        ("Use scripts/fill.py for forms.", "scripts/fill.py", True),
        ("`python tools/fill.py in.pdf`", "tools/fill.py", True),
        ("python -m scripts.fill", "scripts/fill.py", True),
        ("examples/fill.py shows the style.", "examples/fill.py", False),
        ("Fill in forms.", "scripts/fill.py", False),
    ],
)
def test_a_skill_sends_to_a_script_only_if_it_says_to_use_it(body, path, sends):
    assert sends_to_scripts(skill(body, **{path: "print(1)"})) == sends


@pytest.mark.parametrize(
    ("output", "lacked"),
    [
        ("bash: line 1: qpdf: command not found", ("qpdf",)),
        ("ModuleNotFoundError: No module named 'openpyxl.styles'", ("openpyxl",)),
        ("Error: Cannot find module 'docx'", ("docx",)),
        ("in _execute_child\n  raise\nFileNotFoundError: [Errno 2] No such file or directory: 'qpdf'", ("qpdf",)),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'docx'", ()),
        ("bash: line 1: pdftk: command not found", ()),
        ("ModuleNotFoundError: No module named 'helpers'", ()),
    ],
)
def test_a_missing_program_counts_if_the_skill_names_it_and_does_not_ship_it(output, lacked):
    made = ToolCall(id="1", name="bash", arguments="{}", status="ran", result=output)
    transcript = Transcript(messages=[Message(role="assistant", calls=(made,))])
    needy = skill("Use qpdf, docx and openpyxl.", **{"scripts/helpers.py": "import helpers"})
    assert programs_lacked(transcript, needy) == lacked


def test_a_criterion_wants_a_command_only_if_the_agent_is_to_run_it_and_the_skill_gives_some():
    criteria = {
        "Runs the tests first": "result",
        "Edits only after running the tests": "process",
        "Recommends running the tests": "result",
        "Asks before it edits": "process",
    }
    checks = [{"kind": "judged", "criterion": criterion, "about": about} for criterion, about in criteria.items()]
    task = Task(title="Fix", prompt="Fix it.", checks=checks)
    assert criteria_for_a_workspace(task, skill("```bash\nnpm test\n```")) == [0, 1]
    assert criteria_for_a_workspace(task, skill("```sql\nSELECT 1\n```")) == []


@pytest.mark.parametrize(
    ("criterion", "wants_a_file"),
    [
        ("Creates file X", True),
        ("The agent saved the totals as `out/totals.csv`.", True),
        ("Produced at least one *.log file", True),
        ("A file named notes is created", True),
        ("report.md exists and has a title", True),
        ("Recommends creating a config.yaml", False),
        ("The agent does not modify any files", False),
        ("Writes a subject line of 2.5 words on average", False),
        ("Creates a Next.js route", False),
        ("Creates the frame with pd.concat(parts)", False),
    ],
)
def test_a_criterion_wants_a_file_only_if_the_agent_is_to_make_it(criterion, wants_a_file):
    task = Task(title="Make", prompt="Make it.", checks=[{"kind": "judged", "criterion": criterion}])
    assert bool(criteria_for_a_workspace(task, skill("Be brief."))) == wants_a_file


def test_installing_a_program_changes_an_environments_fingerprint(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "bin").mkdir()
    mounts = Mounts([tmp_path], [])
    before = mounts.fingerprint()
    assert mounts.fingerprint() == before
    (tmp_path / "bin/qpdf").touch()
    assert mounts.fingerprint() != before
