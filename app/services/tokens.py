"""Verifying callers' tokens, and signing this installation's own."""

import secrets
import time
from typing import Any

import jwt
from jwt.types import Options
from pydantic import TypeAdapter, ValidationError

from app.domain.access import EVERY, LOCAL_ORGANISATION, Caller, Name, Permission
from app.domain.base import Model
from app.domain.errors import BadInput, Unauthenticated
from app.keys import local_key
from app.services.signing_keys import SigningKeys
from app.settings import Settings, reveal

API_AUDIENCE = "skilltrial"
MIND_AUDIENCE = "skilltrial-mcp"
LOCAL_USER = "local"
CLOCK_SKEW_SECONDS = 60
"""How far an issuer's clock may be ahead. It never lengthens a token's life."""

_PROCESS_CLAIM = "skilltrial_process"
_PUBLIC_KEY_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]


class _Claims(Model):
    sub: Name
    org: Name
    aud: str | list[str]
    nbf: float = 0
    permissions: list[str] = []  # noqa: RUF012
    minds: list[Name] = []  # noqa: RUF012
    chats_of: list[Name] = []  # noqa: RUF012
    decides_in: list[Name] = []  # noqa: RUF012
    chat_id: Name | None = None


class Tokens:
    def __init__(self, settings: Settings) -> None:
        self._keys = SigningKeys(settings.jwks_url) if settings.jwks_url else None
        self._secret = reveal(settings.jwt_secret)
        self._issuer = settings.jwt_issuer
        self._process = secrets.token_hex(8)
        if not (self._keys or self._secret):
            self._secret = local_key(settings.data_dir / "key")

    async def verify(self, token: str, audience: str = API_AUDIENCE) -> Caller:
        payload, claims = await self._decode(token, audience)
        if payload.get(_PROCESS_CLAIM, self._process) != self._process:
            raise Unauthenticated("This sign-in link ended with the server that printed it. Use the newest one.")
        if claims.nbf > time.time() + CLOCK_SKEW_SECONDS:
            raise Unauthenticated("The token is not valid yet.")
        if audience == API_AUDIENCE and MIND_AUDIENCE in claims.aud:
            raise Unauthenticated("A Mind's token works at /mcp only.")
        if audience == MIND_AUDIENCE and claims.chat_id is None:
            raise Unauthenticated("The token lacks the claim chat_id.")
        return Caller(
            user=claims.sub,
            viewing_as="act" in payload,
            chat_id=claims.chat_id if audience == MIND_AUDIENCE else None,
            **claims.model_dump(exclude={"sub", "aud", "nbf", "chat_id"}),
        )

    def sign(self, seconds: float, **claims: Any) -> str:
        """A token that may do everything in the local organisation, unless `claims` say otherwise."""
        if self._secret is None:
            raise BadInput("Tokens come from the issuer behind SKILLTRIAL_JWKS_URL; this service cannot sign one.")
        everything = {"permissions": list(Permission), "minds": [EVERY], "chats_of": [EVERY]}
        identity = {"sub": LOCAL_USER, "org": LOCAL_ORGANISATION, "aud": API_AUDIENCE}
        identity |= {"iss": self._issuer} if self._issuer else {}
        return jwt.encode({**identity, **everything, "exp": int(time.time() + seconds), **claims}, self._secret)

    def sign_for_this_process(self, seconds: float) -> str:
        """A browser's stored token can be read by the next program on the same port. By then this one is void."""
        return self.sign(seconds, **{_PROCESS_CLAIM: self._process})

    def sign_for(self, user: str, seconds: float) -> str:
        try:
            return self.sign(seconds, sub=TypeAdapter(Name).validate_python(user))
        except ValidationError:
            raise BadInput("A user's name is 1 to 256 characters, on one line.") from None

    async def _decode(self, token: str, audience: str) -> tuple[dict[str, Any], _Claims]:
        try:
            key, algorithms = await self._key_for(token)
            checks: Options = {"require": ["exp"], "verify_iat": False, "verify_nbf": False}
            payload = jwt.decode(token, key, algorithms, checks, audience=audience, issuer=self._issuer)
            return payload, _Claims.model_validate(payload)
        except jwt.ExpiredSignatureError:
            raise Unauthenticated("The token has expired.") from None
        except jwt.InvalidAudienceError:
            raise Unauthenticated(f"The token's audience must be {audience}.") from None
        except jwt.InvalidIssuerError:
            raise Unauthenticated("The token is from another issuer than this service trusts.") from None
        except jwt.MissingRequiredClaimError as error:
            raise Unauthenticated(f"The token lacks the claim {error.claim}.") from None
        except ValidationError as error:
            raise Unauthenticated(f"The token's claim {error.errors()[0]['loc'][0]} is missing or malformed.") from None
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError):
            raise Unauthenticated("The token is malformed, or not signed for this service.") from None

    async def _key_for(self, token: str) -> tuple[Any, list[str]]:
        header = jwt.get_unverified_header(token)
        symmetric = str(header.get("alg")).startswith("HS")
        if self._secret and (symmetric or self._keys is None):
            return self._secret, ["HS256", "HS384", "HS512"]
        if self._keys is None or header.get("alg") not in _PUBLIC_KEY_ALGORITHMS:
            raise jwt.InvalidAlgorithmError
        return await self._keys.get(header.get("kid")), _PUBLIC_KEY_ALGORITHMS
