"""The model that all tools are measured against. It does as little as it can, so that they are what is timed.

POST /v1/chat/completions  a model whose name holds "judge" grades, and any other is the scripted agent
POST /v1/responses         the same through OpenAI's Responses API
POST /reset                takes the arguments of `Mock`, and clears the counts
GET  /counts               what was served since then
"""

import asyncio
import re
import socket
import sys
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import uvloop
from aiohttp import web
from pydantic_core import from_json, to_json

from benchmarks.bill import CHARACTERS_A_TOKEN, PromptCache, price
from benchmarks.workload import ASKS_FOR_EVIDENCE, SKILL

Json = dict[str, Any]

QUERY = "SELECT region, month, SUM(net) AS net FROM ledger GROUP BY 1, 2"
FIGURE = "Net revenue for the month was 4,210 thousand"
ANSWER = (
    f"{FIGURE}, which is up six percent on the previous month and slightly ahead of plan. I followed the "
    "monthly close procedure, queried the ledger for posted entries only, and left out intercompany transfers "
    "and voided invoices. The northern region contributed the largest share, helped by two renewals that were "
    "signed late in the period, while the western region fell back because of a single large refund. Accruals "
    "are included at their approved amounts, and every foreign currency entry is converted at the closing "
    "rate. The ledger total agrees with the billing system to within rounding, so no adjustment is needed "
    "before sign off. Three invoices are still waiting for approval and are not counted here; together they "
    "would add less than one percent. As a next step, ask the controller to review the western refund and "
    "then lock the period so that the figures cannot change again."
)
# Every judge writes the same words: a reason and a quote, in two fields or in one.
REASON = "The answer meets the criterion, and says so in plain words."
QUOTING_REASON = f'{REASON} "{FIGURE}"'
_CRITERION = re.compile(r'<criterion id="(\d+)">([^<]*)')
_NO_N = {"message": "Unsupported parameter: 'n' is not supported with this model.", "param": "n"}


@dataclass
class Mock:
    latency: float = 0
    takes_n: bool = False
    paragraphs: int = 1
    queries: bool = True
    billed: bool = False
    """It keeps a prompt cache and a bill, and loads the skill only where it is listed."""
    counts: Counter[str] = field(default_factory=Counter)
    bill: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    first_call: float | None = None
    _in_flight: int = 0
    _cache: PromptCache = field(default_factory=PromptCache)

    async def complete(self, body: Json, raw: bytes) -> Json:
        self.first_call = self.first_call or time.time()
        if (body.get("n") or 1) > 1 and not self.takes_n:
            self.counts["refused"] += 1
            raise web.HTTPBadRequest(text=to_json({"error": _NO_N}).decode(), content_type="application/json")
        prompt = _prompt(body) if self.billed else ""
        cached = self._cache.cached_tokens(body["model"], prompt)
        self._in_flight += 1
        self.counts["peak"] = max(self.counts["peak"], self._in_flight)
        try:
            if self.latency:
                await asyncio.sleep(self.latency)
        finally:
            self._in_flight -= 1
        judging = "judge" in body["model"]
        messages = [(self._judge if judging else self._agent)(body, raw) for _ in range(body.get("n") or 1)]
        self.counts.update(calls=1, judge_bytes=len(raw) * judging)
        read, written = (
            len(prompt or raw) // CHARACTERS_A_TOKEN,
            len("".join(map(_words, messages))) // CHARACTERS_A_TOKEN,
        )
        if self.billed:
            self._cache.add(body["model"], prompt)
            self.bill["judge_input_bill" if judging else "agent_bill"] += price(read, cached, 0)
            self.bill["judge_output_bill" if judging else "agent_bill"] += price(0, 0, written)
        return _completion(body["model"], messages, read, cached, written)

    def _agent(self, body: Json, raw: bytes) -> Json:
        messages = body["messages"]
        results = [message for message in messages if message["role"] == "tool"]
        self.counts["runs"] += not results
        if not results and "close" not in str(messages[-1]["content"]):
            return _text("That needs no skill: here is a short direct answer.")
        loads = not self.billed or SKILL in str(messages[0]["content"])
        steps = [("load_skill", {"name": SKILL})] * loads + [("run_query", {"sql": QUERY})] * self.queries
        if len(results) < len(steps):
            return _call(f"call_{self.counts['calls']}_{self.counts['runs']}", *steps[len(results)])
        if self.queries and "region-29" not in str(results[-1]["content"]):
            return _text("The query did not give the ledger's rows.")
        # Real answers differ from their first words, so no two runs can share a vote or a cached prompt.
        self.counts["answers"] += 1
        return _text(f"Report {self.counts['answers']:06d}. " + "\n\n".join([ANSWER] * self.paragraphs))

    def _judge(self, body: Json, raw: bytes) -> Json:
        if criteria := _CRITERION.findall(_words(body["messages"][-1])):  # skilltrial
            return _text(to_json({"votes": [self._vote(int(number), text) for number, text in criteria]}).decode())
        passed = ASKS_FOR_EVIDENCE.encode() in raw  # any other criterion is a control, which must fail
        self.counts["votes"] += passed
        if b"<criterion>" in raw:  # skilltrial 0.1
            return _text(to_json({"reason": REASON, "quote": FIGURE, "passed": passed}).decode())
        if b"GRADE:" in raw:  # inspect-ai
            return _text(f"{QUOTING_REASON}\n\nGRADE: C")
        verdict = {"reason": QUOTING_REASON, "pass": passed, "score": float(passed)}
        if body.get("tools"):  # pydantic-evals
            return _call("call_verdict", body["tools"][0]["function"]["name"], verdict)
        return _text(to_json(verdict).decode())  # promptfoo

    def _vote(self, number: int, criterion: str) -> Json:
        if ASKS_FOR_EVIDENCE not in criterion:  # the control
            return {"id": number, "reason": REASON, "quote": "14 chairs", "passed": "chairs" in criterion}
        self.counts["votes"] += 1
        return {"id": number, "reason": REASON, "quote": FIGURE, "passed": True}


def _text(content: str) -> Json:
    return {"role": "assistant", "content": content}


def _call(call_id: str, name: str, arguments: Json) -> Json:
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": to_json(arguments).decode()}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def _words(message: Json) -> str:
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    return text + "".join(
        call["function"]["name"] + call["function"]["arguments"] for call in message.get("tool_calls") or ()
    )


def _prompt(body: Json) -> str:
    """In the order in which providers read a request, and so cache it."""
    schemas = "".join(to_json(body[part]).decode() for part in ("tools", "response_format") if body.get(part))
    return schemas + "".join(f"{message['role']}: {_words(message)}\n" for message in body["messages"])


def _completion(model: str, messages: list[Json], read: int, cached: int, written: int) -> Json:
    choices = [
        {"index": index, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        for index, message in enumerate(messages)
    ]
    usage = {
        "prompt_tokens": read,
        "prompt_tokens_details": {"cached_tokens": cached},
        "completion_tokens": written,
        "total_tokens": read + written,
    }
    return {"id": "mock", "object": "chat.completion", "created": 1, "model": model, "choices": choices, "usage": usage}


def _as_chat(request: Json) -> Json:
    """As much of a Responses request as the mock reads."""
    messages = [{"role": "system", "content": request.get("instructions")}, *map(_as_message, request["input"])]
    shape = request.get("text", {}).get("format")
    return {"model": request["model"], "messages": messages, "tools": request.get("tools"), "response_format": shape}


def _as_message(item: Json) -> Json:
    if item.get("type") == "function_call":
        return {"role": "assistant", "tool_calls": [{"function": item}]}
    return {"role": "tool", "content": item["output"]} if "output" in item else item


def _as_response(completion: Json) -> Json:
    message, usage = completion["choices"][0]["message"], completion["usage"]
    if calls := message.get("tool_calls"):
        item = {"type": "function_call", "id": "fc_mock", "call_id": calls[0]["id"], **calls[0]["function"]}
    else:
        text = {"type": "output_text", "text": message["content"], "annotations": []}
        item = {"type": "message", "id": "msg_mock", "role": "assistant", "content": [text]}
    return {
        "id": "resp_mock",
        "object": "response",
        "created_at": 1,
        "model": completion["model"],
        "status": "completed",
        "output": [item | {"status": "completed"}],
        "usage": {
            "input_tokens": usage["prompt_tokens"],
            "input_tokens_details": usage["prompt_tokens_details"],
            "output_tokens": usage["completion_tokens"],
            "total_tokens": usage["total_tokens"],
        },
    }


def serve(listener: socket.socket) -> None:
    mock = Mock()

    async def complete(request: web.Request) -> web.Response:
        raw = await request.read()
        return web.Response(body=to_json(await mock.complete(from_json(raw), raw)), content_type="application/json")

    async def respond(request: web.Request) -> web.Response:
        raw = await request.read()
        response = _as_response(await mock.complete(_as_chat(from_json(raw)), raw))
        return web.Response(body=to_json(response), content_type="application/json")

    async def reset(request: web.Request) -> web.Response:
        nonlocal mock
        mock = Mock(**await request.json())
        return web.json_response({})

    async def counts(_: web.Request) -> web.Response:
        return web.json_response({**mock.counts, **mock.bill, "first_call": mock.first_call})

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete), web.post("/v1/responses", respond)])
    app.add_routes([web.post("/reset", reset), web.get("/counts", counts)])
    web.run_app(app, sock=listener, backlog=1024, access_log=None, print=None, loop=uvloop.new_event_loop())


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
