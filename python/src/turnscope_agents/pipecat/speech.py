"""The caller's side: the edges of speech, keys, and the agent's decision to answer."""

from collections import deque
from typing import Literal, NamedTuple

from pipecat.frames.frames import (
    Frame,
    InputAudioRawFrame,
    InputDTMFFrame,
    LLMContextFrame,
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
from ..turn import MOST_INTERVALS, Interval, Turn
from .answers import Answers

MOST_UNHEARD_FRAMES = 3000
REVIEW_SECS = 0.25
SAME_STEP_SECS = 0.05

_STARTED = (ProposedUserStartedSpeakingFrame, UserStartedSpeakingFrame)
_STOPPED = (ProposedUserStoppedSpeakingFrame, UserStoppedSpeakingFrame)


class _Edge(NamedTuple):
    turn: Turn
    sound: Interval
    side: Literal["start", "end"]
    #: Where in the audio the detector was, and when that then seemed to have been spoken.
    position: float
    spoken_at: float
    detected_at: float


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
        #: Where in the audio each frame ends that the detector has yet to hear, and where the detector is.
        self._positions: dict[int, float] = {}
        self._detector_position: float | None = None
        self._edges: deque[_Edge] = deque(maxlen=MOST_INTERVALS)
        self._is_speaking = False
        self._detected_at = 0.0
        self._stopped_at = 0.0
        self._is_speculating = False
        #: A sound that the detector missed. It may still have been going on when something else told of it.
        self._missed: Interval | None = None

    @property
    def pending(self) -> Turn | None:
        """What the user has said, if the agent has not yet taken it up."""
        turn = self._call.heard
        return turn if turn and turn.committed_at is None and turn.finished_at is None else None

    def arrived(self, frame: Frame, now: float) -> None:
        if isinstance(frame, InputAudioRawFrame):
            self._audio.add(frame.audio, frame.sample_rate, frame.num_channels, now)
            self._audio.backlog = self._audio.position - (self._detector_position or self._audio.position)
            self._positions[frame.id] = self._audio.position
            if len(self._positions) > MOST_UNHEARD_FRAMES:
                del self._positions[next(iter(self._positions))]
        elif isinstance(frame, InputDTMFFrame):
            self._call.key_pressed(now)

    def analysing(self, frame: Frame, now: float) -> None:
        """A frame reaches a processor that may have the detector. On a busy machine it is seconds behind."""
        if not isinstance(frame, InputAudioRawFrame):
            self.detected(frame, now)
        elif position := self._positions.pop(frame.id, None):
            self._detector_position = position

    def detected(self, frame: Frame, now: float) -> None:
        """Copies of a detector's frame reach several processors, in any order. The first counts."""
        if isinstance(frame, VADUserStartedSpeakingFrame):
            self.has_vad = True
            if not self._is_speaking and frame.timestamp > self._detected_at:
                self._detected_at = frame.timestamp
                self._start(self._locate_detector(now) - frame.start_secs)
                self._review_later("start", now)
        elif isinstance(frame, VADUserStoppedSpeakingFrame):
            if self._is_speaking and frame.timestamp > self._detected_at:
                self._detected_at = frame.timestamp
                self._end(self._audio.speech_end(self._locate_detector(now) - frame.stop_secs))
                self._review_later("end", now)
        elif isinstance(frame, SpeechControlParamsFrame) and frame.vad_params:
            self.has_vad = True

    def proposed(self, frame: Frame, now: float) -> None:
        """From a provider that finds turns itself."""
        if isinstance(frame, ProposedUserStartedSpeakingFrame | ProposedUserStoppedSpeakingFrame):
            self._announce(frame, now)

    def aggregated(self, frame: Frame, now: float) -> None:
        if isinstance(frame, LLMContextUserTurnFrame):
            self._is_speculating = frame.speculation
            if not (frame.speculation or self.is_realtime):
                self._commit(now)
        elif isinstance(frame, LLMContextFrame):
            # With no transcript, Pipecat may have the model ask the caller to say it again.
            if now - self._stopped_at < SAME_STEP_SECS and self.pending and not self.pending.is_noise:
                self._answers.begin(now)
        else:
            self.detected(frame, now)
            self._announce(frame, now)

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

    def tick(self, now: float) -> None:
        """After a hold-up the detector may fire while audio still pours in. Only the rest shows how late it was."""
        while self._edges and now - self._edges[0].detected_at >= REVIEW_SECS:
            edge = self._edges.popleft()
            spoken_at = self._audio.time_at(edge.position)
            lag = max(edge.detected_at - spoken_at, self._audio.lag(edge.sound.start))
            edge.turn.note_lag(Attribute.INPUT_LAG_MS, lag)
            error = max(0, edge.spoken_at - spoken_at)
            if edge.side == "start":
                edge.sound.start -= error
                edge.turn.started_at = min(edge.turn.started_at, edge.sound.start)
            elif edge.sound.end is not None:
                edge.sound.end = max(edge.sound.start, edge.sound.end - error)

    def _review_later(self, side: Literal["start", "end"], now: float) -> None:
        if (turn := self._call.heard) and turn.speech and (position := self._detector_position):
            self._edges.append(_Edge(turn, turn.speech[-1], side, position, self._audio.time_at(position), now))

    def _announce(self, frame: Frame, now: float) -> None:
        if isinstance(frame, _STARTED):
            if not self.has_vad and not self._is_speaking:
                self._start(now)
            elif not self.pending:
                self._find_missed_speech()
        elif isinstance(frame, _STOPPED):
            self._stopped_at = now
            if not self.has_vad and self._is_speaking:
                # A provider may wait for seconds before it says so.
                sound = self._audio.last_utterance(self._sound_started_at())
                self._end(sound[1] if sound else None)
            self._finish_missed_speech()
            if self.is_realtime and self.pending:
                self._answers.begin(now)

    def _commit(self, now: float) -> None:
        if not self.pending:
            self._find_missed_speech()
        self._finish_missed_speech()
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
            self._missed = self._call.speech_started(sound[0]).speech[-1]
            self._end(sound[1])

    def _finish_missed_speech(self) -> None:
        if self._missed and (sound := self._audio.last_utterance(self._missed.start)):
            self._missed.end = sound[1]
        self._missed = None

    def _locate_detector(self, now: float) -> float:
        """When the last audio that the detector has heard was spoken."""
        return self._audio.time_at(self._detector_position) if self._detector_position else now

    def _start(self, estimate: float) -> None:
        self._is_speaking = True
        self._is_speculating = False
        self._missed = None
        heard_until = self._call.heard.speech_ended_at if self._call.heard else None
        self._call.speech_started(self._audio.speech_start(estimate, heard_until or 0))
        self._audio.hold()

    def _end(self, at: float | None) -> None:
        self._is_speaking = False
        pauses = self._audio.take_pauses(self._sound_started_at(), at)
        if at is not None and (turn := self._call.heard):
            self._call.speech_ended(at, pauses)
            turn.note_lag(Attribute.INPUT_LAG_MS, self._audio.lag(self._sound_started_at()))

    def _sound_started_at(self) -> float:
        heard = self._call.heard
        return heard.speech[-1].start if heard and heard.speech else 0
