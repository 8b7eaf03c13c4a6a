import base64
import hashlib
import json
import tempfile
from pathlib import Path

import pytest

from app.domain.source_settings import WorkspaceSettings
from app.engine.sources import SourceFailure, Sources
from app.engine.workspace import sandbox
from app.engine.workspace.mounts import Mounts
from app.engine.workspace.source import WorkspaceSource
from skilltrial.simulator import call, say
from tests.formats.packages import zipped
from tests.service.test_reuse import offers_reuse
from tests.support.api import SAYS_DONE, SKILL, Api, problem, task
from tests.support.scripts import LOAD, acting, has_skill, is_grading, is_judge, vote
from tests.support.service import running_service
from tests.support.workspaces import bash, command, file, outputs, require_sandbox, working

SCRIPT = {"scripts/close.py": "open('close.txt', 'w').write('Revenue 4210')\n"}
RUNS_IT = "Run scripts/close.py."
RUN_SCRIPT = bash("python3 /skills/monthly-close/scripts/close.py")
PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 41>> stream
BT /F 12 Tf 9 99 Td (Signed in Oslo) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
startxref
0
%%EOF"""


def binary(content):
    return {"base64": base64.b64encode(content).decode()}


WORKBOOK = zipped(
    {
        "xl/workbook.xml": '<workbook xmlns="m" xmlns:r="r"><sheet name="Q1" r:id="a"/></workbook>',
        "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="a" Target="s.xml"/></Relationships>',
        "xl/sharedStrings.xml": "<sst><si><t>Total</t></si></sst>",
        "xl/s.xml": '<s><row><c r="A1" t="s"><v>0</v></c><c r="B1"><f>SUM(C:C)</f><v>60</v></c></row></s>',
    }
)
LETTER = zipped({"word/document.xml": '<d xmlns:w="w"><w:p><w:r><w:t>Dear </w:t><w:t>Bo</w:t></w:r></w:p></d>'})


@pytest.fixture(scope="module")
def service_with_workspaces(tmp_path_factory, model_url):
    require_sandbox()
    sources = {"scratch": {"kind": "workspace", "organisations": ["acme"]}}
    with running_service(tmp_path_factory.mktemp("data"), model_url, sources=sources) as service:
        yield service


@pytest.fixture
def sandboxed(http, service_with_workspaces):
    api = Api(http, service_with_workspaces.url)
    api.service = service_with_workspaces
    return api


def benchmark(api, *tasks, sources=("scratch",), **text):
    mind = api.mind(sources=list(sources))
    return api.run(mind, api.skill(mind, *tasks, **text))


def first_run(api, test, version="tested"):
    return next(run for run in api.runs(test["id"]) if run["version"] == version)


def doubts(test):
    return [doubt["code"] for doubt in test["result"]["doubts"]]


def test_a_skills_script_runs_and_breaking_it_reads_worse(sandboxed, model):
    api, model.script = sandboxed, working(RUN_SCRIPT)
    checks = (file("*.txt", "Revenue 4210"), command("bash tests/verify.sh"))
    verifier = {"tests/verify.sh": "grep 4210 close.txt"}
    mind = api.mind(sources=["scratch"])
    skill = api.skill(mind, task(*checks) | {"check_files": verifier}, body=RUNS_IT, files=SCRIPT)
    assert "really run" in api.estimate(mind, skill)["warnings"][0]
    good = api.run(mind, skill)
    assert good["result"]["standing"] == "passed"
    assert [version["pass_rate"] for version in good["result"]["versions"]] == [1, 0]
    assert "start in /skills/monthly-close" in first_run(api, good)["tool_calls"][0]["result"]

    api.post(f"/v1/skills/{skill}/revisions", {"files": {"scripts/close.py": "def broken(:\n"}})
    broken = api.run(mind, skill)["result"]
    assert (broken["standing"], broken["comparisons"][0]["reading"]) == ("failed", "worse")

    api.post(f"/v1/skills/{skill}/revisions", {"files": {"scripts/close.py": "import ledgerlib\n"}})
    lacking = api.run(mind, skill)
    assert (lacking["result"]["standing"], doubts(lacking)) == ("undecided", ["missing_program"])
    assert "ledgerlib" in lacking["result"]["doubts"][0]["detail"]
    assert not list(Path(tempfile.gettempdir()).glob("skilltrial-workspace-*/skills/monthly-close/scripts/close.py"))


def test_checks_judges_and_reviewers_read_what_a_run_made(sandboxed, model):
    given = {"in/a": binary(PDF), "in/b": binary(WORKBOOK), "in/c": binary(LETTER), "notes.md": "one\n", "old": "x"}
    make = "cp in/a deed.pdf; cp in/b q1.xlsx; cp in/c letter.docx; echo two >> notes.md; rm old; echo x > bad.pdf"
    page = call("write_file", path="web/page.html", content="<script>alert(1)</script>")
    model.script = working(bash(make), page, judge=lambda body: vote(True, "Signed in Oslo"))
    checks = (
        file("deed.pdf", "Signed in Oslo"),
        file("**/*.xlsx", r"A1: Total \| B1: 60 \(=SUM"),
        file("/workspace/letter.docx", "Dear Bo"),
        file("old", negate=True),
        {"kind": "judged", "criterion": "The deed says where it was signed."},
        file("bad.pdf", "x"),
        file("*.html"),
        file("notes.md", "three"),
        file("notes.md", negate=True),
        file("notes.md", "two", negate=True),
    )
    api = sandboxed
    test = benchmark(api, task(*checks) | {"files": given})
    run = first_run(api, test)
    assert [check["passed"] for check in run["checks"]] == [True] * 5 + [False] * 5
    assert run["checks"][4]["votes"][0]["quote"]["where"].startswith("files/")
    made = {each["path"]: each for each in run["transcript"]["files"]}
    assert (made["old"]["change"], made["notes.md"]["diff"][-9:]) == ("deleted", " one\n+two")
    assert "in/a" not in made

    files = f"/v1/tests/{test['id']}/runs/{run['id']}/files"
    review = api.request("GET", f"/tests/{test['id']}/review/0", headers={"Accept": "text/html"}).text
    assert f'href="{files}/deed.pdf"' in review and f'href="{files}/old"' not in review
    assert api.request("GET", f"{files}/deed.pdf").content == PDF
    served = api.request("GET", f"{files}/web/page.html").headers
    assert (served["content-type"], served["content-disposition"][:10]) == ("application/octet-stream", "attachment")
    problem(api.request("GET", f"{files}/old"), 404)
    problem(api.acting(sub="bo").request("GET", f"{files}/deed.pdf"), 404)
    assert f"{files}/web/page.html" in api.request("GET", f"/tests/{test['id']}/review/0").text
    exported = api.request("GET", f"/v1/tests/{test['id']}/export", params={"format": "html"}).text
    assert "web/page.html" in exported
    assert "<script>alert" not in exported

    model.script = lambda body: say("done") if body["messages"][-1]["role"] == "tool" else bash("cat notes.md old")
    followed = api.post(f"/v1/tests/{test['id']}/runs/{run['id']}/chat", {"text": "Show me."})
    assert followed["messages"][1]["calls"][0]["result"].startswith("one\ntwo\ncat: old: No such file")


def test_files_outlast_commands_and_a_check_changes_nothing_for_the_next(sandboxed, model):
    model.script = working(
        bash("echo first > /tmp/a; ln -s /tmp tests; mkfifo pipe; mkdir shut; echo b > shut/b; chmod 0 shut"),
        call("read_file", path="/tmp/a"),
        call("read_file", path="absent"),
        call("write_file", path="/skills/x", content="y"),
        call("bash", command=7),
        bash("cat shut/b > /dev/stderr; exit 3"),
        bash("od -An -tx1 /skills/monthly-close/logo.png"),
    )
    checks = (command("rm -r shut; test ! -L tests && test -f tests/t"), command("test -f shut/b"), file("tests/t"))
    checked = task(*checks) | {"check_files": {"tests/t": "x"}}
    run = first_run(sandboxed, benchmark(sandboxed, checked, assets={"logo.png": "/wA="}))
    assert [check["passed"] for check in run["checks"]] == [True, True, False]
    assert [each["status"] for each in run["tool_calls"][1:]] == ["ran", "ran", "error", "error", "error", "ran", "ran"]
    assert (outputs(run)[1], outputs(run)[5]) == ("first\n", "b\nThe exit status was 3.")
    assert "Read-only" in outputs(run)[3] and outputs(run)[6] == " ff 00\n"


def test_a_check_whose_own_program_is_absent_fails_no_run(sandboxed, model):
    model.script = working(bash("echo no-such-tool > solve.sh"))
    test = benchmark(sandboxed, task(command("no-such-tool ."), command("bash solve.sh"), command("./absent")))
    assert [check["passed"] for check in first_run(sandboxed, test)["checks"]] == [None, False, False]
    assert test["result"]["standing"] == "undecided"


def test_a_workspace_that_cannot_be_set_up_leaves_its_runs_ungraded(sandboxed, model):
    model.script = working(bash("true"))
    run = first_run(sandboxed, benchmark(sandboxed, task() | {"files": {"a": "a file", "a/b": "and a folder"}}))
    assert run["ungraded"]["stage"] == "source"
    assert "could not be unpacked" in run["ungraded"]["cause"]


def test_only_the_last_state_of_a_runs_files_is_stored_and_reuse_keeps_it(sandboxed, model):
    api, model.script = sandboxed, working(bash("echo draft > out"), bash("echo final > out"))
    digests = [hashlib.sha256(text).hexdigest() for text in (b"draft\n", b"final\n")]

    def stored():
        return [digest for (digest,) in api.service.sql("SELECT digest FROM blobs") if digest in digests]

    mind = api.mind(sources=["scratch"])
    skill = api.skill(mind, task(file("out", "final")))
    first, second = api.run(mind, skill), api.run(mind, skill, reuse=True)
    assert stored() == digests[1:]
    assert second["tokens_used"] < first["tokens_used"]
    api.delete(f"/v1/tests/{first['id']}")
    reused = first_run(api, second, "without")
    assert api.request("GET", f"/v1/tests/{second['id']}/runs/{reused['id']}/files/out").content == b"final\n"
    api.delete(f"/v1/tests/{second['id']}")
    assert stored() == []


def test_no_run_is_reused_for_other_checks_or_with_other_programs(sandboxed, model, monkeypatch):
    api, model.script = sandboxed, acting(say("done"))
    mind = api.mind(sources=["scratch"])
    skill = api.skill(mind, task())
    api.run(mind, skill)
    assert offers_reuse(api, mind, skill)
    assert not offers_reuse(api, mind, skill, tasks=[task(file("out"))])
    monkeypatch.setattr(Mounts, "fingerprint", lambda _: "other programs")
    assert not offers_reuse(api, mind, skill)


def test_judges_do_not_see_a_skills_text_that_a_command_printed(sandboxed, model):
    model.script = working(bash("cat -n /skills/monthly-close/SKILL.md"), judge=lambda body: vote(True, "done"))
    test = benchmark(sandboxed, task({"kind": "judged", "criterion": "It is polite."}))
    assert SKILL["body"] in outputs(first_run(sandboxed, test))[0]
    assert not any(SKILL["body"] in json.dumps(body) for body in model.requests if is_judge(body))


def test_without_a_workspace_file_checks_are_refused_and_scripts_cast_a_doubt(api, model):
    model.script = acting(lambda body: LOAD if has_skill(body) else say("no"), say("done"))
    mind = api.mind()
    refused = api.try_estimate(mind, api.skill(mind, task(file("a"))))
    assert "no workspace" in problem(refused, 422)["detail"]

    sent = benchmark(api, task(), sources=(), body=RUNS_IT, files=SCRIPT)
    assert (sent["result"]["verdict"], sent["result"]["standing"]) == ("passed", "undecided")
    assert doubts(sent) == ["scripts_not_run"]

    mind = api.mind()
    skill = api.skill(mind, task(), body="See examples/a.py for the style.", files={"examples/a.py": "a = 1"})
    assert api.run(mind, skill)["result"]["standing"] == "passed"
    assert doubts(api.run(mind, skill, draft={"files": {"examples/a.py": "a = ("}})) == ["scripts_not_run"]


def asks_first(body):
    said = [message["content"] for message in body["messages"] if message["role"] == "user"]
    if body["messages"][0]["content"].startswith("You play the user"):
        return None
    if not has_skill(body):
        return say("done")
    if len(body["messages"]) == 2:
        return LOAD
    return say("Which region do you mean?" if len(said) == 1 else f"done for {said[-1]}")


@pytest.mark.parametrize(
    ("user", "standing", "answer"),
    [
        (None, "undecided", "Which region do you mean?"),
        ({"replies": []}, "failed", "Which region do you mean?"),
        ({"replies": ["north", "south"]}, "passed", "done for south"),
        ({"knows": "the north"}, "passed", "done for the north"),
    ],
)
def test_a_skill_that_asks_first_needs_a_user(api, model, user, standing, answer):
    model.script = asks_first
    test = api.benchmark(task() | {"user": user})
    assert (test["result"]["standing"], first_run(api, test)["answer"]) == (standing, answer)
    assert doubts(test) == (["awaited_user"] if user is None else [])


def test_a_simulated_user_sees_no_skill_or_check_stops_at_its_limit_and_is_no_evidence(api, model):
    def script(body):
        if body["messages"][0]["content"].startswith("You play the user"):
            return say('{"reply": "The books balance."}')
        return acting(LOAD, say("done?"), judge=lambda body: vote(True, "The books balance."))(body)

    model.script = script
    checks = (SAYS_DONE, {"kind": "judged", "criterion": "It confirms a balance."})
    run = first_run(api, api.benchmark(task(*checks) | {"user": {"knows": "March", "max_turns": 2}}))
    assert sum(message["role"] == "user" for message in run["transcript"]["messages"]) == 3
    assert [check["passed"] for check in run["checks"]] == [True, False]
    played = [json.dumps(body) for body in model.requests if "You play the user" in json.dumps(body)]
    assert len(played) == 12
    assert not any(secret in text for text in played for secret in (SKILL["body"], "confirms a balance"))


def test_another_judge_regrades_the_chat_that_the_first_one_played_the_user_in(api, model, service):
    def script(body):
        if body["messages"][0]["content"].startswith("You play the user"):
            return say(json.dumps({"reply": f"the region of {body['model']}"}))
        if is_grading(body):
            return say("No idea.") if body["model"] == "judge" else vote(True, "done")
        return None if is_judge(body) else asks_first(body)

    model.script, judged = script, {"kind": "judged", "criterion": "It has finished."}
    test = api.benchmark(task(judged) | {"user": {"knows": "the north", "max_turns": 1}})
    service.settings["judge_model"], asked = "other", len(model.requests)
    api.post(f"/v1/tests/{test['id']}/regrade")

    said = [message["text"] for message in first_run(api, api.wait(test["id"]))["transcript"]["messages"]]
    assert said[-2:] == ["the region of judge", "done for the region of judge"]
    assert all(map(is_judge, model.requests[asked:]))


def test_the_model_that_plays_a_user_is_named_and_needed_before_the_start(api, service):
    mind = api.mind(model="agent")
    skill = api.skill(mind, task() | {"user": {"knows": "the north"}})
    assert api.estimate(mind, skill)["judge_models"] == ["judge"] * 3
    service.settings.update(model=None, judge_model=None)
    problem(api.try_estimate(mind, skill), 409)


def test_a_workspace_that_this_worker_lacks_stops_the_test_before_it_costs_anything(sandboxed, model, monkeypatch):
    def refuse(*_):
        raise SourceFailure("the program bwrap is not installed")

    with monkeypatch.context() as patch:
        patch.setattr(Sources, "workspace", refuse)
        test = benchmark(sandboxed, task())
    assert (test["status"], test["stop_reason"], model.received) == ("stopped", "workspace_unavailable", 0)
    assert "bwrap is not installed" in test["stop_detail"]

    model.script = working(bash("true"))
    sandboxed.post(f"/v1/tests/{test['id']}/continue")
    assert sandboxed.wait(test["id"])["result"]["standing"] == "passed"


def test_a_worker_whose_sandbox_does_not_start_stops_the_test_too(sandboxed, model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sandbox, "_launcher", lambda _: ["/bin/sh", "-c", "echo No permissions to make a namespace"])
        blocked = WorkspaceSource(WorkspaceSettings(kind="workspace"), [])
    monkeypatch.setattr(Sources, "workspace", lambda *_: blocked)
    model.script = working(bash("true"))
    test = benchmark(sandboxed, task())
    assert (test["status"], test["stop_reason"], model.received) == ("stopped", "workspace_unavailable", 0)
    assert "No permissions" in test["stop_detail"]


def test_a_readers_warnings_are_not_a_documents_text(sandboxed, model):
    model.script = working(bash("true"))
    test = benchmark(sandboxed, task(file("a.pdf", r"\ASigned in Oslo\z")) | {"files": {"a.pdf": binary(PDF)}})
    assert first_run(sandboxed, test)["score"] == 1


def test_a_document_that_cannot_be_read_never_passes_a_negated_pattern(sandboxed, model, monkeypatch):
    monkeypatch.setattr(sandbox, "MAX_OUTPUT_BYTES", 1000)
    api, huge = sandboxed, zipped({"word/document.xml": f"<p><t>{'x' * 2000}</t></p>"})
    model.script = working(bash("echo x > made.pdf"))
    checks = [file(path, "secret", negate=True) for path in ("made.pdf", "given.pdf", "huge.docx", "sound.docx")]
    given = {"given.pdf": "x", "huge.docx": binary(huge), "sound.docx": binary(LETTER)}
    run = first_run(api, benchmark(api, task(*checks) | {"files": given}))
    assert [check["passed"] for check in run["checks"]] == [False, None, None, True]
    assert "is damaged" in run["checks"][0]["evidence"] and "printed over" in run["checks"][2]["evidence"]
