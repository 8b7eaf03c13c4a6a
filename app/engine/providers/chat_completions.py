"""The provider for any Chat Completions endpoint, through the openai SDK."""

import re
from collections import defaultdict
from urllib.parse import parse_qsl

import aiohttp
import httpx2
import openai
from pydantic_core import to_json

from app.domain.base import JsonObject
from app.domain.model_settings import Endpoint, Route
from app.engine.providers.base import CONNECT_SECONDS, Completion, Prompt
from app.engine.providers.chat_format import ErrorInReply, read_completion, write_request
from app.engine.providers.faults import Fault, connection_fault, interpret, unreadable_reply
from app.engine.providers.structured import NAMES_THE_SHAPE

# What some servers refuse, and the words by which a refusal names each.
_QUIRKS = {
    "n": re.compile(
        r"(?<![\\/-])\bn\b(?![/-])|completion choice|multiple (?:choices|candidates)|candidate.?count", re.I
    ),
    "response_format": NAMES_THE_SHAPE,
    # Ollama ignores the newer name, and OpenAI's reasoning models refuse the older, so the older goes first.
    "max_tokens": re.compile("max_completion_tokens"),
    # DeepSeek wants it on every turn of the assistant, even where there was none.
    "no_reasoning_content": re.compile("reasoning_content"),
}


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The SDK's own describe this machine and the user's OpenAI account, which is no other provider's business."""
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": self.user_agent}


class ChatCompletions:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # The slots limit calls in flight, so the connection pool must not.
        limits = httpx2.Limits(max_connections=10_000, max_keepalive_connections=10_000, keepalive_expiry=30)
        address, _, query = str(endpoint.url).partition("?")  # Azure's `api-version`
        self._client = _Client(
            base_url=address,
            default_query=dict(parse_qsl(query)),
            api_key=endpoint.key or "none",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(limits=limits),
        )
        self._url = f"{address.rstrip('/')}/chat/completions"  # the SDK would join the two for each call
        self._refused: defaultdict[str, set[str]] = defaultdict(set)
        """By model, the quirks that a refusal named or a reply showed."""

    def gives_many(self, model: str) -> bool:
        return "n" not in self._refused.get(model, ())

    async def complete(self, prompt: Prompt, count: int, route: Route) -> Completion:
        learnt, guessed = set(self._refused.get(route.model, ())), set[str]()
        while True:
            body = _body(prompt, count, route, learnt | guessed)
            try:
                completion = await self._post(prompt, body)
            except Fault as fault:
                if fault.kind != "rejected":
                    raise
                sent = [quirk for quirk in _QUIRKS if quirk in body or quirk == "no_reasoning_content"]
                if named := [q for q in sent if q not in learnt and _QUIRKS[q].search(str(fault))]:
                    learnt.add(named[0])
                elif optional := [quirk for quirk in sent if quirk in ("n", "response_format")]:
                    guessed.add(optional[0])  # for this call only
                else:
                    raise
            else:
                if len(completion.replies) < body.get("n", 1):
                    learnt.add("n")
                self._refused[route.model] |= learnt
                return completion

    async def aclose(self) -> None:
        await self._client.close()

    async def _post(self, prompt: Prompt, body: JsonObject) -> Completion:
        endpoint = self._endpoint
        try:
            raw = (await self._client.post(self._url, cast_to=httpx2.Response, content=to_json(body))).content
        except openai.APIStatusError as error:
            response = error.response
            raise interpret(prompt, endpoint, response.status_code, response.text, response.headers) from None
        except openai.APIConnectionError as error:
            raise connection_fault(endpoint, connected=not _never_connected(error)) from None
        try:
            return read_completion(raw, echoes=bool(prompt.tools))
        except ErrorInReply as error:
            raise interpret(prompt, endpoint, error.status, error.text, {}) from None
        except ValueError:
            raise unreadable_reply(endpoint, raw.decode(errors="replace")) from None


def _body(prompt: Prompt, count: int, route: Route, avoided: set[str]) -> JsonObject:
    efforts = {True: "medium", False: "none"}
    body: JsonObject = write_request(prompt) | {
        "model": route.model,
        "n": count if count > 1 else None,
        "temperature": route.temperature,
        "reasoning_effort": efforts[route.thinking] if isinstance(route.thinking, bool) else route.thinking,
        "max_completion_tokens" if "max_tokens" in avoided else "max_tokens": route.max_output_tokens,
    }
    if "no_reasoning_content" in avoided:
        for message in body["messages"]:
            if message["role"] == "assistant":
                message.setdefault("reasoning_content", "")
    return {option: value for option, value in body.items() if value is not None and option not in avoided}


def _never_connected(error: BaseException | None) -> bool:
    """The SDK's own classes do not tell a refused connection from one that was cut."""
    while error and not isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        error = error.__cause__
    return error is not None
