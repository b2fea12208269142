"""What the scripted parts share: whose turn it is, and when they saw things happen."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field

from scripts import Cue, Scenario, TurnScript


@dataclass(frozen=True)
class Interval:
    start: float
    end: float


@dataclass(frozen=True)
class Sound(Interval):
    """Something that the microphone picked up."""

    has_words: bool


@dataclass(frozen=True)
class Playback(Interval):
    """An unbroken stretch of audio from the speaker."""

    is_preamble: bool
    stopped_early: bool


@dataclass
class Turn:
    script: TurnScript
    cues: defaultdict[Cue, asyncio.Event] = field(
        default_factory=lambda: defaultdict(asyncio.Event)
    )
    speech: list[Sound] = field(default_factory=list)
    transcribed: float | None = None
    llm: Interval | None = None
    tool: Interval | None = None
    tts: Interval | None = None
    playback: list[Playback] = field(default_factory=list)


@dataclass(frozen=True)
class Line:
    """Something for the agent to say."""

    turn: Turn
    text: str
    is_preamble: bool


class Call:
    def __init__(self, scenario: Scenario) -> None:
        self.turns = [Turn(script) for script in scenario.turns]
        self.current = self.turns[0]
        self.sounds: list[Sound] = []
        # TTS fills its audio with the line's index, so the speaker knows what it plays.
        self.lines = [
            Line(turn, text, is_preamble)
            for turn in self.turns
            for text, is_preamble in (
                (turn.script.preamble, True),
                (turn.script.reply, False),
            )
            if text
        ]
