"""A real `AgentSession` with the add-on, and the spans that it sends."""

import asyncio
import functools
from unittest.mock import patch

import pytest
import virtual_time
from line import Microphone, SluggishVad, Speaker
from livekit.agents import Agent, AgentSession
from plugins import Llm, Stt, Tts

import turnscope_agents
from turnscope_agents.export import Sender


def in_virtual_time(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        virtual_time.run(test(*args, **kwargs))

    return run


def near(expected, within=0.015):
    return pytest.approx(expected, abs=within, rel=0)


class Sent:
    def __init__(self, span, spans):
        self.span, self._spans = span, spans
        self.attributes = dict(span.attributes)
        self.start, self.end = span.start_time / 1e9, span.end_time / 1e9

    def moments(self, *names):
        return [event.timestamp / 1e9 for name in names for event in self.span.events if event.name == name]

    def children(self, name):
        return [child for child in find(self._spans, name) if child.span.parent.span_id == self.span.context.span_id]

    def times(self, name):
        """Of each request, to its first output or else its end."""
        return [[*child.moments("output_ready"), child.end][0] - child.start for child in self.children(name)]

    def values(self, name, key):
        return [child.attributes.get(key) for child in self.children(name)]


def find(spans, name):
    return sorted((Sent(span, spans) for span in spans if span.name == f"voice.{name}"), key=lambda sent: sent.start)


class Line:
    """As a context manager, one call from its start to the hang-up."""

    def __init__(self, agent=None, *, speaker=None, noise=0, turn_handling=None, is_late=False, **options):
        self.microphone, self.speaker = Microphone(noise), speaker or Speaker()
        self.say = self.microphone.say
        self.spans = []
        self._agent, self._is_late = agent or Agent(instructions=""), is_late
        defaults = {"vad": SluggishVad(), "stt": Stt(), "llm": Llm(), "tts": Tts(), "user_away_timeout": None}
        handling = {"turn_detection": "vad", "interruption": {"mode": "vad"}, **(turn_handling or {})}
        self.session = AgentSession(**defaults | options, turn_handling=handling, aec_warmup_duration=None)

    @property
    def turns(self):
        return find(self.spans, "turn")

    def find(self, name):
        return find(self.spans, name)

    def instrument(self):
        with patch.object(Sender, "send", lambda _, span: self.spans.append(span)):
            turnscope_agents.instrument(self.session, url="http://127.0.0.1:9")

    async def __aenter__(self):
        if not self._is_late:
            self.instrument()
        # As a room's are, these are set after the add-on is.
        self.session.input.audio, self.session.output.audio = self.microphone, self.speaker
        await asyncio.create_task(self.session.start(self._agent))
        if self._is_late:
            self.instrument()
        await asyncio.sleep(1)
        return self

    async def __aexit__(self, *_):
        await self.session.aclose()

    async def ask(self, wait=5):
        edges = await self.say(1)
        await asyncio.sleep(wait)
        return edges
