from cpu import compare  # isort: skip

import sys

from agent import Agent
from loguru import logger

from turnscope_agents import instrument


async def place_call(url):
    agent = Agent()
    if url:
        instrument(agent.worker, url=url)
    async with agent.run():
        for _ in range(4):
            await agent.ask(1.5, wait=3.5)


logger.remove()
sys.exit(compare("Pipecat", place_call))
