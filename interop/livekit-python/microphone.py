"""A real-time microphone that is silent until it is told to make a sound."""

import asyncio

from livekit import rtc
from livekit.agents.voice.io import AudioInput

from call import Call, Sound
from clock import now, sleep

FRAME_MS = 25
SAMPLE_RATE = 16_000
SAMPLES = SAMPLE_RATE * FRAME_MS // 1000


class Microphone(AudioInput):
    def __init__(self, call: Call) -> None:
        super().__init__(label="scripted")
        self._call = call
        self._due: float | None = None
        self._voiced_frames: asyncio.Queue[asyncio.Future[float]] = asyncio.Queue()

    async def make_sound(self, length_ms: int, *, has_words: bool) -> Sound:
        loop = asyncio.get_running_loop()
        frames = [loop.create_future() for _ in range(length_ms // FRAME_MS)]
        for frame in frames:
            self._voiced_frames.put_nowait(frame)
        # A frame is handed over once its last sample has been recorded.
        sound = Sound(await frames[0] - FRAME_MS, await frames[-1], has_words)
        self._call.sounds.append(sound)
        return sound

    async def __anext__(self) -> rtc.AudioFrame:
        self._due = (self._due or now()) + FRAME_MS
        await sleep(self._due - now())
        voiced = not self._voiced_frames.empty()
        if voiced:
            self._voiced_frames.get_nowait().set_result(now())
        sample = b"\x00\x10" if voiced else b"\x00\x00"
        return rtc.AudioFrame(sample * SAMPLES, SAMPLE_RATE, 1, SAMPLES)
