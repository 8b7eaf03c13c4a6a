"""The provider for `provider:model` names, through pydantic-ai, which follows each provider's changes."""

import json
import warnings
from dataclasses import replace
from typing import Any

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    CachePoint,
    InstructionPart,
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.tools import ToolDefinition

from app.domain.guards import storable
from app.domain.model_settings import Endpoint, Route
from app.domain.testing.lifecycle import Halt, StopReason
from app.domain.transcript import Message
from app.domain.usage import Usage
from app.engine.providers.base import CONNECT_SECONDS, Completion, Prompt, Reply, RequestedCall
from app.engine.providers.faults import (
    Fault,
    connection_fault,
    interpret,
    no_quota,
    no_temperature,
    unreadable_reply,
    without_key,
)
from app.engine.providers.messages import NOTHING, read_ending, sendable_calls, storable_json, without_reasoning
from app.engine.providers.structured import NAMES_THE_SHAPE, strict_schema

# For errors that come inside a reply, with no status of their own.
_STATUSES = {
    errors.ModelAuthenticationError: 401,
    errors.ModelNotFoundError: 404,
    errors.ModelRateLimitError: 429,
    errors.ModelRequestRejectedError: 400,
    errors.ModelUnavailableError: 503,
    errors.ModelServerError: 500,
    errors.ModelEmptyResponseError: 500,
}
# These APIs end every whole reply with a reason. pydantic-ai returns a stream that broke off as far as it came.
_GIVE_A_REASON = ("anthropic", "bedrock", "google")
_DROPPED_TEMPERATURE = "Sampling parameters"
"""How pydantic-ai's warning begins."""
_BEDROCK_READ_SECONDS = 24 * 3600


class NamedProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # The slots limit calls in flight, so the connection pool must not.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=30)
        self._http = httpx2.AsyncClient(timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS), limits=limits)
        self._models: dict[tuple[str, bool], Model] = {}
        self._refusing_shapes: set[str] = set()
        name = str(endpoint.provider)
        # Always with a key, or the SDK would look for one in the environment.
        arguments: dict[str, Any] = {"api_key": endpoint.key or "none"}
        arguments["azure_endpoint" if name.startswith("azure") else "base_url"] = endpoint.url
        if name == "bedrock":  # boto3 has a client of its own, whose timeouts must not come before ours
            arguments |= {"aws_connect_timeout": CONNECT_SECONDS, "aws_read_timeout": _BEDROCK_READ_SECONDS}
        else:
            arguments["http_client"] = self._http
        try:
            self._provider = infer_provider_class(name)(**arguments)
        except (errors.UserError, ImportError) as error:
            detail = f"The provider {name!r} cannot be used. {without_key(str(error), endpoint)}"
            raise Halt(StopReason.PROVIDER_UNAVAILABLE, detail) from None
        if name == "bedrock":  # or it would send each request five times, unseen by our pace and our token count
            self._provider.client.meta.events.register_first("needs-retry.bedrock-runtime", lambda **_: False)

    def gives_many(self, model: str) -> bool:
        return False

    async def complete(self, prompt: Prompt, count: int, route: Route) -> Completion:
        shaped = prompt.shape is not None and route.model not in self._refusing_shapes
        try:
            return await self._request(prompt if shaped else replace(prompt, shape=None), route)
        except Fault as fault:
            if not (shaped and fault.kind == "rejected" and NAMES_THE_SHAPE.search(str(fault))):
                raise
        completion = await self._request(replace(prompt, shape=None), route)
        self._refusing_shapes.add(route.model)
        return completion

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _request(self, prompt: Prompt, route: Route) -> Completion:
        messages = _write_messages(prompt)
        wanted: dict[str, Any] = {
            "max_retries": None if self._endpoint.provider == "bedrock" else 0,
            "max_tokens": route.max_output_tokens,
            "temperature": route.temperature,
            "thinking": route.thinking,
            # An agent sends its chat again at each step. Judges share their instructions, and mark what else they do.
            "cache": prompt.role == "agent" or {"messages": False},
            # Unlike Chat Completions, the Responses API keeps every request unless it is told not to.
            "openai_store": False if self._endpoint.provider in ("openai", "openai-responses") else None,
            # The model is to see our instructions alone, with no preamble from the library.
            "framing_announcement": "never",
        }
        settings: Any = {name: value for name, value in wanted.items() if value is not None}
        try:
            model = self._model(route.model, signs=any(map(_is_signed, messages)))
            parameters = _parameters(prompt, model)
            if route.temperature is not None:
                _require_temperature(model, settings, parameters)
            response = await model_request(
                model, messages, model_settings=settings, model_request_parameters=parameters
            )
        except Exception as error:  # an SDK can raise anything at a reply that it did not expect
            raise self._fault(prompt, error) from None
        if self._endpoint.provider in _GIVE_A_REASON and not (response.finish_reason or _own_reason(response)):
            raise Fault("server", "its reply broke off")
        usage = _read_usage(response)
        reply = _read_reply(response, prompt)
        return Completion(replies=[reply], tokens=usage.total if usage else None, usage=usage)

    def _model(self, name: str, *, signs: bool) -> Model:
        if (name, signs) not in self._models:
            model = infer_model(f"{self._endpoint.provider}:{name}", lambda _: self._provider)
            if signs and type(model) is OpenAIResponsesModel:
                # pydantic-ai hands reasoning back only to models whose names it knows, and a deployment has any name.
                profile = OpenAIModelProfile(openai_supports_encrypted_reasoning_content=True)
                model = OpenAIResponsesModel(name, provider=self._provider, profile=profile)
            self._models[name, signs] = model
        return self._models[name, signs]

    def _fault(self, prompt: Prompt, error: Exception) -> Fault | Halt:
        endpoint = self._endpoint
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 0)
        match error:
            case UserWarning() if str(error).startswith(_DROPPED_TEMPERATURE):
                return no_temperature(prompt, "it would be left out of the request")
            case errors.ModelContextWindowExceededError():
                return Fault("context_overflow", without_key(str(error), endpoint)[:300])
            case errors.ModelQuotaExceededError():
                return no_quota(without_key(str(error), endpoint)[:300])
            case errors.ModelHTTPError(status_code=sent, body=body, headers=headers):
                text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, default=str)
                # Bedrock sends an unknown model as a 400, and a model's own failure as a 424.
                status = status if status in (404, 500) and sent in (400, 424) else sent
                return interpret(prompt, endpoint, status, text, headers or {})
            case errors.ModelConnectionError(phase=phase):
                return connection_fault(endpoint, connected=phase != "connect")
            case errors.UserError():
                return Fault("rejected", without_key(str(error), endpoint)[:300])
        if status:
            return interpret(prompt, endpoint, status, str(error), {})
        return unreadable_reply(endpoint, str(error))


def _parameters(prompt: Prompt, model: Model) -> ModelRequestParameters:
    parameters = ModelRequestParameters(
        instruction_parts=[InstructionPart(content=prompt.instructions)],
        # Not strict, so that a source's schema reaches the model as the source wrote it.
        function_tools=[
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False)
            for t in prompt.tools
        ],
    )
    if prompt.shape and model.profile.get("supports_json_schema_output"):
        shape = OutputObjectDefinition(strict_schema(prompt.shape), name=prompt.shape.__name__, strict=True)
        return replace(parameters, output_mode="native", output_object=shape)
    return parameters


def _require_temperature(model: Model, settings: Any, parameters: ModelRequestParameters) -> None:
    """pydantic-ai drops a temperature that a model would not take, sometimes with a warning. Both are made errors."""
    warnings.filterwarnings("error", _DROPPED_TEMPERATURE, UserWarning)
    kept, _ = model.prepare_request(settings, parameters)
    if "temperature" not in (kept or {}) or model.profile.get("google_ignores_sampling_params"):
        raise UserWarning(_DROPPED_TEMPERATURE)


def _write_messages(prompt: Prompt) -> list[ModelMessage]:
    messages: list[ModelMessage] = []
    for position, message in enumerate(prompt.messages):
        text = message.text if message.text.strip() else NOTHING
        if message.role == "assistant":
            messages += _write_turn(message, position, prompt.replies.get(position))
        elif prompt.question and position == len(prompt.messages) - 1:
            messages.append(ModelRequest([UserPromptPart([text, CachePoint(), prompt.question])]))
        else:
            messages.append(ModelRequest([UserPromptPart(text)]))
    return messages


def _write_turn(message: Message, position: int, reply: Reply | None) -> list[ModelMessage]:
    calls = sendable_calls(message, position, reply)
    if reply and "response" in reply.echo and (calls or message.text.strip()):
        [said] = ModelMessagesTypeAdapter.validate_python([reply.echo["response"]])
        assert isinstance(said, ModelResponse)
    else:
        texts = [TextPart(message.text)] if message.text.strip() else [] if calls else [TextPart(NOTHING)]
        said = ModelResponse([*texts, *(ToolCallPart(call.name) for call in calls)])
    for part, call in zip(said.tool_calls, calls, strict=True):
        part.tool_name, part.args, part.tool_call_id = call.name, call.arguments, call.id
    results = [ToolReturnPart(call.name, call.result, call.id) for call in calls]
    return [said, ModelRequest(results)] if results else [said]


def _is_signed(message: ModelMessage) -> bool:
    return any(isinstance(part, ThinkingPart) and part.signature for part in message.parts)


def _own_reason(response: ModelResponse) -> object:
    """Why the reply ended, in the provider's word. pydantic-ai's five words do not tell all causes apart."""
    return (response.provider_details or {}).get("finish_reason")


def _read_reply(response: ModelResponse, prompt: Prompt) -> Reply:
    reason = _own_reason(response)
    # A first request that fills the context is not the agent's doing.
    if reason == "model_context_window_exceeded" and prompt.replies:
        return Reply(ending="context_overflow")
    ending = read_ending(response.finish_reason if response.finish_reason not in (None, "error") else reason)
    if ending in ("filtered", "malformed_call"):
        return Reply(ending=ending)
    # The address is left out, as it may hold a password.
    [echo] = ModelMessagesTypeAdapter.dump_python([replace(response, provider_url=None)], mode="json")
    return Reply(
        text=storable(without_reasoning("".join(map(_text, response.parts)))),
        calls=[
            RequestedCall(id=storable(c.tool_call_id), name=storable(c.tool_name), arguments=_arguments(c))
            for c in response.tool_calls
        ],
        ending=ending,
        echo=storable_json({"response": echo}) if prompt.tools else {},
    )


def _text(part: ModelResponsePart) -> str:
    return part.content if isinstance(part, TextPart) else ""


def _arguments(call: ToolCallPart) -> str:
    return storable(call.args if isinstance(call.args, str) else json.dumps(call.args or {}, ensure_ascii=False))


def _read_usage(response: ModelResponse) -> Usage | None:
    counts = response.usage
    if not counts.input_tokens:
        return None
    return Usage(
        input=counts.input_tokens,
        cached=counts.cache_read_tokens,
        cache_written=counts.cache_write_tokens,
        output=counts.output_tokens,
        reasoning=counts.output_reasoning_tokens,
    )
