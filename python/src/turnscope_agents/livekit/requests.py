"""Each attempt at an LLM or a TTS provider, from LiveKit's spans. They nest like this:

llm_node                      one generation, or tts_node
  llm_fallback_adapter        only with a FallbackAdapter
    llm_request               one provider; it has the first token and the usage
      llm_request_run         one attempt
"""

import asyncio
import time
from collections.abc import Callable, MutableMapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol

from livekit.agents.metrics import LLMMetrics, TTSMetrics
from opentelemetry.sdk.trace import ReadableSpan

from ..convention import Attribute, Span
from ..request import Request
from ..spans import Attributes
from .tracing import read_number, read_text, to_seconds

STAGES = {"llm": Span.LLM, "tts": Span.TTS}
FIRST_OUTPUT_KEYS = {Span.LLM: "lk.response.ttft", Span.TTS: "lk.response.ttfb"}

OpenRequest = Callable[[str, float, Attributes], Request | None]


@dataclass
class _Scope:
    """The attempts under one of LiveKit's spans."""

    stage: str
    attempts: list[Request] = field(default_factory=list)
    fallback: "_Scope | None" = None
    is_awaited: bool = True


_current_node: ContextVar[_Scope | None] = ContextVar("turnscope_node", default=None)
_current_attempt: ContextVar[Request | None] = ContextVar("turnscope_attempt", default=None)


class HttpRequest(Protocol):
    @property
    def headers(self) -> MutableMapping[str, str]: ...


async def add_traceparent(request: HttpRequest) -> None:
    """A request hook for the HTTP client of an LLM, so that vLLM or SGLang puts its spans under the attempt."""
    if attempt := _current_attempt.get():
        request.headers["traceparent"] = attempt.traceparent


class Requests:
    def __init__(self, open_request: OpenRequest) -> None:
        self._open_request = open_request
        self._nodes: dict[int, _Scope] = {}
        self._fallbacks: dict[int, _Scope] = {}
        self._requests: dict[int, _Scope] = {}
        self._attempts: dict[int, Request] = {}
        # An adapter passes over a provider that failed in an earlier turn.
        self._failed_models: Attributes = {}

    def span_started(self, span: ReadableSpan) -> None:
        prefix, _, level = span.name.partition("_")
        if (stage := STAGES.get(prefix)) is None:
            return
        own, parent = span.context.span_id, span.parent.span_id if span.parent else 0
        if level == "node":
            self._nodes[own] = _Scope(stage)
            _current_node.set(self._nodes[own])
        elif level == "fallback_adapter":
            self._fallbacks[own] = _Scope(stage)
        elif level == "request" and parent not in self._attempts:  # A plugin may serve one request with another.
            node = _current_node.get()
            is_awaited = node is not None and node.stage == stage
            self._requests[own] = _Scope(stage, fallback=self._fallbacks.get(parent), is_awaited=is_awaited)
        elif level == "request_run" and parent in self._requests:
            self._start_attempt(span, self._requests[parent])

    def span_ended(self, span: ReadableSpan) -> None:
        own = span.context.span_id
        if attempt := self._attempts.pop(own, None):
            _end_attempt(attempt, span)
        elif (request := self._requests.pop(own, None)) and request.attempts:
            _end_request(request, span)
        elif fallback := self._fallbacks.pop(own, None):
            self._end_fallback(fallback, span)
        elif (node := self._nodes.pop(own, None)) and not node.attempts:
            self._record_custom_node(node.stage, span)

    def close(self) -> None:
        """A session cancels all that it waits for. What an adapter still has open is a check for recovery."""
        for request in self._requests.values():
            for attempt in request.attempts if request.fallback else ():
                attempt.attributes[Attribute.BACKGROUND] = True

    def _start_attempt(self, span: ReadableSpan, request: _Scope) -> None:
        if request.attempts:
            # A reply without audio is retried too, and leaves no error on the attempt's span.
            request.attempts[-1].attributes.setdefault(Attribute.ERROR_TYPE, "APIError")
        attributes: Attributes = {} if request.is_awaited else {Attribute.BACKGROUND: True}
        if (attempt := self._open_request(request.stage, to_seconds(span.start_time), attributes)) is None:
            return
        self._attempts[span.context.span_id] = attempt
        _current_attempt.set(attempt)
        asyncio.get_running_loop().call_soon(_start_clock, attempt)
        for scope in (request, request.fallback, _current_node.get()):
            if scope:
                scope.attempts.append(attempt)

    def _end_fallback(self, fallback: _Scope, span: ReadableSpan) -> None:
        awaited = [attempt for attempt in fallback.attempts if not attempt.attributes.get(Attribute.BACKGROUND)]
        if failed := next((attempt for attempt in awaited if attempt.has_failed), None):
            self._failed_models[fallback.stage] = failed.attributes.get(Attribute.MODEL)
        is_backup = read_number(span, "lk.fallback.index")
        for attempt in awaited:
            if attempt.ready_at and (is_backup or (is_backup is None and failed)):
                attempt.attributes[Attribute.FALLBACK_FROM] = self._failed_models.get(fallback.stage)

    def _record_custom_node(self, stage: str, span: ReadableSpan) -> None:
        """An agent's own `llm_node` or `tts_node` that uses no plugin, such as a LangGraph workflow."""
        first_output = read_number(span, FIRST_OUTPUT_KEYS[stage])
        if first_output is None and span.status.is_ok:
            return
        if request := self._open_request(stage, to_seconds(span.start_time), {}):
            if first_output is not None:
                request.ready(request.started_at + first_output)
            _end(request, span)


def _start_clock(attempt: Request) -> None:
    """Until its task first yields, a plugin is building the request. With a long history that is tens of milliseconds."""
    if attempt.is_open:
        attempt.started_at = time.time()


def _end(request: Request, span: ReadableSpan) -> None:
    if not span.status.is_ok:
        request.attributes.setdefault(Attribute.ERROR_TYPE, read_text(span, Attribute.ERROR_TYPE) or "error")
    request.end(to_seconds(span.end_time))


def _end_attempt(attempt: Request, span: ReadableSpan) -> None:
    attempt.attributes |= {key: read_text(span, key) for key in (Attribute.PROVIDER, Attribute.MODEL)}
    _end(attempt, span)


def _end_request(request: _Scope, span: ReadableSpan) -> None:
    last = request.attempts[-1]
    _end(last, span)
    if (span.attributes or {}).get("lk.fallback.recovery"):
        for attempt in request.attempts:
            attempt.attributes[Attribute.BACKGROUND] = True
    if encoded := read_text(span, "lk.llm_metrics"):
        _add_llm_metrics(last, LLMMetrics.model_validate_json(encoded))
    elif encoded := read_text(span, "lk.tts_metrics"):
        _add_tts_metrics(last, TTSMetrics.model_validate_json(encoded))
    elif not last.has_failed:
        last.attributes[Attribute.CANCELLED] = True


def _add_llm_metrics(attempt: Request, metrics: LLMMetrics) -> None:
    _add_outcome(attempt, metrics, metrics.ttft)
    # Zero means that the provider did not say, as when a stream is cut.
    if metrics.total_tokens:
        attempt.attributes |= {
            Attribute.INPUT_TOKENS: metrics.prompt_tokens,
            Attribute.CACHED_TOKENS: metrics.prompt_cached_tokens,
            Attribute.OUTPUT_TOKENS: metrics.completion_tokens,
            Attribute.REASONING_TOKENS: metrics.reasoning_tokens or None,
        }


def _add_tts_metrics(attempt: Request, metrics: TTSMetrics) -> None:
    # A stream is opened with the first token, and is sent its first text only when a sentence is whole.
    attempt.started_at = max(attempt.started_at, metrics.timestamp - metrics.duration)
    _add_outcome(attempt, metrics, metrics.ttfb)
    attempt.attributes |= {
        Attribute.CHARACTERS: metrics.characters_count,
        Attribute.AUDIO_SECONDS: metrics.audio_duration,
        Attribute.INPUT_TOKENS: metrics.input_tokens or None,
        Attribute.OUTPUT_TOKENS: metrics.output_tokens or None,
    }


def _add_outcome(attempt: Request, metrics: LLMMetrics | TTSMetrics, first_output: float) -> None:
    """LiveKit counts `first_output` from the first attempt, and gives -1 if there was none."""
    if first_output >= 0:
        ready_at = metrics.timestamp - metrics.duration + first_output
        attempt.ready(ready_at)
        # Audio is still being decoded when its attempt ends.
        attempt.ended_at = max(attempt.ended_at or ready_at, ready_at)
    if metrics.cancelled:
        attempt.attributes[Attribute.CANCELLED] = True
