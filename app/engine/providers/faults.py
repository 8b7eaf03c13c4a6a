"""What a provider's refusal means: a fault of this call, or a cause that every call of the test would meet."""

import math
import re
from collections.abc import Mapping
from typing import Literal, get_args

from app.domain.guards import storable
from app.domain.model_settings import Endpoint
from app.domain.testing.lifecycle import Halt, StopReason
from app.engine.providers.base import Prompt

Passing = Literal["rate_limit", "down", "server", "connection", "timeout", "unreachable", "garbled"]
FaultKind = Passing | Literal["rejected", "forbidden", "filtered", "context_overflow", "malformed_call"]

LONGEST_WAIT_SECONDS = 60.0
SHORTEST_SECRET = 8
"""Local servers are given keys such as `x`, which would be found in every other word."""
CHANGING_THE_MODEL = "Continue takes up another model until a run has been answered. After that, start a new test."

_CAUSE_LENGTH = 500
"""Providers name the cause first. Further on, some repeat the request, whose words must not pass for theirs."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_MASKED_KEY = re.compile(r"[\w-]{0,32}\*{3,}[\w-]*")
_WRONG_KEY = _any_of("invalid_api_key", "API[_ ]key[_ ](?:not valid|invalid)", "incorrect API key")
_NO_QUOTA = _any_of(
    "insufficient_quota", "billing_hard_limit", "credit balance is too low", "API usage limits", "budget_exceeded"
)
_NO_ALLOWANCE = re.compile(r"limit: 0\b(?!\.\d)|PerDay|budget_exceeded")
_UNKNOWN_MODEL = _any_of(
    "model_not_found", "(?:invalid|unknown) model", "not a valid model", r"model \S+ (?:not found|does not exist)"
)
_NO_TOOLS = _any_of("does not support tools", "enable-auto-tool-choice", "requires --jinja", "Unsupported param: tools")
_NO_TEMPERATURE = _any_of(r"Unsupported \w+: 'temperature'", r"temperature\W+ is (?:deprecated|not supported)")
_TOO_MANY_TOOLS = _any_of(r"'tools'.{0,40}(?:array too long|maximum number of items)")
# Refusals of one request, some of which come under the status of a rate limit, a forbidden key or a server's fault.
_OF_ONE_REQUEST: dict[FaultKind, re.Pattern[str]] = {
    "malformed_call": _any_of("tool_use_failed"),
    "context_overflow": _any_of(
        *("context_length_exceeded", "exceed_context_size", "(?:maximum|max) (?:context|prompt) length"),
        *(
            "exceeds? (?:the )?(?:available )?context",
            "(?:prompt|input) is too long",
            "input token count.{0,40}exceeds",
        ),
        "reduce the length of the messages",
    ),
    "filtered": _any_of("content.?filter", "moderation"),
    "rejected": _any_of("request too large", "only one completion choice"),
}


class ProviderFailure(Exception):
    """The provider gave no usable answer, and trying again did not help."""


class Fault(Exception):
    """One failed attempt."""

    def __init__(self, kind: FaultKind, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.kind = kind
        self.retry_after = retry_after

    @property
    def may_pass(self) -> bool:
        """The same request may succeed later."""
        return self.kind in get_args(Passing)


def without_key(text: str, endpoint: Endpoint) -> str:
    """A provider's words, fit to be stored and shown."""
    if endpoint.key and len(endpoint.key) >= SHORTEST_SECRET:
        text = text.replace(endpoint.key, "[key]")
    return storable(" ".join(_MASKED_KEY.sub("[key]", text[:10_000]).split()))


def connection_fault(endpoint: Endpoint, *, connected: bool) -> Fault:
    if connected:
        return Fault("connection", f"the connection to {endpoint.url_setting} failed")
    return Fault("unreachable", f"no connection to {endpoint.url_setting} could be made")


def unreadable_reply(endpoint: Endpoint, text: str) -> Fault:
    start = without_key(text, endpoint)[:200]
    return Fault("server" if start.startswith("{") else "garbled", f"its reply is not a chat completion: {start}")


def interpret(prompt: Prompt, endpoint: Endpoint, status: int, text: str, headers: Mapping[str, str]) -> Fault | Halt:
    text = without_key(text, endpoint)
    cause, said = text[:_CAUSE_LENGTH], f"HTTP {status}: {text[:300]}"
    if status == 401 or _WRONG_KEY.search(cause):
        # The provider's own words are left out: they often repeat a part of the key.
        detail = f"The endpoint refused the API key (HTTP {status}). Check {endpoint.key_setting}."
        return Halt(StopReason.WRONG_KEY, detail)
    for kind, pattern in _OF_ONE_REQUEST.items():
        if pattern.search(cause):
            return Fault(kind, said)
    if status == 402 or _NO_QUOTA.search(cause) or (status == 429 and _NO_ALLOWANCE.search(text)):
        return no_quota(said)
    if halt := _wrong_setup(prompt, endpoint, status, cause, said):
        return halt
    if status == 429 or status >= 500 or status in (408, 409):
        passing: Passing = "rate_limit" if status == 429 else "down" if status in (503, 529) else "server"
        return Fault(passing, said, _retry_after(headers))
    return Fault("forbidden" if status == 403 else "rejected", said)


def no_quota(said: str) -> Halt:
    return Halt(StopReason.QUOTA_EXHAUSTED, f"The model account's quota is used up ({said}).")


def no_temperature(prompt: Prompt, said: str) -> Halt:
    remedy = "Unset SKILLTRIAL_TEMPERATURE, and give a `temperature` in SKILLTRIAL_MODELS only to models that take one."
    return Halt(StopReason.PROVIDER_UNAVAILABLE, f"The model {prompt.model!r} takes no temperature ({said}). {remedy}")


def refuses_everything(prompt: Prompt, fault: Fault) -> Halt:
    if fault.kind == "forbidden":
        return Halt(StopReason.WRONG_KEY, f"The endpoint denies this key, region or network access ({fault}).")
    detail = f"The model {prompt.model!r} refuses every request, whatever it holds ({fault}). {_check(prompt)}"
    return Halt(StopReason.REQUEST_REFUSED, detail)


def _wrong_setup(prompt: Prompt, endpoint: Endpoint, status: int, cause: str, said: str) -> Halt | None:
    wrong_model = StopReason.UNKNOWN_JUDGE_MODEL if prompt.role == "judge" else StopReason.UNKNOWN_MODEL
    check = f"Check {endpoint.url_setting}. {_check(prompt)}"
    if endpoint.is_plain and status < 500 and "v1/responses" in cause:
        remedy = f"Name it 'openai:{prompt.model}', which uses the Responses API. {_check(prompt)}"
        return Halt(wrong_model, f"The model {prompt.model!r} refuses Chat Completions ({said}). {remedy}")
    if status < 500 and (status == 404 or _UNKNOWN_MODEL.search(cause)):
        return Halt(wrong_model, f"The endpoint does not know the model {prompt.model!r} ({said}). {check}")
    if _NO_TOOLS.search(cause):
        return Halt(wrong_model, f"The endpoint cannot give {prompt.model!r} tools ({said}). {check}")
    if _TOO_MANY_TOOLS.search(cause):
        remedy = "A test keeps its tools, so give the Mind fewer sources and start a new test."
        detail = f"The model {prompt.model!r} cannot take {len(prompt.tools)} tools ({said}). {remedy}"
        return Halt(StopReason.REQUEST_REFUSED, detail)
    if _NO_TEMPERATURE.search(cause):
        return no_temperature(prompt, said)
    if status < 400 or status in (405, 501):
        return Halt(StopReason.PROVIDER_UNAVAILABLE, f"No model API is served at {endpoint.url_setting} ({said}).")
    return None


def _check(prompt: Prompt) -> str:
    if prompt.role == "judge":
        return "The model is set by SKILLTRIAL_JUDGE_MODEL."
    return f"The model is set by the Mind or SKILLTRIAL_MODEL, unless the test named it. {CHANGING_THE_MODEL}"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        seconds = float(headers.get("retry-after-ms", 0)) / 1000 or float(headers.get("retry-after", 0))
    except ValueError:
        return None
    return min(seconds, LONGEST_WAIT_SECONDS) if math.isfinite(seconds) and seconds > 0 else None
