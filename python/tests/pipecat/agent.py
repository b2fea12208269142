"""A real Pipecat pipeline on a Twilio stream, and what the add-on wrote about it."""

import asyncio
import functools
from contextlib import asynccontextmanager
from unittest.mock import patch

import numpy as np
import pytest
import virtual_time
from opentelemetry.sdk.resources import Resource
from phone import RATE, Phone
from pipecat.audio.vad.vad_analyzer import VADAnalyzer, VADParams
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.dtmf_aggregator import DTMFAggregator
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner
from vendor import Vendor

from turnscope_agents import instrument
from turnscope_agents.spans import Destination

VAD_WAIT_SECS = 0.2
VAD_HANGOVER_SECS = 0.1


def near(expected, within=0.012):
    return pytest.approx(expected, abs=within, rel=0)


def in_virtual_time(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        virtual_time.run(test(*args, **kwargs))

    return run


class ToneDetector(VADAnalyzer):
    """Like Silero, it goes on hearing speech for a while after the sound."""

    def __init__(self, secs_per_frame=0):
        super().__init__(params=VADParams(min_volume=0, stop_secs=VAD_WAIT_SECS))
        self.secs_per_frame = secs_per_frame
        self._quiet_secs = 1

    def num_frames_required(self):
        return RATE // 50

    def voice_confidence(self, buffer):
        self._quiet_secs = 0 if np.frombuffer(buffer, np.int16).max() > 5000 else self._quiet_secs + 0.02
        return float(self._quiet_secs < VAD_HANGOVER_SECS)

    async def analyze_audio(self, buffer):
        await asyncio.sleep(self.secs_per_frame)
        return await super().analyze_audio(buffer)


class Recorded:
    def __init__(self, span, spans):
        self.attributes = dict(span.attributes)
        self.start, self.end = span.start_time / 1e9, span.end_time / 1e9
        self.error = span.attributes.get("error.type") if not span.status.is_ok else None
        self.span = span
        self._spans = spans

    def moments(self, name):
        return [event.timestamp / 1e9 for event in self.span.events if event.name == name]

    def children(self, name):
        found = [each for each in self._spans if each.parent == self.span.context and each.name == f"voice.{name}"]
        return sorted((Recorded(each, self._spans) for each in found), key=lambda each: each.start)

    def times(self, name):
        """Each request's time to its first output, or else to its end."""
        awaited = [each for each in self.children(name) if "voice.background" not in each.attributes]
        return [[*each.moments("output_ready"), each.end][0] - each.start for each in awaited]

    @property
    def latency(self):
        return self.moments("agent.first_audio")[0] - self.moments("user.speech_end")[-1]


class Agent:
    def __init__(self, vendor=None, *, stt=None, llm=None, realtime=None, start=None, noise=0, worker=None, **user):
        vendor = vendor or Vendor()
        self.phone = Phone(noise)
        self.spans = []
        self.llm = realtime or llm or vendor.llm()
        serializer = TwilioFrameSerializer("stream", params=TwilioFrameSerializer.InputParams(auto_hang_up=False))
        params = FastAPIWebsocketParams(audio_in_enabled=True, audio_out_enabled=True, serializer=serializer)
        transport = FastAPIWebsocketTransport(self.phone.websocket, params)
        if not realtime:
            stop = [SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0.5)]
            strategies = UserTurnStrategies(start=start, stop=stop)
            user = {"vad_analyzer": ToneDetector(), "user_turn_strategies": strategies, **user}
        self.aggregators = LLMContextAggregatorPair(LLMContext(), user_params=LLMUserAggregatorParams(**user))
        middle = [self.aggregators.user(), self.llm]
        if not realtime:
            middle = [DTMFAggregator(), stt or vendor.stt(), *middle, vendor.tts()]
        self.worker = PipelineWorker(
            Pipeline([transport.input(), *middle, transport.output(), self.aggregators.assistant()]),
            params=PipelineParams(audio_in_sample_rate=RATE, audio_out_sample_rate=RATE),
            **(worker or {}),
        )

    @asynccontextmanager
    async def call(self, target=None, **options):
        with patch("turnscope_agents.connect", return_value=Destination(self.spans.append, Resource({}))):
            instrument(target or self.worker, **options)
        async with self.run() as phone:
            yield phone

    @asynccontextmanager
    async def run(self):
        await self.phone.websocket.accept()
        runner = WorkerRunner(handle_sigint=False)
        await runner.add_workers(self.worker)
        running = asyncio.create_task(runner.run())
        streaming = asyncio.create_task(self.phone.stream())
        await asyncio.sleep(1.007)
        try:
            yield self.phone
        finally:
            streaming.cancel()
            await self.worker.cancel()
            await running

    async def ask(self, seconds=1, wait=5):
        """Returns when the caller stopped speaking."""
        _, end = await self.phone.say(seconds)
        await asyncio.sleep(wait)
        return end

    @property
    def turns(self):
        turns = [Recorded(span, self.spans) for span in self.spans if span.name == "voice.turn"]
        return sorted(turns, key=lambda turn: turn.start)
