"""The add-on's CPU time in a call.

Two calls run side by side in real time, one with the add-on, so that whatever else the machine does slows both alike.
"""

import virtual_time  # isort: skip

import asyncio
import gc
import sys
import threading
import time
from collections import Counter
from contextvars import ContextVar

from agent import Agent
from loguru import logger
from sink import start_sink

from turnscope_agents import instrument

TURNS = 12
TARGET_PERCENT = 1

has_add_on = ContextVar("has_add_on", default=None)
used = Counter()


def charge_callbacks_to_their_calls():
    run = asyncio.Handle._run

    def timed(handle):
        started = time.thread_time()
        run(handle)
        used[handle._context.get(has_add_on)] += time.thread_time() - started

    asyncio.Handle._run = timed


def time_exporter():
    thread = next(each for each in threading.enumerate() if each.name == "turnscope-export")
    return time.clock_gettime(time.pthread_getcpuclockid(thread.ident))


async def place_call(url, turns):
    has_add_on.set(url is not None)
    agent = Agent()
    if url:
        instrument(agent.worker, url=url)
    async with agent.run():
        for _ in range(turns):
            await agent.ask(1.5, wait=3.5)


async def place_both(url):
    await asyncio.gather(place_call(None, TURNS), place_call(url, TURNS))


def main():
    logger.remove()
    url = start_sink()
    # Imports on first use, and collections over all that was imported, would be charged to one call or the other.
    virtual_time.run(place_call(url, 1))
    gc.freeze()

    charge_callbacks_to_their_calls()
    started, exported = time.monotonic(), time_exporter()
    asyncio.run(place_both(url))
    percent = 100 / (time.monotonic() - started)
    on_loop, exporting = percent * (used[True] - used[False]), percent * (time_exporter() - exported)
    print(f"A call without the add-on: {percent * used[False]:.2f}% of a core")
    print(f"Added: {on_loop + exporting:.2f}%, of which {exporting:.2f}% is the exporter's thread")
    return on_loop + exporting >= TARGET_PERCENT


if __name__ == "__main__":
    sys.exit(main())
