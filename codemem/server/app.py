"""The routes."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from functools import partial
from importlib.metadata import version
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import APIKeyHeader, HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from codemem import wire
from codemem.memory import Memory
from codemem.server import schemas
from codemem.server.access import has_key, is_from_foreign_page
from codemem.server.replies import answer, refusal
from codemem.settings import Settings

THREADS_PER_ROUTE = 16  # Each route has its own, so that a burst of Adds does not queue searches.
ERRORS = {
    401: "The key is missing or wrong.",
    422: "The body is not the contract. Nothing was stored.",
    503: "The store is unavailable. Retry after `Retry-After` seconds.",
}
MISSING = {404: "The user has no memory with that id."}
CONFLICT = {409: "The `request_id` was used before with another body."}


def create_app(memory: Memory, settings: Settings) -> FastAPI:
    """The service over `memory`, which it closes when it stops."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(memory):
            yield

    app = FastAPI(title="codemem", version=version("codemem-swe"), lifespan=lifespan, redoc_url=None)
    adding, searching = CapacityLimiter(THREADS_PER_ROUTE), CapacityLimiter(THREADS_PER_ROUTE)

    async def handle(
        request: Request, work: Callable[[Memory, bytes], object], threads: CapacityLimiter
    ) -> Response:
        _admit(request, settings.api_key)
        try:
            body = await request.body()
        except ClientDisconnect:
            return refusal(408, "body: The connection closed before its end")
        return await to_thread.run_sync(answer, lambda: work(memory, body), limiter=threads)

    @app.post("/add", **_documentation(schemas.AddRequest, schemas.AddReply, ERRORS | CONFLICT))
    async def add(request: Request) -> Response:
        """Store messages. Answers once they are on disk and searchable."""
        return await handle(request, _add, adding)

    @app.post("/search", **_documentation(schemas.SearchRequest, schemas.SearchReply, ERRORS))
    async def search(request: Request) -> Response:
        """Cards of the user's past work, best first; none if nothing fits."""
        return await handle(request, _search, searching)

    @app.post("/feedback", **_documentation(schemas.FeedbackRequest, schemas.FeedbackReply, ERRORS | MISSING))
    async def feedback(request: Request) -> Response:
        """Mark a memory helpful or misleading, which moves its rank within bounds."""
        return await handle(request, _feedback, adding)

    @app.post("/forget", **_documentation(schemas.ForgetRequest, schemas.ForgetReply, ERRORS | MISSING))
    async def forget(request: Request) -> Response:
        """Remove memories. They stay forgotten when their source comes again."""
        return await handle(request, _forget, adding)

    @app.post("/v1/{operation}", include_in_schema=False)
    async def call(operation: str, request: Request) -> Response:
        if operation not in wire.OPERATIONS:
            raise HTTPException(404, "Not Found")
        threads = adding if operation in wire.WRITES else searching
        return await handle(request, partial(_call, operation), threads)

    @app.get("/health")
    async def health() -> schemas.Health:
        """Needs no key. A failing model is no outage: search goes on with the other signals."""
        if settings.embedder == "none":
            return schemas.Health(embedding="off")
        return schemas.Health(embedding="failing" if memory.embedding_problem else "ok")

    @app.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException) -> Response:
        return refusal(error.status_code, error.detail, error.headers)

    return app


def _admit(request: Request, key: str | None) -> None:
    if key and not has_key(request.headers, key):
        reason = "Send the key as 'Authorization: Bearer KEY', 'Authorization: Token KEY' or 'X-Api-Key: KEY'"
        raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})
    if not key and is_from_foreign_page(request.headers):
        raise HTTPException(403, "Origin: Other machines' web pages are served only with CODEMEM_API_KEY")


def _add(memory: Memory, body: bytes) -> dict[str, Any]:
    request = schemas.AddRequest.parse(body)
    reply = memory.add(
        user_id=str(request.user_id),
        session_id=str(request.session_id),
        messages=request.messages,
        request_id=None if request.request_id is None else str(request.request_id),
        repo=request.repo,
    )
    # An id that came as a number goes back as one.
    return reply | {name: value for name, value in request if isinstance(value, int)}


def _search(memory: Memory, body: bytes) -> dict[str, Any]:
    request = schemas.SearchRequest.parse(body)
    return memory.search(
        query="" if request.query is None else str(request.query),
        user_id=str(request.user_id),
        top_k=min(request.top_k, schemas.MAX_TOP_K),
        options=[str(option) for option in request.options],
        max_chars=request.max_chars,
        min_score=request.min_score,
        explain=request.explain,
        repo=request.repo,
    )


def _feedback(memory: Memory, body: bytes) -> dict[str, Any]:
    request = schemas.FeedbackRequest.parse(body)
    return memory.feedback(user_id=str(request.user_id), id=str(request.id), helpful=request.helpful)


def _forget(memory: Memory, body: bytes) -> dict[str, Any]:
    request = schemas.ForgetRequest.parse(body)
    named = {name: str(value) for name, value in request if name != "all" and value is not None}
    return memory.forget(all=request.all, **named)


def _call(operation: str, memory: Memory, body: bytes) -> object:
    arguments = wire.read_arguments(operation, schemas.parse_object(body))
    return wire.to_json(getattr(memory._backend, operation)(**arguments))


def _documentation(body: type[schemas.Body], reply: type, errors: dict[int, str]) -> dict[str, Any]:
    """What FastAPI would infer if it parsed the body, which it does on the event loop and before the key."""
    content = {"application/json": {"schema": body.model_json_schema()}}
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
        "response_model": reply,
        "responses": {
            status: {"model": schemas.ErrorReply, "description": text} for status, text in errors.items()
        },
        "dependencies": [
            Depends(HTTPBearer(auto_error=False)),
            Depends(APIKeyHeader(name="X-Api-Key", auto_error=False)),
        ],
    }
