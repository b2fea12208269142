"""A session's audio on Twilio's Media Streams, in place of a room's."""

import asyncio
import base64
import contextlib
import time

from aiohttp import web
from livekit import rtc
from livekit.agents.voice.io import AudioInput, AudioOutput, AudioOutputCapabilities

import mulaw

SAMPLE_RATE = 8000
FRAME_SAMPLES = 160
# Like a room's audio source, the far end holds a little audio, which a pause takes back.
QUEUE_S = 0.2


class PhoneInput(AudioInput):
    def __init__(self) -> None:
        super().__init__(label="Twilio")
        self._frames: asyncio.Queue[rtc.AudioFrame] = asyncio.Queue()

    def receive(self, payload: str) -> None:
        pcm = mulaw.decode(base64.b64decode(payload))
        self._frames.put_nowait(rtc.AudioFrame(pcm, SAMPLE_RATE, 1, len(pcm) // 2))

    async def __anext__(self) -> rtc.AudioFrame:
        return await self._frames.get()


class PhoneOutput(AudioOutput):
    """Takes audio faster than real time, and plays it out in real time."""

    def __init__(self, socket: web.WebSocketResponse, stream_sid: str) -> None:
        super().__init__(
            label="Twilio",
            capabilities=AudioOutputCapabilities(pause=True),
            sample_rate=SAMPLE_RATE,
        )
        self._socket, self._stream_sid = socket, stream_sid
        self._changed = asyncio.Event()
        self._paused = False
        self._start_segment()

    def _start_segment(self) -> None:
        # µ-law has one byte a sample, so these offsets count both.
        self._segment = bytearray()
        self._sent = self._run_start = 0
        self._dry_at: float | None = None
        self._started = self._flushed = self._cleared = False

    async def capture_frame(self, frame: rtc.AudioFrame) -> None:
        if self._flushed:
            await self.wait_for_playout()
        await super().capture_frame(frame)
        self._segment += mulaw.encode(bytes(frame.data))
        self._changed.set()

    def flush(self) -> None:
        super().flush()
        self._flushed = bool(self._segment)
        self._changed.set()

    def clear_buffer(self) -> None:
        self._cleared = bool(self._segment)
        self._changed.set()

    def pause(self) -> None:
        self._paused = True
        self._changed.set()

    def resume(self) -> None:
        self._paused = False
        self._changed.set()

    async def play(self) -> None:
        while True:
            self._changed.clear()
            wait_s = await self._step()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    await self._changed.wait()

    async def _step(self) -> float | None:
        """Does what is due, and returns the time until more is."""
        now = time.time()
        if self._dry_at is not None and self._dry_at <= now:
            self._end_run(self._dry_at)
        if self._dry_at is not None and (self._paused or self._cleared):
            self._sent -= round((self._dry_at - now) * SAMPLE_RATE)
            self._end_run(now)
            await self._send({"event": "clear"})

        unsent = len(self._segment) - self._sent
        if self._flushed and (self._cleared or (not unsent and self._dry_at is None)):
            position, interrupted = self._sent / SAMPLE_RATE, self._cleared
            self._start_segment()
            self.on_playback_finished(
                playback_position=position, interrupted=interrupted
            )
            return 0
        if self._paused or self._cleared:
            return None

        queued_s = (self._dry_at or now) - now
        if not unsent:
            return queued_s or None
        if queued_s > QUEUE_S:
            return queued_s - QUEUE_S
        frame = self._segment[self._sent : self._sent + FRAME_SAMPLES]
        self._sent += len(frame)
        self._dry_at = now + queued_s + len(frame) / SAMPLE_RATE
        await self._send(
            {"event": "media", "media": {"payload": base64.b64encode(frame).decode()}}
        )
        if not self._started:
            self._started = True
            self.on_playback_started(created_at=now)
        return 0

    def _end_run(self, ended_at: float) -> None:
        duration = (self._sent - self._run_start) / SAMPLE_RATE
        self.on_playback_progressed(
            started_at=ended_at - duration,
            offset=self._run_start / SAMPLE_RATE,
            duration=duration,
        )
        self._run_start, self._dry_at = self._sent, None

    async def _send(self, message: dict[str, object]) -> None:
        # The caller may hang up at any time.
        with contextlib.suppress(ConnectionError):
            await self._socket.send_json({**message, "streamSid": self._stream_sid})
