"""An end-of-turn model that goes by punctuation."""

from livekit.agents import llm

from clock import sleep

INFERENCE_MS = 40


class ScriptedTurnDetector:
    model = "scripted-turn-detector"
    provider = "scripted"

    async def supports_language(self, language: str | None) -> bool:
        return True

    async def unlikely_threshold(self, language: str | None) -> float:
        return 0.5

    async def predict_end_of_turn(
        self, chat_ctx: llm.ChatContext, *, timeout: float | None = None
    ) -> float:
        await sleep(INFERENCE_MS)
        text = chat_ctx.messages()[-1].text_content or ""
        return 0.9 if text.endswith((".", "?")) else 0.1
