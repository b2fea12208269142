from typing import Any

from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from pipecat.services.openai.llm import OpenAILLMService


class SelfHostedLLMService(OpenAILLMService):
    def build_chat_completion_params(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        params = super().build_chat_completion_params(*args, **kwargs)
        # This runs inside Pipecat's llm span, once for each request.
        headers = dict(params.get("extra_headers") or {})
        TraceContextTextMapPropagator().inject(headers)
        return params | {"extra_headers": headers}


def self_hosted_llm(url: str, model: str, api_key: str = "none") -> OpenAILLMService:
    settings = SelfHostedLLMService.Settings(model=model)
    return SelfHostedLLMService(base_url=url, api_key=api_key, settings=settings)
