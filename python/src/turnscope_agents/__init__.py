"""Turnscope's add-on for Pipecat and LiveKit Agents."""

from collections.abc import Mapping
from importlib import import_module

from opentelemetry import trace

from .call import Call
from .export import connect, flush
from .guard import logger

__all__ = ["flush", "instrument"]

_ADAPTERS = ("pipecat", "livekit")


def instrument(
    target: object,
    *,
    url: str | None = None,
    token: str | None = None,
    conversation_id: str | None = None,
    lookup_keys: Mapping[str, object] | None = None,
    tags: Mapping[str, object] | None = None,
    service: str | None = None,
    version: str | None = None,
) -> None:
    """Record one call: a Pipecat `PipelineWorker` or `FlowManager`, or a LiveKit `AgentSession`, before it starts.

    It never raises. If it cannot record the call, it logs why to the logger `turnscope_agents`.
    """
    try:
        packages = {kind.__module__.partition(".")[0] for kind in type(target).__mro__}
        framework = next((name for name in _ADAPTERS if name in packages), None)
        if framework is None:
            raise TypeError(f"expected a PipelineWorker, a FlowManager or an AgentSession, not {type(target).__name__}")
        adapter = import_module(f"{__name__}.{framework}")
        provider = getattr(adapter, "find_provider", trace.get_tracer_provider)()
        call = Call(
            connect(url, token, service, version, provider),
            framework=framework,
            conversation_id=str(conversation_id) if conversation_id else None,
            lookup_keys=lookup_keys or {},
            tags=tags or {},
        )
        adapter.attach(target, call)
    except Exception:
        logger.exception("Turnscope will not record this call.")
