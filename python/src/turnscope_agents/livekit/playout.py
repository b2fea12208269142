"""Follows the playhead of a session's audio output, which takes audio faster than it plays.

The playhead is reckoned from the output's start and the audio given to it, and corrected by each stretch that the
output reports as played. Those reports come only when a stretch is over, and some outputs make none.
"""

import time
from collections.abc import Callable
from typing import Any

from livekit import rtc
from livekit.agents.voice.io import AudioOutput, PlaybackFinishedEvent, PlaybackProgressedEvent, PlaybackStartedEvent

from ..audio import find_audible
from ..guard import never_raises
from ..turn import Overlap, Turn

SAMPLE_BYTES = 2
# An output that is late by less than this has not run dry.
SLACK_SECS = 0.03
KEPT_BEHIND_SECS = 3


class Segment:
    """The audio between two flushes. Positions are seconds into it."""

    def __init__(self, turn: Turn, frame: rtc.AudioFrame) -> None:
        self.turn = turn
        self.is_flushed = False
        self.is_cleared = False
        self.stopped_by: Overlap | None = None
        self._rate, self._channels = frame.sample_rate, frame.num_channels
        self._pcm = bytearray()
        self._dropped = 0.0
        self._length = 0.0
        self._position = 0.0
        #: When the playhead was at `_position`. None before the output has started, and while it is held.
        self._clock: float | None = None
        self._has_started = False
        self._was_reported = False

    @property
    def has_more_to_say(self) -> bool:
        return not self.is_flushed or self._find_audible(self._position, self._length) is not None

    def add(self, frame: rtc.AudioFrame, now: float) -> None:
        if self._clock is not None and self._clock + self._length - self._position < now:
            self.advance(now)
            self._clock = now
        self._pcm += frame.data
        self._length += frame.duration

    def start(self, at: float) -> None:
        if not self._has_started:
            self._has_started, self._clock = True, at

    def advance(self, now: float) -> None:
        if self._clock is None or now <= self._clock:
            return
        step = max(0, min(now - self._clock, self._length - self._position))
        if audible := self._find_audible(self._position, self._position + step):
            self.turn.audio(self._clock + audible[0], self._clock + audible[1])
        self._position += step
        self._clock += step
        if now - self._clock > SLACK_SECS:
            self.turn.audio_paused()
        if self._position - self._dropped > 2 * KEPT_BEHIND_SECS:
            del self._pcm[: self._count_bytes(KEPT_BEHIND_SECS)]
            self._dropped += KEPT_BEHIND_SECS

    def hold(self, now: float) -> None:
        self.advance(now)
        self._clock = None
        self.turn.audio_paused()
        self._note_stop()

    def release(self, now: float) -> None:
        if self._has_started and self._clock is None and not self.is_cleared:
            self._clock, self.stopped_by = now, None

    def correct(self, run: PlaybackProgressedEvent, now: float) -> None:
        if not self._has_started:
            return
        self._was_reported = True
        end, ended_at = run.offset + run.duration, run.started_at + run.duration
        self.advance(min(ended_at, now))
        start = max(run.offset, end - KEPT_BEHIND_SECS, self._dropped)
        if audible := self._find_audible(start, end):
            first, last = (ended_at - (end - start) + seconds for seconds in audible)
            self.turn.first_audio_at = self.turn.first_audio_at or first
            self.turn.last_audio_at = last
        self._position = max(end, self._dropped)
        if self._clock is not None:
            has_run_dry = now - ended_at > SLACK_SECS
            self._clock = now if has_run_dry else ended_at
            if has_run_dry:
                self.turn.audio_paused()
        self._note_stop()

    def finish(self, now: float, cut_at_position: float | None = None) -> None:
        if cut_at_position and self.is_cleared and not self._was_reported and self.turn.last_audio_at is not None:
            # A remote output, such as an avatar, plays on until the order to stop reaches it.
            self.turn.last_audio_at = min(now, self.turn.last_audio_at + max(0, cut_at_position - self._position))
        self.hold(now)

    def _note_stop(self) -> None:
        if self.stopped_by and self.turn.last_audio_at is not None:
            self.stopped_by.stopped_at = max(self.turn.last_audio_at, self.stopped_by.sound.start)

    def _find_audible(self, start: float, end: float) -> tuple[float, float] | None:
        pcm = self._pcm[self._count_bytes(start - self._dropped) : self._count_bytes(end - self._dropped)]
        return find_audible(memoryview(pcm), self._rate, self._channels)

    def _count_bytes(self, seconds: float) -> int:
        return round(seconds * self._rate) * self._channels * SAMPLE_BYTES


class Playout:
    def __init__(
        self, find_turn: Callable[[], Turn | None], find_interruption: Callable[[Turn], Overlap | None]
    ) -> None:
        self._find_turn = find_turn
        self._find_interruption = find_interruption
        self._output: AudioOutput | None = None
        self._segment: Segment | None = None

    @property
    def turn(self) -> Turn | None:
        """Whose audio is in the output."""
        return self._segment.turn if self._segment else None

    def watch(self, output: AudioOutput | None) -> None:
        """A link added to the output's chain would miss a speech under way, and hide the agent's own output."""
        if output is self._output:
            return
        self.close(time.time())
        self._output = output
        if output is not None:
            for name, observer in self._list_observers():
                setattr(output, name, _Observed(getattr(output, name), observer))
            output.on("playback_started", self._on_started)
            output.on("playback_progressed", self._on_progressed)
            output.on("playback_finished", self._on_finished)

    def advance(self, now: float) -> None:
        if self._segment:
            # The output's report of running dry comes a moment after the audio that ends the silence.
            self._segment.advance(now - SLACK_SECS)

    def close(self, now: float) -> None:
        self._finish_segment(now)
        if (output := self._output) is None:
            return
        self._output = None
        for name, _ in self._list_observers():
            if isinstance(observed := getattr(output, name), _Observed):
                setattr(output, name, observed.method)
        output.off("playback_started", self._on_started)
        output.off("playback_progressed", self._on_progressed)
        output.off("playback_finished", self._on_finished)

    def _list_observers(self) -> list[tuple[str, Callable[..., None]]]:
        return [
            ("capture_frame", self._on_frame),
            ("flush", self._on_flush),
            ("clear_buffer", self._on_clear),
            ("pause", self._on_pause),
            ("resume", self._on_resume),
        ]

    @never_raises
    def _on_frame(self, frame: rtc.AudioFrame) -> None:
        now = time.time()
        if self._segment and self._segment.is_flushed:
            self._finish_segment(now)
        if self._segment is None and (turn := self._find_turn()):
            self._segment = Segment(turn, frame)
        if self._segment:
            self._segment.add(frame, now)

    @never_raises
    def _on_flush(self) -> None:
        if self._segment:
            self._segment.is_flushed = True

    @never_raises
    def _on_clear(self) -> None:
        if self._segment and not self._segment.is_cleared:
            self._segment.is_cleared = True
            self._on_pause()

    @never_raises
    def _on_pause(self) -> None:
        if (segment := self._segment) is None:
            return
        now = time.time()
        segment.advance(now)
        overlap = self._find_interruption(segment.turn)
        if overlap and overlap.detected_at is None and segment.has_more_to_say:
            overlap.detected_at = now
            segment.stopped_by = overlap
        segment.hold(now)

    @never_raises
    def _on_resume(self) -> None:
        if self._segment:
            self._segment.release(time.time())

    @never_raises
    def _on_started(self, event: PlaybackStartedEvent) -> None:
        if self._segment:
            self._segment.start(event.created_at)

    @never_raises
    def _on_progressed(self, event: PlaybackProgressedEvent) -> None:
        if self._segment:
            self._segment.correct(event, time.time())

    @never_raises
    def _on_finished(self, event: PlaybackFinishedEvent) -> None:
        if self._segment and (self._segment.is_flushed or event.interrupted):
            self._finish_segment(time.time(), event.playback_position if event.interrupted else None)

    def _finish_segment(self, now: float, cut_at_position: float | None = None) -> None:
        if segment := self._segment:
            self._segment = None
            segment.finish(now, cut_at_position)


class _Observed:
    def __init__(self, method: Callable[..., Any], observer: Callable[..., None]) -> None:
        self.method = method
        self._observer = observer

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._observer(*args, **kwargs)
        return self.method(*args, **kwargs)
