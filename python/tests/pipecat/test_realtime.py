"""Pipecat's OpenAI Realtime service, against a server that finds the turns itself."""

import asyncio
import base64
import json

import pytest
from agent import Agent, ToneDetector, in_virtual_time, near
from phone import tone
from pipecat.services.openai.realtime import llm

SERVER_WAIT_SECS = 1.2


class Server:
    def __init__(self):
        self._events = asyncio.Queue()

    def __aiter__(self):
        return self

    async def __anext__(self):
        return await self._events.get()

    async def send(self, _):
        pass

    async def close(self):
        pass

    def emit(self, kind, **fields):
        self._events.put_nowait(json.dumps({"type": kind, "event_id": "event", "item_id": "item", **fields}))

    async def converse(self, phone, delay, announces):
        speaking = asyncio.create_task(phone.say(1.2))
        await asyncio.sleep(0.3)
        if announces:
            self.emit("input_audio_buffer.speech_started", audio_start_ms=0)
        sound = await speaking
        await asyncio.sleep(SERVER_WAIT_SECS)
        if announces:
            self.emit("input_audio_buffer.speech_stopped", audio_end_ms=0)
        await asyncio.sleep(delay)
        self.emit("conversation.item.added", item={"id": "answer", "type": "message", "role": "assistant"})
        audio = base64.b64encode(tone(3, 24000).tobytes()).decode()
        self.emit("response.output_audio.delta", response_id="response", output_index=0, content_index=0, delta=audio)
        usage = {"input_tokens": 90, "output_tokens": 40, "output_token_details": {"audio_tokens": 30}}
        self.emit("response.done", response={"status": "completed", "usage": usage})
        return sound


@pytest.fixture
def server(monkeypatch):
    server = Server()

    async def connect(**_):
        return server

    monkeypatch.setattr(llm, "websocket_connect", connect)
    return server


class DeafDetector(ToneDetector):
    def voice_confidence(self, buffer):
        return 0


@pytest.mark.parametrize("detector", [None, ToneDetector, DeafDetector])
@in_virtual_time
async def test_a_speech_to_speech_model_gets_a_latency_and_a_stop_time(server, detector):
    vad = detector and detector()
    agent = Agent(realtime=llm.OpenAIRealtimeLLMService(api_key="key"), vad_analyzer=vad)
    async with agent.call() as phone:
        _, first_end = await server.converse(phone, 0.4, announces=True)
        await asyncio.sleep(1)
        start, second_end = await server.converse(phone, 0.7, announces=True)
        await asyncio.sleep(5)

    first, second = agent.turns
    assert [first.latency, second.latency] == near([phone.heard[0][0] - first_end, phone.heard[1][0] - second_end])
    assert first.moments("turn.committed") == near([first_end + SERVER_WAIT_SECS])
    assert first.times("llm") + second.times("llm") == near([0.4, 0.7])
    assert first.children("llm")[0].attributes["gen_ai.usage.audio.output_tokens"] == 30
    assert first.attributes["voice.architecture"] == "speech_to_speech"
    (overlap,) = first.children("overlap")
    assert [overlap.start, *overlap.moments("audio_stopped")] == near([start, phone.heard[0][1]])


@in_virtual_time
async def test_a_model_that_says_nothing_of_turns_gets_a_latency_but_no_commit(server):
    agent = Agent(realtime=llm.OpenAIRealtimeLLMService(api_key="key"))
    async with agent.call() as phone:
        _, end = await server.converse(phone, 0.4, announces=False)
        await asyncio.sleep(5)

    (turn,) = agent.turns
    assert turn.latency == near(phone.heard[0][0] - end)
    assert turn.moments("turn.committed") == []
    assert turn.times("llm") == near([SERVER_WAIT_SECS + 0.4])
