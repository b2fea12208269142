"""A synthesiser's requests: one for each sentence over HTTP, and one for each context over a socket."""

import time
from dataclasses import dataclass, field

from pipecat.frames.frames import (
    AggregatedTextFrame,
    ErrorFrame,
    Frame,
    InterruptionFrame,
    LLMTextFrame,
    TTSAudioRawFrame,
    TTSStoppedFrame,
)
from pipecat.metrics.metrics import MetricsData, ProcessingMetricsData
from pipecat.services.tts_service import TTSService

from ..call import Call
from ..convention import Attribute, Span
from ..guard import never_raises
from ..turn import MOST_INTERVALS, MOST_REQUESTS
from .llm import LanguageModel
from .services import Group, Job, Service, name_error
from .speech import Speech


@dataclass
class _Context:
    jobs: list[Job] = field(default_factory=list)
    #: Each sentence is announced just ahead of its audio, which may leave after the next request has begun.
    announced: int = 0


class Synthesiser(Service):
    span = Span.TTS

    def __init__(
        self, processor: TTSService, group: Group, call: Call, speech: Speech, models: list[LanguageModel]
    ) -> None:
        super().__init__(processor, group, call)
        self._speech = speech
        self._models = models
        self._is_per_sentence = processor.supports_processing_metrics
        self._contexts: dict[str | None, _Context] = {}
        self._last: Job | None = None

    @property
    def _active(self) -> Job | None:
        return self._last if self._last and self._last.request.is_open else None

    @never_raises
    def requested(self, _: object, context_id: str, text: str) -> None:
        now = time.time()
        jobs = self._find(context_id).jobs
        if self._is_per_sentence and (job := self._active):
            job.request.end(now)
        if not (jobs and jobs[-1].request.is_open) and len(jobs) < MOST_REQUESTS:
            jobs.append(self._ask(self._speech.take_turn(now), now))
        self._last = jobs[-1]
        if self._processor.is_usable:
            self._last.request.add_usage(Attribute.CHARACTERS, len(text))
        else:
            self._last.request.fail(now, "unusable")

    def _received(self, frame: Frame, now: float) -> None:
        if isinstance(frame, LLMTextFrame):
            for model in self._models:
                model.group.is_spoken |= frame.id == model.text_id
        elif isinstance(frame, InterruptionFrame):
            for context in self._contexts.values():
                for job in context.jobs:
                    job.request.cancel(now)
            self._contexts.clear()

    def _pushed(self, frame: Frame, now: float) -> None:
        if isinstance(frame, TTSAudioRawFrame):
            context = self._contexts.get(frame.context_id)
            if context and context.jobs:
                index = context.announced if self._is_per_sentence and context.announced else len(context.jobs)
                self._made_audio(context.jobs[min(index, len(context.jobs)) - 1], frame, now)
            elif job := self._active:
                self._made_audio(job, frame, now)
        elif type(frame) is AggregatedTextFrame and frame.will_be_spoken:
            self._find(frame.context_id).announced += 1
        elif isinstance(frame, TTSStoppedFrame) and not self._is_per_sentence:
            context = self._contexts.pop(frame.context_id, None)
            if job := context.jobs[-1] if context and context.jobs else self._active:
                job.request.end(now)

    def _measured(self, data: MetricsData, now: float) -> None:
        if isinstance(data, ProcessingMetricsData) and self._is_per_sentence and (job := self._active):
            job.request.end(now)

    def _failed(self, frame: ErrorFrame, now: float) -> None:
        request = self._last.request if self._last else None
        if request and request.ready_at is None and Attribute.CANCELLED not in request.attributes:
            # A request that made no audio is reported after its end, and again if it had already failed.
            self.group.failed = self
            request.fail(now, name_error(frame))
        else:
            super()._failed(frame, now)

    def _made_audio(self, job: Job, frame: TTSAudioRawFrame, now: float) -> None:
        job.request.ready(min(now, job.request.ended_at or now))
        job.request.add_usage(Attribute.AUDIO_SECONDS, frame.num_frames / frame.sample_rate)

    def _find(self, context_id: str | None) -> _Context:
        if context_id not in self._contexts and len(self._contexts) >= MOST_INTERVALS:
            del self._contexts[next(iter(self._contexts))]
        return self._contexts.setdefault(context_id, _Context())
