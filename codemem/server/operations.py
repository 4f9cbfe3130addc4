"""What each route does in a worker."""

from typing import TYPE_CHECKING, Any

from codemem.server import schemas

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
    )


def feedback(memory: "Memory", body: bytes) -> dict[str, Any]:
    request = schemas.FeedbackRequest.parse(body)
    return memory.feedback(user_id=str(request.user_id), id=str(request.id), helpful=request.helpful)


def forget(memory: "Memory", body: bytes) -> dict[str, Any]:
    request = schemas.ForgetRequest.parse(body)
    named = {name: str(value) for name, value in request if name != "all" and value is not None}
    return memory.forget(all=request.all, **named)


def call(operation: str, memory: "Memory", body: bytes) -> object:
    # It brings numpy, and the front process imports this module.
    from codemem.backend.messages import read_arguments

    return memory.answer_client(operation, **read_arguments(operation, schemas.parse_object(body)))
