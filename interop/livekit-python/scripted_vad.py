"""An exact voice detector: a frame is speech if it is not digital silence."""

import time

from livekit import rtc
from livekit.agents import vad

from microphone import FRAME_MS

MIN_SPEECH_MS = 50
MIN_SILENCE_MS = 300


class ScriptedVAD(vad.VAD):
    def __init__(self) -> None:
        capabilities = vad.VADCapabilities(update_interval=FRAME_MS / 1000)
        super().__init__(capabilities=capabilities)

    def stream(self) -> vad.VADStream:
        return _Stream(self)


class _Stream(vad.VADStream):
    _speaking = False
    _speech_ms = 0
    _silence_ms = 0

    async def _main_task(self) -> None:
        async for frame in self._input_ch:
            if isinstance(frame, rtc.AudioFrame):
                self._hear(voiced=frame.data[0] != 0)

    def _hear(self, *, voiced: bool) -> None:
        self._speech_ms += FRAME_MS if voiced else 0
        self._silence_ms = 0 if voiced else self._silence_ms + FRAME_MS
        self._send(vad.VADEventType.INFERENCE_DONE)
        if not self._speaking and self._speech_ms >= MIN_SPEECH_MS:
            self._speaking = True
            self._send(vad.VADEventType.START_OF_SPEECH)
        elif self._speaking and self._silence_ms >= MIN_SILENCE_MS:
            self._speaking = False
            self._send(vad.VADEventType.END_OF_SPEECH)
            self._speech_ms = 0

    def _send(self, kind: vad.VADEventType) -> None:
        event = vad.VADEvent(
            type=kind,
            samples_index=0,
            timestamp=time.time(),
            speech_duration=self._speech_ms / 1000,
            silence_duration=self._silence_ms / 1000,
            speaking=self._speaking,
            raw_accumulated_speech=0 if self._silence_ms else self._speech_ms / 1000,
            raw_accumulated_silence=self._silence_ms / 1000,
        )
        self._event_ch.send_nowait(event)
