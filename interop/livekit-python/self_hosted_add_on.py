from livekit.plugins import openai
from openai import AsyncOpenAI, DefaultAsyncHttpxClient
from turnscope_agents.livekit import add_traceparent


def self_hosted_llm(url: str, model: str, api_key: str = "none") -> openai.LLM:
    http = DefaultAsyncHttpxClient(event_hooks={"request": [add_traceparent]})
    # LiveKit retries by itself.
    client = AsyncOpenAI(base_url=url, api_key=api_key, http_client=http, max_retries=0)
    return openai.LLM(model=model, client=client)
