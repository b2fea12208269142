"""The add-on's CPU time for each second of a call."""

import virtual_time  # isort: skip

import asyncio
import statistics
import sys
import time

from harness import Line
from livekit.agents.telemetry import set_tracer_provider
from opentelemetry.trace import NoOpTracerProvider
from sink import start_sink

from turnscope_agents import instrument

TURNS = 5
ROUNDS = 3
TARGET_PERCENT = 1


async def measure_call(url):
    """The share of a core, in percent, that the whole process takes. LiveKit's own spans count as the add-on's."""
    set_tracer_provider(NoOpTracerProvider())
    line = Line()
    line.instrument = lambda: url and instrument(line.session, url=url)
    started, used = time.monotonic(), time.process_time()
    async with line:
        for _ in range(TURNS):
            await line.ask(wait=4)
    return 100 * (time.process_time() - used) / (time.monotonic() - started)


def main():
    url = start_sink()
    virtual_time.run(measure_call(url))
    rounds = [(asyncio.run(measure_call(None)), asyncio.run(measure_call(url))) for _ in range(ROUNDS)]
    added = [with_add_on - without for without, with_add_on in rounds]
    print(f"A call without the add-on: {statistics.median(without for without, _ in rounds):.2f}% of a core")
    print(f"Added: {statistics.median(added):.2f}% ({min(added):.2f} to {max(added):.2f} over {ROUNDS} rounds)")
    return statistics.median(added) >= TARGET_PERCENT


if __name__ == "__main__":
    sys.exit(main())
