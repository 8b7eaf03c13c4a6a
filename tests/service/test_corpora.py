import json

import pytest

from tests.support.api import problem
from tests.support.sessions import captured, jsonl, tool_use, upload

LOAD = tool_use("load_skill", "Body", name="monthly-close")


@pytest.fixture
def mind(api):
    return api.mind()


@pytest.fixture
def skill(api, mind):
    return api.skill(mind)


def import_corpus(api, skill, *lines, **params):
    return api.post(f"/v1/skills/{skill}/corpora", content=jsonl(*lines), params=params)


def sample(api, skill, name="march", **rule):
    return api.request("POST", f"/v1/skills/{skill}/corpora/sample", {"name": name, "rule": rule})


def label(api, corpus, user, case, expected, **more):
    return api.acting(sub=user).request(
        "PUT", f"/v1/corpora/{corpus}/labels/{case}", {"expect_skill": expected, **more}
    )


def queue(api, corpus, user):
    return [case["id"] for case in api.acting(sub=user).get(f"/v1/corpora/{corpus}/queue")["items"]]


def export(api, corpus, **params):
    return [json.loads(line) for line in api.request("GET", f"/v1/corpora/{corpus}/export", params=params).iter_lines()]


def save(api, corpus):
    return api.post(f"/v1/corpora/{corpus}/versions")


def test_a_sample_is_capped_filtered_repeatable_and_carries_its_rule(api, mind, skill):
    busy = [captured(f"busy-{n}", f"Ticket {n}") for n in range(40)]
    wrote = captured("w", "Add a model", *tool_use("write_file", path="models/a.sql"), requester="bo")
    april = captured("x", "April?", *LOAD, time="2026-04-06T00:00:00Z")
    upload(api, mind, *busy, wrote, april, captured("silent", ""))

    def requests(name, **rule):
        return [case["request"] for case in export(api, sample(api, skill, name, **rule).json()["id"])[1:]]

    [head, *cases] = export(api, sample(api, skill, seed=1).json()["id"])
    sampling = head["corpus"]["sampling"]
    assert (len(cases), sampling["candidates"], sampling["over_cap"], sampling["rule"]["cap"]) == (17, 42, 25, 15)
    assert requests("again", **sampling["rule"]) == [case["request"] for case in cases] != requests("other", seed=2)
    assert requests("period", since="2026-04-01") == ["April?"]
    assert requests("text", request_pattern=r"(?i)\bticket 39") == ["Ticket 39"]
    assert requests("files", tool="write_file", arguments_pattern="models/") == ["Add a model"]
    assert import_corpus(api, skill, head, *cases, name="copy")["sampling"] == sampling

    problem(sample(api, skill), 409, "name-taken")
    problem(sample(api, skill, "a", tool="load_skill"), 422)
    problem(sample(api, skill, "a", arguments_pattern="monthly-close"), 409, "no-sessions")
    assert "own words" in problem(sample(api, skill, "a", request_pattern=r"(?i)\brevenues|x"), 422)["detail"]


def test_no_route_shows_a_labeller_what_the_agent_did_or_the_other_said(api, mind, skill):
    upload(api, mind, captured("s", "How did March go?", *LOAD))
    corpus = sample(api, skill).json()["id"]
    [case] = queue(api, corpus, "bo")

    def seen_by_bo():
        save(api.acting(sub="bo"), corpus)
        paths = ("", "/queue", "/cases", "/export", "/versions")
        return [api.acting(sub="bo").request("GET", f"/v1/corpora/{corpus}{path}").text for path in paths]

    before = seen_by_bo()
    assert not any("true" in text for text in before)
    assert label(api, corpus, "ana", case, True, note="a hint").status_code == 204
    assert seen_by_bo() == before

    def state_after(expected):
        label(api, corpus, "bo", case, expected)
        return [api.acting(sub="bo").get(f"/v1/corpora/{corpus}{path}") for path in ("", "/queue", "/cases")]

    assert state_after(False) == state_after(True)
    save(api, corpus)
    assert export(api, corpus)[1].items() >= {"expect_skill": True, "observed_load": True, "note": "a hint"}.items()
    problem(label(api, corpus, "bo", case, False), 409, "label-saved")


def test_the_queue_shows_earlier_turns_without_their_tool_calls(api, skill):
    line = {"id": "a", "request": "And April?", "note": "yes", "turns": captured("s", "March?", *LOAD)["messages"]}
    [case] = api.get(f"/v1/corpora/{import_corpus(api, skill, line)['id']}/queue")["items"]
    assert case.keys() == {"id", "request", "turns"}
    assert [(turn["text"], turn["calls"]) for turn in case["turns"]] == [("March?", []), ("Well.", [])]


def test_two_label_a_third_settles_and_a_model_stays_out_of_kappa(api, skill):
    corpus = import_corpus(api, skill, *({"id": id, "request": id} for id in "abcde"))["id"]
    for case in "ad":
        assert label(api, corpus, "robot", case, False, by_model=True).status_code == 204
    for case, ana, bo in [("a", True, True), ("b", False, False), ("c", True, False), ("e", True, True)]:
        label(api, corpus, "ana", case, ana)
        label(api, corpus, "bo", case, bo)
    api.acting(sub="bo").delete(f"/v1/corpora/{corpus}/labels/e")
    problem(api.request("DELETE", f"/v1/corpora/{corpus}/labels/e"), 404)
    assert [queue(api, corpus, user) for user in ("ana", "bo", "cy")] == [["d"], ["d", "e"], ["c", "d", "e"]]
    problem(label(api, corpus, "cy", "a", False), 409, "case-labelled")
    assert api.get(f"/v1/corpora/{corpus}")["labelled_since_version"]

    second = save(api, corpus)
    assert second.items() >= {"version": 2, "unsettled": 2, "disputed": 1, "model_labelled": 1}.items()
    assert (second["agreement"]["cases"], second["agreement"]["kappa"]) == (3, 0.4)
    assert [queue(api, corpus, user) for user in ("ana", "cy")] == [["d"], ["c", "d", "e"]]
    label(api, corpus, "cy", "c", False)
    assert save(api, corpus)["agreement"] == second["agreement"]
    assert save(api, corpus)["version"] == 3

    for version, expected in [(2, None), (3, False)]:
        [disputed] = api.get(f"/v1/corpora/{corpus}/cases", version=version, show="disputed")["items"]
        assert (disputed["id"], disputed["expect_skill"]) == ("c", expected)


def test_kappa_heads_an_export_that_imports_to_the_same_bytes(api, skill):
    pairs = [(True, True)] * 202 + [(False, False)] * 19 + [(True, False)] * 10 + [(False, True)] * 9
    corpus = import_corpus(api, skill, *({"request": f"r{n}", "labels": p} for n, p in enumerate(pairs)))["id"]
    text = api.request("GET", f"/v1/corpora/{corpus}/export").content
    assert text.startswith(b'{"corpus": {"agreement": {"kappa": 0.62')
    for into in (skill, api.skill(api.mind())):
        again = api.post(f"/v1/skills/{into}/corpora", content=text)
        assert (again["version"], again["unsettled"], again["notes"]) == (1, 19, [])
        assert api.request("GET", f"/v1/corpora/{again['id']}/export").content == text


def test_importing_again_adds_a_version_and_keeps_peoples_labels(api, skill):
    lines = [{"id": id, "request": id} for id in "abcd"]
    corpus = import_corpus(api, skill, *lines)["id"]
    for user, case in [("ana", "a"), ("bo", "a"), ("ana", "b"), ("ana", "c")]:
        label(api, corpus, user, case, True)
    guessed = lines[0] | {"expect_skill": False, "model_labelled": True}
    again = import_corpus(api, skill, guessed, lines[1], {"id": "c", "request": "Reworded"})
    assert (again["id"], again["version"], again["should_load"], again["model_labelled"]) == (corpus, 3, 1, 0)
    assert again["notes"][0].endswith("2 earlier cases")
    assert [queue(api, corpus, user) for user in ("ana", "bo")] == [["c"], ["b", "c"]]
    assert [case["request"] for case in export(api, corpus, version=1)[1:]] == list("abcd")

    problem(api.request("POST", f"/v1/skills/{skill}/corpora", content=jsonl(lines[0], {})), 422)
    assert [found["version"] for found in api.get(f"/v1/skills/{skill}/corpora")["items"]] == [3]
    api.delete(f"/v1/corpora/{corpus}")
    assert api.get(f"/v1/skills/{skill}/corpora")["items"] == []


def test_a_file_whose_name_cannot_name_a_corpus_needs_a_name(api, skill):
    def send(**params):
        return api.request("POST", f"/v1/skills/{skill}/corpora", content=jsonl({"request": "Hi"}), params=params)

    too_long = "é" * 301 + ".jsonl"
    assert "at most 300 characters" in problem(send(filename=too_long), 422)["detail"]
    assert problem(send(filename="a\0.jsonl"), 422)["errors"][0]["field"] == "filename"
    assert send(filename=too_long, name="march").json()["name"] == "march"


@pytest.mark.parametrize(
    "time", ["9998-12-31T23:59:59-23:59", "1971-01-01T00:00:00+01:00", "0001-01-01T00:00:00+23:59"]
)
def test_a_time_must_be_in_range_in_utc(api, skill, time):
    assert "between the years" in problem(sample(api, skill, since=time), 422)["detail"]
