"""Names providers and errors as LiveKit's own spans do."""

from typing import Any

from livekit.agents import APIStatusError, llm, stt
from livekit.agents.metrics.base import Metadata
from livekit.agents.telemetry.trace_types import gen_ai_provider_name

from ..convention import Attribute
from ..spans import Attributes


def name_provider(source: stt.STT[Any] | llm.RealtimeModel | Metadata | None) -> Attributes:
    if source is None:
        return {}
    if isinstance(source, Metadata):
        return {Attribute.PROVIDER: gen_ai_provider_name(source.model_provider), Attribute.MODEL: source.model_name}
    return {Attribute.PROVIDER: gen_ai_provider_name(source.provider), Attribute.MODEL: source.model}


def name_error(error: BaseException) -> str:
    return str(error.status_code) if isinstance(error, APIStatusError) else type(error).__name__
