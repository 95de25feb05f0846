"""Limits on a request's body, and the reading of one that is refused."""

import asyncio
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

STALL_SECONDS = 30  # with no byte of a body
DRAIN_SECONDS = 10


class LimitedBody:
    """Stands in for an ASGI `receive`."""

    def __init__(self, receive: Receive, headers: Headers, most_bytes: int) -> None:
        self._receive, self._most, self._received = receive, most_bytes, 0
        self._stated = int(headers.get("content-length", 0))
        self.unread = self._stated > 0 or "transfer-encoding" in headers

    def check_size(self) -> None:
        if max(self._stated, self._received) > self._most:
            raise HTTPException(413, f"the request is above the limit of {self._most // 1_000_000} MB")

    async def __call__(self) -> Message:
        try:
            async with asyncio.timeout(STALL_SECONDS if self.unread else None):
                message = await self._next()
        except TimeoutError as error:
            raise HTTPException(408, f"the rest of the request did not come within {STALL_SECONDS} seconds") from error
        self._received += len(message.get("body", b""))
        self.check_size()
        return message

    async def drain(self) -> None:
        """A client that is still sending when the connection closes sees a reset, and not the reason."""
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                while self.unread:
                    await self._next()

    async def _next(self) -> Message:
        message = await self._receive()
        self.unread = message.get("more_body", False)
        return message
