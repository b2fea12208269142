"""Expected values are what the phone heard and what the vendor was told to do."""

import asyncio
import time

import pytest
import virtual_time
from agent import VAD_WAIT_SECS, Agent, ToneDetector, in_virtual_time, near
from phone import RATE, tone
from pipecat.frames.frames import OutputAudioRawFrame, TranscriptionFrame, TTSSpeakFrame, VADUserStoppedSpeakingFrame
from pipecat.services.stt_service import STTService
from vendor import SECRET, Reply, Vendor


@pytest.mark.parametrize("noise", [0, 400])
@in_virtual_time
async def test_a_turn_has_the_real_edges_and_each_providers_own_time(noise):
    agent = Agent(Vendor(stt=[Reply(0.25)], llm=[Reply(0.9)], tts=[Reply(0.15, lead=0.3)]), noise=noise)
    async with agent.call() as phone:
        start, end = await phone.say(1.13)
        await asyncio.sleep(6)

    (turn,) = agent.turns
    assert turn.moments("user.speech_start") + turn.moments("user.speech_end") == near([start, end])
    assert turn.moments("agent.first_audio") + turn.moments("agent.last_audio") == near(phone.heard[0])
    assert turn.times("asr") + turn.times("llm") + turn.times("tts") == near([0.25, 0.9, 0.15])
    (asr,), (llm,), (tts,) = map(turn.children, ["asr", "llm", "tts"])
    assert asr.start - end > VAD_WAIT_SECS
    assert llm.moments("first_chunk") == near([llm.start + 0.02])
    assert turn.moments("turn.committed") == near([llm.start])
    assert llm.attributes == {
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "llm",
        "gen_ai.usage.input_tokens": 50,
        "gen_ai.usage.output_tokens": 7,
    }
    assert tts.attributes["voice.usage.characters"] == len(Reply.text)
    assert asr.attributes["voice.usage.audio_seconds"] > 1.13
    assert turn.moments("agent.audio_paused") == []
    assert SECRET not in "".join(span.to_json() for span in agent.spans)


@in_virtual_time
async def test_a_pause_stays_within_its_utterance():
    agent = Agent()
    async with agent.call() as phone:
        first = await agent.ask(wait=0.45)
        last = await agent.ask()

    (turn,) = agent.turns
    assert turn.moments("user.speech_end") == near([first, last])
    assert turn.latency == near(phone.heard[0][0] - last)
    assert turn.times("asr") == near([0.3, 0.3])


@pytest.mark.parametrize("planted", [[], [0.45, 0.13]])
@in_virtual_time
async def test_pauses_are_reported_even_below_the_detectors_wait(planted):
    agent = Agent()
    async with agent.call():
        for pause in planted:
            await agent.ask(wait=pause)
        await agent.ask()

    (turn,) = agent.turns
    assert [int(ms) / 1000 for ms in turn.attributes["voice.turn.pauses_ms"].split(",") if ms] == near(planted)


@pytest.mark.parametrize("stall", [2, 5])
@in_virtual_time
async def test_a_stall_is_the_silence_that_the_caller_heard(stall):
    agent = Agent(Vendor(tts=[Reply(stall=stall)]))
    async with agent.call() as phone:
        await agent.ask(wait=12)

    (turn,) = agent.turns
    assert len(phone.heard) > 1
    assert turn.moments("agent.audio_paused") == near([last for _, last in phone.heard[:-1]])
    assert turn.moments("agent.audio_resumed") == near([first for first, _ in phone.heard[1:]])


@in_virtual_time
async def test_each_sentence_is_a_request_of_its_own():
    agent = Agent(Vendor(llm=[Reply(text="Yes we do. Come any time.")], tts=[Reply(0.1), Reply(0.4)]))
    async with agent.call():
        await agent.ask(wait=7)

    assert agent.turns[0].times("tts") == near([0.1, 0.4])


@in_virtual_time
async def test_an_idle_prompt_is_a_turn_of_the_agents_own():
    agent = Agent(user_idle_timeout=3)

    @agent.aggregators.user().event_handler("on_user_turn_idle")
    async def prompt(_):
        await agent.worker.queue_frame(TTSSpeakFrame("Are you there?"))

    async with agent.call() as phone:
        await agent.ask(wait=3)
        await phone.wait_for_speech()
        await asyncio.sleep(2)
        end = await agent.ask(wait=4)

    first, prompted, answered = agent.turns
    assert first.moments("agent.audio_paused") == prompted.moments("user.speech_end") == []
    assert prompted.moments("agent.first_audio") == near([phone.heard[1][0]])
    assert answered.latency == near(phone.heard[2][0] - end)


@in_virtual_time
async def test_a_recording_that_the_agent_plays_is_its_first_audio():
    agent = Agent(Vendor(llm=[Reply(3)]))
    async with agent.call() as phone:
        end = await agent.ask(wait=1.5)
        await agent.llm.push_frame(OutputAudioRawFrame(tone(0.4).tobytes(), RATE, 1))
        await asyncio.sleep(6)

    (turn,) = agent.turns
    assert turn.latency == near(phone.heard[0][0] - end)
    assert turn.moments("agent.audio_resumed") == near([phone.heard[1][0]])


@in_virtual_time
async def test_a_keypad_turn_counts_from_the_last_key():
    agent = Agent()
    async with agent.call() as phone:
        for digit in "42#":
            await asyncio.sleep(0.4)
            pressed = phone.press(digit)
        await asyncio.sleep(4)

    (turn,) = agent.turns
    assert turn.attributes["voice.turn.input"] == "dtmf"
    assert turn.latency == near(phone.heard[0][0] - pressed)
    assert turn.children("asr") == []
    assert "42#" not in "".join(span.to_json() for span in agent.spans)


@in_virtual_time
async def test_a_blocked_loop_is_reported_and_does_not_move_the_end_of_speech():
    agent = Agent()
    async with agent.call() as phone:
        speaking = asyncio.create_task(phone.say(1))
        await asyncio.sleep(0.8)
        virtual_time.block(0.7)
        _, end = await speaking
        await asyncio.sleep(5)

    (turn,) = agent.turns
    assert turn.moments("user.speech_end") == near([end])
    assert turn.attributes["voice.agent.loop_lag_ms"] == near(675, within=26)
    assert turn.attributes["voice.agent.input_lag_ms"] == near(690, within=11)


@in_virtual_time
async def test_a_detector_that_falls_seconds_behind_is_reported_and_does_not_move_the_edges():
    detector = ToneDetector(secs_per_frame=0.04)
    agent = Agent(vad_analyzer=detector)
    async with agent.call() as phone:
        await asyncio.sleep(6)
        start, end = await phone.say(1)
        await asyncio.sleep(9)
        detector.secs_per_frame = 0
        await asyncio.sleep(5)

    (turn,) = agent.turns
    assert turn.moments("user.speech_start") + turn.moments("user.speech_end") == near([start, end])
    assert turn.latency == near(phone.heard[0][0] - end)
    # At half speed, it is as far behind as the call is old.
    assert turn.attributes["voice.agent.input_lag_ms"] == near(8300, within=200)


class StreamingSTTService(STTService):
    """Answers each end of speech after the next of its delays, or not at all."""

    def __init__(self, delays, finalizes):
        super().__init__(ttfs_p99_latency=0.5)
        self._delays, self._finalizes = list(delays), finalizes

    def can_generate_metrics(self):
        return True

    async def run_stt(self, audio):
        yield None

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, VADUserStoppedSpeakingFrame) and (delay := self._delays.pop(0)) is not None:
            self.create_task(self._answer(delay))

    async def _answer(self, delay):
        await asyncio.sleep(delay)
        await self.push_frame(TranscriptionFrame("Hello there", "", str(time.time()), finalized=self._finalizes))


@pytest.mark.parametrize("finalizes", [True, False])
@in_virtual_time
async def test_a_streaming_recogniser_is_timed_and_its_silence_is_noise_only_after_a_short_sound(finalizes):
    agent = Agent(stt=StreamingSTTService([0.12, None, None, 0.2], finalizes))
    async with agent.call():
        for seconds in [1, 0.4, 2, 1]:
            await agent.ask(seconds, wait=7)

    first, noise, hung, last = agent.turns
    assert first.times("asr") + last.times("asr") == near([0.12, 0.2])
    assert [turn.attributes.get("voice.turn.noise") for turn in agent.turns] == [None, True, None, None]
    assert noise.moments("turn.committed") == hung.children("asr")[0].moments("output_ready") == []
    charged = sum(
        span.attributes.get("voice.usage.audio_seconds", 0) for span in agent.spans if span.name == "voice.asr"
    )
    assert charged == near(1 + 4.4 + 4 * 7, within=0.1)
