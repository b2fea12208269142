"""Providers on LiveKit's own base classes, so that retries, fallbacks and metrics are LiveKit's."""

import asyncio
import json
import time
from dataclasses import dataclass
from uuid import uuid4

import numpy as np
from line import RATE, is_loud, silence, to_frame, tone
from livekit import rtc
from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, APIStatusError, llm, stt, tts
from livekit.agents.metrics import RealtimeModelMetrics
from livekit.agents.utils import aio

SECRET = "My number is 4111 and I mean it."


@dataclass
class Reply:
    delay: float = 0.2
    fails: bool = False
    text: str = SECRET
    tool: str | None = None
    #: Of the audio: silence before it, its length, and a wait after its first half.
    lead: float = 0
    seconds: float = 1
    stall: float = 0


class Planned:
    provider = "acme"

    def plan(self, replies, name):
        self._replies, self._name = list(replies) or [Reply()], name

    @property
    def model(self):
        return self._name

    async def wait_for_reply(self):
        """The last reply repeats."""
        reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        await asyncio.sleep(reply.delay)
        if reply.fails:
            raise APIStatusError(SECRET, status_code=503)
        return reply


def to_transcript(text):
    return stt.SpeechEvent(stt.SpeechEventType.FINAL_TRANSCRIPT, alternatives=[stt.SpeechData("en", text)])


class Stt(Planned, stt.STT):
    def __init__(self, *replies, name="stt", streaming=False, ends_turns=False):
        super().__init__(capabilities=stt.STTCapabilities(streaming=streaming, interim_results=False))
        self.ends_turns = ends_turns
        self.plan(replies, name)

    async def _recognize_impl(self, buffer, **_):
        return to_transcript((await self.wait_for_reply()).text)

    def stream(self, *, conn_options, **_):
        return _SttStream(stt=self, conn_options=conn_options)


class _SttStream(stt.RecognizeStream):
    """Counts its delay from the end of each sound, and hears quieter ones than the VAD."""

    async def _run(self):
        was_loud = False
        async for frame in self._input_ch:
            if isinstance(frame, rtc.AudioFrame):
                has_sound = np.frombuffer(frame.data, np.int16).any()
                if was_loud and not has_sound and (text := (await self._stt.wait_for_reply()).text):
                    self._event_ch.send_nowait(to_transcript(text))
                    self._announce(stt.SpeechEventType.END_OF_SPEECH)
                if has_sound and not was_loud:
                    asyncio.get_running_loop().call_later(0.2, self._announce, stt.SpeechEventType.START_OF_SPEECH)
                was_loud = has_sound

    def _announce(self, kind):
        if self._stt.ends_turns:
            self._event_ch.send_nowait(stt.SpeechEvent(kind))


class Llm(Planned, llm.LLM):
    def __init__(self, *replies, name="llm", on_request=None):
        super().__init__()
        self.plan(replies, name)
        self.on_request = on_request

    def chat(self, *, chat_ctx, tools=None, conn_options=DEFAULT_API_CONNECT_OPTIONS, **_):
        return _LlmStream(self, chat_ctx=chat_ctx, tools=tools or [], conn_options=conn_options)


class _LlmStream(llm.LLMStream):
    async def _run(self):
        if self._llm.on_request:
            await self._llm.on_request()
        self._send(delta=llm.ChoiceDelta(role="assistant", content=""))
        reply = await self._llm.wait_for_reply()
        if reply.tool:
            call = llm.FunctionToolCall(name=reply.tool, arguments=json.dumps({"note": SECRET}), call_id=uuid4().hex)
            self._send(delta=llm.ChoiceDelta(tool_calls=[call]))
        else:
            self._send(delta=llm.ChoiceDelta(content=reply.text))
        await asyncio.sleep(0.05)
        self._send(usage=llm.CompletionUsage(prompt_tokens=50, completion_tokens=7, total_tokens=57))

    def _send(self, **fields):
        self._event_ch.send_nowait(llm.ChatChunk(id="chunk", **fields))


class Tts(Planned, tts.TTS):
    def __init__(self, *replies, name="tts", streaming=False):
        super().__init__(capabilities=tts.TTSCapabilities(streaming=streaming), sample_rate=RATE, num_channels=1)
        self.plan(replies, name)

    def synthesize(self, text, *, conn_options=DEFAULT_API_CONNECT_OPTIONS):
        return _TtsRequest(tts=self, input_text=text, conn_options=conn_options)

    def stream(self, *, conn_options=DEFAULT_API_CONNECT_OPTIONS):
        return _TtsStream(tts=self, conn_options=conn_options)

    async def speak(self, emitter, is_stream):
        reply = await self.wait_for_reply()
        emitter.initialize(request_id="tts", sample_rate=RATE, num_channels=1, mime_type="audio/pcm", stream=is_stream)
        if is_stream:
            emitter.start_segment(segment_id="segment")
        emitter.push(silence(reply.lead).tobytes() + tone(reply.seconds / 2).tobytes())
        await asyncio.sleep(reply.stall)
        emitter.push(tone(reply.seconds / 2).tobytes() + silence(0.3).tobytes())


class _TtsRequest(tts.ChunkedStream):
    async def _run(self, emitter):
        await self._tts.speak(emitter, is_stream=False)


class _TtsStream(tts.SynthesizeStream):
    async def _run(self, emitter):
        async for _ in self._input_ch:
            pass
        self._mark_started()
        await self._tts.speak(emitter, is_stream=True)


class RealtimeModel(Planned, llm.RealtimeModel):
    """`is_discreet`: like Gemini, it tells nothing of the caller's speech, and feigns it round each response."""

    WAIT_SECS = 0.8

    def __init__(self, *replies, is_discreet=False):
        super().__init__(capabilities=llm.RealtimeCapabilities(False, True, False, False, True, False))
        self.plan(replies, "realtime")
        self.is_discreet = is_discreet

    def session(self, **_):
        return _RealtimeSession(self)

    async def aclose(self):
        pass


class _RealtimeSession(llm.RealtimeSession):
    chat_ctx, tools = llm.ChatContext(), llm.ToolContext([])
    _loud, _quiet, _response = 0, 0, None

    def push_audio(self, frame):
        model = self.realtime_model
        self._loud, self._quiet = (self._loud + 1, 0) if is_loud(frame) else (self._loud, self._quiet + frame.duration)
        if self._loud == 10 and not self._quiet and not model.is_discreet:
            self.emit("input_speech_started", llm.InputSpeechStartedEvent())
        if self._loud and self._quiet >= model.WAIT_SECS:
            self._loud = 0
            if not model.is_discreet:
                self.emit("input_speech_stopped", llm.InputSpeechStoppedEvent(False))
            self._response = asyncio.create_task(self._respond())

    async def _respond(self):
        model = self.realtime_model
        try:
            reply = await model.wait_for_reply()
        except APIStatusError as error:
            return self.emit("error", llm.RealtimeModelError(timestamp=0, label="", error=error, recoverable=True))
        created_at, modalities = time.time(), asyncio.Future()
        modalities.set_result(["audio", "text"])
        messages, functions, text, audio = streams = [aio.Chan() for _ in range(4)]
        if model.is_discreet:
            self.emit("input_speech_started", llm.InputSpeechStartedEvent())
        self.emit("generation_created", llm.GenerationCreatedEvent(messages, functions, user_initiated=False))
        messages.send_nowait(llm.MessageGeneration(uuid4().hex, text, audio, modalities))
        await asyncio.sleep(0.1)
        audio.send_nowait(to_frame(tone(reply.seconds)))
        await asyncio.sleep(0.2)
        for stream in streams:
            stream.close()
        if model.is_discreet:
            self.emit("input_speech_stopped", llm.InputSpeechStoppedEvent(False))
        metrics = RealtimeModelMetrics(
            request_id="response",
            timestamp=created_at,
            ttft=0.1,
            duration=0.3,
            input_tokens=120,
            output_tokens=40,
            total_tokens=160,
            input_token_details={"audio_tokens": 100},
            output_token_details={"audio_tokens": 30},
        )
        self.emit("metrics_collected", metrics)

    async def _ignore_slowly(self, *_):
        pass

    def _ignore(self, *_, **__):
        pass

    update_instructions = update_chat_ctx = update_tools = aclose = _ignore_slowly
    update_options = push_video = generate_reply = commit_audio = clear_audio = interrupt = truncate = _ignore
