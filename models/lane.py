"""Runs a model's requests one at a time, and drops those whose client has gone."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Generic, TypeVar

from fastapi import Request

Output = TypeVar("Output")


class Job(Generic[Output]):
    def __init__(self, work: Generator[Output, None, None], request: Request) -> None:
        self._work = work
        self._loop = asyncio.get_running_loop()
        self._queued_at = time.perf_counter()
        self._queue_ms = 0.0
        # None marks the end.
        self._outputs: asyncio.Queue[Output | Exception | None] = asyncio.Queue()
        self._first: Output | None = None
        self._abandoned = threading.Event()
        self._watcher = asyncio.create_task(self._watch(request))

    @property
    def headers(self) -> dict[str, str]:
        return {"Server-Timing": f"queue;dur={self._queue_ms:.1f}"}

    def run(self) -> None:
        self._queue_ms = 1000 * (time.perf_counter() - self._queued_at)
        try:
            with closing(self._work):
                while not self._abandoned.is_set():
                    self._send(next(self._work))
        except StopIteration:
            pass
        except Exception as error:  # noqa: BLE001 (the request's task raises it again)
            self._send(error)
        self._send(None)

    async def wait_for_first_output(self) -> None:
        self._first = await self._next()

    async def __aiter__(self) -> AsyncIterator[Output]:
        output = self._first
        while output is not None:
            yield output
            output = await self._next()

    async def _next(self) -> Output | None:
        output = await self._outputs.get()
        if isinstance(output, Exception):
            raise output
        return output

    def _send(self, output: Output | Exception | None) -> None:
        self._loop.call_soon_threadsafe(self._outputs.put_nowait, output)

    async def _watch(self, request: Request) -> None:
        # The server also sends this once the response is complete.
        while (await request.receive())["type"] != "http.disconnect":
            pass
        self._abandoned.set()


class Lane:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1)

    async def start(
        self, work: Generator[Output, None, None], request: Request
    ) -> Job[Output]:
        """Returns at the first output, so that an early failure can set the status."""
        job = Job(work, request)
        self._thread.submit(job.run)
        await job.wait_for_first_output()
        return job
