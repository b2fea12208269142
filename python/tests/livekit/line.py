"""Both ends of a call's audio. They keep their own record of what was said and heard."""

import asyncio
import time

import numpy as np
from livekit import rtc
from livekit.agents import vad
from livekit.agents.voice.io import AudioInput, AudioOutput, AudioOutputCapabilities

RATE = 8000
FRAME = 160
PLAYED_FRAME = 40


def tone(seconds):
    return (6000 * np.cos(np.arange(round(seconds * RATE)) * 0.3)).astype(np.int16)


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.int16)


def to_frame(samples):
    return rtc.AudioFrame(samples.tobytes(), RATE, 1, len(samples))


def is_loud(frame):
    return np.abs(np.frombuffer(frame.data, np.int16)).max() > 3000


class Microphone(AudioInput):
    def __init__(self, noise=0):
        super().__init__(label="microphone")
        self._noise, self._random = noise, np.random.default_rng(1)
        self._sounds = []
        self._at = None

    async def say(self, seconds, volume=1):
        start = time.time() + 0.003
        self._sounds.append((start, start + seconds, volume))
        await asyncio.sleep(seconds)
        return start, start + seconds

    async def __anext__(self):
        start = self._at or time.time()
        if (wait := start + FRAME / RATE - time.time()) > 0:
            await asyncio.sleep(wait)
        self._at = start + FRAME / RATE
        times = start + np.arange(FRAME) / RATE
        samples = self._random.normal(0, self._noise, FRAME)
        for first, last, volume in self._sounds:
            samples += tone(FRAME / RATE) * volume * ((first <= times) & (times < last))
        return to_frame(samples.astype(np.int16))


class Speaker(AudioOutput):
    """`reports`: whether it tells of each stretch played. `stop_delay`: how long an order to stop takes to act."""

    def __init__(self, *, reports=True, can_pause=True, stop_delay=0):
        super().__init__(label="speaker", capabilities=AudioOutputCapabilities(pause=can_pause), sample_rate=RATE)
        #: The start and end of each sound.
        self.heard = []
        self._reports, self._stop_delay = reports, stop_delay
        self._is_paused = False
        self._task = None

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if self._task is None:
            self._samples, self._is_flushed, self._is_cleared = silence(0), False, False
            self._task = asyncio.create_task(self._play())
        self._samples = np.append(self._samples, np.frombuffer(frame.data, np.int16))

    def flush(self):
        super().flush()
        self._is_flushed = True

    def clear_buffer(self):
        if task := self._task:
            asyncio.get_running_loop().call_later(self._stop_delay, self._set_while, task, "_is_cleared", True)

    def pause(self):
        asyncio.get_running_loop().call_later(self._stop_delay, setattr, self, "_is_paused", True)

    def resume(self):
        self._is_paused = False

    def _set_while(self, task, name, value):
        if task is self._task:
            setattr(self, name, value)

    async def _play(self):
        position, run = 0, None
        while True:
            now = time.time()
            samples = self._samples[position : position + PLAYED_FRAME]
            is_over = self._is_cleared or (self._is_flushed and not len(samples))
            is_playing = len(samples) and not (is_over or self._is_paused)
            # After a blocked event loop, the audio ran out long ago.
            if run and (not is_playing or now - run[0] - (position - run[1]) / RATE > 0.02):
                if self._reports:
                    duration = (position - run[1]) / RATE
                    self.on_playback_progressed(started_at=run[0], offset=run[1] / RATE, duration=duration)
                run = None
            if is_over:
                break
            if is_playing:
                if position == 0:
                    self.on_playback_started(created_at=now)
                run = run or (now, position)
                position += len(samples)
                if samples.any():
                    is_new = not self.heard or now - self.heard[-1][1] > 0.02
                    self.heard.append((now if is_new else self.heard.pop()[0], now + len(samples) / RATE))
            await asyncio.sleep(run[0] + (position - run[1]) / RATE - now if run else PLAYED_FRAME / RATE)
        self._task = None
        self.on_playback_finished(playback_position=position / RATE, interrupted=self._is_cleared)


class SluggishVad(vad.VAD):
    """Like Silero, it is late to hear a sound begin, and later to hear it end."""

    WAIT_SECS = 0.55
    HANGOVER_SECS = 0.12

    def __init__(self):
        super().__init__(capabilities=vad.VADCapabilities(update_interval=FRAME / RATE))

    def stream(self):
        return _VadStream(self)


class _VadStream(vad.VADStream):
    async def _main_task(self):
        frames, quiet = [], 0
        async for frame in self._input_ch:
            if not isinstance(frame, rtc.AudioFrame):
                continue
            quiet = 0 if is_loud(frame) else quiet + frame.duration
            if frames or not quiet:
                frames.append(frame)
            silent = max(0, quiet - SluggishVad.HANGOVER_SECS)
            spoken = max(0, (len(frames) - 2) * frame.duration - silent)
            kinds = [vad.VADEventType.INFERENCE_DONE]
            if len(frames) == 5:
                kinds.append(vad.VADEventType.START_OF_SPEECH)
            if frames and silent >= SluggishVad.WAIT_SECS:
                kinds.append(vad.VADEventType.END_OF_SPEECH)
            for kind in kinds:
                event = vad.VADEvent(kind, 0, time.time(), spoken, silent, frames=frames, speaking=len(frames) >= 5)
                event.raw_accumulated_silence, event.raw_accumulated_speech = silent, 0 if silent else spoken
                self._event_ch.send_nowait(event)
            if vad.VADEventType.END_OF_SPEECH in kinds:
                frames = []
