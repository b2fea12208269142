"""Expected values are what the line carried and what the providers were told to do."""

import asyncio

import pytest
import virtual_time
from harness import Line, in_virtual_time, near
from line import SluggishVad, Speaker
from livekit.agents import Agent, function_tool
from plugins import SECRET, Llm, Reply, Stt, Tts

SPEECH = ("user.speech_start", "user.speech_end")
AUDIO = ("agent.first_audio", "agent.last_audio")
STALL = ("agent.audio_paused", "agent.audio_resumed")


class Billing(Agent):
    async def on_enter(self):
        await asyncio.sleep(1)
        self.session.generate_reply()


class Reception(Agent):
    @function_tool
    async def book(self, note: str):
        """Book."""
        self.session.say("One moment.")
        await asyncio.sleep(3)
        return SECRET

    @function_tool
    async def transfer(self, note: str):
        """Transfer."""
        return Billing(instructions="")


@pytest.mark.parametrize(("noise", "reports", "streaming"), [(0, True, False), (400, False, True)])
@in_virtual_time
async def test_a_turn_has_the_real_edges_and_each_providers_own_time(noise, reports, streaming):
    providers = {
        "stt": Stt(Reply(0.25)),
        "llm": Llm(Reply(0.9)),
        "tts": Tts(Reply(0.15, lead=0.3), streaming=streaming),
    }
    async with Line(noise=noise, speaker=Speaker(reports=reports), **providers) as line:
        start, end = await line.ask()

    (turn,) = line.turns
    assert turn.moments(*SPEECH, *AUDIO, *STALL) == near([start, end, *line.speaker.heard[0]])
    assert turn.times("asr") + turn.times("llm") + turn.times("tts") == near([0.25, 0.9, 0.15])
    (asr,), (llm,), (tts,) = map(turn.children, ["asr", "llm", "tts"])
    assert asr.start - end > SluggishVad.WAIT_SECS
    assert turn.moments("turn.committed") == near([asr.end])
    assert llm.attributes == {
        "gen_ai.provider.name": "acme",
        "gen_ai.request.model": "llm",
        "gen_ai.usage.input_tokens": 50,
        "gen_ai.usage.cache_read.input_tokens": 0,
        "gen_ai.usage.output_tokens": 7,
    }
    assert tts.attributes["voice.usage.characters"] == len(SECRET)
    assert asr.attributes["voice.usage.audio_seconds"] == near(1.67, within=0.05)


@pytest.mark.parametrize("planted", [[], [0.4, 0.13]])
@in_virtual_time
async def test_pauses_are_reported_even_below_the_detectors_wait(planted):
    async with Line() as line:
        for pause in planted:
            await line.ask(wait=pause)
        await line.ask()

    (turn,) = line.turns
    assert [int(ms) / 1000 for ms in turn.attributes["voice.turn.pauses_ms"].split(",") if ms] == near(planted)


@in_virtual_time
async def test_the_time_that_a_plugin_takes_to_build_its_request_is_not_the_providers():
    async def build():
        virtual_time.block(0.1)

    async with Line(llm=Llm(Reply(0.3), on_request=build)) as line:
        await line.ask()

    assert line.turns[0].times("llm") == near([0.3])


@in_virtual_time
async def test_a_pause_stays_within_its_turn_and_a_discarded_preemptive_reply_is_no_stage():
    async with Line(turn_handling={"endpointing": {"min_delay": 2}}, llm=Llm(Reply(0.1), Reply(0.4))) as line:
        first = await line.ask(wait=1.5)
        second = await line.ask(wait=6)

    (turn,) = line.turns
    assert turn.moments(*SPEECH) == near([first[0], second[0], first[1], second[1]])
    assert turn.values("llm", "voice.background") == [True, None]
    assert turn.times("llm")[1] == near(0.4)
    assert turn.children("llm")[1].end < turn.moments("turn.committed")[0]
    assert turn.moments(*AUDIO) == near(list(line.speaker.heard[0]))


@in_virtual_time
async def test_a_transcript_that_comes_after_the_commit_makes_no_second_turn():
    async with Line(stt=Stt(Reply(2), Reply(0.5)), llm=Llm(Reply(1))) as line:
        await line.ask(wait=0.8)
        _, end = await line.ask(wait=8)

    (turn,) = line.turns
    assert turn.moments("user.speech_end")[-1] == near(end)
    assert turn.times("asr") == near([2, 0.5])
    assert turn.moments(*AUDIO) == near(list(line.speaker.heard[0]))


@pytest.mark.parametrize("reports", [True, False])
@in_virtual_time
async def test_audio_that_runs_dry_is_a_stall(reports):
    async with Line(tts=Tts(Reply(seconds=2, stall=4)), speaker=Speaker(reports=reports)) as line:
        await line.ask(wait=9)

    before, after = line.speaker.heard
    assert line.turns[0].moments(*STALL, *AUDIO) == near([before[1], after[0], before[0], after[1]])


@in_virtual_time
async def test_a_blocked_event_loop_shows_as_lag_and_as_a_stall_and_moves_no_edge():
    async with Line(tts=Tts(Reply(seconds=3))) as line:
        saying = asyncio.create_task(line.say(1))
        await asyncio.sleep(0.9)
        virtual_time.block(1.5)
        _, end = await saying
        await asyncio.sleep(2.5)
        virtual_time.block(0.5)
        await asyncio.sleep(5)

    (turn,) = line.turns
    before, after = line.speaker.heard
    assert turn.moments("user.speech_end", *STALL) == near([end, before[1], after[0]])
    lags = [turn.attributes[f"voice.agent.{name}_lag_ms"] for name in ("loop", "input")]
    assert lags == near([1500, 1500], within=55)


@in_virtual_time
async def test_a_filler_a_tool_and_the_answer_are_one_turn():
    async with Line(Reception(instructions=""), llm=Llm(Reply(tool="book"), Reply())) as line:
        await line.ask(wait=9)

    (turn,) = line.turns
    filler, answer = line.speaker.heard
    assert turn.moments(*AUDIO, *STALL) == near([filler[0], answer[1], filler[1], answer[0]])
    assert (turn.values("tool", "gen_ai.tool.name"), turn.times("tool")) == (["book"], near([3]))
    assert not any(SECRET in span.to_json() for span in line.spans)


@in_virtual_time
async def test_a_new_agents_first_words_answer_the_turn_that_handed_off():
    async with Line(Reception(instructions=""), llm=Llm(Reply(tool="transfer"), Reply())) as line:
        await line.ask()
        await line.ask()

    assert [turn.attributes["gen_ai.agent.name"] for turn in line.turns] == ["reception", "billing"]
    assert [turn.moments(*AUDIO) for turn in line.turns] == [near(list(sound)) for sound in line.speaker.heard]


@in_virtual_time
async def test_a_greeting_and_an_idle_prompt_are_the_agents_own_turns():
    async with Line(Billing(instructions=""), user_away_timeout=4) as line:
        line.session.on("user_state_changed", lambda event: event.new_state == "away" and line.session.say("Hello?"))
        await asyncio.sleep(9)
        await line.ask(wait=4)

    assert [len(turn.moments(*SPEECH)) for turn in line.turns] == [0, 0, 2]
    assert [turn.moments(*AUDIO) for turn in line.turns] == [near(list(sound)) for sound in line.speaker.heard]


@pytest.mark.parametrize(
    ("delay", "volume"), [(0.2, 1), (1.5, 1), (0.4, 0.3)], ids=["early", "late", "missed by the VAD"]
)
@in_virtual_time
async def test_a_streaming_recogniser_is_timed_from_the_end_of_speech(delay, volume):
    async with Line(stt=Stt(Reply(delay), streaming=True)) as line:
        edges = await line.say(1, volume)
        await asyncio.sleep(6)

    (turn,) = line.turns
    assert turn.moments(*SPEECH, *AUDIO) == near([*edges, *line.speaker.heard[0]])
    # It notices the end with the first frame that is all silence.
    assert turn.times("asr") == near([delay + 0.03], within=0.02)


@in_virtual_time
async def test_a_cough_is_not_given_the_next_utterances_transcript():
    async with Line(stt=Stt(Reply(text=""), Reply(), streaming=True)) as line:
        await line.say(0.3)
        await asyncio.sleep(3.2)
        await line.ask()

    assert [turn.attributes.get("voice.turn.noise") for turn in line.turns] == [True, None]
    assert line.turns[1].times("asr") == near([0.23], within=0.02)


@pytest.mark.parametrize("has_vad", [False, True])
@in_virtual_time
async def test_a_recogniser_that_ends_turns_does_not_hide_its_own_wait(has_vad):
    recogniser = Stt(Reply(0.9), streaming=True, ends_turns=True)
    vad = SluggishVad() if has_vad else None
    async with Line(stt=recogniser, vad=vad, turn_handling={"turn_detection": "stt"}) as line:
        said = [await line.ask(), await line.ask()]

    for turn, speech, audio in zip(line.turns, said, line.speaker.heard, strict=True):
        assert turn.moments(*SPEECH, *AUDIO) == near([*speech, *audio])
        assert turn.times("asr") == near([0.93], within=0.02)


@in_virtual_time
async def test_an_agents_own_llm_node_is_timed_and_a_request_beside_it_is_background():
    classifier = Llm(Reply(2), name="classifier")

    class Workflow(Agent):
        async def on_user_turn_completed(self, turn_ctx, new_message):
            self.check = asyncio.create_task(classifier.chat(chat_ctx=turn_ctx).collect())

        async def llm_node(self, *_):
            await asyncio.sleep(0.7)
            yield "Yes."

    async with Line(Workflow(instructions="")) as line:
        await line.ask()

    (turn,) = line.turns
    requests = sorted(zip(turn.times("llm"), turn.values("llm", "voice.background"), strict=True))
    assert requests == [(near(0.7), None), (near(2), True)]
