"""The operator's settings: environment variables, or the same keys in a TOML file."""

import os
import re
import shlex
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from app.domain.base import Identifier, JsonObject
from app.domain.errors import BadInput
from app.domain.guards import printable
from app.domain.model_settings import PROVIDER_VARIABLES, PROVIDERS, NamedModel, Route, is_set_up, locate
from app.domain.source_settings import SourceSettings

PREFIX = "skilltrial_"
LOCAL_FILE = Path("skilltrial.toml")
"""Read when SKILLTRIAL_CONFIG names no file. It may have come with a cloned repository, so it is not trusted."""
SHORTEST_SIGNING_KEY = 32

# All that the local file may set. None says where a key or data goes, or which program starts.
_HARMLESS = {
    *("model", "judge_model", "temperature", "max_output_tokens", "max_steps", "judge_context_characters"),
    *("max_model_calls", "model_timeout_seconds", "retry_seconds", "max_wait_seconds"),
    *("lease_seconds", "drain_seconds"),
    *("max_tasks", "max_judged_checks", "max_questions", "log_level"),
}
_SCHEMES = {
    "openai_base_url": ("https", "http"),
    "jwks_url": ("https", "http"),
    "database_url": ("postgresql", "postgres"),
    "redis_url": ("redis", "rediss", "unix"),
}


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "skilltrial"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    openai_base_url: str | None = Field(default=None, validation_alias="openai_base_url")
    openai_api_key: SecretStr | None = Field(default=None, validation_alias="openai_api_key")
    provider_variables: dict[str, SecretStr] = Field(default_factory=dict)
    """The other providers' keys and addresses that a settings file gives, by their variables' names."""
    models: dict[str, NamedModel] = Field(default_factory=dict)
    model: str | None = None
    judge_model: str | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_output_tokens: int | None = Field(default=None, ge=1)
    max_model_calls: int = Field(default=16, ge=1, le=10_000)
    model_timeout_seconds: float = Field(default=600, gt=0)
    retry_seconds: float = Field(default=0.25, ge=0)
    max_wait_seconds: float = Field(default=1800, ge=0)
    judge_context_characters: int = Field(default=200_000, ge=2_000)
    max_steps: int = Field(default=25, ge=1)

    data_dir: Path = Field(default_factory=_default_data_dir)
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    lease_seconds: float = Field(default=10, gt=0)
    drain_seconds: float = Field(default=25, ge=0)
    keep_tests_days: int | None = Field(default=None, ge=1, le=36_500)

    jwt_secret: SecretStr | None = None
    jwks_url: str | None = None
    jwt_issuer: str | None = None
    source_jwt_secret: SecretStr | None = None
    allowed_origins: list[str] = Field(default_factory=list)
    sources: dict[Identifier, SourceSettings] = Field(default_factory=dict)

    max_tasks: int = Field(default=10, ge=1)
    max_judged_checks: int = Field(default=3, ge=0)
    max_questions: int = Field(default=20, ge=1)
    log_level: str = Field(default="info", pattern="(?i)^(debug|info|warning|error)$")

    @field_validator("judge_model")
    @classmethod
    def _one_or_three(cls, names: str | None) -> str | None:
        if names is not None and len(_split(names)) not in (1, 3):
            raise ValueError("name one model, or three with commas between them")
        return names

    @field_validator(*_SCHEMES, mode="before")
    @classmethod
    def _is_a_url(cls, url: object, info: ValidationInfo) -> object:
        if not isinstance(url, str):
            return url
        schemes = _SCHEMES[str(info.field_name)]
        if not _is_url(url.strip(), schemes):
            beginnings = " or ".join(f"{scheme}://" for scheme in schemes)
            raise ValueError(f"must be a URL that begins with {beginnings}, with any password percent-encoded")
        if url.strip().rstrip("/").endswith("/chat/completions"):
            raise ValueError("leave out /chat/completions")
        return url.strip()

    @field_validator("openai_api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = (reveal(key) or "").strip()
        if not (text.isascii() and text.isprintable()):
            raise ValueError("holds a line break or a character that no key has")
        return SecretStr(text) if text else None

    @field_validator("jwt_secret", "source_jwt_secret")
    @classmethod
    def _is_long_enough(cls, key: SecretStr | None) -> SecretStr | None:
        if key is not None and len(key.get_secret_value().encode()) < SHORTEST_SIGNING_KEY:
            raise ValueError(f"must be {SHORTEST_SIGNING_KEY} bytes or longer; `openssl rand -hex 32` makes one")
        return key

    @field_validator("source_jwt_secret")
    @classmethod
    def _is_not_the_key_of_the_api(cls, key: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if key is not None and key == info.data.get("jwt_secret"):
            raise ValueError("must differ from SKILLTRIAL_JWT_SECRET, or a source could sign callers' tokens")
        return key

    @field_validator("allowed_origins")
    @classmethod
    def _are_origins(cls, origins: list[str]) -> list[str]:
        if not all(re.fullmatch(r"\*|[a-z][a-z-]*://[^/\s]+", origin) for origin in origins):
            raise ValueError("an origin is a scheme and a host with no slash after it, such as https://example.com")
        return origins

    @property
    def judge_models(self) -> list[str]:
        """The model behind each of the three votes; the first is also the writer. Empty when none is set."""
        names = _split(self.judge_model) if self.judge_model else [self.model] if self.model else []
        return names * 3 if len(names) == 1 else names

    @property
    def sampling(self) -> JsonObject:
        """What shapes replies besides the models' names. A test stores it, so it holds no address or key."""
        of_models = {"__all__": {"model", "thinking", "temperature", "max_output_tokens"}}
        general = dict.fromkeys(("temperature", "max_output_tokens", "judge_context_characters"), True)
        return self.model_dump(include={**general, "models": of_models})

    def as_pinned(self, judge_models: list[str], sampling: JsonObject | None) -> "Settings":
        """Today's keys and addresses with a test's own judges and sampling, so that a restart changes no result."""
        pinned: JsonObject = {
            "models": {},
            **(sampling or {}),
            "judge_model": ",".join(judge_models) or self.judge_model,
        }
        models = {name: now.model_copy(update=pinned["models"].get(name, {})) for name, now in self.models.items()}
        return self.model_copy(update=pinned | {"models": models})

    @property
    def has_endpoint(self) -> bool:
        return bool(self.models) or any(is_set_up(known, self._provider_variable) for known in PROVIDERS.values())

    def route(self, name: str) -> Route:
        """Raises Conflict if the model's provider is not set up."""
        named = self.models.get(name)
        endpoint, model = locate(name, named, self._provider_variable)
        if named is None:
            return Route(endpoint, model, None, self.temperature, self.max_output_tokens)
        output = named.max_output_tokens or self.max_output_tokens
        temperature = self.temperature if named.temperature is None else named.temperature
        return Route(endpoint, model, named.thinking, temperature, output, named.max_calls)

    def _provider_variable(self, name: str) -> str | None:
        if name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"):
            return self.openai_base_url if name == "OPENAI_BASE_URL" else reveal(self.openai_api_key)
        return (os.environ.get(name) or reveal(self.provider_variables.get(name)) or "").strip() or None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _read_file())


def load_settings(**overrides: Any) -> Settings:
    """Read the settings afresh. A bad one is reported by name, never by value: it may be a secret."""
    try:
        return Settings(**overrides)
    except ValidationError as error:
        causes = (f"{_variable(e['loc'])}: {e['msg'].removeprefix('Value error, ')}" for e in error.errors())
        raise BadInput("Bad setting. " + "; ".join(causes)) from None
    except SettingsError as error:
        raise BadInput(f"Bad setting: {error}. It must be JSON.") from None


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def _read_file() -> dict[str, Any]:
    if named := os.environ.get("SKILLTRIAL_CONFIG"):
        return _read_toml(Path(named))
    values = _read_toml(LOCAL_FILE) if LOCAL_FILE.is_file() else {}
    if risky := sorted(values.keys() - _HARMLESS):
        raise BadInput(
            f"{LOCAL_FILE} sets {', '.join(_variable((name,)) for name in risky)}, which a file may do only if you "
            f"name it. If you trust this one: export SKILLTRIAL_CONFIG={shlex.quote(str(LOCAL_FILE.absolute()))}"
        )
    return values


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"The settings in {file} cannot be read: {error}") from None
    # An empty value means unset, as in the environment.
    given = {key: value for key, value in values.items() if value != ""}
    others = [key for key in given if key.upper() in PROVIDER_VARIABLES and key.lower() not in Settings.model_fields]
    if others:
        given["provider_variables"] = {key.upper(): given.pop(key) for key in others}
    return {_field_named(key, file): value for key, value in given.items()}


def _field_named(key: str, file: Path) -> str:
    name = key.lower().removeprefix(PREFIX)
    if name not in Settings.model_fields:
        hints = (f" Did you mean {_variable((near,))}?" for near in get_close_matches(name, Settings.model_fields, 1))
        raise BadInput(f"{file}: there is no setting {printable(key)}.{''.join(hints)}")
    return name


def _is_url(url: str, schemes: tuple[str, ...]) -> bool:
    try:
        parts = urlsplit(url)
        # PostgreSQL's URLs may name several hosts, and the databases' a socket in place of one.
        port = None if "," in parts.netloc else parts.port
    except ValueError:
        return False
    has_address = bool(parts.hostname) or "http" not in schemes
    return url.startswith(tuple(f"{scheme}://" for scheme in schemes)) and has_address and port != 0 and " " not in url


def _variable(location: tuple[int | str, ...]) -> str:
    name, *inner = map(str, location)
    return ".".join([(name if name.startswith("openai_") else PREFIX + name).upper(), *inner])


def _split(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]
