from cpu import compare  # isort: skip

import sys

from harness import Line
from livekit.agents.telemetry import set_tracer_provider
from opentelemetry.trace import NoOpTracerProvider

from turnscope_agents import instrument


async def place_call(url):
    # The add-on turns LiveKit's own spans on, so they count as its cost.
    set_tracer_provider(NoOpTracerProvider())
    line = Line()
    line.instrument = lambda: url and instrument(line.session, url=url)
    async with line:
        for _ in range(4):
            await line.ask(wait=4)


sys.exit(compare("LiveKit Agents", place_call))
