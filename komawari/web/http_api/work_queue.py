"""Runs the HTTP API's work on a few threads, and turns away what would wait too long."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, TypeVar, cast

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

MOST_REQUESTS = 64  # that wait or run
MOST_WAITING_BYTES = 2_000_000_000  # of all their bodies
IN_MEMORY = 1_000_000  # bytes: a larger body waits in a temporary file

Result = TypeVar("Result")


class WorkQueue:
    """First come, first served. Only the event loop calls it, so its counts need no lock."""

    def __init__(self, threads: int) -> None:
        self.requests = self._bytes = 0
        self._threads, self._turn = ThreadPoolExecutor(threads), asyncio.Semaphore(threads)

    async def run(self, request: Request, work: Callable[[BinaryIO], Result]) -> Result:
        """Receive a request's body, wait for a thread, and hand it the body as a file."""
        with self._place(), SpooledTemporaryFile(IN_MEMORY) as body:
            size = 0
            try:
                async for chunk in request.stream():
                    _refuse_if(self._bytes + len(chunk) > MOST_WAITING_BYTES)
                    size, self._bytes = size + len(chunk), self._bytes + len(chunk)
                    body.write(chunk)
                body.seek(0)
                async with self._turn:
                    if await request.is_disconnected():  # it has given up, and may be asking again
                        raise ClientDisconnect
                    return await asyncio.wrap_future(self._threads.submit(work, cast(BinaryIO, body)))
            finally:
                self._bytes -= size

    @contextmanager
    def _place(self) -> Iterator[None]:
        _refuse_if(self.requests >= MOST_REQUESTS)
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1


def _refuse_if(full: bool) -> None:
    if full:
        raise HTTPException(503, "too many requests are waiting; try again shortly", {"Retry-After": "1"})
