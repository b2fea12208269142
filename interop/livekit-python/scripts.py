"""Reads scenarios.json, which the Node agent shares."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Cue = Literal["speech_end", "answer_start", "answer_end"]


@dataclass(frozen=True)
class Noise:
    """A wordless sound, timed from the start of the answer."""

    after_ms: int
    length_ms: int


@dataclass(frozen=True)
class TurnScript:
    kind: str
    # The turn begins wait_ms after this moment of the turn before it.
    cue: Cue
    wait_ms: int
    opening: Literal["user", "generate", "say"]
    phrases: list[str]
    phrase_ms: int
    pause_ms: int
    asr_ms: int
    hook_ms: int
    llm_ms: int
    llm_fails_after_ms: int | None
    tool: Literal["look_up", "transfer"] | None
    tool_ms: int
    preamble: str | None
    tts_ms: int
    reply: str
    noise: Noise | None


@dataclass(frozen=True)
class HangUp:
    cue: Cue
    wait_ms: int


@dataclass(frozen=True)
class Scenario:
    turns: list[TurnScript]
    hang_up: HangUp


def load_scenarios() -> dict[str, Scenario]:
    text = Path(__file__).with_name("scenarios.json").read_text()
    file = json.loads(text, object_hook=_snake_case_keys)
    return {
        name: Scenario(
            turns=[_turn(file["defaults"] | turn) for turn in scenario["turns"]],
            hang_up=HangUp(**scenario["hang_up"]),
        )
        for name, scenario in file["scenarios"].items()
    }


def _turn(fields: dict[str, Any]) -> TurnScript:
    noise = fields.pop("noise")
    return TurnScript(**fields, noise=Noise(**noise) if noise else None)


def _snake_case_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {re.sub("([A-Z])", r"_\1", key).lower(): fields[key] for key in fields}
