"""Each attempt at the recogniser. LiveKit has no span for it, so it is pieced together from the recogniser's events."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from livekit.agents import APIConnectOptions, stt
from livekit.agents.metrics import STTMetrics
from livekit.agents.stt.fallback_adapter import AvailabilityChangedEvent

from ..call import Call
from ..convention import Attribute, Span
from ..guard import never_raises
from ..request import Request
from ..turn import Turn
from .providers import name_error, name_provider

# LiveKit's pause before its first retry. Later ones are the session's `retry_interval`.
FIRST_RETRY_SECS = 0.1
# An empty transcript is never passed on. One with words follows its metrics at once.
EMPTY_AFTER_SECS = 0.2
# A streaming recogniser says nothing of a noise, and nothing when it hangs. Only the sound's length tells them apart.
LONGEST_NOISE_SECS = 1
NOISE_AFTER_SECS = 5
# The VAD that cuts the audio for a batch recogniser runs beside the session's, and nearly in step.
VAD_SKEW_SECS = 0.5
MOST_PENDING = 8


@dataclass
class _Attempt:
    turn: Turn
    request: Request
    retries: int = 0


class Recognition:
    def __init__(self, call: Call, options: APIConnectOptions, is_foreign: Callable[[], bool]) -> None:
        self.recogniser: stt.STT[Any] | None = None
        self._call = call
        self._options = options
        self._is_foreign = is_foreign
        self._is_batch = False
        self._pending: list[_Attempt] = []
        self._answered: _Attempt | None = None
        self._final_at = 0.0
        self._has_interim = False
        #: Since the last transcript.
        self._error: str | None = None
        self._fallback_from: str | None = None
        self._unbilled_secs = 0.0

    @property
    def is_expecting(self) -> bool:
        """Whether a transcript would be for speech that the VAD reported."""
        return self._is_batch or bool(self._pending)

    def watch(self, recogniser: stt.STT[Any] | None) -> None:
        if isinstance(recogniser, stt.StreamAdapter):
            recogniser = recogniser.wrapped_stt
        if recogniser is self.recogniser:
            return
        handlers: dict[str, Callable[..., None]] = {
            "metrics_collected": self._on_metrics,
            "error": self._on_error,
            "stt_availability_changed": self._on_availability,
        }
        for event, handler in handlers.items():
            if self.recogniser:
                self.recogniser.off(event, handler)
            if recogniser:
                recogniser.on(event, handler)
        self.recogniser = recogniser
        self._is_batch = recogniser is not None and not recogniser.capabilities.streaming

    def speech_ended(self, turn: Turn, now: float) -> None:
        if self.recogniser is None or (edge := turn.speech_ended_at) is None:
            return
        if self._is_batch:
            if self._answered is None or self._answered.request.started_at < edge:
                self._open(turn, now)
            return
        # A streaming recogniser hears the silence as it comes, so it does not wait for the VAD unless it is flushed.
        attempt = next((attempt for attempt in self._pending if attempt.turn is turn), None) or self._open(turn, now)
        attempt.request.started_at = now if self.recogniser.capabilities.manual_flush else edge
        if self._final_at > turn.speech[-1].start and not self._has_interim:
            attempt.request.started_at = min(edge, self._final_at)
            self._answer(attempt, self._final_at)

    def transcribed(self, words: int, is_final: bool, now: float) -> None:
        if not words:
            return
        self._error, self._has_interim = None, not is_final
        if not is_final:
            return
        self._final_at = now
        turn = self._call.heard
        if self._is_batch and self._answered:
            turn = self._answered.turn
        elif self._pending:
            # LiveKit gives a transcript to the latest speech, even one that goes on.
            for attempt in list(self._pending):
                if attempt.turn is turn:
                    self._answer(attempt, now)
                else:
                    self._settle(attempt, now)
        elif self._answered and self._answered.turn is turn and turn.speech_ended_at and turn.first_audio_at is None:
            # The transcript came in several final pieces.
            self._answered.request.ready_at = self._answered.request.ended_at = now
        if turn:
            turn.transcribed(words)

    def advance(self, now: float) -> None:
        if (answered := self._answered) and now - (answered.request.ended_at or now) > EMPTY_AFTER_SECS:
            answered.turn.transcribed(0)
        for attempt in list(self._pending):
            if now - attempt.request.started_at > NOISE_AFTER_SECS and self._is_noise(attempt):
                self._settle(attempt, now)

    def close(self, now: float) -> None:
        if self._answered:
            self._answered.turn.transcribed(0)
        for attempt in list(self._pending):
            self._settle(attempt, now)
        if self._unbilled_secs:
            usage = name_provider(self.recogniser) | {Attribute.AUDIO_SECONDS: self._unbilled_secs}
            self._call.background_request(Span.ASR, now, usage)
        self.watch(None)

    @never_raises
    def _on_metrics(self, metrics: STTMetrics) -> None:
        if self._is_foreign():
            return
        if metrics.streamed:
            self._unbilled_secs += metrics.audio_duration
            return
        self._is_batch = True
        started_at = metrics.timestamp - metrics.duration
        idle_since = (self._answered.request.ended_at or 0) if self._answered else 0
        # A sound that the recogniser's own VAD missed was never sent.
        while (
            len(self._pending) > 1 and started_at - max(self._pending[0].request.started_at, idle_since) > VAD_SKEW_SECS
        ):
            self._pending.pop(0).request.cancel(started_at)
        if not self._pending and self._call.heard:
            self._open(self._call.heard, started_at)
        if self._pending:
            if self._answered:
                self._answered.turn.transcribed(0)
            attempt = self._pending[0]
            attempt.request.started_at = started_at
            attempt.request.attributes |= name_provider(metrics.metadata)
            self._unbilled_secs += metrics.audio_duration
            self._answer(attempt, metrics.timestamp)

    @never_raises
    def _on_error(self, event: stt.STTError) -> None:
        if self._is_foreign():
            return
        failed = self._fail(name_error(event.error), event.timestamp)
        if failed and event.recoverable:
            pause = self._options.retry_interval if failed.retries else FIRST_RETRY_SECS
            self._retry(failed, event.timestamp + pause)

    @never_raises
    def _on_availability(self, event: AvailabilityChangedEvent) -> None:
        if self._is_foreign():
            return
        self._fallback_from = None if event.available else event.stt.model
        now = time.time()
        if not event.available and (failed := self._fail("unavailable", now)):
            failed.request.attributes |= name_provider(event.stt) | {Attribute.FALLBACK_FROM: None}
            self._retry(failed, now)

    def _fail(self, error: str, at: float) -> _Attempt | None:
        """Returns the attempt that the caller was waiting for."""
        self._error = error
        if self._pending:
            attempt = self._pending.pop(0)
            attempt.request.fail(at, error)
            return attempt
        if (turn := self._call.heard) and turn.speech and turn.speech_ended_at is None:
            turn.request(Span.ASR, at, name_provider(self.recogniser)).fail(at, error)
        return None

    def _retry(self, failed: _Attempt, at: float) -> None:
        self._open(failed.turn, at).retries = failed.retries + 1
        self._pending.insert(0, self._pending.pop())

    def _open(self, turn: Turn, at: float) -> _Attempt:
        attributes = name_provider(self.recogniser) | {Attribute.FALLBACK_FROM: self._fallback_from}
        self._pending.append(_Attempt(turn, turn.request(Span.ASR, at, attributes)))
        # A recogniser that is gone for good answers none of them.
        for stale in self._pending[:-MOST_PENDING]:
            self._settle(stale, at)
        return self._pending[-1]

    def _answer(self, attempt: _Attempt, at: float) -> None:
        self._pending.remove(attempt)
        self._answered = attempt
        attempt.request.add_usage(Attribute.AUDIO_SECONDS, self._unbilled_secs or None)
        self._unbilled_secs = 0
        attempt.request.ready(at)
        attempt.request.end(at)

    def _is_noise(self, attempt: _Attempt) -> bool:
        spoken_secs = sum((sound.end or sound.start) - sound.start for sound in attempt.turn.speech)
        return not (self._is_batch or self._error or self._has_interim) and spoken_secs < LONGEST_NOISE_SECS

    def _settle(self, attempt: _Attempt, now: float) -> None:
        """No transcript will come for it."""
        if self._is_noise(attempt):
            self._answer(attempt, attempt.request.started_at)
            attempt.turn.transcribed(0)
            return
        self._pending.remove(attempt)
        if self._error and not self._is_batch:
            attempt.request.fail(now, self._error)
        else:
            attempt.request.cancel(now)
