"""The adapter for LiveKit Agents."""

from typing import Any
from weakref import WeakSet

from livekit.agents import AgentSession

from ..call import Call
from .recorder import Recorder
from .requests import add_traceparent
from .tracing import find_provider

__all__ = ["add_traceparent", "attach", "find_provider"]

_recorded: WeakSet[AgentSession[Any]] = WeakSet()


def attach(session: object, call: Call) -> None:
    if not isinstance(session, AgentSession):
        raise TypeError(f"expected an AgentSession, not {type(session).__name__}")
    if session in _recorded:
        raise ValueError("this session is already instrumented")
    Recorder(session, call).attach()
    _recorded.add(session)
