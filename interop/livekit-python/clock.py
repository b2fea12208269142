"""Wall-clock time in milliseconds, the unit of the scripts and of the truth."""

import asyncio
import time


def now() -> float:
    return time.time() * 1000


async def sleep(ms: float) -> None:
    await asyncio.sleep(ms / 1000)
