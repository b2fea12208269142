"""Pipecat's own service classes, with a script in place of the network."""

import asyncio
import re
from array import array
from collections.abc import AsyncGenerator
from typing import Any

from openai.types.chat import ChatCompletionChunk
from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.frames.frames import (
    Frame,
    TranscriptionFrame,
    TTSAudioRawFrame,
    TTSSpeakFrame,
)
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.settings import STTSettings, TTSSettings
from pipecat.services.stt_service import STTService
from pipecat.services.tts_service import TTSService
from pipecat.transcriptions.language import Language
from pipecat.utils.time import time_now_iso8601
from pipecat.utils.tracing.service_decorators import traced_stt, traced_tts

from truth import Clip, Truth, Turn, now_ms

TOKEN_SECS = 0.02
WORD_SECS = 0.2
LOOKUP = FunctionSchema("look_up_timetable", "Look up the ferry timetable.", {}, [])


class ScriptedSTTService(STTService):
    """A streaming recogniser: transcripts arrive apart from the audio sent."""

    def __init__(self) -> None:
        settings = STTSettings(model="scripted-stt", language=Language.EN)
        super().__init__(settings=settings, ttfs_p99_latency=0.5)

    def can_generate_metrics(self) -> bool:
        return True

    async def run_stt(self, audio: bytes) -> AsyncGenerator[Frame | None, None]:
        yield None

    def transcribe(self, turn: Turn, text: str, delay: float) -> None:
        self.create_task(self._deliver(turn, text, delay))

    @traced_stt
    async def _deliver(self, turn: Turn, text: str, delay: float) -> None:
        await asyncio.sleep(delay)
        turn.transcript = now_ms()
        await self.push_frame(
            TranscriptionFrame(
                text, "caller", time_now_iso8601(), Language.EN, finalized=True
            )
        )


def _chunk(**fields: Any) -> ChatCompletionChunk:
    return ChatCompletionChunk(
        id="chunk",
        created=0,
        model="scripted-llm",
        object="chat.completion.chunk",
        **fields,
    )


def _deltas(turn: Turn, call_id: str) -> list[dict[str, Any]]:
    if turn.awaits_tool:
        function = {"name": LOOKUP.name, "arguments": "{}"}
        return [{"tool_calls": [{"index": 0, "id": call_id, "function": function}]}]
    return [{"content": word} for word in re.findall(r"\s*\S+", turn.reply.text)]


class ScriptedLLMService(OpenAILLMService):
    """Pipecat's OpenAI stream handling, fed with scripted chunks."""

    def __init__(self, truth: Truth) -> None:
        settings = self.Settings(
            model="scripted-llm", system_instruction="You answer for a ferry line."
        )
        super().__init__(api_key="unused", settings=settings)
        self._truth = truth
        add_look_up(self, truth)

    async def get_chat_completions(
        self, context: LLMContext
    ) -> AsyncGenerator[ChatCompletionChunk, None]:
        return self._stream(self._truth.current, len(context.get_messages()))

    async def _stream(
        self, turn: Turn, messages: int
    ) -> AsyncGenerator[ChatCompletionChunk, None]:
        requested = now_ms()
        deltas = _deltas(turn, f"call_{messages}")
        await asyncio.sleep(turn.reply.llm_delay)
        if turn.reply.llm_fails:
            raise RuntimeError("The model is overloaded")
        if turn.llm_output is None:
            turn.llm_request, turn.llm_output = requested, now_ms()
        for delta in deltas:
            yield _chunk(choices=[{"index": 0, "delta": delta}])
            await asyncio.sleep(TOKEN_SECS)
        prompt_tokens = 12 * messages
        usage = {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": len(deltas),
            "total_tokens": prompt_tokens + len(deltas),
        }
        yield _chunk(choices=[], usage=usage)


def add_look_up(llm: OpenAILLMService, truth: Truth) -> None:
    async def look_up(params: FunctionCallParams) -> None:
        turn = truth.current
        tool = turn.reply.tool
        assert tool is not None
        turn.tool_start = now_ms()
        if tool.filler:
            await llm.push_frame(TTSSpeakFrame(tool.filler))
        await asyncio.sleep(tool.takes)
        turn.tool_end = now_ms()
        await params.result_callback({"departs": "09:40", "seats": 12})

    llm.register_function(LOOKUP.name, look_up)


class ScriptedTTSService(TTSService):
    """One request per sentence, as with an HTTP provider."""

    def __init__(self, truth: Truth) -> None:
        settings = TTSSettings(model="scripted-tts", voice="mara", language=Language.EN)
        super().__init__(
            settings=settings, push_start_frame=True, push_stop_frames=True
        )
        self._truth = truth

    def can_generate_metrics(self) -> bool:
        return True

    @traced_tts
    async def run_tts(self, text: str, context_id: str) -> AsyncGenerator[Frame, None]:
        requested = now_ms()
        turn = self._truth.current
        mark = len(self._truth.clips)
        self._truth.clips.append(Clip(turn, is_filler=turn.awaits_tool))
        word = (array("h", [mark]) * round(self.sample_rate * WORD_SECS)).tobytes()
        await asyncio.sleep(turn.reply.tts_delay)
        if turn.tts_output is None:
            turn.tts_request, turn.tts_output = requested, now_ms()
        for _ in text.split():
            yield TTSAudioRawFrame(word, self.sample_rate, 1, context_id=context_id)
            await asyncio.sleep(TOKEN_SECS)
