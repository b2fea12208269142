from typing import Any

from livekit.plugins import openai
from openai import AsyncOpenAI, DefaultAsyncHttpxClient
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator


async def add_traceparent(request: Any) -> None:
    # This runs inside LiveKit's span for the attempt.
    TraceContextTextMapPropagator().inject(request.headers)


def self_hosted_llm(url: str, model: str, api_key: str = "none") -> openai.LLM:
    http = DefaultAsyncHttpxClient(event_hooks={"request": [add_traceparent]})
    # LiveKit retries by itself.
    client = AsyncOpenAI(base_url=url, api_key=api_key, http_client=http, max_retries=0)
    return openai.LLM(model=model, client=client)
