"""Every page, filled with text that is markup: who may see it, and that the text stays text."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from app.api.application import create_app
from app.console.pages import console
from app.console.rendering import static_files
from app.domain.access import Permission
from skilltrial.simulator import say
from tests.console.browsing import ask_from_a_chat, visit
from tests.support.api import Api, problem, task
from tests.support.evaluations import captured, criterion, upload
from tests.support.scripts import is_judge
from tests.support.sessions import jsonl
from tests.support.triggers import questions

MARKUP = "\"'></textarea></title><img id=injected src=x onerror=alert(1)>"
PRIVATE = "what the agent answered"
OF_NO_MIND = {"/", "/new-mind", "/skills", "/tests"}


@pytest.fixture(scope="module")
def site(http, _shared_service, _served_model):
    """A caller, and the address of each page."""
    api, (model, _) = Api(http, _shared_service.url, org="console", sub=MARKUP), _served_model
    mind = api.mind(name=MARKUP, instructions=MARKUP)
    marked = task({"kind": "judged", "criterion": MARKUP}, title=MARKUP, prompt=MARKUP)
    skill = api.skill(mind, marked, name=MARKUP, title=MARKUP, description=MARKUP, files={"a": MARKUP})
    api.post(f"/v1/skills/{skill}/revisions", {"body": MARKUP})
    api.put(f"/v1/skills/{skill}/eval-spec", {"criteria": [criterion("unmet", met=False)]})
    upload(api, mind, captured(MARKUP, MARKUP))
    corpus = api.post(f"/v1/skills/{skill}/corpora", content=jsonl({"id": MARKUP, "request": MARKUP}))["id"]
    model.script = lambda body: None if is_judge(body) else say(f"{PRIVATE} {MARKUP}")
    benchmark = api.run(mind, skill)["id"]
    trigger = api.run(mind, skill, "trigger", questions=questions([MARKUP], ["Tell a joke"]))["id"]
    model.script = None
    evaluation = api.run(mind, skill, "evaluation")["id"]
    api.post(f"/v1/tests/{evaluation}/proposals")
    run = api.runs(benchmark)[0]["id"]
    api.put(f"/v1/tests/{benchmark}/runs/{run}/note", {"text": f"{PRIVATE} {MARKUP}"})
    ids = {
        "mind": mind,
        "skill": skill,
        "task": api.get(f"/v1/skills/{skill}/tasks")["items"][0]["id"],
        "session:path": MARKUP,
        "test": benchmark,
        "part": "0",
        "run": run,
        "corpus": corpus,
        "approval": ask_from_a_chat(api, mind, skill, draft={"body": f"{MARKUP}!"}).rpartition("/")[2],
    }
    templates = [route.path for route in iter_route_contexts(console().routes) if "GET" in route.methods]
    special = ("/static/{version}/{name}", "/sign-in", "/tests/{test}/comparison")
    paths = [re.sub(r"\{(.*?)\}", lambda name: ids[name[1]], path) for path in templates if path not in special]
    paths += [f"/tests/{test}{page}" for test in (trigger, evaluation) for page in ("", "/review/0")]
    return api, [*paths, f"/tests/{trigger}/comparison?against={trigger}"]


def test_markup_shows_as_text_on_every_page_and_breaks_no_policy(site, person):
    api, paths = site
    person.sign_out()
    person.sign_in(api)
    for path in paths:
        response = person.page.goto(path)
        policy = response.headers["content-security-policy"]
        assert visit(api, path).status_code == 200, path
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        found = person.page.evaluate("[document.querySelector('#injected'), document.body.innerText]")
        assert found[0] is None, path
        assert MARKUP in found[1], path


def test_a_page_is_refused_to_whoever_the_api_refuses(site):
    api, paths = site
    for path in paths:
        assert visit(api.acting(exp=1), path).status_code == 401, path
        if path in OF_NO_MIND:
            continue
        # The asker can always read a request of their own.
        stranger = api.acting(sub="bo", chats_of=["*"])
        refused = [(stranger.acting(org="another"), 404), (stranger.acting(minds=[]), 403)]
        refused.append((stranger.acting(permissions=[]), 403))
        if "/sessions" in path or "/corpora" in path:
            refused.append((stranger.without(Permission.SESSIONS), 403))
        for caller, status in refused:
            page = visit(caller, path)
            assert (page.status_code, "injected" in page.text) == (status, False), (path, caller.claims)


def test_hidden_details_are_on_no_page(site):
    api, paths = site
    shown = [path for path in paths if PRIVATE in visit(api, path).text]
    assert len(shown) == 3
    for path in paths:
        page = visit(api.acting(sub="bo"), path)
        assert page.status_code == (403 if "/approvals" in path else 200), path
        assert PRIVATE not in page.text, path


def test_someone_viewing_as_another_finds_every_change_greyed_out_with_the_reason(site):
    api, paths = site
    changes_nothing = {"Start", "Compare", "Add from the file"}
    greyed = 0
    for path in paths:
        page = visit(api.acting(act={"sub": "root"}), path)
        assert page.status_code == 200, path
        for attributes, label in re.findall(r'<button type="submit"(.*?)>([^<]*)', page.text):
            if label not in changes_nothing:
                assert 'aria-disabled="true" title="Nothing can be changed' in attributes, (path, label)
                greyed += 1
    assert greyed > 20


def test_every_form_names_a_route_that_exists(site):
    api, paths = site
    routes = [*iter_route_contexts(create_app().routes), *iter_route_contexts(console().routes)]
    forms = {
        found
        for path in paths
        for found in re.findall(r'data-method="(\w+)" data-path="(/.*?)"', visit(api, path).text)
    }
    assert len(forms) > 20
    for method, path in forms:
        assert any(method in (route.methods or ()) and route.path_regex.match(path) for route in routes), path


def test_an_unknown_address_is_a_page_for_a_browser_and_a_problem_for_a_client(api):
    for path in ("/nowhere", "/minds/not an id", "/static/0/none.js"):
        page = visit(api, path)
        assert (page.status_code, "There is no page" in page.text) == (404, True), path
    problem(api.request("GET", "/nowhere"), 404)
    problem(visit(api, "/v1/nowhere"), 404)


def test_no_edit_is_offered_that_the_next_command_would_overwrite(api):
    for mind, mirrored in (("cli.monthly-close", True), ("finance", False)):
        at_mind = f"/minds/{api.mind(mind)}"
        at_skill = f"{at_mind}/skills/{api.skill(mind, task())}"
        pages = [at_mind + page for page in ("", "/sessions", "/settings")]
        pages += [at_skill + page for page in ("", "/tasks", "/evaluation", "/sharing")]
        assert {page: "This Mind mirrors" in visit(api, page).text for page in pages} == dict.fromkeys(pages, mirrored)


def test_the_stylesheet_uses_no_colour_that_is_not_defined():
    styles = (static_files()["results.css"] + static_files()["console.css"]).decode()
    assert set(re.findall(r"var\((--[\w-]+)\)", styles)) <= set(re.findall(r"(--[\w-]+):", styles))
