"""The person on the line: the verbs that scenarios are written in."""

import asyncio

from pipecat.frames.frames import LLMRunFrame
from pipecat.pipeline.worker import PipelineWorker

from devices import Microphone
from plan import Reply
from providers import WORD_SECS, ScriptedSTTService
from truth import Truth, Turn, now_ms

PATIENCE_SECS = 15
POLL_SECS = 0.02
NOISE_SECS = 0.3
REACTION_MS = 400


class Caller:
    def __init__(
        self,
        truth: Truth,
        microphone: Microphone,
        stt: ScriptedSTTService,
        worker: PipelineWorker,
    ) -> None:
        self._truth = truth
        self._microphone = microphone
        self._stt = stt
        self._worker = worker

    async def be_greeted(self, reply: Reply) -> Turn:
        turn = Turn("greeting", "agent", reply)
        self._truth.turns.append(turn)
        await self._worker.queue_frame(LLMRunFrame())
        return turn

    async def say(
        self,
        kind: str,
        text: str,
        reply: Reply,
        *,
        stt_delay: float = 0.3,
        over: Turn | None = None,
    ) -> Turn:
        """Speak until the end of `text`, where `|` marks a short pause."""
        turn = Turn(kind, "user", reply)
        self._truth.turns.append(turn)
        for index, phrase in enumerate(text.split("|")):
            if index:
                # Long enough for the voice detector, too short to end the turn.
                await asyncio.sleep(0.3)
            sound = await self._microphone.make_sound(len(phrase.split()) * WORD_SECS)
            turn.speech_start = turn.speech_start or sound.start
            turn.speech_end = sound.end
            self._stt.transcribe(turn, phrase.strip(), stt_delay)
        if over:
            over.overlap, over.overlap_start = "barge_in", turn.speech_start
        return turn

    async def ask(
        self, kind: str, text: str, reply: Reply, *, stt_delay: float = 0.3
    ) -> None:
        await self.hear_out(await self.say(kind, text, reply, stt_delay=stt_delay))

    async def cough(self, *, over: Turn | None = None) -> None:
        """Make a sound that the voice detector hears and the recogniser ignores."""
        sound = await self._microphone.make_sound(NOISE_SECS)
        if over:
            over.overlap, over.overlap_start = "false_barge_in", sound.start

    async def hear_part(self, turn: Turn, secs: float) -> None:
        async with asyncio.timeout(PATIENCE_SECS):
            while turn.answer_audio is None:
                await asyncio.sleep(POLL_SECS)
        await asyncio.sleep(secs)

    async def hear_out(self, turn: Turn) -> None:
        await self.hear_part(turn, 0)
        while turn.last_audio and now_ms() - turn.last_audio < REACTION_MS:
            await asyncio.sleep(POLL_SECS)
