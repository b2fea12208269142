"""When the caller hears the agent: audio plays as it is written, or after what was written before it."""

from pipecat.frames.frames import (
    Frame,
    InterruptionFrame,
    OutputAudioRawFrame,
    SpeechOutputAudioRawFrame,
    TTSAudioRawFrame,
    TTSStartedFrame,
)

from ..audio import find_audible
from ..call import Call
from ..turn import Turn
from .answers import Answers, is_unfinished

CHUNK_SECS = 0.04
# A chunk is reported after the wait that paces it, so one that is this late was still written in time.
JITTER_SECS = 0.06
# Some sources fill a stall with silence. A voice's own pauses are shorter.
LONGEST_SPOKEN_PAUSE_SECS = 1

_SPEECH = (TTSAudioRawFrame, SpeechOutputAudioRawFrame)


class Playout:
    def __init__(self, call: Call, answers: Answers) -> None:
        self._call = call
        self._answers = answers
        self._turn: Turn | None = None
        self._playhead = 0.0
        self._was_cleared = False
        self._is_interruptible = True
        #: Recordings that the agent queued. A mixer's background sound is written in frames of the same type.
        self._recorded_secs = 0.0

    def received(self, frame: Frame, now: float) -> None:
        if isinstance(frame, OutputAudioRawFrame):
            self._was_cleared = False
            self._answers.unwritten_secs += _measure(frame)
            if not isinstance(frame, _SPEECH):
                self._recorded_secs += _measure(frame)
        elif isinstance(frame, InterruptionFrame):
            self._call.interruption_detected(now)

    def processed(self, frame: Frame, now: float) -> None:
        """By now the transport has told the far end to drop what it holds."""
        if not isinstance(frame, InterruptionFrame) or (not self._is_interruptible and self._playhead > now):
            return
        self._was_cleared = True
        if self._turn:
            self._cut(self._turn, now)
        self._recorded_secs = self._answers.unwritten_secs = 0
        heard = self._call.heard
        self._playhead = self._answers.playing_until = min(self._playhead, now)
        current = self._answers.current
        if current and current is heard and current.first_audio_at is None:
            # The caller has said nothing new, so the same turn will be answered again.
            return
        self._answers.finish(heard.speech[-1].start if heard and heard.speech and heard is not current else now)

    def written(self, frame: Frame, now: float) -> None:
        if isinstance(frame, TTSStartedFrame):
            self._move_on(now)
        # The chunk that was being written at an interruption is still reported.
        if not isinstance(frame, OutputAudioRawFrame) or (self._was_cleared and frame.interruptible):
            return
        seconds = _measure(frame)
        if not isinstance(frame, _SPEECH):
            if self._recorded_secs < seconds / 2:
                return
            self._recorded_secs -= seconds
        self._answers.unwritten_secs = max(0, self._answers.unwritten_secs - seconds)
        self.tick(now)
        start = now if now - self._playhead > JITTER_SECS else self._playhead
        self._playhead = start + seconds
        self._is_interruptible = frame.interruptible
        if audible := find_audible(frame.audio, frame.sample_rate, frame.num_channels):
            self._play(start + audible[0], start + audible[1])
        if audible or isinstance(frame, TTSAudioRawFrame):
            self._answers.playing_until = self._playhead

    def tick(self, now: float) -> None:
        if (turn := self._turn) is None:
            return
        if now - self._playhead > JITTER_SECS or now - (turn.last_audio_at or now) > LONGEST_SPOKEN_PAUSE_SECS:
            turn.audio_paused()
            self._move_on(now)

    def close(self, now: float) -> None:
        if self._turn:
            self._turn.audio_cleared(now)

    def _cut(self, turn: Turn, now: float) -> None:
        has_more = self._answers.has_unwritten_audio
        if turn.finished_at is not None or turn.last_audio_at is None:
            return
        if has_more and turn.is_playing and self._playhead - turn.last_audio_at < CHUNK_SECS / 4:
            # The next chunk is playing, and has not been reported yet.
            turn.audio(turn.last_audio_at, min(now, self._playhead + CHUNK_SECS))
        was_playing = has_more or self._playhead > now
        turn.audio_cleared(now)
        if was_playing or is_unfinished(turn):
            self._call.audio_stopped(turn.last_audio_at or now)
        if was_playing:
            self._answers.before_finish(turn)
            turn.finish(now)

    def _play(self, first: float, last: float) -> None:
        if self._turn is None or self._turn.finished_at is not None:
            self._turn = self._answers.current or self._answers.begin_unasked(first)
        self._turn.audio(first, last)

    def _move_on(self, now: float) -> None:
        """An answer that played on into the next turn ends at its first break."""
        if self._turn and self._turn is not self._answers.current:
            self._turn.finish(now)
            self._turn = None


def _measure(frame: OutputAudioRawFrame) -> float:
    return len(frame.audio) / 2 / frame.num_channels / frame.sample_rate
