"""A language model's requests and its tools. A speech-to-speech model is one whose first output is audio."""

from collections import deque
from typing import Any

from pipecat.frames.frames import (
    ErrorFrame,
    Frame,
    FunctionCallCancelFrame,
    FunctionCallInProgressFrame,
    FunctionCallResultFrame,
    FunctionCallsStartedFrame,
    InterruptionFrame,
    LLMContextFrame,
    LLMFullResponseEndFrame,
    LLMFullResponseStartFrame,
    LLMMarkerFrame,
    LLMServiceMetadataFrame,
    LLMTextFrame,
    ProposedUserStoppedSpeakingFrame,
    SpeechOutputAudioRawFrame,
    TranscriptionFrame,
    TTSAudioRawFrame,
    UserTurnResponseCancelFrame,
)
from pipecat.metrics.metrics import LLMUsageMetricsData, MetricsData, TTFATMetricsData, TTFBMetricsData
from pipecat.services.llm_service import LLMService
from pipecat.services.openai.base_llm import BaseOpenAILLMService
from pipecat.utils.errors import ErrorCategory

from ..audio import find_audible
from ..call import Call
from ..convention import Attribute, Span
from ..request import Request
from ..turn import MOST_INTERVALS, Turn
from .answers import Answers
from .services import Group, Job, Service, name_error
from .speech import Speech

_USAGE = {
    Attribute.INPUT_TOKENS: "prompt_tokens",
    Attribute.OUTPUT_TOKENS: "completion_tokens",
    Attribute.CACHED_TOKENS: "cache_read_input_tokens",
    Attribute.REASONING_TOKENS: "reasoning_tokens",
    Attribute.AUDIO_INPUT_TOKENS: "input_audio_tokens",
    Attribute.CACHED_AUDIO_TOKENS: "cache_read_input_audio_tokens",
    Attribute.AUDIO_OUTPUT_TOKENS: "output_audio_tokens",
}


class LanguageModel(Service):
    span = Span.LLM

    def __init__(self, processor: LLMService[Any], group: Group, call: Call, speech: Speech, answers: Answers) -> None:
        super().__init__(processor, group, call)
        self.jobs: deque[Job] = deque(maxlen=MOST_INTERVALS)
        #: The frame with the latest request's first text.
        self.text_id: int | None = None
        self._speech = speech
        self._answers = answers
        self._tools: dict[str, Request] = {}
        self._is_realtime = False
        self._is_speculating = False
        self._tool_ended_at = 0.0

    @property
    def _active(self) -> Job | None:
        return self.jobs[-1] if self.jobs and self.jobs[-1].request.is_open else None

    def _received(self, frame: Frame, now: float) -> None:
        if isinstance(frame, LLMContextFrame) and not self._is_realtime:
            self._is_speculating = frame.speculation
            self._pass_trace(self._open(now).request.traceparent)
        elif (job := self._active) and (
            isinstance(frame, InterruptionFrame)
            or (isinstance(frame, UserTurnResponseCancelFrame) and self._is_speculating)
        ):
            job.request.cancel(now)
            self._pass_trace(None)

    def _pushed(self, frame: Frame, now: float) -> None:
        if isinstance(frame, LLMServiceMetadataFrame) and frame.service_name == self._processor.name:
            self._is_realtime = frame.is_realtime_service
            if self._is_realtime:
                self._speech.is_realtime = True
                self._call.dimensions[Attribute.ARCHITECTURE] = "speech_to_speech"
        elif self._is_realtime:
            self._follow_realtime(frame, now)
        self._follow_tools(frame, now)
        if job := self._active:
            self._follow_response(job.request, frame, now)

    def _measured(self, data: MetricsData, now: float) -> None:
        job = self._active
        if isinstance(data, LLMUsageMetricsData) and self.jobs:
            for key, field in _USAGE.items():
                self.jobs[-1].request.add_usage(key, getattr(data.value, field))
        elif job and isinstance(data, TTFBMetricsData) and data.value > 0:
            job.request.first_chunk(now)
        elif job and isinstance(data, TTFATMetricsData) and not self._is_realtime:
            job.request.ready(now)

    def _failed(self, frame: ErrorFrame, now: float) -> None:
        if self._tools and frame.category is ErrorCategory.APPLICATION:
            return  # A tool raised, and its result says so.
        request = self.jobs[-1].request if self.jobs else None
        if self._is_realtime and request and request.ready_at is None and not request.has_failed:
            # It reports a failed response after that response's end.
            request.fail(now, name_error(frame))
        else:
            super()._failed(frame, now)

    def _follow_response(self, request: Request, frame: Frame, now: float) -> None:
        if isinstance(frame, LLMTextFrame) and frame.text.strip():
            self.text_id = self.text_id or frame.id
            if not self._is_realtime or self.group.is_spoken:
                request.ready(now)
            if frame.skip_tts:
                self._answers.is_silence_meant = True
        elif isinstance(frame, LLMMarkerFrame) and frame.append_to_context_immediately:
            # The model judged that the caller has not finished.
            self._answers.is_silence_meant = True
        elif isinstance(frame, FunctionCallsStartedFrame):
            self.group.is_spoken |= not self._is_realtime
            if self.text_id is None and not self._is_realtime:
                # Pipecat times a tool call to its first piece, and nothing can start on it until it is whole.
                request.ready_at = now
            request.ready(now)
            request.end(now)
        elif isinstance(frame, LLMFullResponseEndFrame):
            # It also ends a response that a hang-up cut off, and with no output that has no time to first token.
            if request.ready_at is None and not self._is_realtime:
                request.cancel(now)
            request.end(now)
        if not request.is_open:
            self._pass_trace(None)

    def _follow_realtime(self, frame: Frame, now: float) -> None:
        self._speech.proposed(frame, now)
        is_audio = isinstance(frame, TTSAudioRawFrame) or (
            isinstance(frame, SpeechOutputAudioRawFrame) and find_audible(frame.audio, frame.sample_rate) is not None
        )
        is_response = isinstance(frame, LLMFullResponseStartFrame | FunctionCallsStartedFrame)
        is_repeat = isinstance(frame, FunctionCallsStartedFrame) and frame.function_calls[0].tool_call_id in self._tools
        is_asked = isinstance(frame, ProposedUserStoppedSpeakingFrame) and self._answers.current
        if not self._active and (is_audio or is_asked or (is_response and not is_repeat)):
            job = self._open(now)
            # The model began when it had the turn, or the result of its tools, whether or not it said so.
            turn = job.turn
            if sum(request.name == Span.LLM for request in turn.requests) == 1:
                job.request.started_at = (turn.committed_at if turn.is_commit_timed else turn.speech_ended_at) or now
            elif self._tool_ended_at > (self.jobs[-2].request.started_at if len(self.jobs) > 1 else now):
                job.request.started_at = self._tool_ended_at
        if is_audio and (active := self._active):
            active.request.ready(now)
        elif isinstance(frame, TranscriptionFrame) and (heard := self._call.heard):
            # It may come after the caller has begun again.
            asked = next((job.turn for job in reversed(self.jobs) if job.turn.speech), heard)
            asked.transcribed(len(frame.text.split()))

    def _follow_tools(self, frame: Frame, now: float) -> None:
        """Each of these frames is sent both ways."""
        if isinstance(frame, FunctionCallInProgressFrame) and self.jobs and frame.tool_call_id not in self._tools:
            if len(self._tools) < MOST_INTERVALS:
                tool = self.jobs[-1].turn.request(Span.TOOL, now, {Attribute.TOOL_NAME: frame.function_name})
                self._tools[frame.tool_call_id] = tool
        elif isinstance(frame, FunctionCallResultFrame) and (not frame.properties or frame.properties.is_final):
            if ended := self._tools.pop(frame.tool_call_id, None):
                self._tool_ended_at = now
                self._answers.is_silence_meant = bool(frame.properties and frame.properties.run_llm is False)
                if frame.error:
                    kind = frame.error.partition(":")[0]
                    ended.fail(now, kind if kind.isidentifier() else "unknown")
                ended.end(now)
        elif isinstance(frame, FunctionCallCancelFrame) and (ended := self._tools.pop(frame.tool_call_id, None)):
            if frame.run_llm:
                ended.fail(now, "timeout")
            ended.cancel(now)

    def _open(self, at: float) -> Job:
        if job := self._active:
            job.request.end(at)
        self.jobs.append(self._ask(self._speech.take_turn(at), at))
        self.text_id = None
        self._answers.is_silence_meant = False
        return self.jobs[-1]

    def _pass_trace(self, traceparent: str | None) -> None:
        """vLLM and SGLang put their spans under the request that this header names."""
        if isinstance(self._processor, BaseOpenAILLMService):
            settings = self._processor.settings
            # Copies, since the agent may have given every call the same dictionaries.
            extra = dict(settings.extra)
            headers = dict(extra.pop("extra_headers", None) or {})
            headers.pop("traceparent", None)
            if traceparent:
                headers["traceparent"] = traceparent
            settings.extra = extra | {"extra_headers": headers} if headers else extra


def mark_background(turn: Turn, models: list[LanguageModel]) -> None:
    """The answer does not wait for a model that runs beside the one that speaks."""
    requests = [(model.group.is_spoken, job.request) for model in models for job in model.jobs if job.turn is turn]
    first = min((request.started_at for is_spoken, request in requests if is_spoken), default=None)
    for is_spoken, request in requests:
        if first is not None and not is_spoken and (request.ended_at is None or request.ended_at > first):
            request.attributes[Attribute.BACKGROUND] = True
