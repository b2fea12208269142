"""A recogniser's own time, which starts when the voice detector has finished waiting."""

from abc import abstractmethod
from collections import deque

from pipecat.frames.frames import (
    ErrorFrame,
    Frame,
    InterimTranscriptionFrame,
    InterruptionFrame,
    TranscriptionFrame,
    VADUserStartedSpeakingFrame,
    VADUserStoppedSpeakingFrame,
)
from pipecat.metrics.metrics import MetricsData, ProcessingMetricsData, STTUsageMetricsData
from pipecat.services.stt_service import STTService

from ..call import SHORT_PAUSE_SECS, Call
from ..convention import Attribute, Span
from ..turn import MOST_INTERVALS, Turn
from .services import Group, Job, Service, name_error
from .speech import Speech

# A streaming recogniser sends nothing for a noise. For a longer sound, nothing more likely means that it has hung.
LONGEST_NOISE_SECS = 1
# A transcript follows the metrics of its request within the same few frames.
SAME_RESULT_SECS = 0.05


class Recogniser(Service):
    span = Span.ASR

    def __init__(self, processor: STTService, group: Group, call: Call, speech: Speech) -> None:
        super().__init__(processor, group, call)
        self._speech = speech
        self._jobs: deque[Job] = deque(maxlen=MOST_INTERVALS)
        self._uncharged_secs = 0.0

    @property
    def _active(self) -> Job | None:
        return next((job for job in self._jobs if job.request.is_open), None)

    @abstractmethod
    def _transcribed(self, frame: TranscriptionFrame, now: float) -> None: ...

    def close(self, now: float) -> None:
        if self._uncharged_secs:
            usage = self._describe() | {Attribute.AUDIO_SECONDS: self._uncharged_secs}
            self._call.background_request(Span.ASR, now, usage)

    def _received(self, frame: Frame, now: float) -> None:
        self._speech.detected(frame, now)
        if isinstance(frame, VADUserStoppedSpeakingFrame) and (turn := self._call.heard):
            self._open(turn, now)

    def _pushed(self, frame: Frame, now: float) -> None:
        if isinstance(frame, TranscriptionFrame):
            self._transcribed(frame, now)
        else:
            self._speech.proposed(frame, now)

    def _measured(self, data: MetricsData, now: float) -> None:
        if isinstance(data, STTUsageMetricsData):
            self._uncharged_secs += data.value.audio_seconds

    def _open(self, turn: Turn, at: float) -> Job:
        job = self._ask(turn, at)
        self._jobs.append(job)
        if not self._processor.is_usable:
            self.group.failed = self
            job.request.fail(at, "unusable")
        return job

    def _complete(self, job: Job, at: float) -> None:
        if job.request.is_open:
            job.request.ready(max(at, job.request.started_at))
            job.request.end(at)
            job.request.add_usage(Attribute.AUDIO_SECONDS, self._uncharged_secs or None)
            self._uncharged_secs = 0


class SegmentedRecogniser(Recogniser):
    """Is sent each stretch of speech when it is over, and works on one at a time."""

    _was_interrupted = False

    def _received(self, frame: Frame, now: float) -> None:
        # An interruption reports the running request's time so far, as if it had ended.
        self._was_interrupted |= isinstance(frame, InterruptionFrame)
        super()._received(frame, now)

    def push(self, frame: Frame, now: float) -> None:
        if isinstance(frame, InterruptionFrame):
            self._was_interrupted = False
        super().push(frame, now)

    def _measured(self, data: MetricsData, now: float) -> None:
        super()._measured(data, now)
        if isinstance(data, ProcessingMetricsData) and data.value > 0 and not self._was_interrupted:
            self._complete_up_to(now - data.value, now)

    def _transcribed(self, frame: TranscriptionFrame, now: float) -> None:
        done = next((job for job in reversed(self._jobs) if job.request.ready_at), None)
        if not (done and now - (done.request.ready_at or 0) < SAME_RESULT_SECS) and (active := self._active):
            done = self._complete_up_to(now if frame.finalized else active.asked_at, now)
        if done:
            done.turn.transcribed(len(frame.text.split()))

    def _failed(self, frame: ErrorFrame, now: float) -> None:
        super()._failed(frame, now)
        self._start_next(now)

    def _complete_up_to(self, asked_by: float, now: float) -> Job | None:
        """Completes the last job that was asked by then. Any before it had an empty result, of which nothing is said."""
        jobs = [job for job in self._jobs if job.request.is_open and job.asked_at <= asked_by]
        for job in jobs:
            self._complete(job, now if job is jobs[-1] else job.request.started_at)
            job.turn.transcribed(0)
        for job in jobs[:-1]:
            job.request.attributes[Attribute.BACKGROUND] = True
        self._start_next(now)
        return jobs[-1] if jobs else None

    def _start_next(self, now: float) -> None:
        if job := self._active:
            job.request.started_at = max(job.request.started_at, now)


class StreamingRecogniser(Recogniser):
    """Hears the caller throughout, so its time is only what it adds after the detector's wait."""

    _transcribed_at = 0.0
    _has_heard_words = False

    def close(self, now: float) -> None:
        self._settle(now)
        super().close(now)

    def _received(self, frame: Frame, now: float) -> None:
        if isinstance(frame, VADUserStartedSpeakingFrame):
            self._settle(now)
            self._has_heard_words = False
        super()._received(frame, now)
        job = self._active
        if job and job.turn.committed_at is not None and job.turn.words:
            # The agent went ahead with the words that it had.
            self._complete(job, self._transcribed_at)

    def _pushed(self, frame: Frame, now: float) -> None:
        if isinstance(frame, InterimTranscriptionFrame) and frame.text.strip():
            self._has_heard_words = True
        super()._pushed(frame, now)

    def _transcribed(self, frame: TranscriptionFrame, now: float) -> None:
        if (turn := self._call.heard) is None:
            return
        words = len(frame.text.split())
        if words or frame.finalized:
            self._transcribed_at = now
            turn.transcribed(words)
        if not self._speech.has_vad and not (self._jobs and self._jobs[-1].turn is turn):
            # The provider finds the end of the turn too, and does not say how long each part took.
            self._open(turn, now).request.attributes[Attribute.BACKGROUND] = True
        if (job := self._active) and (frame.finalized or not self._speech.has_vad):
            self._complete(job, now)

    def _failed(self, frame: ErrorFrame, now: float) -> None:
        if not self._active and (turn := self._speech.pending):
            self._open(turn, now).request.fail(now, name_error(frame))
            self.group.failed = self
        else:
            super()._failed(frame, now)

    def _settle(self, now: float) -> None:
        """No more will come for the last sound."""
        if (job := self._active) is None:
            return
        turn = job.turn
        spoken = sum((sound.end or now) - sound.start for sound in turn.speech)
        was_noise = spoken < LONGEST_NOISE_SECS and not self._has_heard_words
        if turn.words or (was_noise and now - job.asked_at >= SHORT_PAUSE_SECS):
            self._complete(job, self._transcribed_at)
            turn.transcribed(0)
        else:
            job.request.cancel(now)
