"""A streaming synthesiser that, like most real ones, waits for a whole sentence."""

from collections.abc import AsyncIterator

from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, APIConnectOptions, tts, utils

from call import Call, Interval
from clock import now, sleep

SAMPLE_RATE = 16_000
WORD_MS = 160


class ScriptedTTS(tts.TTS):
    model = "scripted-tts"
    provider = "scripted"

    def __init__(self, call: Call) -> None:
        super().__init__(
            capabilities=tts.TTSCapabilities(streaming=True),
            sample_rate=SAMPLE_RATE,
            num_channels=1,
        )
        self.lines = call.lines

    def stream(
        self, *, conn_options: APIConnectOptions = DEFAULT_API_CONNECT_OPTIONS
    ) -> tts.SynthesizeStream:
        return _Stream(self, conn_options)

    def synthesize(self, text: str, **_: object) -> tts.ChunkedStream:
        raise NotImplementedError("this synthesiser only streams")


class _Stream(tts.SynthesizeStream):
    def __init__(self, owner: ScriptedTTS, conn_options: APIConnectOptions) -> None:
        super().__init__(tts=owner, conn_options=conn_options)
        self._lines = owner.lines

    async def _run(self, output_emitter: tts.AudioEmitter) -> None:
        output_emitter.initialize(
            request_id=utils.shortuuid("request_"),
            sample_rate=SAMPLE_RATE,
            num_channels=1,
            mime_type="audio/pcm",
            stream=True,
        )
        index: int | None = None
        async for sentence in self._sentences():
            if index is None:
                index = await self._begin(sentence)
                output_emitter.start_segment(segment_id=utils.shortuuid("segment_"))
            samples = len(sentence.split()) * WORD_MS * SAMPLE_RATE // 1000
            output_emitter.push(index.to_bytes(2, "little") * samples)

    async def _begin(self, sentence: str) -> int:
        """Waits until the first audio is due, and returns the index of its line."""
        self._mark_started()
        sent = now()
        index = [line.text.startswith(sentence) for line in self._lines].index(True)
        turn = self._lines[index].turn
        await sleep(turn.script.tts_ms)
        turn.tts = turn.tts or Interval(sent, now())
        return index

    async def _sentences(self) -> AsyncIterator[str]:
        text = ""
        async for token in self._input_ch:
            for character in token if isinstance(token, str) else "":
                text += character
                if character in ".?":
                    yield text.strip()
                    text = ""
