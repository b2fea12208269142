"""A language model that streams the current turn's script."""

from livekit.agents import (
    DEFAULT_API_CONNECT_OPTIONS,
    APIConnectOptions,
    APIStatusError,
    llm,
    utils,
)

from call import Call, Interval, Turn
from clock import now, sleep

TOKEN_GAP_MS = 15


class ScriptedLLM(llm.LLM):
    model = "scripted-llm"
    provider = "scripted"

    def __init__(self, call: Call) -> None:
        super().__init__()
        self._call = call

    def chat(
        self,
        *,
        chat_ctx: llm.ChatContext,
        tools: list[llm.Tool] | None = None,
        conn_options: APIConnectOptions = DEFAULT_API_CONNECT_OPTIONS,
        **_: object,
    ) -> llm.LLMStream:
        return _Stream(self, self._call.current, chat_ctx, tools or [], conn_options)


class _Stream(llm.LLMStream):
    def __init__(
        self,
        owner: ScriptedLLM,
        turn: Turn,
        chat_ctx: llm.ChatContext,
        tools: list[llm.Tool],
        conn_options: APIConnectOptions,
    ) -> None:
        self._requested = now()
        super().__init__(
            owner, chat_ctx=chat_ctx, tools=tools, conn_options=conn_options
        )
        self._turn = turn
        self._id = utils.shortuuid("request_")
        self._has_failed = False

    async def _run(self) -> None:
        turn, script = self._turn, self._turn.script
        if script.llm_fails_after_ms is not None and not self._has_failed:
            self._has_failed = True
            await sleep(script.llm_fails_after_ms)
            raise APIStatusError("overloaded", status_code=503, retryable=True)

        await sleep(script.llm_ms)
        if not turn.tool:
            # A second request before any tool ran means that the first was discarded.
            turn.llm = Interval(self._requested, now())

        tool = None if turn.tool else script.tool
        words = ((script.preamble or "") if tool else script.reply).split()
        for word in words:
            self._send(llm.ChoiceDelta(role="assistant", content=f"{word} "))
            await sleep(TOKEN_GAP_MS)
        if tool:
            call_id = utils.shortuuid("call_")
            request = llm.FunctionToolCall(name=tool, arguments="{}", call_id=call_id)
            self._send(llm.ChoiceDelta(role="assistant", tool_calls=[request]))

        prompt, completion = 20 * len(self._chat_ctx.items), len(words) + bool(tool)
        usage = llm.CompletionUsage(
            prompt_tokens=prompt,
            completion_tokens=completion,
            total_tokens=prompt + completion,
        )
        self._event_ch.send_nowait(llm.ChatChunk(id=self._id, usage=usage))

    def _send(self, delta: llm.ChoiceDelta) -> None:
        self._event_ch.send_nowait(llm.ChatChunk(id=self._id, delta=delta))
