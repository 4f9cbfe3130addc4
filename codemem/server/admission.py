"""Bounds on the requests that the front process holds, and on their bodies."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from codemem.server.replies import RETRY_LATER

# Each is well above 64 writers of a few MB and 256 searchers.
WRITE_REQUESTS, WRITE_BYTES = 256, 384 << 20
READ_REQUESTS, READ_BYTES = 1_024, 128 << 20
STALL_SECONDS = 30.0
_SLOWEST_BYTES_A_SECOND = 4_096  # Or a trickle could hold a place for ever.


class Lane:
    """The room for writes, or for reads. Only the event loop touches it."""

    def __init__(self, max_requests: int, max_bytes: int, max_body_bytes: int) -> None:
        self.requests = self.bytes = 0
        self._max_requests, self._max_body_bytes = max_requests, max_body_bytes
        self._max_bytes = max(max_bytes, max_body_bytes)

    @asynccontextmanager
    async def admitted(self, request: Request) -> AsyncIterator[bytearray]:
        """The body, which holds its place until the block ends. Raises `HTTPException`."""
        if self.requests >= self._max_requests:
            raise HTTPException(429, "Too many requests are in flight", RETRY_LATER)
        self.requests += 1
        body, held = bytearray(), 0
        try:
            # All at once where the size is known, so that uploads do not crowd each other out half-way.
            held = self._hold(held, int(request.headers.get("content-length", 0)))
            async for chunk in _chunks(request):
                held = self._hold(held, max(held, len(body) + len(chunk)))
                body += chunk
            yield body
        finally:
            self.requests -= 1
            self.bytes -= held
            del body  # A refusal's traceback keeps this frame.

    def _hold(self, held: int, size: int) -> int:
        if size > self._max_body_bytes:
            raise HTTPException(413, f"body: Larger than {self._max_body_bytes} bytes")
        if self.bytes - held + size > self._max_bytes:
            raise HTTPException(429, "Too many bytes are waiting to be processed", RETRY_LATER)
        self.bytes += size - held
        return size


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    chunks, patience = request.stream(), STALL_SECONDS
    while True:
        started = time.monotonic()
        try:
            async with asyncio.timeout(patience):
                chunk = await anext(chunks, None)
        except TimeoutError:
            raise HTTPException(408, "body: The upload stalled") from None
        except ClientDisconnect:
            raise HTTPException(408, "body: The connection closed before its end") from None
        if chunk is None:
            return
        earned = len(chunk) / _SLOWEST_BYTES_A_SECOND - (time.monotonic() - started)
        patience = min(STALL_SECONDS, patience + earned)
        yield chunk
