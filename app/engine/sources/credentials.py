"""What an MCP source is told about who is asking, and what must not come back in its replies."""

import re
import time
from urllib.parse import parse_qsl, unquote, urlsplit

import jwt

from app.domain.source_settings import McpSettings
from app.engine.sources.base import Person
from app.keys import local_key
from app.settings import Settings, reveal

TOKEN_SECONDS = 300
_SECRET_NAME = re.compile("auth|cookie|credential|dsn|key|passw|secret|token", re.I)


class Credentials:
    def __init__(self, name: str, source: McpSettings, settings: Settings) -> None:
        self._audience = name
        self._key = reveal(settings.source_jwt_secret) or local_key(settings.data_dir / "source-key")
        self._secrets = _secrets(source)

    def token(self, person: Person) -> str:
        now = int(time.time())
        claims = {"iss": "skilltrial", "aud": self._audience, "sub": person.user, "org": person.org}
        return jwt.encode({**claims, "iat": now, "exp": now + TOKEN_SECONDS}, self._key, algorithm="HS256")

    def secrets(self) -> "Secrets":
        return Secrets(self._secrets)


class Secrets:
    def __init__(self, values: list[str]) -> None:
        self._values = dict.fromkeys(values)

    def add(self, token: str) -> None:
        self._values[token] = None

    def hide_in_error(self, text: str) -> str:
        return self._hide(text, min_length=4)

    def hide_in_data(self, text: str) -> str:
        """A short password may be an ordinary word, and replacing that would falsify the data."""
        return self._hide(text, min_length=16)

    def _hide(self, text: str, min_length: int) -> str:
        for value in list(self._values):  # it can run on a thread, while a token is added
            if len(value) >= min_length:
                text = text.replace(value, "[secret]")
        return text


def _secrets(source: McpSettings) -> list[str]:
    url = urlsplit(source.url.get_secret_value() if source.url else "")
    named = [(name, value.get_secret_value()) for name, value in (source.headers | source.env).items()]
    named += [*parse_qsl(url.query), ("password", unquote(url.password or ""))]
    values = (value.removeprefix("Bearer ") for name, value in named if _SECRET_NAME.search(name))
    return sorted(values, key=len, reverse=True)
