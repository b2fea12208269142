"""What the scripted providers are told to do in a turn. Durations are seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tool:
    takes: float
    filler: str | None = None


@dataclass(frozen=True)
class Reply:
    text: str = ""
    llm_delay: float = 0.25
    tts_delay: float = 0.12
    tool: Tool | None = None
    llm_fails: bool = False


HUNG_LLM = Reply(llm_delay=3600)
