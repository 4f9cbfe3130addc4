"""What each route does in a worker."""

from typing import TYPE_CHECKING, Any

from codemem.server import knowledge_schemas, schemas

if TYPE_CHECKING:
    from codemem.memory import Memory


def add(memory: "Memory", body: bytes) -> dict[str, Any]:
    request = schemas.AddRequest.parse(body)
    reply = memory.add(
        user_id=str(request.user_id),
        session_id=str(request.session_id),
        messages=request.messages,
        request_id=None if request.request_id is None else str(request.request_id),
        repo=request.repo,
        # Clients sent whatever they liked under this name while it was ignored, and must not be refused now.
        metadata=request.metadata if isinstance(request.metadata, dict) else None,
    )
    # An id that came as a number goes back as one.
    return reply | {name: value for name, value in request if isinstance(value, int)}


def search(memory: "Memory", body: bytes) -> dict[str, Any]:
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
        **request.filters,
    )


def feedback(memory: "Memory", body: bytes) -> dict[str, Any]:
    request = schemas.FeedbackRequest.parse(body)
    return memory.feedback(user_id=str(request.user_id), id=str(request.id), helpful=request.helpful)


def forget(memory: "Memory", body: bytes) -> dict[str, Any]:
    request = schemas.ForgetRequest.parse(body)
    named = {name: str(value) for name, value in request if name != "all" and value is not None}
    return memory.forget(all=request.all, **named)


def remember(memory: "Memory", body: bytes) -> object:
    return memory.remember(**knowledge_schemas.RememberRequest.parse(body).arguments)


def notes(memory: "Memory", body: bytes) -> object:
    return memory.notes(**knowledge_schemas.NotesRequest.parse(body).arguments)


def brief(memory: "Memory", body: bytes) -> object:
    return memory.brief(**knowledge_schemas.BriefRequest.parse(body).arguments)


def history(memory: "Memory", body: bytes) -> object:
    return memory.history(**knowledge_schemas.HistoryRequest.parse(body).arguments)


def log(memory: "Memory", body: bytes) -> object:
    return memory.log(**knowledge_schemas.LogRequest.parse(body).arguments)


def show(memory: "Memory", body: bytes) -> object:
    return memory.get(**knowledge_schemas.ShowRequest.parse(body).arguments)


def call(operation: str, memory: "Memory", body: bytes) -> object:
    # It brings numpy, and the front process imports this module.
    from codemem.backend.messages import read_arguments

    return memory.answer_client(operation, **read_arguments(operation, schemas.parse_object(body)))
