"""The bike shop's two Flows nodes and their tools."""

import asyncio

from pipecat.flows import FlowManager, NodeConfig
from pipecat.frames.frames import TTSSpeakFrame


async def lookup(flow_manager: FlowManager, delay_ms: int) -> tuple[str, None]:
    """Look up the caller's repair.

    Args:
        delay_ms: How long the look-up takes.
    """
    await asyncio.sleep(delay_ms / 1000)
    return "ready, 40 to pay", None


async def book(flow_manager: FlowManager, delay_ms: int) -> tuple[str, None]:
    """Book a repair.

    Args:
        delay_ms: How long the booking takes.
    """
    await flow_manager.worker.queue_frame(TTSSpeakFrame("One moment please"))
    await asyncio.sleep(delay_ms / 1000)
    return "booked for Tuesday", None


async def transfer(flow_manager: FlowManager) -> tuple[None, NodeConfig]:
    """Hand the caller over to the other desk."""
    return None, billing() if flow_manager.current_node == "reception" else reception()


def build_node(name: str, task: str) -> NodeConfig:
    return NodeConfig(
        name=name,
        task_messages=[{"role": "developer", "content": task}],
        functions=[lookup, book, transfer],
    )


def reception() -> NodeConfig:
    return build_node("reception", "You answer the phone for a bike shop.")


def billing() -> NodeConfig:
    return build_node("billing", "You take payments for a bike shop.")
