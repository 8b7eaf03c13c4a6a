"""Anthropic's Messages, OpenAI's Responses, Google's generateContent and Bedrock's Converse, before the simulator.

Each refuses what its real counterpart is documented to refuse, and signs its reasoning so that it can tell whether
that came back. They are model-written, and no proof of how the real services behave.
"""

import itertools
import json
import re
import ssl
import struct
import threading
import zlib
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from skilltrial.simulator import HttpError

KEYS = {"messages": "sk-ant-the-key", "responses": "sk-openai-the-key", "gemini": "google-the-key"}
KEYS["converse"] = "bedrock-the-key"
_numbers = itertools.count()


def require(condition, message):
    if not condition:
        raise HttpError(400, {"error": {"type": "invalid_request_error", "code": 400, "message": message}})


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content):
    return "\n".join(block["text"] for block in _blocks(content) if "text" in block)


class ProviderApis:
    def __init__(self, simulator):
        self.simulator = simulator
        self.requests = []
        """(API, headers, body)"""
        self.ending = None
        """The API's own word for how each final answer ends, in place of the usual one. A stream breaks off at ""."""

    def bodies(self, api):
        return [body for name, _, body in self.requests if name == api]

    def answer(self, path, headers, body):
        api = "gemini" if ":generateContent" in path else path.partition("?")[0].rpartition("/")[2]
        api, _, streams = api.partition("-")
        self.requests.append((api, headers, body))
        key = headers.get("x-api-key") or headers.get("x-goog-api-key") or headers.get("authorization", "")[7:]
        if key != KEYS[api]:
            raise HttpError(401, {"error": {"type": "authentication_error", "message": f"Not a key: {key}"}})
        require(not {"n", "response_format"} & set(body), "Extra inputs are not permitted")
        reply = getattr(self, api)(body)
        return _converse_stream(reply) if streams else reply

    def _ask(self, body, system, turns, tools):
        """The simulated model's text, its call or None, and whether it was cut off."""
        messages = [{"role": "system", "content": system}, *({"role": r, "content": c} for r, c in turns)]
        chat = {"model": body.get("model"), "messages": messages, "tools": [{"function": tool} for tool in tools]}
        [choice] = self.simulator.complete(chat, json.dumps(chat).encode())["choices"]
        [call] = choice["message"].get("tool_calls") or [None]
        return choice["message"]["content"], call and call["function"], choice["finish_reason"] == "length"

    def messages(self, body):
        require("max_tokens" in body, "max_tokens: Field required")
        require(json.dumps(body).count('"cache_control"') <= 4, "A maximum of 4 blocks with cache_control")
        asked = []
        for message in body["messages"]:
            blocks = _blocks(message["content"])
            require(blocks and all(b["text"].strip() for b in blocks if b["type"] == "text"), "text must not be blank")
            answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            require(answered == asked, "each tool_use needs its tool_result in the next message")
            asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
            require(all(re.fullmatch(r"[\w-]+", each) for each in asked), "tool_use.id: bad pattern")
            require(not asked or blocks[0].get("signature") == f"signed-{asked[0]}", "Expected a signed `thinking`")
        turns = [(message["role"], _text(message["content"])) for message in body["messages"]]
        text, call, cut = self._ask(body, _text(body["system"]), turns, body.get("tools", []))
        number = f"toolu_{next(_numbers)}"
        content = [{"type": "thinking", "thinking": "Hm.", "signature": f"signed-{number}"}]
        if call:
            content.append(
                {"type": "tool_use", "id": number, "name": call["name"], "input": json.loads(call["arguments"])}
            )
        else:
            content.append({"type": "text", "text": text})
        usage = {"input_tokens": 10, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 10}
        reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": content}
        reply |= {"stop_reason": self._stop_reason(call, cut), "usage": usage | {"output_tokens": 20}}
        return _streamed(reply) if body.get("stream") else reply

    def responses(self, body):
        require("max_tokens" not in body and "messages" not in body, "Unknown parameter")
        items, turns = body["input"], []
        for before, item, after in zip([{}, *items], items, [*items[1:], {}], strict=False):
            if item.get("type") == "function_call":
                signed = before.get("encrypted_content") == f"signed-{item['call_id']}"
                require(signed, "'function_call' was provided without its required 'reasoning' item")
                require(after.get("call_id") == item["call_id"], "No tool output found for function call")
                turns.append(("assistant", ""))
            elif "role" in item:
                turns.append((item["role"], _text(item["content"])))
        system = body.get("instructions") or turns.pop(0)[1]
        text, call, cut = self._ask(body, system, turns, body.get("tools", []))
        number = f"call_{next(_numbers)}"
        thought = {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"signed-{number}"}
        said = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
        said["content"] = [{"type": "output_text", "text": text, "annotations": []}]
        usage = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 80}, "total_tokens": 120}
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": body["model"],
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "output": [
                thought,
                {"type": "function_call", "id": f"fc_{number}", "call_id": number, **call} if call else said,
            ],
            "usage": usage | {"output_tokens": 20, "output_tokens_details": {"reasoning_tokens": 5}},
        }

    def gemini(self, body):
        for part in (part for content in body["contents"] for part in content["parts"]):
            require("functionCall" not in part or part.get("thoughtSignature") == "c2lnbmVk", "missing a signature")
        turns = [({"model": "assistant"}.get(c["role"], "user"), _text(c["parts"])) for c in body["contents"]]
        tools = [tool for group in body.get("tools", []) for tool in group["functionDeclarations"]]
        text, call, cut = self._ask(body, _text(body["systemInstruction"]["parts"]), turns, tools)
        part = (
            {"functionCall": {"name": call["name"], "args": json.loads(call["arguments"])}} if call else {"text": text}
        )
        content = {"role": "model", "parts": [part | {"thoughtSignature": "c2lnbmVk"}]}
        usage = {"promptTokenCount": 100, "cachedContentTokenCount": 80, "totalTokenCount": 120}
        ending = "MAX_TOKENS" if cut else "STOP" if call else self.ending or "STOP"
        return {
            "candidates": [{"content": content, "finishReason": ending}],
            "usageMetadata": usage | {"candidatesTokenCount": 15, "thoughtsTokenCount": 5},
        }

    def converse(self, body):
        asked = []
        for number, message in enumerate(body["messages"]):
            blocks = message["content"]
            require(message["role"] == ("user", "assistant")[number % 2], "roles must alternate")
            require(blocks and all(block.get("text", "-").strip() for block in blocks), "text field is blank")
            require([b["toolResult"]["toolUseId"] for b in blocks if "toolResult" in b] == asked, "Expected toolResult")
            asked = [block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block]
            thought = blocks[0].get("reasoningContent", {}).get("reasoningText", {})
            require(not asked or thought.get("signature") == f"signed-{asked[0]}", "Expected a signed `thinking`")
        turns = [(message["role"], _text(message["content"])) for message in body["messages"]]
        tools = [tool["toolSpec"] for tool in body.get("toolConfig", {}).get("tools", []) if "toolSpec" in tool]
        text, call, cut = self._ask(body, _text(body["system"]), turns, tools)
        number = f"tooluse_{next(_numbers)}"
        use = call and {"toolUseId": number, "name": call["name"], "input": json.loads(call["arguments"])}
        thought = {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": f"signed-{number}"}}}
        usage = {"inputTokens": 10, "cacheReadInputTokens": 80, "cacheWriteInputTokens": 10, "outputTokens": 20}
        return {
            "output": {
                "message": {"role": "assistant", "content": [thought, {"toolUse": use} if use else {"text": text}]}
            },
            "stopReason": self._stop_reason(call, cut),
            "usage": usage | {"totalTokens": 120},
        }

    def _stop_reason(self, call, cut):
        return "max_tokens" if cut else "tool_use" if call else "end_turn" if self.ending is None else self.ending


def _streamed(reply):
    events = [{"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(reply["content"]):
        start = block | {"input": {}} if "input" in block else block
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        if "input" in block:
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    end = {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": reply["usage"]}
    events += [end, {"type": "message_stop"}] if reply["stop_reason"] else []
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()


def _converse_stream(reply):
    events = [("messageStart", {"role": "assistant"})]
    for index, block in enumerate(reply["output"]["message"]["content"]):
        at = {"contentBlockIndex": index}
        if use := block.get("toolUse"):
            events.append(
                ("contentBlockStart", at | {"start": {"toolUse": {k: use[k] for k in ("toolUseId", "name")}}})
            )
            deltas = [{"toolUse": {"input": json.dumps(use["input"])}}]
        elif thought := block.get("reasoningContent"):
            deltas = [{"reasoningContent": {key: value}} for key, value in thought["reasoningText"].items()]
        else:
            deltas = [block]
        events += [*(("contentBlockDelta", at | {"delta": delta}) for delta in deltas), ("contentBlockStop", at)]
    if reply["stopReason"]:
        events += [("messageStop", {"stopReason": reply["stopReason"]}), ("metadata", {"usage": reply["usage"]})]
    return b"".join(_frame(*event) for event in events)


def _frame(kind, payload):
    """One message of AWS's binary event stream."""

    def with_checksum(data):
        return data + struct.pack(">I", zlib.crc32(data))

    fields = {b":message-type": b"event", b":event-type": kind.encode()}
    headers = b"".join(bytes([len(k)]) + k + struct.pack(">BH", 7, len(v)) + v for k, v in fields.items())
    rest = headers + json.dumps(payload).encode()
    return with_checksum(with_checksum(struct.pack(">II", len(rest) + 16, len(headers))) + rest)


def _tls(certificate):
    """Writes a new key and its certificate for this machine into that file."""
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=mock"),
        datetime.now(UTC),
    )
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    public = unsigned.add_extension(address, critical=False).sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    certificate.write_bytes(public + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    return context


@contextmanager
def serving_provider_apis(simulator, certificate=None):
    apis = ProviderApis(simulator)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                status, reply = 200, apis.answer(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
            except HttpError as error:
                status, reply = error.status, error.body
            content = json.dumps(reply).encode() if isinstance(reply, dict) else reply
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Content-Type", "application/json" if isinstance(reply, dict) else "text/event-stream")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        if certificate:
            server.socket = _tls(certificate).wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        apis.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        yield apis
        server.shutdown()
