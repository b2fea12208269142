"""A LiveKit agent as its manual has it, which takes calls as Twilio Media Streams."""

import asyncio
import os
import signal

from aiohttp import web
from livekit.agents import AgentSession, UserStateChangedEvent, llm
from livekit.agents.telemetry import set_tracer_provider
from livekit.plugins import openai, silero

import self_hosted
import self_hosted_add_on
from add_on import record_call
from keep_backend import keep_backend
from phone_line import PhoneInput, PhoneOutput
from shop import Reception
from tracing import setup_tracing

VENDOR_URL = os.environ["VENDOR_URL"]
API_KEY = "local"
HAS_ADD_ON = os.environ.get("ADD_ON") != "0"
SERVICE, VERSION = "bike-shop", "1.0.0"

vad = silero.VAD.load()
backend_url = os.environ.get("EXISTING_BACKEND_URL")
sends_own_spans = not HAS_ADD_ON or os.environ.get("FRAMEWORK_SPANS") == "1"
provider = setup_tracing(SERVICE, VERSION) if sends_own_spans else None
if provider and backend_url:
    keep_backend(
        provider, backend_url, float(os.environ.get("EXISTING_BACKEND_RATIO", "1"))
    )


def build_llm(with_fallback: bool) -> llm.LLM:
    if engine_url := os.environ.get("ENGINE_URL"):
        recipe = self_hosted_add_on if HAS_ADD_ON else self_hosted
        return recipe.self_hosted_llm(engine_url, "scripted-llm")
    primary = openai.LLM(
        model="gpt-4o-mini", base_url=f"{VENDOR_URL}/v1", api_key=API_KEY
    )
    if not with_fallback:
        return primary
    backup = openai.LLM(
        model="backup-model", base_url=f"{VENDOR_URL}/backup/v1", api_key=API_KEY
    )
    return llm.FallbackAdapter([primary, backup])


def build_session(parameters: dict[str, str]) -> AgentSession[None]:
    idle_secs = parameters.get("idle_secs")
    session = AgentSession[None](
        vad=vad,
        stt=openai.STT(model="whisper-1", base_url=f"{VENDOR_URL}/v1", api_key=API_KEY),
        llm=build_llm(parameters.get("fallback") == "1"),
        tts=openai.TTS(model="tts-1", base_url=f"{VENDOR_URL}/v1", api_key=API_KEY),
        # The default turn detector and adaptive interruption may call LiveKit Cloud.
        turn_handling={"turn_detection": "vad", "interruption": {"mode": "vad"}},
        user_away_timeout=float(idle_secs) if idle_secs else None,
        # A phone line has no echo canceller to wait for.
        aec_warmup_duration=None,
    )

    def prompt_if_idle(event: UserStateChangedEvent) -> None:
        if event.new_state == "away":
            session.say("Are you still there?")

    session.on("user_state_changed", prompt_if_idle)
    return session


async def take_call(request: web.Request) -> web.WebSocketResponse:
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    while (message := await socket.receive_json())["event"] != "start":
        pass
    start = message["start"]
    parameters = start.get("customParameters", {})

    session = build_session(parameters)
    session.input.audio = microphone = PhoneInput()
    session.output.audio = speaker = PhoneOutput(socket, start["streamSid"])
    if HAS_ADD_ON:
        record_call(session, start["callSid"], parameters.get("from", ""))
    elif provider:
        metadata = {"gen_ai.conversation.id": start["callSid"]}
        set_tracer_provider(provider, metadata=metadata)

    playing = asyncio.create_task(speaker.play())
    try:
        await session.start(Reception())
        async for received in socket:
            message = received.json()
            if message["event"] == "media":
                microphone.receive(message["media"]["payload"])
            elif message["event"] == "stop":
                break
    finally:
        await session.aclose()
        playing.cancel()
    return socket


async def main() -> None:
    app = web.Application()
    app.router.add_get("/ws", take_call)
    runner = web.AppRunner(app, shutdown_timeout=5)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", int(os.environ["PORT"])).start()
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    print("ready", flush=True)
    await stopping.wait()
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(main())
