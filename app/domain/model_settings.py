"""From a model's name to where it is served, with which key, and how it is sampled."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field

from app.domain.base import Input
from app.domain.errors import Conflict

OPENAI_URL = "https://api.openai.com/v1"
_URL = r"https?://[^\s/]\S*"

Thinking = bool | Literal["minimal", "low", "medium", "high", "xhigh", "max"]


@dataclass(frozen=True, slots=True)
class KnownProvider:
    key_variables: tuple[str, ...]
    url_variable: str
    url: str | None = None
    """Without one, pydantic-ai knows the address."""
    plain: bool = False
    """Its Chat Completions endpoint serves, and saves installing its SDK."""


_OPENAI = KnownProvider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", OPENAI_URL)
_AZURE = KnownProvider(("AZURE_OPENAI_API_KEY",), "AZURE_OPENAI_ENDPOINT")
_BEDROCK = KnownProvider(("AWS_BEARER_TOKEN_BEDROCK",), "BEDROCK_BASE_URL")

# An allow-list: pydantic-ai has more, and some of those borrow a local login or start a program.
PROVIDERS = {
    **dict.fromkeys(("openai", "openai-responses", "openai-chat"), _OPENAI),
    **dict.fromkeys(("azure", "azure-responses"), _AZURE),
    **dict.fromkeys(("bedrock", "bedrock-mantle"), _BEDROCK),
    "anthropic": KnownProvider(("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "google": KnownProvider(("GOOGLE_API_KEY", "GEMINI_API_KEY"), "GOOGLE_GEMINI_BASE_URL"),
    **{
        name: KnownProvider((f"{name.upper()}_API_KEY",), f"{name.upper()}_BASE_URL")
        for name in ("openrouter", "ollama", "deepseek", "cerebras", "together", "fireworks")
    },
    "groq": KnownProvider(("GROQ_API_KEY",), "GROQ_BASE_URL", "https://api.groq.com/openai/v1", plain=True),
    "mistral": KnownProvider(("MISTRAL_API_KEY",), "MISTRAL_BASE_URL", "https://api.mistral.ai/v1", plain=True),
    "xai": KnownProvider(("XAI_API_KEY",), "XAI_BASE_URL", "https://api.x.ai/v1", plain=True),
}
PROVIDER_VARIABLES = {name for known in PROVIDERS.values() for name in (*known.key_variables, known.url_variable)}
_FAMILIES = {"claude": "anthropic", "gemini": "google"}

Variables = Callable[[str], str | None]


class NamedModel(Input):
    """An entry of SKILLTRIAL_MODELS."""

    model: str = Field(min_length=1)
    base_url: str | None = Field(default=None, pattern=f"^{_URL}$")
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The name of the variable that holds the key."""
    thinking: Thinking | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_output_tokens: int | None = Field(default=None, ge=1)
    max_calls: int | None = Field(default=None, ge=1, le=10_000)
    """Calls in flight from one process."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    provider: str | None
    """One of PROVIDERS, or None for any other Chat Completions server."""
    url: str | None = field(repr=False)
    key: str | None = field(repr=False)
    url_setting: str
    """What a message names in place of the address, which may hold a password."""
    key_setting: str

    @property
    def is_plain(self) -> bool:
        return self.provider is None or PROVIDERS[self.provider].plain

    @property
    def caches_early(self) -> bool:
        """All its models cache a repeated start of 1,024 tokens. Elsewhere some need 4,096, and some cache nothing."""
        return PROVIDERS.get(self.provider or "") in (_OPENAI, _AZURE)


@dataclass(frozen=True, slots=True)
class Route:
    endpoint: Endpoint
    model: str
    """As the provider knows it."""
    thinking: Thinking | None = None
    temperature: float | None = None
    max_output_tokens: int | None = None
    max_calls: int | None = None


def locate(name: str, named: NamedModel | None, variables: Variables) -> tuple[Endpoint, str]:
    """The endpoint that serves a model, and the model's name there."""
    own_url, own_key = (named.base_url, named.api_key_env) if named else (None, None)
    provider, model = _split(named.model if named else name, bool(own_url or own_key), variables)
    known = PROVIDERS[provider or "openai"]
    usual_url = variables(known.url_variable) or known.url
    url = own_url or usual_url
    if url and not re.fullmatch(_URL, url):
        raise Conflict(f"{known.url_variable} must be a URL that begins with https:// or http://.", slug="no-model")
    # A provider's key goes to that provider's address alone.
    key_variables = (own_key,) if own_key else known.key_variables if url == usual_url else ()
    key = next(filter(None, map(variables, key_variables)), None)
    key_setting = key_variables[0] if key_variables else f"the api_key_env of {name!r} in SKILLTRIAL_MODELS"
    if provider is None and urlsplit(url or "").hostname == urlsplit(OPENAI_URL).hostname:
        if ":" in model and (meant := PROVIDERS.get(model.partition(":")[0])):
            raise _not_set_up(name, f"{meant.key_variables[0]} or {meant.url_variable}")
        provider = "openai"  # its current models take tools through the Responses API alone
    if not key and (own_key or url == known.url):
        raise _not_set_up(name, key_setting)
    if key and not (key.isascii() and key.isprintable()):
        raise Conflict(f"{key_setting} holds a line break or a character that no key has.", slug="no-model")
    url_setting = f"the base_url of {name!r} in SKILLTRIAL_MODELS" if own_url else known.url_variable
    return Endpoint(provider, url, key, url_setting, key_setting), model


def is_set_up(known: KnownProvider, variables: Variables) -> bool:
    return any(map(variables, (*known.key_variables, known.url_variable)))


def _split(name: str, has_own_access: bool, variables: Variables) -> tuple[str | None, str]:
    """A prefix counts only for a provider that is set up, since Ollama has models such as `mistral:7b`."""
    prefix, colon, model = name.partition(":")
    known = PROVIDERS.get(prefix) if colon else None
    if known and (is_set_up(known, variables) or (has_own_access and prefix != "mistral")):
        return prefix, model
    family = None if colon else _FAMILIES.get(name.partition("-")[0])
    if family and not has_own_access and not is_set_up(_OPENAI, variables) and is_set_up(PROVIDERS[family], variables):
        return family, name
    return None, name


def _not_set_up(name: str, missing: str) -> Conflict:
    return Conflict(f"The provider of the model {name!r} is not set up. Set {missing}.", slug="no-model")
