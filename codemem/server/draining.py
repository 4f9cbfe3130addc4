"""Lets a client that is still sending read an early refusal."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SILENT_SECONDS, _LONGEST_SECONDS = 5, 120


@dataclass(frozen=True)
class Draining:
    """Replies at once, then discards the rest of the body before closing.

    Most clients read only when they have sent everything, and closing on unread bytes resets the connection.
    """

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        is_unread = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"

        async def receiving() -> Message:
            nonlocal is_unread
            message = await receive()
            is_unread = message.get("more_body", False)
            return message

        async def sending(message: Message) -> None:
            if is_unread and message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            elif is_unread and not message.get("more_body"):
                await send({**message, "more_body": True})
                await _discard(receive)
                message = {"type": "http.response.body"}
            await send(message)

        await self.app(scope, receiving, sending)


async def _discard(receive: Receive) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_LONGEST_SECONDS):
            while (await asyncio.wait_for(receive(), _SILENT_SECONDS)).get("more_body"):
                pass
