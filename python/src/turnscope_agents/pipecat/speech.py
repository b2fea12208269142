"""The caller's side: the edges of speech, keys, and the agent's decision to answer."""

from pipecat.frames.frames import (
    Frame,
    InputAudioRawFrame,
    InputDTMFFrame,
    LLMContextUserTurnFrame,
    ProposedUserStartedSpeakingFrame,
    ProposedUserStoppedSpeakingFrame,
    SpeechControlParamsFrame,
    UserStartedSpeakingFrame,
    UserStoppedSpeakingFrame,
    VADUserStartedSpeakingFrame,
    VADUserStoppedSpeakingFrame,
)

from ..audio import InputAudio
from ..call import Call
from ..convention import Attribute
from ..turn import Turn
from .answers import Answers

_STARTED = (ProposedUserStartedSpeakingFrame, UserStartedSpeakingFrame)
_STOPPED = (ProposedUserStoppedSpeakingFrame, UserStoppedSpeakingFrame)


class Speech:
    def __init__(self, call: Call, answers: Answers) -> None:
        self.has_aggregator = False
        #: A speech-to-speech model answers, and not the aggregator's transcript.
        self.is_realtime = False
        #: Otherwise a provider says when the user speaks.
        self.has_vad = False
        self._call = call
        self._answers = answers
        self._audio = InputAudio()
        self._is_speaking = False
        self._detected_at = 0.0
        self._is_speculating = False

    @property
    def pending(self) -> Turn | None:
        """What the user has said, if the agent has not yet taken it up."""
        turn = self._call.heard
        return turn if turn and turn.committed_at is None and turn.finished_at is None else None

    def arrived(self, frame: Frame, now: float) -> None:
        if isinstance(frame, InputAudioRawFrame):
            self._audio.add(frame.audio, frame.sample_rate, frame.num_channels, now)
        elif isinstance(frame, InputDTMFFrame):
            self._call.key_pressed(now)

    def detected(self, frame: Frame, now: float) -> None:
        """Copies of a detector's frame reach several processors, in any order. The first counts."""
        if isinstance(frame, VADUserStartedSpeakingFrame):
            self.has_vad = True
            if not self._is_speaking and frame.timestamp > self._detected_at:
                self._detected_at = frame.timestamp
                self._start(frame.timestamp - frame.start_secs)
        elif isinstance(frame, VADUserStoppedSpeakingFrame):
            if self._is_speaking and frame.timestamp > self._detected_at:
                self._detected_at = frame.timestamp
                self._end(self._audio.speech_end(frame.timestamp - frame.stop_secs))
        elif isinstance(frame, SpeechControlParamsFrame) and frame.vad_params:
            self.has_vad = True

    def proposed(self, frame: Frame, now: float) -> None:
        """From a provider that finds turns itself."""
        if isinstance(frame, ProposedUserStartedSpeakingFrame | ProposedUserStoppedSpeakingFrame):
            self._announce(frame, now)

    def aggregated(self, frame: Frame, now: float) -> None:
        if not isinstance(frame, LLMContextUserTurnFrame):
            self._announce(frame, now)
        elif not self.is_realtime:
            self._is_speculating = frame.speculation
            if not frame.speculation:
                self._commit(now)

    def take_turn(self, at: float) -> Turn:
        """The turn that a request or audio belongs to."""
        if self._is_speculating and self.pending:
            return self.pending
        if current := self._answers.current:
            return current
        if self.is_realtime or not self.has_aggregator:
            # Some models say nothing of turns, and just answer.
            if self.is_realtime and not self.pending and not self.has_vad:
                self._find_missed_speech()
            if self.pending and not self.pending.is_noise:
                turn = self._answers.begin(at)
                turn.is_commit_timed = not self.is_realtime
                return turn
        return self._answers.begin_unasked(at)

    def _announce(self, frame: Frame, now: float) -> None:
        if isinstance(frame, _STARTED):
            if not self.has_vad and not self._is_speaking:
                self._start(now)
            elif not self.pending:
                self._find_missed_speech()
        elif isinstance(frame, _STOPPED):
            if not self.has_vad and self._is_speaking:
                # A provider may wait for seconds before it says so.
                sound = self._audio.last_utterance(self._sound_started_at())
                self._end(sound[1] if sound else None)
            if self.is_realtime and self.pending:
                self._answers.begin(now)

    def _commit(self, now: float) -> None:
        if not self.pending:
            self._find_missed_speech()
        current = self._answers.current
        if not self.pending and current and current is self._call.heard and current.first_audio_at is None:
            # The rest of the transcript came late, and the agent starts its answer again.
            current.committed_at = now
        elif self.pending or not (current and current is self._call.heard):
            self._answers.begin(now)

    def _find_missed_speech(self) -> None:
        if self._is_speaking:
            return
        heard = self._call.heard
        since = max(heard.speech_ended_at or 0, heard.committed_at or 0) if heard else 0
        if sound := self._audio.last_utterance(since):
            self._call.speech_started(sound[0])
            self._end(sound[1])

    def _start(self, estimate: float) -> None:
        self._is_speaking = True
        self._is_speculating = False
        self._call.speech_started(self._audio.speech_start(estimate))

    def _end(self, at: float | None) -> None:
        self._is_speaking = False
        if at is not None and (turn := self._call.heard):
            self._call.speech_ended(at)
            turn.note_lag(Attribute.INPUT_LAG_MS, self._audio.lag(self._sound_started_at()))

    def _sound_started_at(self) -> float:
        heard = self._call.heard
        return heard.speech[-1].start if heard and heard.speech else 0
