"""Records a Pipecat call from the events of its processors.

They fire as each frame is handled. An observer would be told later, through a queue that every frame crosses at
every processor.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from weakref import WeakSet

from opentelemetry import trace
from pipecat.frames.frames import Frame
from pipecat.pipeline.service_switcher import ServiceSwitcher
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_response_universal import LLMUserAggregator
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.llm_service import LLMService
from pipecat.services.stt_service import SegmentedSTTService, STTService
from pipecat.services.tts_service import TTSService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport

from ..call import Call
from ..convention import Attribute
from ..export import flush
from ..guard import never_raises
from .answers import Answers
from .llm import LanguageModel, mark_background
from .playout import Playout
from .services import Group, Service
from .speech import Speech
from .stt import Recogniser, SegmentedRecogniser, StreamingRecogniser
from .tts import Synthesiser

# A server that is told to stop may skip `atexit`. The call is over by then, but its clean-up waits this long at most.
FLUSH_SECS = 1

_instrumented: WeakSet[PipelineWorker] = WeakSet()


def attach(target: object, call: Call) -> None:
    worker = getattr(target, "worker", target)
    if not isinstance(worker, PipelineWorker):
        raise TypeError(f"expected a PipelineWorker or a FlowManager, not {type(target).__name__}")
    if worker in _instrumented:
        raise ValueError("this worker is already instrumented")
    processors = dict(_walk(worker.pipeline, None))
    if not all(any(isinstance(each, end) for each in processors) for end in (BaseInputTransport, BaseOutputTransport)):
        raise ValueError("instrument the worker whose pipeline has the transport's input and output")
    _instrumented.add(worker)
    # Usage, the first chunk and the end of a request with an empty result show only in metrics frames.
    worker.params.enable_metrics = worker.params.enable_usage_metrics = True
    _Recorder(worker, call, processors, lambda: getattr(target, "current_node", None))


class _Recorder:
    def __init__(
        self,
        worker: PipelineWorker,
        call: Call,
        processors: dict[FrameProcessor, Group],
        get_node: Callable[[], str | None],
    ) -> None:
        self._call = call
        self._input = next(each for each in processors if isinstance(each, BaseInputTransport))
        self._answers = Answers(call, get_node)
        self._speech = Speech(call, self._answers)
        self._playout = Playout(call, self._answers)
        self._recognisers: list[Recogniser] = []
        self._models: list[LanguageModel] = []
        self._answers.before_finish = lambda turn: mark_background(turn, self._models)
        call.dimensions[Attribute.TRANSPORT] = _name_transport(self._input)
        call.dimensions[Attribute.ARCHITECTURE] = "cascade"
        call.on_tick = self._tick
        for processor, group in processors.items():
            self._watch(processor, group)
        worker.add_event_handler("on_pipeline_started", self._start)
        worker.add_event_handler("on_pipeline_finished", self._finish)

    def _watch(self, processor: FrameProcessor, group: Group) -> None:
        call, speech, answers, playout = self._call, self._speech, self._answers, self._playout
        if processor is self._input:
            _listen(processor, "on_before_push_frame", speech.arrived)
            _listen(processor, "on_before_process_frame", speech.detected)
        elif isinstance(processor, BaseOutputTransport):
            _listen(processor, "on_before_process_frame", playout.received)
            _listen(processor, "on_after_process_frame", playout.processed)
            _listen(processor, "on_before_push_frame", playout.written)
        elif isinstance(processor, VADProcessor):
            _listen(processor, "on_before_process_frame", speech.analysing)
            _listen(processor, "on_before_push_frame", speech.detected)
        elif isinstance(processor, LLMUserAggregator):
            speech.has_aggregator = True
            _listen(processor, "on_before_process_frame", speech.analysing)
            _listen(processor, "on_before_push_frame", speech.aggregated)
            processor.add_event_handler("on_user_turn_idle", never_raises(lambda _: answers.finish(time.time())))
        elif isinstance(processor, STTService):
            kind = SegmentedRecogniser if isinstance(processor, SegmentedSTTService) else StreamingRecogniser
            self._recognisers.append(kind(processor, group, call, speech))
            _follow(processor, self._recognisers[-1])
        elif isinstance(processor, LLMService):
            self._models.append(LanguageModel(processor, group, call, speech, answers))
            _follow(processor, self._models[-1])
        elif isinstance(processor, TTSService):
            synthesiser = Synthesiser(processor, group, call, speech, self._models)
            _follow(processor, synthesiser)
            processor.add_event_handler("on_tts_request", synthesiser.requested)

    def _tick(self, now: float) -> None:
        self._speech.tick(now)
        self._playout.tick(now)
        self._answers.tick(now)

    @never_raises
    def _start(self, *_: object) -> None:
        parent = None
        if tracing := self._input.processor_setup.tracing_context:
            self._call.conversation_id = self._call.conversation_id or tracing.conversation_id
            if context := tracing.get_conversation_context():
                parent = trace.get_current_span(context).get_span_context()
        self._call.start(time.time(), parent)

    async def _finish(self, *_: object) -> None:
        self._end()
        await asyncio.to_thread(flush, FLUSH_SECS)

    @never_raises
    def _end(self) -> None:
        now = time.time()
        try:
            for recogniser in self._recognisers:
                recogniser.close(now)
            self._playout.close(now)
            self._answers.finish(now)
        finally:
            self._call.end(now)


def _listen(processor: FrameProcessor, event: str, handler: Callable[[Frame, float], None]) -> None:
    processor.add_event_handler(event, never_raises(lambda _, frame: handler(frame, time.time())))


def _follow(processor: FrameProcessor, service: Service) -> None:
    _listen(processor, "on_before_process_frame", service.receive)
    _listen(processor, "on_before_push_frame", service.push)


def _walk(processor: FrameProcessor, group: Group | None) -> Iterator[tuple[FrameProcessor, Group]]:
    """Each processor, with the services that can stand in for it."""
    if isinstance(processor, ServiceSwitcher):
        group = Group()
    yield processor, group or Group()
    for child in processor.processors:
        yield from _walk(child, group)


def _name_transport(processor: BaseInputTransport) -> str | None:
    """Such as `websocket`, `daily` or `smallwebrtc`."""
    package, _, rest = type(processor).__module__.partition(".transports.")
    return rest.partition(".")[0] if package == "pipecat" else None
