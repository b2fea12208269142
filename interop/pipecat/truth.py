"""Wall-clock times noted by the scripted parts, independent of Pipecat's telemetry."""

import time
from dataclasses import dataclass, field
from typing import Literal

from plan import Reply


def now_ms() -> float:
    return time.time() * 1000


def _rounded(ms: float | None) -> float | None:
    return None if ms is None else round(ms, 1)


def _between(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else round(end - start, 1)


@dataclass
class Turn:
    """One utterance or greeting and what followed it. Times are Unix ms."""

    kind: str
    initiator: Literal["user", "agent"]
    reply: Reply
    speech_start: float | None = None
    speech_end: float | None = None
    transcript: float | None = None
    llm_request: float | None = None
    llm_output: float | None = None
    tool_start: float | None = None
    tool_end: float | None = None
    tts_request: float | None = None
    tts_output: float | None = None
    first_audio: float | None = None
    answer_audio: float | None = None
    last_audio: float | None = None
    overlap: Literal["barge_in", "false_barge_in"] | None = None
    overlap_start: float | None = None

    @property
    def awaits_tool(self) -> bool:
        return self.reply.tool is not None and self.tool_end is None

    def row(self) -> dict[str, str | float | None]:
        return {
            "kind": self.kind,
            "initiator": self.initiator,
            "speechStart": _rounded(self.speech_start),
            "speechEnd": _rounded(self.speech_end),
            "firstAudio": _rounded(self.first_audio),
            "lastAudio": _rounded(self.last_audio),
            "latencyMs": _between(self.speech_end, self.first_audio),
            "answerMs": _between(self.speech_end, self.answer_audio),
            "asrMs": _between(self.speech_end, self.transcript),
            "llmMs": _between(self.llm_request, self.llm_output),
            "ttsMs": _between(self.tts_request, self.tts_output),
            "toolMs": _between(self.tool_start, self.tool_end),
            "overlap": self.overlap,
            "stopMs": _between(self.overlap_start, self.last_audio),
        }


@dataclass(frozen=True)
class Clip:
    """One piece of synthesised speech."""

    turn: Turn
    is_filler: bool


@dataclass
class Truth:
    turns: list[Turn] = field(default_factory=list)
    # Every sample of a clip holds the clip's index here, which is how the speaker
    # knows whose audio it plays after the transport has cut it into chunks.
    clips: list[Clip] = field(default_factory=list)

    @property
    def current(self) -> Turn:
        return self.turns[-1]
