"""A Pipecat agent as its manual has it, which takes calls as Twilio Media Streams
and as protobuf frames."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI, WebSocket
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.flows import FlowManager
from pipecat.frames.frames import LLMRunFrame, TTSSpeakFrame
from pipecat.pipeline.llm_switcher import LLMSwitcher
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.service_switcher import ServiceSwitcherStrategyFailover
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.dtmf_aggregator import DTMFAggregator
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.runner.utils import parse_telephony_websocket
from pipecat.serializers.base_serializer import FrameSerializer
from pipecat.serializers.protobuf import ProtobufFrameSerializer
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.stt import OpenAISTTService
from pipecat.services.openai.tts import OpenAITTSService
from pipecat.transports.websocket.fastapi import (
    FastAPIWebsocketParams,
    FastAPIWebsocketTransport,
)
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from add_on import record_call
from keep_backend import keep_backend
from self_hosted import self_hosted_llm
from shop import reception
from tracing import setup_turnscope, traced_worker

VENDOR_URL = os.environ["VENDOR_URL"]
VENDOR = {"base_url": f"{VENDOR_URL}/v1", "api_key": "local"}
SERVICE = "bike-shop"
PHONE_SAMPLE_RATE = 8000
USES_ADD_ON = os.getenv("ADD_ON") != "0"
SENDS_OWN_SPANS = not USES_ADD_ON or os.getenv("FRAMEWORK_SPANS") == "1"


def build_llm(model: str, url: str) -> OpenAILLMService:
    settings = OpenAILLMService.Settings(model=model)
    return OpenAILLMService(base_url=url, api_key="local", settings=settings)


def choose_llm(with_fallback: bool) -> OpenAILLMService | LLMSwitcher:
    if engine_url := os.getenv("ENGINE_URL"):
        if USES_ADD_ON:
            return build_llm("scripted-llm", engine_url)
        return self_hosted_llm(engine_url, "scripted-llm")
    primary = build_llm("gpt-4o-mini", f"{VENDOR_URL}/v1")
    if not with_fallback:
        return primary

    backup = build_llm("backup-model", f"{VENDOR_URL}/backup/v1")
    switcher = LLMSwitcher([primary, backup], ServiceSwitcherStrategyFailover)

    # Pipecat fails over only from an unusable service, and does not ask again itself.
    @primary.event_handler("on_error")
    async def give_up(*_: object) -> None:
        await primary.set_usable(False)

    @switcher.strategy.event_handler("on_service_switched")
    async def ask_again(*_: object) -> None:
        await switcher.pipeline_worker.queue_frame(LLMRunFrame())

    return switcher


def build_transport(
    websocket: WebSocket, serializer: FrameSerializer, sample_rate: int
) -> FastAPIWebsocketTransport:
    return FastAPIWebsocketTransport(
        websocket,
        FastAPIWebsocketParams(
            audio_in_enabled=True,
            audio_out_enabled=True,
            audio_out_sample_rate=sample_rate,
            serializer=serializer,
        ),
    )


def build_aggregators(idle_secs: float) -> LLMContextAggregatorPair:
    # The default turn model judges intonation, which a synthesised caller lacks.
    stop = SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0.5)
    return LLMContextAggregatorPair(
        LLMContext(),
        user_params=LLMUserAggregatorParams(
            vad_analyzer=SileroVADAnalyzer(),
            user_turn_strategies=UserTurnStrategies(stop=[stop]),
            user_idle_timeout=idle_secs,
        ),
    )


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    if not SENDS_OWN_SPANS:
        yield
        return
    provider = setup_turnscope(SERVICE, "1.0.0")
    if url := os.getenv("EXISTING_BACKEND_URL"):
        keep_backend(provider, url, float(os.getenv("EXISTING_BACKEND_RATIO", "1")))
    yield
    provider.shutdown()


app = FastAPI(lifespan=lifespan)


@app.websocket("/ws")
async def take_call(websocket: WebSocket) -> None:
    await websocket.accept()
    _, call = await parse_telephony_websocket(websocket)
    # Hanging up goes through Twilio's REST API.
    params = TwilioFrameSerializer.InputParams(auto_hang_up=False)
    serializer = TwilioFrameSerializer(
        call["stream_id"], call["call_id"], params=params
    )
    transport = build_transport(websocket, serializer, PHONE_SAMPLE_RATE)
    await converse(transport, call["call_id"], call["body"], is_phone=True)


@app.websocket("/ws-client")
async def take_client(websocket: WebSocket) -> None:
    await websocket.accept()
    transport = build_transport(websocket, ProtobufFrameSerializer(), 24_000)
    call_id = websocket.headers["x-turnscope-call-id"]
    await converse(transport, call_id, dict(websocket.query_params), is_phone=False)


async def converse(
    transport: FastAPIWebsocketTransport,
    call_sid: str,
    parameters: dict[str, str],
    *,
    is_phone: bool,
) -> None:
    aggregators = build_aggregators(float(parameters.get("idle_secs", 0)))
    llm = choose_llm(parameters.get("fallback") == "1")
    stt_settings = OpenAISTTService.Settings(model="whisper-1")
    tts_settings = OpenAITTSService.Settings(model="tts-1")
    pipeline = Pipeline(
        [
            transport.input(),
            DTMFAggregator(),
            OpenAISTTService(settings=stt_settings, **VENDOR),
            aggregators.user(),
            llm,
            OpenAITTSService(settings=tts_settings, **VENDOR),
            transport.output(),
            aggregators.assistant(),
        ]
    )
    worker = (
        traced_worker(pipeline, call_sid)
        if SENDS_OWN_SPANS
        else PipelineWorker(pipeline)
    )
    if is_phone:
        worker.params.audio_in_sample_rate = PHONE_SAMPLE_RATE
    flows = FlowManager(llm=llm, context_aggregator=aggregators, worker=worker)
    if USES_ADD_ON:
        record_call(flows, call_sid, parameters.get("from", ""))

    async def greet(*_: object) -> None:
        await flows.initialize(reception())

    if is_phone:
        transport.add_event_handler("on_client_connected", greet)
    else:
        worker.rtvi.add_event_handler("on_client_ready", greet)

    @transport.event_handler("on_client_disconnected")
    async def hang_up(*_: object) -> None:
        await worker.cancel()

    @aggregators.user().event_handler("on_user_turn_idle")
    async def prompt(*_: object) -> None:
        await worker.queue_frame(TTSSpeakFrame("Are you still there?"))

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


async def main() -> None:
    logger.remove()
    logger.add(sys.stderr, level=os.getenv("LOGURU_LEVEL", "WARNING"))
    port = int(os.environ["PORT"])
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_level="warning"))
    serving = asyncio.create_task(server.serve())
    while not (server.started or serving.done()):
        await asyncio.sleep(0.05)
    if server.started:
        print("ready", flush=True)
    await serving


if __name__ == "__main__":
    asyncio.run(main())
