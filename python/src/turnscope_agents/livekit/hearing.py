"""The edges of the caller's speech, from the session's detector and the audio itself."""

import time

from livekit import rtc
from livekit.agents import UserStateChangedEvent
from livekit.agents.voice.io import AgentInput, AudioInput

from ..audio import LONGEST_GAP_IN_WORD_SECS, MOST_LATE_SECS, InputAudio
from ..call import Call
from ..convention import Attribute
from ..guard import never_raises
from ..turn import Turn

# LiveKit dates a VAD's events back to the edge. A provider's events carry only the time that they arrived.
LEAST_BACKDATING_SECS = 0.02


class _Tap(AudioInput):
    def __init__(self, source: AudioInput, audio: InputAudio) -> None:
        super().__init__(label="Turnscope", source=source)
        self.detached_at: float | None = None
        self._audio = audio
        # An input may do its work in `__aiter__`, and not in its own `__anext__`.
        self._frames = aiter(source)

    async def __anext__(self) -> rtc.AudioFrame:
        frame = await anext(self._frames)
        self._keep(frame)
        return frame

    def on_detached(self) -> None:
        self.detached_at = time.time()
        super().on_detached()

    @never_raises
    def _keep(self, frame: rtc.AudioFrame) -> None:
        self._audio.add(bytes(frame.data), frame.sample_rate, frame.num_channels, time.time())


class Hearing:
    def __init__(self, call: Call, inputs: AgentInput) -> None:
        self._call = call
        self._inputs = inputs
        self._audio = InputAudio()
        self._tap: _Tap | None = None
        self._heard_until = 0.0

    @property
    def is_speaking(self) -> bool:
        heard = self._call.heard
        return heard is not None and bool(heard.speech) and heard.speech_ended_at is None

    @property
    def unplugged_at(self) -> float | None:
        """A session that is closing drops its input first, and may then wait seconds for a last transcript."""
        return self._tap.detached_at if self._tap and self._inputs.audio is None else None

    def watch(self) -> None:
        link = source = self._inputs.audio
        while link is not None and not isinstance(link, _Tap):
            link = link.source
        if link is not None:
            self._tap = link
        elif source is not None:
            self._inputs.audio = self._tap = _Tap(source, self._audio)

    def start_speech(self, event: UserStateChangedEvent, now: float) -> None:
        if now - event.created_at >= LEAST_BACKDATING_SECS:
            start = self._audio.speech_start(event.created_at, self._heard_until)
            self._call.speech_started(max(self._heard_until, start))
            self._audio.hold()
        else:
            self.find_unreported_speech()

    def end_speech(self, event: UserStateChangedEvent, now: float) -> Turn | None:
        """Returns the turn, if this ended a sound of its."""
        if not self.is_speaking:
            return None
        if now - event.created_at < LEAST_BACKDATING_SECS:
            return self._call.heard if self.end_speech_if_quiet(now) else None
        # A VAD that has fallen behind dates the end too late, by more than the search round its estimate covers.
        last = self._find_last_sound_end()
        is_behind = last is not None and last < event.created_at - MOST_LATE_SECS
        edge = self._audio.speech_end(event.created_at)
        self._end_at(last if last and is_behind and edge == event.created_at else edge)
        return self._call.heard

    def end_speech_if_quiet(self, now: float) -> bool:
        """For a provider's word that the caller has stopped. Returns whether the audio agrees."""
        if self.is_speaking and (last := self._find_last_sound_end()) and now - last > LONGEST_GAP_IN_WORD_SECS:
            self._end_at(last)
        return not self.is_speaking

    def find_unreported_speech(self) -> bool:
        """Starts the latest sound in the audio, unless it is already part of a turn."""
        sound = None if self.is_speaking else self._audio.last_utterance(since=self._heard_until)
        if sound is None:
            return False
        self._call.speech_started(sound[0])
        return True

    def forget_speech(self, now: float) -> None:
        """The speech is over, and noise hides when. The turn then has no latency, rather than a wrong one."""
        if self._call.heard and self.is_speaking:
            self._end_at(now)
            self._call.heard.speech.clear()

    def _find_last_sound_end(self) -> float | None:
        heard = self._call.heard
        sound = self._audio.last_utterance(since=heard.speech[-1].start) if heard and heard.speech else None
        return sound[1] if sound else None

    def _end_at(self, at: float) -> None:
        heard = self._call.heard
        started_at = heard.speech[-1].start if heard and heard.speech else at
        self._call.speech_ended(at, self._audio.take_pauses(started_at, at))
        self._heard_until = at
        if self._tap and (turn := self._call.heard):
            turn.note_lag(Attribute.INPUT_LAG_MS, self._audio.lag(since=turn.started_at))
