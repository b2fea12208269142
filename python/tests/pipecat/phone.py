"""The far end of a Twilio media stream. It plays what it is sent, and is the tests' truth about the audio."""

import asyncio
import audioop
import base64
import json
import time

import numpy as np
from fastapi import WebSocket

RATE = 8000
FRAME_SECS = 0.02


def tone(seconds, rate=RATE):
    return (8000 * np.cos(np.arange(round(seconds * rate)) * 2 * np.pi * 400 / rate)).astype(np.int16)


class Phone:
    def __init__(self, noise=0):
        self.websocket = WebSocket({"type": "websocket"}, self._receive, self._play)
        #: The first and last audible sample of each stretch of the agent's speech.
        self.heard = []
        self._noise = noise
        self._random = np.random.default_rng(1)
        self._messages = asyncio.Queue()
        self._messages.put_nowait({"type": "websocket.connect"})
        self._sounds = []
        self._playhead = 0

    async def say(self, seconds):
        start = time.time()
        self._sounds.append((start, start + seconds))
        await asyncio.sleep(seconds)
        return start, start + seconds

    def press(self, digit):
        self._send({"event": "dtmf", "dtmf": {"digit": digit}})
        return time.time()

    async def wait_for_speech(self):
        count = len(self.heard)
        while len(self.heard) == count:
            await asyncio.sleep(0.01)

    async def stream(self):
        start = time.time()
        while True:
            await asyncio.sleep(start + FRAME_SECS - time.time())
            times = start + np.arange(round(RATE * FRAME_SECS)) / RATE
            samples = self._random.normal(0, self._noise, len(times))
            for first, last in self._sounds[-2:]:
                samples += tone(FRAME_SECS) * ((times >= first) & (times < last))
            payload = base64.b64encode(audioop.lin2ulaw(samples.astype(np.int16).tobytes(), 2)).decode()
            self._send({"event": "media", "media": {"payload": payload}})
            start += FRAME_SECS

    def _send(self, message):
        self._messages.put_nowait({"type": "websocket.receive", "text": json.dumps(message)})

    async def _receive(self):
        return await self._messages.get()

    async def _play(self, event):
        message, now = json.loads(event.get("text", "{}")), time.time()
        if message.get("event") == "clear":
            self._playhead = now
            self.heard = [[first, min(last, now)] for first, last in self.heard if first < now]
        elif message.get("event") == "media":
            samples = np.frombuffer(audioop.ulaw2lin(base64.b64decode(message["media"]["payload"]), 2), np.int16)
            start = max(now, self._playhead)
            self._playhead = start + len(samples) / RATE
            loud = start + np.flatnonzero(np.abs(samples) > 328) / RATE
            if len(loud) and self.heard and loud[0] - self.heard[-1][1] < 0.2:
                self.heard[-1][1] = loud[-1]
            elif len(loud):
                self.heard.append([loud[0], loud[-1]])
