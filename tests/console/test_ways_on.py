"""Places where a person could be stuck, or misled. Each says what happened, and offers a way on."""

import json
import re

from skilltrial.simulator import say
from tests.console.browsing import ask_from_a_chat, visit
from tests.support.api import SKILL, task
from tests.support.evaluations import criterion, skill_with_spec
from tests.support.scripts import LOAD, acting
from tests.support.sessions import captured, jsonl, upload
from tests.support.triggers import questions, routing


def reason_for(api, path, button):
    """Why the button is greyed out."""
    return re.search(rf'aria-disabled="true" title="([^"]*)">{button}', visit(api, path).text)[1]


def test_real_traffic_with_repeated_and_disputed_requests_goes_from_sampling_to_a_test(person, new_person, api):
    mind, requests = api.mind(), ["Close March", "Close March", "Revenue for May", "Tell a joke"]
    pages = f"/minds/{mind}/skills/{api.skill(mind)}"
    upload(api, mind, *(captured(f"s{number}", request) for number, request in enumerate(requests)))
    person.page.goto(f"{pages}/corpora")
    person.fill(Name="March")
    person.open("Sample")
    page, bo = person.page.url, api.acting(sub="bo")
    corpus = f"/v1/corpora/{page.rpartition('/')[2]}"
    cases = bo.get(f"{corpus}/queue")["items"]
    odd = next(case for case in cases if case["request"] == "Close March")
    wanted = [case is not odd and case["request"] != "Tell a joke" for case in cases]
    for case, label in zip(cases, wanted, strict=True):
        disputes = case["request"] == "Revenue for May"
        bo.put(f"{corpus}/labels/{case['id']}", {"expect_skill": label != disputes, "note": "That is sales" * disputes})

    person.open("Label 4 cases")
    for number, label in enumerate(wanted, 1):
        person.page.get_by_role("button", name="Should load" if label else "Should not load").click()
        person.sees(f"{number} labelled")
        if number == 1:
            person.page.get_by_role("button", name="Should load").dispatch_event("click", {"detail": 2})
            assert person.page.locator("[aria-busy]").count() == 0
    person.open("Save a version")
    person.sees("A labeller who chose “Should not load” wrote: That is sales")

    third = new_person(api.acting(sub="cy"))
    third.page.goto(f"{page}/label")
    (disputed,) = api.acting(sub="di").get(f"{corpus}/queue")["items"]
    api.acting(sub="di").put(f"{corpus}/labels/{disputed['id']}", {"expect_skill": True})
    third.press("Should load")
    third.sees("your label was not needed")
    third.open("Save a version")

    person.page.goto(page)
    person.open("Use in a trigger test")
    person.press("Run a trigger test")
    person.sees("Corpus March, version 3: 2 cases. Left out as repeats of one request with opposite labels: 2.")
    person.page.goto(page)
    person.open("correct or remove them")
    wrong = person.page.locator(".entry").filter(has=person.page.locator(".badge", has_text="Should not load"))
    wrong.locator("summary").click()
    person.press("Remove the case")
    person.confirm("Remove the case")
    person.sees("There are no such cases")
    person.open("Use in a trigger test")
    person.start("Run a trigger test")
    person.sees("Corpus March, version 4: 3 cases.")


def test_an_import_asks_before_it_replaces_and_lists_what_it_trims(person, api):
    mind = api.mind()
    skill = api.skill(mind)
    first = jsonl({"id": "a", "request": "Hi", "expect_skill": True, "model_labelled": True, "note": "A hunch"})
    corpus = api.post(f"/v1/skills/{skill}/corpora", content=first)["id"]
    assert ["A hunch" in visit(api, f"/corpora/{corpus}?blind={blind}").text for blind in (1, 0)] == [False, True]
    person.page.goto(f"/minds/{mind}/skills/{skill}/corpora")
    person.upload("Corpus file", "corpus.jsonl", jsonl({"id": "b", "request": "Other"}))
    person.press("Import")
    person.sees("The skill has a corpus of this name")
    assert api.get(f"/v1/corpora/{corpus}")["version"] == 1
    person.confirm("Replace")
    person.sees("corpus is at version 2")

    judged = [{"kind": "judged", "criterion": f"Rule {number}"} for number in range(4)]
    person.page.goto(f"/minds/{mind}/skills/{skill}/tasks")
    person.upload("Tasks file", "tasks.json", json.dumps({"tasks": [task(*judged)]}).encode())
    person.open("Import")
    person.sees('Left out "Rule 3"')

    person.open("Trigger test")
    person.upload("Add questions from a file", "q.csv", b"query,should_trigger\nOne,yes\nTwo,no\n")
    person.page.get_by_label("Test it on").select_option(index=1)
    for _ in range(2):
        person.press("Add from the file")
        person.sees("questions were added")
        person.page.get_by_label("Dismiss").click()
    person.sees("4 of at most 20")
    with person.page.expect_request("**/drafts/questions*") as drafting:
        person.press("Draft questions")
    assert drafting.value.post_data_json["count"] == 16


def test_running_a_tuning_again_follows_its_seed_and_leaves_the_skills_questions(person, api, model):
    model.script = routing("Use for Sales")
    mind = api.mind()
    skill = api.skill(mind, description="Use for Sales, once the books are closed. " + "Really. " * 70)
    asked = questions(["Sales in March", "Sales by region", "Sales against last year"], ["Fly", "Joke", "Reset it"])
    api.put(f"/v1/skills/{skill}/questions", {"questions": asked[:1]})
    test = api.run(mind, skill, "tuning", questions=asked, seed=7, descriptions_to_try=2)
    offered = re.findall(r'data-use="&#34;(.*?)&#34;"', visit(api, f"/tests/{test['id']}").text)
    assert offered == [each["description"] for each in test["result"]["descriptions"][1:]]

    other = api.run(mind, skill, "trigger", questions=asked)["id"]
    compared = visit(api, f"/tests/{test['id']}/comparison?against={other}").text
    assert re.search("Before: .*Trigger test of revision 1, by ada .*After: .*Tuning of revision 1", compared)

    person.page.goto(f"/tests/{test['id']}")
    person.open("Run again")
    with person.page.expect_request("**/estimates*") as estimating:
        person.press("Tune the description")
    assert (estimating.value.post_data_json["seed"], estimating.value.post_data_json["questions"]) == (7, asked)
    person.page.goto(f"/minds/{mind}/skills/{skill}/trigger")
    person.sees("1 of at most 20")


def test_shared_and_promoted_skills_have_their_pages(person, api, model):
    model.script = acting(LOAD, say("done"))
    owner, receiver = api.mind(), api.mind(name="Sales")
    skill = api.skill(owner, task())
    api.run(owner, skill)
    api.post(f"/v1/skills/{skill}/publish", {"revision": 1})
    api.put(f"/v1/skills/{skill}/shares/{receiver}")
    assert "End the share" in visit(api.acting(minds=[receiver]), f"/minds/{receiver}/skills/{skill}/sharing").text
    person.page.goto(f"/minds/{receiver}/skills/{skill}")
    person.fill(**{"Name of the copy": "our-close"})
    person.open("Convert to a local copy")
    person.sees("our-close is now this Mind’s own")

    api.put(f"/v1/skills/{skill}/shares/{receiver}")
    person.page.goto(f"/minds/{owner}/skills/{skill}/sharing")
    person.page.get_by_label("Applies to").select_option(label="Some Minds")
    person.page.locator("select[multiple]").select_option(label="Sales")
    person.press("Promote revision 1")
    person.sees("Its shares with other Minds end")
    person.confirm("Promote")
    person.open(SKILL["name"])
    person.holds("Body", SKILL["body"])
    person.open("Sharing")
    api.put(f"/v1/skills/{skill}/applies-to", {"applies_to": [owner, receiver]})
    person.press("Save")
    person.sees("has changed, so nothing was saved")
    listed = visit(api.acting(minds=[], permissions=["platform.admin"]), "/tests").text
    assert ("Benchmark of monthly-close" in listed, 'href="/tests/' in listed) == (True, False)

    person.page.goto("/new-mind")
    person.fill(Name="Mirror", Id="cli.mirror")
    assert person.field("Id").evaluate("field => field.validity.patternMismatch")


def test_a_chat_that_is_reloaded_while_it_answers_shows_the_answer_and_takes_the_next_message(person, api, model):
    test = api.benchmark(task())["id"]
    person.page.goto(f"/tests/{test}/runs/{api.runs(test)[0]['id']}")
    model.script = lambda body: say("Because of the rules.")
    model.hold()
    person.fill(**{"Ask the agent": "Why?"})
    person.press("Send")
    model.wait_until_parked(1)
    person.page.on("dialog", lambda dialog: dialog.accept())
    person.page.reload()
    person.sees("The agent is answering")
    model.release()
    person.sees("Because of the rules.")
    assert person.page.get_by_role("button", name="Send").is_enabled()


def test_what_can_only_fail_is_greyed_out_or_not_linked(api):
    mind, skill = skill_with_spec(api, criterion("euros", met=False))
    pages, test = f"/minds/{mind}/skills/{skill}", api.run(mind, skill, "evaluation")["id"]
    assert reason_for(api, f"{pages}/tasks", "Run a benchmark") == "Add a task first."
    api.post(f"/v1/tests/{test}/proposals")
    api.post(f"/v1/skills/{skill}/revisions", {"body": "Newer."})
    assert "has changed since revision 1" in reason_for(api, f"/tests/{test}", "Propose an improvement")
    api.delete(f"/v1/tests/{test}")
    assert f"/tests/{test}" not in visit(api, f"{pages}/improvements").text

    approval = ask_from_a_chat(api, mind, skill, tasks=[task()])
    api.delete(f"/v1/skills/{skill}")
    assert "has been deleted" in reason_for(api, approval, "Approve and start")
