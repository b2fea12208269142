"""A streaming recogniser that is told the words and returns them after a delay."""

import asyncio

from livekit.agents import (
    DEFAULT_API_CONNECT_OPTIONS,
    APIConnectOptions,
    LanguageCode,
    stt,
)

from call import Turn
from clock import now


class ScriptedSTT(stt.STT):
    model = "scripted-stt"
    provider = "scripted"

    def __init__(self) -> None:
        capabilities = stt.STTCapabilities(streaming=True, interim_results=False)
        super().__init__(capabilities=capabilities)
        # Kept here because a handoff may replace the stream.
        self.results: asyncio.Queue[tuple[Turn, str]] = asyncio.Queue()

    def transcribe(self, turn: Turn, phrase: str) -> None:
        asyncio.get_running_loop().call_later(
            turn.script.asr_ms / 1000, self.results.put_nowait, (turn, phrase)
        )

    def stream(
        self,
        *,
        conn_options: APIConnectOptions = DEFAULT_API_CONNECT_OPTIONS,
        **_: object,
    ) -> stt.RecognizeStream:
        return _Stream(self, conn_options)

    async def _recognize_impl(self, buffer: object, **_: object) -> stt.SpeechEvent:
        raise NotImplementedError("this recogniser only streams")


class _Stream(stt.RecognizeStream):
    def __init__(self, owner: ScriptedSTT, conn_options: APIConnectOptions) -> None:
        super().__init__(stt=owner, conn_options=conn_options)
        self._results = owner.results

    async def _run(self) -> None:
        while True:
            turn, phrase = await self._results.get()
            words = stt.SpeechData(LanguageCode("en"), phrase, confidence=0.95)
            turn.transcribed = now()
            self._event_ch.send_nowait(
                stt.SpeechEvent(
                    stt.SpeechEventType.FINAL_TRANSCRIPT, alternatives=[words]
                )
            )
