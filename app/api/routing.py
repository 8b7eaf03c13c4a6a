"""Routers whose routes check the token first, and then read a JSON body within the stated limits."""

import asyncio
import warnings
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic.warnings import UnsupportedFieldAttributeWarning

from app.api.dependencies import authenticate
from app.domain.errors import BadInput, TooLarge
from app.domain.guards import MAX_JSON_BYTES, parse_json
from app.domain.pieces import PIECE, encoded, json_pieces
from app.domain.skills.views import ImportedSkill, ImportedTasks, RevisionDiff, RevisionView, SavedTasks, SkillView

_HOLD_FILES = (ImportedSkill, ImportedTasks, RevisionDiff, RevisionView, SavedTasks, SkillView)

# FastAPI silences this while it declares a body, but our schemas are built later, on first use.
warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)


async def read_body(request: Request, limit: int) -> bytes:
    """Stops reading as soon as the body is known to be too large."""
    too_large = TooLarge(f"The request's body is limited to {limit // 1_000_000} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit:
            raise too_large
    return await asyncio.to_thread(b"".join, chunks) if size > PIECE else b"".join(chunks)


class _GuardedRequest(Request):
    """Reached only for routes with a JSON body. Uploads read `stream()` under their own limit."""

    _read: bytes | None = None

    async def body(self) -> bytes:
        if self._read is None:
            await authenticate(self)
            self._read = await read_body(self, MAX_JSON_BYTES)
            if self._read and "json" not in self.headers.get("content-type", ""):
                raise BadInput.at("Content-Type", "the body must be sent as application/json")
        return self._read

    async def json(self) -> Any:
        return parse_json(await self.body())


def _written_on_a_thread(endpoint: Callable[..., Any], status: int) -> Callable[..., Any]:
    """For a reply that can hold 100 MB of a skill's files, which FastAPI would write on the event loop."""

    @wraps(endpoint)
    async def reply(**arguments: Any) -> Response:
        view = (await endpoint(**arguments)).model_dump()
        return Response(await asyncio.to_thread(encoded, json_pieces(view)), status, media_type="application/json")

    return reply


class _GuardedRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        if endpoint.__annotations__.get("return") in _HOLD_FILES:
            endpoint = _written_on_a_thread(endpoint, options.get("status_code") or 200)
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            return await handle(_GuardedRequest(request.scope, request.receive))

        return guarded


def api_router(tag: str) -> APIRouter:
    return APIRouter(
        prefix="/v1",
        tags=[tag],
        route_class=_GuardedRoute,
        generate_unique_id_function=lambda route: route.name,
    )
