import json
from pathlib import Path

import pytest
import zstandard

from skilltrial.simulator import say
from tests.support.logs import claude_log, codex, codex_command, codex_turn, replied, slash_command, typed, used
from tests.support.scripts import error, refusing
from tests.support.sessions import jsonl

KEY = "sk-" + "a1B2" * 8
SESSIONS = ("sessions", "close", "logs")


@pytest.fixture(autouse=True)
def files(cli):
    Path("close").mkdir()
    Path("close/SKILL.md").write_text("---\nname: close\ndescription: For month end.\n---\nLock the ledger.\n")
    chats = [
        (typed("Month end please"), *used("Skill", skill="books:close"), replied(), typed("Thanks"), replied()),
        (typed(f"Lock March with {KEY}"), *used("Skill", skill="chase"), *used("Write", file_path="march.sql")),
        (typed("Write a poem"), *used("Skill", skill="close")),
        (*slash_command("close"), replied()),
    ]
    Path("logs/project").mkdir(parents=True)
    for number, chat in enumerate(chats):
        Path(f"logs/project/{number}.jsonl").write_bytes(jsonl(*claude_log(*chat, chat=str(number))))
    old = jsonl(codex("session_meta", id="s"), *codex_turn(1, "List files"), *codex_command("ls"))
    Path("logs/old.jsonl.zst").write_bytes(zstandard.compress(old))
    Path("logs/index.json").write_text('{"entries": []}')


def cases(name="corpus.jsonl"):
    return {case["request"]: case for case in map(json.loads, Path(name).read_text().splitlines()[1:])}


def labelling(body):
    requests = json.loads(body["messages"][-1]["content"])["requests"]
    labels = [{"id": r["id"], "reason": "So.", "should_load": r["request"][0] in "LM"} for r in requests]
    return say(json.dumps({"labels": labels}))


def test_logs_are_counted_with_no_server_and_no_model(cli):
    found = cli(*SESSIONS, "--json").json
    counts = {"requests": 6, "loaded": 2, "not_loaded": 2, "commands": 1, "loaded_by_command": 1, "already_loaded": 1}
    assert found.items() >= (counts | {"loaded_instead": {"chase": 1}, "misses": None}).items()
    shown = cli(*SESSIONS)
    assert shown.status == 0 and "2 of 4" in shown.out and "index.json" in shown.err
    assert not Path("data").exists()
    assert cli(*SESSIONS, "--since", "2026-04-01", "--json").json["requests"] == 0
    refused = cli("sessions", "close", "logs/index.json")
    assert refused.status == 2 and "ATIF" in refused.err


def test_a_corpus_is_sampled_by_the_rule_and_keeps_the_labels_that_it_has(cli):
    write = (*SESSIONS, "--corpus", "corpus.jsonl")
    cli(*write, "--arguments-pattern", r"\.sql")
    assert list(cases()) == ["Lock March with [masked]"]
    assert "2 were over the cap" in cli(*write, "--cap", 2).out and len(cases()) == 3
    cli(*write)
    assert (len(cases()), cases()["Thanks"]["turns"][0]["content"]) == (5, "Month end please")

    labelled = Path("corpus.jsonl").read_text().replace('"expect_skill": null', '"expect_skill": false')
    Path("corpus.jsonl").write_text(labelled)
    for options in (["--size", 1], ["--tool", "Skill"], ["--request-pattern", "month"], ["--cap", 0]):
        assert cli(*write, *options).status == 2
    assert cli(*write, "--json").json["false_loads"] and cases()["Thanks"]["expect_skill"] is False


def test_the_model_labels_blind_after_an_estimate_and_a_trigger_test_takes_the_file(remote, model):
    label = (*SESSIONS, "--corpus", "corpus.jsonl", "--label")
    seen = []
    model.script = lambda body: seen.append(json.dumps(body)) or labelling(body)
    unconfirmed = remote(*label)
    assert (unconfirmed.status, "tokens" in unconfirmed.out, seen) == (2, True, [])

    found = remote(*label, "--yes", "--json").json
    assert {case["request"] for case in found["misses"]} == {"Lock March with [masked]", "List files"}
    assert [case["request"] for case in found["false_loads"]] == ["Write a poem"]
    assert all(case["model_labelled"] for case in cases().values())
    assert remote(*label, "--yes").status == 0
    [sent] = seen
    assert not any(word in sent for word in (KEY, "chase", "observed", "books:close"))

    model.script = lambda _: say("No skill needed.")
    ended = remote("trigger", "close", "--questions", "corpus.jsonl", "--yes", "--json")
    test = ended.json
    assert "skilltrial tune close --questions corpus.jsonl" in ended.err
    assert (test["result"]["corpus"]["model_labelled"], test["result"]["descriptions"][0]["recall"]) == (5, 0)


def test_a_model_that_fails_labels_nothing(remote, model):
    model.script = refusing(error(400))
    ended = remote(*SESSIONS, "--corpus", "corpus.jsonl", "--label", "--yes", "--json")
    assert (ended.status, ended.json["misses"]) == (3, None)
    assert {case["expect_skill"] for case in cases().values()} == {None}
