"""The responses of a speech-to-speech model, each as an LLM request whose first output is its first audio."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from livekit.agents import llm
from livekit.agents.metrics import RealtimeModelMetrics

from ..call import Call
from ..convention import Attribute, Span
from ..guard import never_raises
from ..request import Request
from ..turn import Turn
from .providers import name_error, name_provider

# Some plugins date a response a moment before they announce it.
ANNOUNCEMENT_SECS = 0.05


class Realtime:
    def __init__(self, call: Call, on_server_stop: Callable[[], None]) -> None:
        self.session: llm.RealtimeSession[Any] | None = None
        self._call = call
        self._on_server_stop = on_server_stop
        self._unreported: deque[Request] = deque(maxlen=8)

    def watch(self, session: llm.RealtimeSession[Any] | None) -> None:
        if session is self.session:
            return
        handlers: dict[str, Callable[..., None]] = {
            "input_speech_stopped": self._on_speech_stopped,
            "metrics_collected": self._on_metrics,
            "error": self._on_error,
        }
        for event, handler in handlers.items():
            if self.session:
                self.session.off(event, handler)
            if session:
                session.on(event, handler)
        self.session = session

    def expect_response(self, turn: Turn, at: float) -> None:
        """The model's time counts from here, and not from when it announces the response."""
        if self.session is None:
            return
        for earlier in self._unreported:
            earlier.cancel(at)
        self._unreported.append(turn.request(Span.LLM, at, name_provider(self.session.realtime_model)))

    @never_raises
    def _on_speech_stopped(self, _: llm.InputSpeechStoppedEvent) -> None:
        self._on_server_stop()

    @never_raises
    def _on_metrics(self, metrics: RealtimeModelMetrics) -> None:
        # The rest are about the connection.
        if not metrics.duration and not metrics.total_tokens:
            return
        asked = [request for request in self._unreported if request.started_at <= metrics.timestamp + ANNOUNCEMENT_SECS]
        if asked:
            request = asked[-1]
            self._unreported = deque(list(self._unreported)[len(asked) :], self._unreported.maxlen)
        elif self._call.answering:
            request = self._call.answering.request(Span.LLM, metrics.timestamp, name_provider(metrics.metadata))
        else:
            return
        if metrics.ttft >= 0:
            request.ready(metrics.timestamp + metrics.ttft)
        if metrics.cancelled:
            request.attributes[Attribute.CANCELLED] = True
        request.end(metrics.timestamp + metrics.duration)
        if metrics.total_tokens:
            cached = metrics.input_token_details.cached_tokens_details
            request.attributes |= {
                Attribute.INPUT_TOKENS: metrics.input_tokens,
                Attribute.CACHED_TOKENS: metrics.input_token_details.cached_tokens,
                Attribute.OUTPUT_TOKENS: metrics.output_tokens,
                Attribute.AUDIO_INPUT_TOKENS: metrics.input_token_details.audio_tokens,
                Attribute.CACHED_AUDIO_TOKENS: cached.audio_tokens if cached else None,
                Attribute.AUDIO_OUTPUT_TOKENS: metrics.output_token_details.audio_tokens,
            }

    @never_raises
    def _on_error(self, event: llm.RealtimeModelError) -> None:
        now = time.time()
        request = self._unreported[-1] if self._unreported and self._unreported[-1].is_open else None
        turns = [turn for turn in (self._call.heard, self._call.answering) if turn and turn.finished_at is None]
        if request is None and turns and self.session:
            request = turns[0].request(Span.LLM, now, name_provider(self.session.realtime_model))
        if request:
            request.fail(now, name_error(event.error))
