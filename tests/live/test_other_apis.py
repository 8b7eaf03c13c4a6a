"""Opt-in: an agent on the Messages API and judges on the Responses API, with a crash in the middle of a chat.

It needs a server that speaks both, as llama.cpp does:

TEST_LIVE_BOTH_APIS_URL=http://127.0.0.1:8080 TEST_LIVE_MODEL=… .venv/bin/python -m pytest -s tests/live
"""

import json
import os
import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.api import Api, task
from tests.support.processes import Skilltrial, environment

pytestmark = [
    pytest.mark.skipif("TEST_LIVE_BOTH_APIS_URL" not in os.environ, reason="Set TEST_LIVE_BOTH_APIS_URL."),
    pytest.mark.timeout(3600),
]


def calls_of_unfinished_chats(data_dir):
    """The ids of the tool calls that are saved in chats with no answer yet."""
    with closing(sqlite3.connect(data_dir / "skilltrial.db", timeout=10)) as database:
        steps = database.execute("SELECT position, step FROM steps WHERE key LIKE 'chat/%' ORDER BY key").fetchall()
    last = {position: step["replies"][0] for position, text in steps if "replies" in (step := json.loads(text))}
    return [call["id"] for reply in last.values() if "ending" not in reply for call in reply.get("calls", ())]


def test_a_chat_on_the_messages_api_survives_a_crash_and_is_judged_on_the_responses_api(http, tmp_path):
    url, model = os.environ["TEST_LIVE_BOTH_APIS_URL"], os.environ["TEST_LIVE_MODEL"]
    limits = {"max_model_calls": 2, "max_steps": 3, "max_output_tokens": 200}
    env = environment(
        f"{url}/v1", model=f"anthropic:{model}", judge_model=f"openai:{model}", data_dir=tmp_path, **limits
    )
    env["ANTHROPIC_BASE_URL"] = url
    with Skilltrial("serve", env=env, directory=tmp_path) as doomed:
        api = Api(http, doomed.url)
        # A small model otherwise tends to write its call as text.
        mind = api.mind(
            instructions="Answer in one short sentence. Put each tool call between <tool_call> and </tool_call>."
        )
        asked = task(
            {"kind": "judged", "criterion": "The answer names Tuesday."},
            prompt="Load the skill bins, and tell me when bin day is.",
        )
        skill = api.skill(mind, asked, name="bins", description="Says when bin day is.", body="Bin day is Tuesday.")
        test_id = api.start(mind, skill, token_cap=10**6)
        while not calls_of_unfinished_chats(tmp_path):
            test = api.get(f"/v1/tests/{test_id}")
            assert test["status"] in ("queued", "running"), f"No chat was caught half-way: {test}"
            time.sleep(0.5)
    saved = calls_of_unfinished_chats(tmp_path)

    with Skilltrial("serve", env=env, directory=tmp_path) as server:
        api = Api(http, server.url)
        test, runs = api.wait(test_id), api.runs(test_id)
    print(json.dumps({"test": test, "runs": runs}, indent=1))

    assert (test["status"], test["runs_done"]) == ("finished", 6), test["stop_detail"]
    # Ids are random, so a turn that was asked for again would have new ones.
    assert saved and set(saved) <= {call["id"] for run in runs for call in run["tool_calls"]}
    assert any(check["votes"] for run in runs if not run["ungraded"] for check in run["checks"])
