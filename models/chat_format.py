"""The requests and responses of OpenAI's chat completions."""

import json
import time
import uuid
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from pydantic import BaseModel, Field

from llm import Ending, Message

# A small model often fails to stop, and a spoken answer is short.
DEFAULT_MAX_TOKENS = 96


class TextPart(BaseModel):
    text: str


class ChatMessage(BaseModel):
    role: str
    content: str | list[TextPart] | None = None

    def plain(self) -> Message:
        content = self.content or ""
        if not isinstance(content, str):
            content = "".join(part.text for part in content)
        # Small models' templates know only three roles.
        if self.role == "tool":
            return {"role": "user", "content": f"Tool result: {content}"}
        role = "system" if self.role == "developer" else self.role
        return {"role": role, "content": content}


class StreamOptions(BaseModel):
    include_usage: bool = False


class ChatRequest(BaseModel):
    """Other fields, `tools` among them, are accepted and ignored."""

    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool = False
    stream_options: StreamOptions | None = None
    temperature: float = Field(0, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)

    def prompt(self) -> list[Message]:
        return [message.plain() for message in self.messages]

    def token_limit(self) -> int:
        return self.max_completion_tokens or self.max_tokens or DEFAULT_MAX_TOKENS


async def events(
    request: ChatRequest, outputs: AsyncIterable[str | Ending]
) -> AsyncIterator[str]:
    envelope = _envelope(request, "chat.completion.chunk")

    def event(**fields: object) -> str:
        return f"data: {json.dumps(envelope | fields)}\n\n"

    def choice(delta: dict[str, str], finish_reason: str | None = None) -> str:
        return event(
            choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        )

    yield choice({"role": "assistant"})
    async for output in outputs:
        if isinstance(output, Ending):
            yield choice({}, output.finish_reason)
            if request.stream_options and request.stream_options.include_usage:
                yield event(choices=[], usage=_usage(output))
        elif output:
            yield choice({"content": output})
    yield "data: [DONE]\n\n"


async def completion(
    request: ChatRequest, outputs: AsyncIterable[str | Ending]
) -> dict[str, Any]:
    message = {"role": "assistant", "content": ""}
    choice = {"index": 0, "message": message}
    body = _envelope(request, "chat.completion") | {"choices": [choice]}
    async for output in outputs:
        if isinstance(output, Ending):
            choice["finish_reason"] = output.finish_reason
            body["usage"] = _usage(output)
        else:
            message["content"] += output
    return body


def _envelope(request: ChatRequest, kind: str) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": kind,
        "created": int(time.time()),
        "model": request.model,
    }


def _usage(ending: Ending) -> dict[str, Any]:
    return {
        "prompt_tokens": ending.input_tokens,
        "prompt_tokens_details": {"cached_tokens": ending.cached_tokens},
        "completion_tokens": ending.output_tokens,
        "total_tokens": ending.input_tokens + ending.output_tokens,
    }
