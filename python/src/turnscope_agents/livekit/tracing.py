"""Listens to LiveKit's own spans. Only they tell of each attempt at a provider, and of the commit of a turn.

They are read in the process and never exported, since they hold what was said.
"""

import threading
from contextvars import ContextVar
from typing import Any, Protocol
from weakref import WeakSet, WeakValueDictionary

from livekit.agents import telemetry
from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor, Tracer, TracerProvider
from opentelemetry.sdk.trace.sampling import Decision, Sampler, SamplingResult

from ..guard import logger, never_raises

SCOPE = "livekit-agents"


class SpanListener(Protocol):
    def span_started(self, span: Span) -> None: ...

    def span_ended(self, span: ReadableSpan) -> None: ...


#: Set whenever a session emits an event, so that the tasks which it goes on to start are known to be its own.
current_listener: ContextVar[SpanListener | None] = ContextVar("turnscope_listener", default=None)

_joined: WeakSet[trace.TracerProvider] = WeakSet()
_joining = threading.Lock()


class _Dispatcher(SpanProcessor):
    def __init__(self) -> None:
        self._listeners: WeakValueDictionary[int, SpanListener] = WeakValueDictionary()

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        self._start(span)

    @never_raises
    def _start(self, span: Span) -> None:
        listener = current_listener.get()
        if listener and span.instrumentation_scope and span.instrumentation_scope.name == SCOPE:
            self._listeners[span.context.span_id] = listener
            listener.span_started(span)

    @never_raises
    def on_end(self, span: ReadableSpan) -> None:
        if listener := self._listeners.pop(span.context.span_id, None):
            listener.span_ended(span)


class _RecordingSampler(Sampler):
    """What the agent's sampler drops still reaches span processors, and still is not exported."""

    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler

    def should_sample(self, *args: Any, **kwargs: Any) -> SamplingResult:
        result = self._sampler.should_sample(*args, **kwargs)
        if result.decision is not Decision.DROP:
            return result
        return SamplingResult(Decision.RECORD_ONLY, result.attributes, result.trace_state)

    def get_description(self) -> str:
        return self._sampler.get_description()


def find_provider() -> trace.TracerProvider:
    """The one that LiveKit traces with."""
    # LiveKit has a setter but no getter, and to set ours unasked would cut off the agent's own backend.
    provider = telemetry.tracer._tracer_provider
    return trace.get_tracer_provider() if isinstance(provider, trace.ProxyTracerProvider) else provider


def join_tracing() -> None:
    """Call it once the session has started, by when the agent or LiveKit Cloud has chosen its provider."""
    with _joining:
        provider = find_provider()
        if isinstance(provider, trace.ProxyTracerProvider | trace.NoOpTracerProvider):
            provider = TracerProvider(shutdown_on_exit=False)
            telemetry.set_tracer_provider(provider)
        if provider in _joined:
            return
        _joined.add(provider)
        tracer = provider.get_tracer(SCOPE)
        if isinstance(provider, TracerProvider) and isinstance(tracer, Tracer):
            tracer.sampler = _RecordingSampler(tracer.sampler)
            provider.add_span_processor(_Dispatcher())
        else:
            logger.warning("LiveKit does not trace with the OpenTelemetry SDK, so turns will lack LLM and TTS times.")


def read_text(span: ReadableSpan, key: str) -> str | None:
    value = (span.attributes or {}).get(key)
    return value if isinstance(value, str) else None


def read_number(span: ReadableSpan, key: str) -> float | None:
    value = (span.attributes or {}).get(key)
    return value if isinstance(value, int | float) else None


def to_seconds(nanoseconds: int | None) -> float:
    return (nanoseconds or 0) / 1e9
