"""What recognisers, language models and synthesisers have in common: names, errors, retries and fallbacks."""

import re
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass
from typing import ClassVar

from pipecat.frames.frames import ErrorFrame, Frame, InputAudioRawFrame, MetricsFrame, StartFrame
from pipecat.metrics.metrics import MetricsData
from pipecat.services.ai_service import AIService

from ..call import Call
from ..convention import Attribute
from ..request import Request
from ..spans import Attributes
from ..turn import Turn
from .retries import report_retries

# As Pipecat's own spans name them, so that prices and saved filters hold with the add-on too.
_PROVIDERS = {
    "AWSBedrockLLMService": "aws.bedrock",
    "AzureLLMService": "azure.ai.openai",
    "GoogleLLMService": "gcp.gemini",
    "GoogleVertexLLMService": "gcp.vertex_ai",
    "GrokLLMService": "x_ai",
    "MistralLLMService": "mistral_ai",
}


@dataclass(eq=False)
class Group:
    """The services of one switcher, or a service by itself."""

    failed: "Service | None" = None
    #: Its text has reached a synthesiser, which a classifier's never does.
    is_spoken: bool = False


@dataclass(eq=False)
class Job:
    """One thing asked of a provider. `request` is the latest attempt at it."""

    turn: Turn
    request: Request
    asked_at: float


class Service(ABC):
    span: ClassVar[str]

    def __init__(self, processor: AIService, group: Group, call: Call) -> None:
        self.group = group
        self._processor = processor
        self._call = call
        self._passing: deque[int] = deque(maxlen=8)

    @property
    @abstractmethod
    def _active(self) -> Job | None:
        """The job that the provider is working on."""

    @abstractmethod
    def _received(self, frame: Frame, now: float) -> None: ...

    @abstractmethod
    def _pushed(self, frame: Frame, now: float) -> None: ...

    @abstractmethod
    def _measured(self, data: MetricsData, now: float) -> None: ...

    def receive(self, frame: Frame, now: float) -> None:
        if isinstance(frame, InputAudioRawFrame):
            return
        self._passing.append(frame.id)
        if isinstance(frame, StartFrame):
            report_retries(self._retry)
        self._received(frame, now)

    def push(self, frame: Frame, now: float) -> None:
        # Other processors' frames pass through too.
        if isinstance(frame, InputAudioRawFrame) or frame.id in self._passing:
            return
        if isinstance(frame, MetricsFrame):
            for data in frame.data:
                if data.processor == self._processor.name:
                    self._measured(data, now)
        elif not isinstance(frame, ErrorFrame):
            self._pushed(frame, now)
        elif frame.processor is self._processor:
            self._failed(frame, now)

    def _ask(self, turn: Turn, at: float) -> Job:
        attributes = self._describe()
        if self.group.failed is self:
            self.group.failed = None
        elif self.group.failed:
            failed = self.group.failed._describe()
            attributes[Attribute.FALLBACK_FROM] = failed[Attribute.MODEL] or failed[Attribute.PROVIDER]
        return Job(turn, turn.request(self.span, at, attributes), at)

    def _failed(self, frame: ErrorFrame, now: float) -> None:
        self.group.failed = self
        if job := self._active:
            job.request.fail(now, name_error(frame))
        else:
            self._call.background_request(self.span, now, self._describe() | {Attribute.ERROR_TYPE: name_error(frame)})

    def _retry(self, now: float, delay: float) -> None:
        if (job := self._active) and job.request.ready_at is None:
            attributes = dict(job.request.attributes)
            job.request.fail(now, "retried")
            job.request = job.turn.request(self.span, now + delay, attributes)

    def _describe(self) -> Attributes:
        name = type(self._processor).__name__
        provider = _PROVIDERS.get(name) or re.sub(r"(STT|LLM|TTS)Service$", "", name).lower()
        labels = {Attribute.MODEL: "model", Attribute.VOICE: "voice"}
        settings = {key: getattr(self._processor.settings, field, None) for key, field in labels.items()}
        texts = {key: value if isinstance(value, str) and value else None for key, value in settings.items()}
        return {Attribute.PROVIDER: provider, **texts}


def name_error(frame: ErrorFrame) -> str:
    if frame.exception:
        return type(frame.exception).__name__
    return frame.category.value if frame.category else "unknown"
