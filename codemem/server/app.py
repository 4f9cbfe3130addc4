"""The routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import APIKeyHeader, HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client.exposition import choose_encoder
from starlette.exceptions import HTTPException

from codemem.inspector.pages import Site
from codemem.model.reports import Permissions
from codemem.server import knowledge_schemas, operations, schemas
from codemem.server.access import Access
from codemem.server.draining import Draining
from codemem.server.front import Front, response
from codemem.server.jobs import Work, Workers
from codemem.server.keys import UNSCOPED
from codemem.server.monitoring import Metrics, Monitoring
from codemem.server.replies import RETRY_LATER, answer, refusal
from codemem.server.ui import route_inspector
from codemem.settings import Settings

ERRORS = {
    401: "The key is missing or wrong.",
    403: "The key does not allow this; or there is no key, and a web page may have sent the request.",
    408: "The upload stalled.",
    413: "The body is too large.",
    415: "There is no key, and the content type is that of a web form.",
    422: "The body is not the contract. Nothing was stored.",
    429: "The service is full. Retry after `Retry-After` seconds.",
    503: "The store or a worker is unavailable. Retry after `Retry-After` seconds.",
}
MISSING = {404: "The user has no memory with that id."}
CONFLICT = {409: "The `request_id` was used before with another body."}


def inspector_app(front: Front, site: Site) -> FastAPI:
    """The inspector alone, with no route that adds to memory."""
    app = FastAPI(openapi_url=None)
    route_inspector(app, front, site)
    return app


def app_over(workers: Workers, settings: Settings, access: Access) -> FastAPI:
    """The service over `workers`, which it closes when it stops."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await workers.close()

    # Its `/docs` has Swagger UI's files from this server, not from a CDN.
    app = FastAPIOffline(title="codemem", version=version("codemem-swe"), lifespan=lifespan, redoc_url=None)
    front = Front(workers, access, settings.max_body_bytes)
    metrics = Metrics(workers, front.lanes)
    app.add_middleware(Monitoring, metrics=metrics)
    app.add_middleware(Draining)
    route_memory(app, front)
    route_knowledge(app, front)
    _route_state(app, front, metrics, settings)
    route_inspector(app, front, Site(settings.home, min_score=settings.min_score))

    @app.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException) -> Response:
        return response(refusal(error.status_code, error.detail, error.headers))

    return app


def route_memory(app: FastAPI, front: Front) -> None:
    @app.post("/add", **_documentation(schemas.AddRequest, schemas.AddReply, ERRORS | CONFLICT))
    async def add(request: Request) -> Response:
        """Store messages. Answers once they are on disk and searchable."""
        return await front.handle(request, operations.add, writes=True)

    @app.post("/search", **_documentation(schemas.SearchRequest, schemas.SearchReply, ERRORS))
    async def search(request: Request) -> Response:
        """Cards of the user's past work, best first; none if nothing fits."""
        return await front.handle(request, operations.search, writes=False)

    @app.post("/feedback", **_documentation(schemas.FeedbackRequest, schemas.FeedbackReply, ERRORS | MISSING))
    async def feedback(request: Request) -> Response:
        """Mark a memory helpful or misleading, which moves its rank within bounds."""
        return await front.handle(request, operations.feedback, writes=True)

    @app.post("/forget", **_documentation(schemas.ForgetRequest, schemas.ForgetReply, ERRORS | MISSING))
    async def forget(request: Request) -> Response:
        """Remove memories. They stay forgotten when their source comes again."""
        return await front.handle(request, operations.forget, writes=True)

    @app.post("/v1/permissions", include_in_schema=False)
    async def permissions(request: Request) -> Response:
        scope = front.access.check(request.headers)
        users = None if scope.users is None else sorted(scope.users)
        return response(answer(lambda: Permissions(can_write=not scope.read_only, users=users)))

    @app.post("/v1/{operation}", include_in_schema=False)
    async def call(operation: str, request: Request) -> Response:
        if (kind := front.workers.operations.get(operation)) is None:
            raise HTTPException(404, "Not Found")
        request.state.route = f"/v1/{operation}"
        return await front.handle(request, partial(operations.call, operation), **kind._asdict())


def route_knowledge(app: FastAPI, front: Front) -> None:
    def route(
        work: Work, body: type[schemas.Body], reply: type, errors: dict[int, str], writes: bool = False
    ) -> None:
        async def handle(request: Request) -> Response:
            return await front.handle(request, work, writes=writes)

        name = work.__name__
        app.post(f"/{name}", name=name, description=body.__doc__, **_documentation(body, reply, errors))(
            handle
        )

    known = knowledge_schemas
    route(operations.remember, known.RememberRequest, schemas.Card, ERRORS | MISSING, writes=True)
    route(operations.notes, known.NotesRequest, known.NotesReply, ERRORS)
    route(operations.brief, known.BriefRequest, known.BriefReply, ERRORS)
    route(operations.history, known.HistoryRequest, known.HistoryReply, ERRORS)
    route(operations.log, known.LogRequest, known.LogReply, ERRORS)
    route(operations.show, known.ShowRequest, schemas.Card, ERRORS | MISSING)


def _route_state(app: FastAPI, front: Front, metrics: Metrics, settings: Settings) -> None:
    @app.get("/health", responses={503: {"model": schemas.Health, "description": "No worker is ready."}})
    async def health(reply: Response) -> schemas.Health:
        """Needs no key. A failing model is no outage: search goes on with the other signals."""
        ready, is_failing = front.workers.ready_count(), front.workers.is_embedding_failing()
        if not ready:
            reply.status_code = 503
            reply.headers.update(RETRY_LATER)
        return schemas.Health(
            status="ok" if ready == front.workers.count else "degraded" if ready else "unavailable",
            embedding="off" if settings.embedder == "none" else "failing" if is_failing else "ok",
        )

    @app.get("/metrics", include_in_schema=False)
    async def measurements(request: Request) -> Response:
        if front.access.check(request.headers) != UNSCOPED:
            raise HTTPException(403, "/metrics needs an unscoped key")
        encode, content_type = choose_encoder("text/plain")
        return Response(encode(metrics.registry), headers={"Content-Type": content_type})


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
