"""Every operation of the OpenAPI document, tried by everyone who must be refused, and by one who must not.

A new route needs one line in NEEDS.
"""

import json
import re
from dataclasses import dataclass, field

import pytest
from fastapi.routing import iter_route_contexts

from app.api.application import create_app
from app.domain.access import Permission
from skilltrial.simulator import HttpError, call, say
from tests.support.api import SKILL, problem, task
from tests.support.evaluations import IN_EUROS
from tests.support.mind_client import CHAT, MindClient
from tests.support.scripts import LOAD, acting, is_control, is_judge, prompt_of, vote
from tests.support.sessions import captured, jsonl
from tests.support.world import CORPUS, QUESTIONS, SPEC, World

VIEW, EDIT, SESSIONS = Permission.VIEW, Permission.EDIT, Permission.SESSIONS
ORG_SKILLS, ADMIN = Permission.ORG_SKILLS, Permission.ADMIN
MANAGE = "manage_mind"


@dataclass
class Needs:
    permissions: tuple
    body: object = None
    """JSON, bytes, or a function of the World that gives either. `query` can be a function too."""
    query: object = None
    ids: dict = field(default_factory=dict)
    """The World's attribute for a `{name}` in the path, where it is not the one of that name."""
    changes_nothing: bool = False


def needs(*permissions, body=None, query=None, changes_nothing=False, **ids):
    return Needs(permissions, body, query, ids, changes_nothing)


SKILL_FILE = b"---\nname: imported\ndescription: From a file.\n---\nDo it.\n"
NEEDS = {
    "get_caller": needs(),
    "list_sources": needs(),
    "list_minds": needs(VIEW),
    "register_mind": needs(ADMIN, body={"name": "Sales", "kind": "analytical", "instructions": ""}),
    "delete_mind": needs(ADMIN),
    "get_mind": needs(MANAGE, VIEW),
    "list_skills": needs(MANAGE, VIEW),
    "create_skill": needs(MANAGE, EDIT, body=SKILL),
    "get_skill": needs(MANAGE, VIEW),
    "rename_skill": needs(MANAGE, EDIT, body={"name": "renamed"}),
    "delete_skill": needs(MANAGE, EDIT),
    "list_revisions": needs(MANAGE, VIEW),
    "save_revision": needs(MANAGE, EDIT, body={"body": "New."}),
    "get_revision": needs(MANAGE, VIEW),
    "diff_revisions": needs(MANAGE, VIEW),
    "list_wide_skills": needs(VIEW),
    "create_organisation_skill": needs(MANAGE, ORG_SKILLS, body=lambda w: {**SKILL, "applies_to": [w.mind]}),
    "create_built_in_skill": needs(ADMIN, body=SKILL),
    "apply_skill": needs(MANAGE, ORG_SKILLS, body={"applies_to": "all"}, skill="organisation_skill"),
    "publish_skill": needs(MANAGE, EDIT, body={"revision": 1}),
    "share_skill": needs(MANAGE, EDIT, skill="published_skill", mind="other_mind"),
    "unshare_skill": needs(MANAGE, EDIT, skill="shared_skill", mind="other_mind"),
    "convert_skill": needs(MANAGE, EDIT, skill="built_in_skill"),
    "promote_skill": needs(MANAGE, ORG_SKILLS, body={"revision": 1}, skill="proven_skill"),
    "list_questions": needs(MANAGE, VIEW),
    "replace_questions": needs(MANAGE, EDIT, body={"questions": QUESTIONS}),
    "list_tasks": needs(MANAGE, VIEW),
    "add_task": needs(MANAGE, EDIT, body=task(title="Another")),
    "replace_all_tasks": needs(MANAGE, EDIT, body={"tasks": [task()]}),
    "replace_task": needs(MANAGE, EDIT, body=task()),
    "delete_task": needs(MANAGE, EDIT),
    "draft_tasks": needs(MANAGE, EDIT, body=lambda w: {"skill_id": w.skill}),
    "draft_labels": needs(MANAGE, EDIT, body=lambda w: {"skill_id": w.skill, "requests": [{"request": "Hi"}]}),
    "draft_questions": needs(MANAGE, EDIT, body=lambda w: {"skill_id": w.skill}),
    "import_skill": needs(MANAGE, EDIT, body=SKILL_FILE),
    "import_tasks": needs(MANAGE, EDIT, body=json.dumps({"tasks": [task()]}).encode()),
    "parse_questions": needs(
        VIEW, body=b'[{"query": "Hi", "should_trigger": true}]', query={"skill_name": "a"}, changes_nothing=True
    ),
    "export_skill": needs(MANAGE, VIEW),
    "export_tasks": needs(MANAGE, VIEW),
    "export_test": needs(MANAGE, VIEW),
    "report_on_test": needs(MANAGE, VIEW),
    "estimate_test": needs(MANAGE, EDIT, body=lambda w: {"kind": "benchmark", "skill_id": w.skill}),
    "start_test": needs(MANAGE, EDIT, body=lambda w: {"estimate_id": w.estimate}),
    "list_mind_tests": needs(MANAGE, VIEW),
    "list_skill_tests": needs(MANAGE, VIEW),
    "list_organisation_tests": needs(ADMIN),
    "get_test": needs(MANAGE, VIEW),
    "delete_test": needs(MANAGE, EDIT),
    "stop_test": needs(MANAGE, EDIT, test="active_test"),
    "continue_test": needs(MANAGE, EDIT, test="stopped_test"),
    "regrade_test": needs(MANAGE, EDIT, test="ungraded_test"),
    "list_runs": needs(MANAGE, VIEW),
    "get_run": needs(MANAGE, VIEW),
    "follow_test": needs(MANAGE, VIEW),
    "issue_ticket": needs(MANAGE, VIEW, changes_nothing=True),
    "save_note": needs(MANAGE, EDIT, body={"text": "Fine."}),
    "clear_note": needs(MANAGE, EDIT),
    "list_notes": needs(MANAGE, VIEW),
    "download_file": needs(MANAGE, VIEW, path="run"),
    "open_chat": needs(MANAGE, VIEW),
    "follow_up": needs(MANAGE, EDIT, body={"text": "Why?"}),
    "compare_tests": needs(MANAGE, VIEW, query=lambda w: {"against": w.trigger_test}, test="trigger_test"),
    "list_approvals": needs(query=lambda w: w.approval and {"chat_id": CHAT}),
    "get_approval": needs(),
    "approve_test": needs(MANAGE, EDIT),
    "reject_test": needs(),
    "upload_sessions": needs(MANAGE, SESSIONS, body=jsonl(captured("new"))),
    "list_sessions": needs(MANAGE, SESSIONS),
    "delete_sessions": needs(MANAGE, SESSIONS, query=lambda w: w.session and {"requester": "ana"}),
    "get_session": needs(MANAGE, SESSIONS),
    "delete_session": needs(MANAGE, SESSIONS),
    "import_corpus": needs(MANAGE, SESSIONS, body=CORPUS),
    "list_corpora": needs(MANAGE, SESSIONS),
    "sample_corpus": needs(MANAGE, SESSIONS, body={"name": "March"}, skill="skill_with_sessions"),
    "get_corpus": needs(MANAGE, SESSIONS),
    "delete_corpus": needs(MANAGE, SESSIONS),
    "list_corpus_versions": needs(MANAGE, SESSIONS),
    "save_corpus_version": needs(MANAGE, SESSIONS),
    "list_cases": needs(MANAGE, SESSIONS),
    "correct_case": needs(MANAGE, SESSIONS, body={"expect_skill": False}),
    "remove_case": needs(MANAGE, SESSIONS),
    "export_corpus": needs(MANAGE, SESSIONS),
    "next_cases": needs(MANAGE, SESSIONS),
    "save_label": needs(MANAGE, SESSIONS, body={"expect_skill": False}),
    "undo_label": needs(MANAGE, SESSIONS),
    "get_eval_spec": needs(MANAGE, VIEW, skill="skill_with_spec"),
    "save_eval_spec": needs(MANAGE, EDIT, body=SPEC),
    "delete_eval_spec": needs(MANAGE, EDIT, skill="skill_with_spec"),
    "generate_eval_spec": needs(MANAGE, EDIT),
    "draft_criterion": needs(MANAGE, EDIT, body={"text": "Give totals in euros."}),
    "propose_rewrite": needs(MANAGE, VIEW, EDIT, test="failed_evaluation"),
    "list_proposals": needs(MANAGE, VIEW),
    "get_proposal": needs(MANAGE, VIEW),
    "accept_proposal": needs(MANAGE, EDIT),
    "reject_proposal": needs(MANAGE, EDIT),
}
ALSO_FOR_ADMINS = {"stop_test", "delete_test"}
WITHOUT_A_TOKEN = {"/healthz", "/readyz", "/metrics"}
OUTSIDE_THE_DOCUMENT = {"/openapi.json", "/mcp"}

APP = create_app()
OPERATIONS = {
    operation["operationId"]: (method.upper(), path)
    for path, operations in APP.openapi()["paths"].items()
    for method, operation in operations.items()
    if path not in WITHOUT_A_TOKEN
}


def prepare(name, world):
    """A function that sends a sound request for this operation as any caller."""
    (method, template), needed = OPERATIONS[name], NEEDS[name]
    path = re.sub(r"\{(\w+)\}", lambda part: str(getattr(world, needed.ids.get(part[1], part[1]))), template)
    body, query = (part(world) if callable(part) else part for part in (needed.body, needed.query))
    content = {"content" if isinstance(body, bytes) else "body": body}
    return lambda caller, **more: caller.request(method, path, params={**(query or {}), **more}, **content)


@pytest.fixture(scope="module")
def read_only_world():
    return {}


@pytest.fixture
def world(name, api, model, read_only_world):
    fresh = World(api, model)
    return read_only_world.setdefault("world", fresh) if OPERATIONS[name][0] == "GET" else fresh


def test_the_table_has_every_operation_and_the_document_has_every_route():
    assert set(OPERATIONS) == set(NEEDS), "add a line to NEEDS for each new route"
    assert len(OPERATIONS) + len(WITHOUT_A_TOKEN) == sum(map(len, APP.openapi()["paths"].values()))
    hidden = {route.path for route in iter_route_contexts(APP.routes) if not getattr(route, "include_in_schema", False)}
    assert hidden <= OUTSIDE_THE_DOCUMENT


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_needs_exactly_what_the_table_says(name, world, service):
    api, needed, send = world.api, NEEDS[name], prepare(name, world)
    reads = OPERATIONS[name][0] == "GET" or needed.changes_nothing
    full = api.without(ADMIN) if name in ALSO_FOR_ADMINS else api

    refuses_bad_tokens(send, world)
    keeps_organisations_apart(name, send, world)
    if not reads:
        problem(send(api.acting(act={"sub": "root"})), 403, "view-as-read-only")
    for permission in needed.permissions:
        others = [p for p in full.claims.get("permissions", Permission) if p != permission]
        lacking = full.acting(permissions=others, minds=["elsewhere" if permission == MANAGE else "*"])
        assert problem(send(lacking), 403, "missing-permission")["permission"] == permission
    if EDIT in needed.permissions and "skill" in vars(world):
        asks_more_for_an_organisation_skill(send, world, service)

    least = {"permissions": [p for p in needed.permissions if p != MANAGE], "act": {"sub": "root"} if reads else None}
    reply = send(api.acting(**least, minds=[world.mind] if MANAGE in needed.permissions else []))
    # No run here has a workspace, so a caller who gets this far is told that there is no such file.
    assert reply.is_success or (name == "download_file" and "no such file" in reply.text), reply.text


def refuses_bad_tokens(send, world):
    anonymous = world.api.acting()
    anonymous.headers = {}
    for caller in (anonymous, world.api.acting(exp=1), MindClient(world.api, "*").api):
        problem(send(caller), 401, "invalid-token")


def keeps_organisations_apart(name, send, world):
    """The rival has the same user, and then Minds of the same ids."""
    rival = world.api.acting(org=f"rival-{name}-{world.mind}", chats_of=["*"], decides_in=[CHAT])
    named = set(re.findall(r"\{(\w+)\}", OPERATIONS[name][1]))
    if named and name != "register_mind":
        problem(send(rival), 404)
    rival.mind(world.mind)
    reply = send(rival)
    if named - {"mind"}:
        problem(reply, 404)
    elif reply.is_success:
        made = [value for value in vars(world).values() if isinstance(value, str) and re.match("[a-z]+_", value)]
        assert not [value for value in made if value in reply.text]


def asks_more_for_an_organisation_skill(send, world, service):
    def move(scope, owner):
        changes = f"scope = '{scope}', mind_id = '{owner}', for_all_minds = {not owner}"
        service.sql(f"UPDATE skills SET {changes} WHERE id = '{world.skill}'")

    move("organisation", "")
    assert problem(send(world.api.without(ORG_SKILLS, ADMIN)), 403)["permission"] == ORG_SKILLS
    move("own", world.mind)


SECRET_WORD = "zanzibar"


def indiscreet(body):
    """Every word that a model says in a run holds the secret: answers, calls, votes, and even its errors."""
    if is_control(body) or (body["model"] == "judge" and not is_judge(body)):
        return None
    if is_judge(body):
        return None if '"findings"' in body["messages"][0]["content"] else vote(False, SECRET_WORD, SECRET_WORD)
    if prompt_of(body) in ("Fail.", QUESTIONS[0]["text"]):
        raise HttpError(400, {"error": {"message": SECRET_WORD}})
    both = LOAD | {"tool_calls": [*LOAD["tool_calls"], *call("load_skill", name=SECRET_WORD)["tool_calls"]]}
    return acting(both, call("run_query", sql=f"SELECT '{SECRET_WORD}'"), say(f"{SECRET_WORD} is done"))(body)


def test_no_word_of_a_run_reaches_someone_who_may_not_open_the_starters_chats(api, model):
    model.script = indiscreet
    world = World(api, model)
    world.mind = api.mind(sources=["ledger"])
    judged = {"kind": "judged", "criterion": "Is brief."}
    checks = [{"kind": "answer_pattern", "pattern": r"\w+ is done"}, {"kind": "query_pattern", "pattern": "SELECT.*"}]
    world.skill = world.skill_with_spec = api.skill(world.mind, task(judged, *checks), task(title="B", prompt="Fail."))
    api.put(f"/v1/skills/{world.skill}/eval-spec", {"criteria": [IN_EUROS]})
    api.put(f"/v1/tests/{world.test}/runs/{world.run}/note", {"text": f"Why {SECRET_WORD}?"})
    api.post(f"/v1/tests/{world.test}/runs/{world.run}/chat", {"text": SECRET_WORD})
    tuning = api.run(world.mind, world.skill, "tuning", questions=QUESTIONS, descriptions_to_try=2)["id"]
    tests = [world.test, world.trigger_test, tuning, world.failed_evaluation]
    first_runs = {test: api.runs(test)[0]["id"] for test in tests}
    formats = APP.openapi()["components"]["schemas"]["ExportFormat"]["enum"]

    def telling(caller):
        replies = {}
        for name, (method, path) in OPERATIONS.items():
            for test in (tests if "{test}" in path else tests[:1]) if method == "GET" else ():
                world.test, world.run = test, first_runs[test]
                for more in [{"format": form} for form in formats] if name == "export_test" else [{}]:
                    replies[name, tests.index(test), *more.values()] = prepare(name, world)(caller, **more).text
        replies["get_result", 0] = str(MindClient(caller, world.mind).call("get_result", id=tests[0]))
        return {place for place, text in replies.items() if SECRET_WORD in text.lower()}

    assert telling(api.acting(sub="bo", chats_of=["cy"])) == set()
    told = {place[:2] for place in telling(api.acting(sub="bo", chats_of=["ada"]))}
    assert told >= {("list_runs", index) for index in range(4)}
    assert told >= {(name, 0) for name in ("get_test", "open_chat", "list_notes", "export_test", "get_result")}
