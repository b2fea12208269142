"""A pausable speaker that takes as long as real playback and notes what was heard."""

import asyncio
from dataclasses import dataclass

from livekit import rtc
from livekit.agents.voice.io import AudioOutput, AudioOutputCapabilities

from call import Call, Line, Playback
from clock import now

# LiveKit may resume a paused answer just before it clears it; nobody hears that.
AUDIBLE_MS = 20


@dataclass
class Segment:
    line: Line
    queued_ms: float = 0
    played_ms: float = 0
    playing_since: float | None = None
    started: bool = False
    flushed: bool = False


class Speaker(AudioOutput):
    def __init__(self, call: Call) -> None:
        capabilities = AudioOutputCapabilities(pause=True)
        super().__init__(label="scripted", capabilities=capabilities)
        self._call = call
        self._segment: Segment | None = None
        self._paused = False
        self._end_timer: asyncio.TimerHandle | None = None

    async def capture_frame(self, frame: rtc.AudioFrame) -> None:
        await super().capture_frame(frame)
        self._segment = self._segment or Segment(self._call.lines[frame.data[0]])
        self._segment.queued_ms += frame.duration * 1000
        self._play()

    def flush(self) -> None:
        super().flush()
        if self._segment:
            self._segment.flushed = True
            self._play()

    def clear_buffer(self) -> None:
        self._finish(True)

    def pause(self) -> None:
        self._paused = True
        self._stop(early=True)

    def resume(self) -> None:
        self._paused = False
        self._play()

    def _play(self) -> None:
        segment = self._segment
        if not segment or self._paused:
            return
        since = segment.playing_since = segment.playing_since or now()
        if not segment.started:
            segment.started = True
            self.on_playback_started(created_at=since / 1000)
            if not segment.line.is_preamble:
                segment.line.turn.cues["answer_start"].set()
        if segment.flushed and not self._end_timer:
            left_ms = since + segment.queued_ms - segment.played_ms - now()
            loop = asyncio.get_running_loop()
            self._end_timer = loop.call_later(left_ms / 1000, self._finish, False)

    def _stop(self, *, early: bool) -> None:
        if self._end_timer:
            self._end_timer.cancel()
            self._end_timer = None
        segment = self._segment
        if not segment or segment.playing_since is None:
            return
        heard = Playback(segment.playing_since, now(), segment.line.is_preamble, early)
        segment.playing_since = None
        if heard.end - heard.start >= AUDIBLE_MS:
            segment.played_ms += heard.end - heard.start
            segment.line.turn.playback.append(heard)

    def _finish(self, interrupted: bool) -> None:
        self._stop(early=interrupted)
        segment, self._segment = self._segment, None
        if not segment:
            return
        self.on_playback_finished(
            playback_position=segment.played_ms / 1000, interrupted=interrupted
        )
        if not segment.line.is_preamble:
            segment.line.turn.cues["answer_end"].set()
