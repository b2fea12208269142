"""OpenAI's HTTP API with planted delays and errors, behind Pipecat's own services and OpenAI's own SDK."""

import asyncio
import json
from collections import defaultdict
from dataclasses import dataclass

import httpx2
from openai import AsyncOpenAI
from phone import tone
from pipecat.services.openai import llm, stt, tts

SECRET = "swordfish"


@dataclass
class Reply:
    delay: float = 0.3
    status: int = 200
    text: str = f"The word is {SECRET}."
    tool: str | None = None
    #: Of a synthesiser: its audio, the silence before it, and a stall after the first second.
    seconds: float = 1.5
    lead: float = 0
    stall: float = 0


DOWN = [Reply(0.05, status=500)] * 3


class Vendor:
    def __init__(self, **plans):
        """Each model answers with the replies under its name, and then with the default."""
        self._plans = {model: list(replies) for model, replies in plans.items()}
        self.headers = defaultdict(list)

    def stt(self):
        settings = stt.OpenAISTTService.Settings(model="stt")
        return stt.OpenAISTTService(api_key="key", settings=settings, http_client=self._connect("stt"))

    def tts(self):
        settings = tts.OpenAITTSService.Settings(model="tts")
        return tts.OpenAITTSService(
            api_key="key", settings=settings, http_client=self._connect("tts"), sample_rate=24000
        )

    def llm(self, model="llm", **settings):
        client = AsyncOpenAI(api_key="key", http_client=self._connect(model))

        class OpenAILLMService(llm.OpenAILLMService):
            def create_client(self, **_):
                return client

        return OpenAILLMService(api_key="key", settings=OpenAILLMService.Settings(model=model, **settings))

    def _connect(self, model):
        async def respond(request):
            self.headers[model].append(request.headers)
            reply = self._plans[model].pop(0) if self._plans.get(model) else Reply()
            if reply.status != 200 or model == "stt":
                await asyncio.sleep(reply.delay)
                return httpx2.Response(reply.status, json={"text": reply.text})
            return httpx2.Response(200, content=_speak(reply) if model == "tts" else _complete(reply))

        return httpx2.AsyncClient(transport=httpx2.MockTransport(respond))


async def _speak(reply):
    await asyncio.sleep(reply.delay)
    audio = bytes(round(reply.lead * 48000)) + tone(reply.seconds, 24000).tobytes()
    yield audio[:48000]
    await asyncio.sleep(reply.stall)
    yield audio[48000:]


async def _complete(reply):
    def chunk(delta=None, **fields):
        choices = [{"index": 0, "delta": delta}] if delta else []
        return f"data: {json.dumps({'choices': choices, **fields})}\n\n".encode()

    await asyncio.sleep(0.02)
    yield chunk({"role": "assistant", "content": ""})
    await asyncio.sleep(reply.delay - 0.02)
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps({"word": SECRET})}
        yield chunk({"tool_calls": [{"index": 0, "id": f"call-{id(reply)}", "function": function}]})
    else:
        yield chunk({"content": reply.text})
    yield chunk(usage={"prompt_tokens": 50, "completion_tokens": 7, "total_tokens": 57})
