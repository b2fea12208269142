"""Scripted stand-ins for the user's own parts. They note the wall-clock truth."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from opentelemetry.sdk.version import __version__

figures: dict[str, float] = {}


def timed(seconds: float) -> float:
    start = time.time()
    time.sleep(seconds)
    return (time.time() - start) * 1000


def wait_for_speech() -> int:
    return time.time_ns()


def wait_for_silence() -> int:
    time.sleep(0.3)
    now_ns = time.time_ns()
    figures["speechEnd"] = now_ns / 1e6
    return now_ns


def finish_transcript() -> str:
    figures["asrMs"] = timed(0.12)
    return "When do you open?"


def generate(transcript: str) -> Iterator[str]:
    figures["llmMs"] = timed(0.2)
    yield "At " if transcript.endswith("?") else "Hello "
    time.sleep(0.05)
    yield "nine."


def speak(text: str) -> Iterator[bytes]:
    figures["ttsMs"] = timed(0.09)
    yield from (word.encode() for word in text.split())


def play(audio: bytes) -> None:
    figures.setdefault("latencyMs", time.time() * 1000 - figures["speechEnd"])
    time.sleep(len(audio) * 0.02)
    turn = {"kind": "normal", "initiator": "user", "overlap": None, **figures}
    Path(sys.argv[2]).write_text(json.dumps({"version": __version__, "turns": [turn]}))
