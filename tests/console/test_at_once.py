"""Two people, or one person in two tabs, change the same thing. Nobody's words are lost unseen."""

import json

from tests.support.api import SKILL, task
from tests.support.evaluations import criterion
from tests.support.sessions import jsonl


def open_both(pair, path):
    for person in pair:
        person.page.goto(path)


def changes_shown(person):
    return person.page.locator(".changes").inner_text()


def test_the_second_to_save_keeps_their_words_and_is_shown_the_first_change(person, api):
    """In two tabs, which share their drafts and so have more to get wrong than two people."""
    pair = first, second = person, person.new_tab()
    mind = api.mind()
    skill = api.skill(mind, task())
    route, pages = f"/v1/skills/{skill}", f"/minds/{mind}/skills/{skill}"
    api.put(f"{route}/eval-spec", {"criteria": [criterion("posted")]})
    corpus = api.post(f"{route}/corpora", content=jsonl({"id": "a", "request": "Hi", "expect_skill": True}))["id"]
    test, saved = api.run(mind, skill)["id"], api.get(f"{route}/tasks")["items"][0]["id"]
    added = lambda who: {"Criterion": f"{who} says", "Rule id": who}  # noqa: E731
    for page, opener, save, by_first, by_second, stored in [
        (
            f"/minds/{mind}/settings",
            None,
            "Save",
            {"Name": "Ada says"},
            {"Instructions": "Bo says"},
            f"/v1/minds/{mind}",
        ),
        (
            f"{pages}/tasks/{saved}",
            None,
            "Save the task",
            {"Title": "Ada says"},
            {"Prompt": "Bo says"},
            f"{route}/tasks",
        ),
        (f"{pages}/evaluation", "+ Criterion", "Save the spec", added("Ada"), added("Bo"), f"{route}/eval-spec"),
        (f"/tests/{test}/review/0", "Add a note", "Save the note", {"Note": "Ada says"}, {"Note": "Bo says"}, None),
        (f"/corpora/{corpus}", "Correct or", "Save the label", {"Note": "Ada says"}, {"Note": "Bo says"}, None),
        (pages, None, "Rename", {"Name": "Ada says"}, {"Name": "Bo says"}, None),
    ]:
        open_both(pair, page)
        for person, words in ((first, by_first), (second, by_second)):
            if opener:
                person.press(opener)
            person.fill(**words)
        first.press(save)
        first.page.locator("#news .message").wait_for()
        second.press(save)
        assert "Ada says" in changes_shown(second), page
        assert "Bo says" in second.page.evaluate("[...document.querySelectorAll('.control')].map(each => each.value)")
        second.press(save)
        second.page.locator("#news .message").wait_for()
        if stored:
            assert all(words in json.dumps(api.get(stored)) for words in ("Ada says", "Bo says")), page

    open_both(pair, "/new-mind")
    first.fill(Name="Sales", Instructions="Ada says")
    second.fill(Name="Sales", Instructions="Bo says")
    first.open("Create the Mind")
    second.press("Create the Mind")
    second.sees("The Mind sales already exists")
    assert (api.get("/v1/minds/sales")["instructions"], second.field("Instructions").input_value()) == (
        "Ada says",
        "Bo says",
    )


def test_two_people_edit_a_skill_and_its_questions_and_nothing_is_reverted(person, new_person, api):
    mind, bo = api.mind(), new_person(api.acting(sub="bo"))
    skill = api.skill(mind, task(), body="One\nTwo\nThree", files={"a.md": "A"})
    route, pages = f"/v1/skills/{skill}", f"/minds/{mind}/skills/{skill}"
    open_both((person, bo), pages)
    person.fill(Body="One, says Ada\nTwo\nThree")
    bo.fill(Body="One\nTwo\nThree, says Bo", Path="renamed.md")
    person.open("Save a revision")
    bo.press("Save a revision")
    assert "+ One, says Ada" in changes_shown(bo)

    api.post(f"{route}/revisions", {"files": {"a.md": "A", "added.md": "New"}})
    bo.open("Test tasks")
    bo.sees("The skill has been saved since you made them")
    bo.open("Editor")
    assert "added.md" in changes_shown(bo)
    bo.open("Save a revision")
    now = api.get(route)
    assert (now["body"], now["files"]) == ("One, says Ada\nTwo\nThree, says Bo", {"renamed.md": "A", "added.md": "New"})
    bo.open("Save a revision")
    bo.sees("Nothing had changed")

    open_both((person, bo), f"{pages}/trigger")
    for each, text in ((person, "Ada asks"), (bo, "Bo asks")):
        each.press("+ Should load")
        each.fill(Question=text)
    person.open("Save the questions")
    bo.press("Save the questions")
    assert "Ada asks · Should load" in changes_shown(bo)
    bo.open("Save the questions")
    assert [question["text"] for question in api.get(f"{route}/questions")["items"]] == ["Bo asks", "Ada asks"]

    person.open("Sharing")
    api.post(f"{route}/revisions", {"body": "Newer"})
    person.press("Publish")
    person.sees("has changed, so nothing was saved")


def test_all_of_a_persons_tabs_show_and_test_the_same_drafts(person, api):
    mind, other, tests = api.mind(), person.new_tab(), person.new_tab()
    skill = api.skill(mind, task())
    pages = f"/minds/{mind}/skills/{skill}"
    open_both((person, other), pages)
    tests.page.goto(f"{pages}/tasks")
    person.fill(Body="From the first tab")
    other.holds("Body", "From the first tab")
    other.fill(Title="From the second tab")
    person.holds("Title", "From the second tab")
    tests.sees("Use my unsaved edits")
    tests.press("Run a benchmark")
    tests.sees("+From the second tab")

    person.open("Save a revision")
    other.page.get_by_text("Unsaved edits", exact=True).wait_for(state="hidden")
    other.page.wait_for_function("() => document.querySelector('[data-keep]').dataset.revision === '2'")
    other.fill(Description=f"{SKILL['description']} Later.")
    other.open("Save a revision")
    now = api.get(f"/v1/skills/{skill}")
    assert (now["revision"], now["title"], now["body"]) == (3, "From the second tab", "From the first tab")

    open_both((person, other), f"{pages}/trigger")
    person.press("+ Should load")
    person.fill(Question="From the first tab")
    other.holds("Question", "From the first tab")
    other.press("+ Should not load")
    other.fill(Question="From the second tab")
    person.sees("2 of at most 20")


def test_unsaved_words_are_not_dropped_without_a_question(person, api):
    mind = api.mind()
    skill = api.skill(mind, task(), task(title="Close April"))
    api.post(f"/v1/skills/{skill}/eval-spec/generate")
    person.page.goto(f"/minds/{mind}/skills/{skill}/evaluation")
    person.fill(Criterion="Typed, and not saved")
    for button in ("Draft it again", "Run an evaluation"):
        person.press(button)
        person.sees("changes that are not saved")
        person.page.get_by_role("button", name="Cancel").press("Enter")
    person.holds("Criterion", "Typed, and not saved")
    # Cancelled and asked again within one frame, so the first question's `close` comes late.
    person.press("Run an evaluation")
    person.page.get_by_role("button", name="Cancel").evaluate(
        "cancel => { cancel.click(); document.activeElement.click(); }"
    )
    person.page.get_by_role("dialog").get_by_role("button", name="Run an evaluation").press("Enter")
    person.confirm("Start")

    person.page.goto(f"/tests/{api.run(mind, skill)['id']}/review/0")
    person.press("Add a note")
    person.page.get_by_role("textbox").press_sequentially("Half")
    with person.page.expect_event("dialog") as asked:
        person.page.once("dialog", lambda dialog: dialog.dismiss())
        person.page.get_by_role("link", name="Next").click(no_wait_after=True)
    assert (asked.value.type, person.page.get_by_role("textbox").input_value()) == ("beforeunload", "Half")
