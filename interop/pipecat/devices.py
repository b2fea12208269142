"""A microphone, a speaker and a voice detector that run in real time."""

import asyncio
import time
from array import array
from dataclasses import dataclass, field

from pipecat.audio.vad.vad_analyzer import VADAnalyzer, VADParams
from pipecat.frames.frames import (
    Frame,
    InputAudioRawFrame,
    OutputAudioRawFrame,
    StartFrame,
)
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams

from truth import Truth, now_ms

FRAME_SECS = 0.02
LOUD = 8000


class EnergyDetector(VADAnalyzer):
    def __init__(self) -> None:
        # Pipecat smooths its volume gate, which would shift the edges of speech.
        super().__init__(params=VADParams(min_volume=0))

    def num_frames_required(self) -> int:
        return round(self.sample_rate * FRAME_SECS)

    def voice_confidence(self, buffer: bytes) -> float:
        return max(array("h", buffer)) / LOUD


@dataclass
class Sound:
    frames_left: int
    start: float | None = None
    end: float | None = None
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Microphone(BaseInputTransport):
    """Sends a frame every 20 ms: silence, or a tone while a sound lasts."""

    def __init__(self) -> None:
        super().__init__(TransportParams(audio_in_enabled=True))
        self._sound: Sound | None = None

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)
        self._capturing = self.create_task(self._capture())

    async def cleanup(self) -> None:
        await self.cancel_task(self._capturing)
        await super().cleanup()

    async def make_sound(self, secs: float) -> Sound:
        sound = self._sound = Sound(round(secs / FRAME_SECS))
        await sound.over.wait()
        return sound

    async def _capture(self) -> None:
        samples = round(self.sample_rate * FRAME_SECS)
        silence = bytes(2 * samples)
        tone = (array("h", [LOUD] * 16 + [-LOUD] * 16) * (samples // 32)).tobytes()
        due = time.monotonic()
        while True:
            due += FRAME_SECS
            await asyncio.sleep(due - time.monotonic())
            audio = tone if self._advance_sound() else silence
            await self.push_audio_frame(InputAudioRawFrame(audio, self.sample_rate, 1))

    def _advance_sound(self) -> bool:
        sound = self._sound
        if sound is None:
            return False
        if sound.start is None:
            # A frame holds the audio from just before it is delivered.
            sound.start = now_ms() - FRAME_SECS * 1000
        sound.frames_left -= 1
        if sound.frames_left == 0:
            sound.end = now_ms()
            sound.over.set()
            self._sound = None
        return True


class Speaker(BaseOutputTransport):
    """Takes as long over each chunk as playing it would."""

    def __init__(self, truth: Truth) -> None:
        # The chunk in hand outlives an interruption, so keep chunks short.
        super().__init__(
            TransportParams(audio_out_enabled=True, audio_out_10ms_chunks=1)
        )
        self._truth = truth
        self._free_at = 0.0

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_frame(self, frame: Frame) -> bool:
        if not isinstance(frame, OutputAudioRawFrame):
            return False
        now = now_ms()
        secs = frame.num_frames / frame.sample_rate
        clip = self._truth.clips[array("h", frame.audio)[0]]
        turn = clip.turn
        if turn.first_audio is None:
            turn.first_audio = now
        if turn.answer_audio is None and not clip.is_filler:
            turn.answer_audio = now
        turn.last_audio = now + secs * 1000

        # Chunks that follow on keep the schedule, or timer overshoot would add up.
        if time.monotonic() - self._free_at > secs:
            self._free_at = time.monotonic()
        self._free_at += secs
        await asyncio.sleep(self._free_at - time.monotonic())
        return True

    if not hasattr(BaseOutputTransport, "write_frame"):
        # Older releases call this name, and newer ones warn if it is defined.
        write_audio_frame = write_frame
