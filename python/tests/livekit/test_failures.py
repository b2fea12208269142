"""Errors, hangs, and silence that is meant."""

import asyncio
import time

import pytest
from harness import Line, in_virtual_time, near
from line import SluggishVad
from livekit.agents import Agent, StopResponse, function_tool, llm, stt, tts
from plugins import SECRET, Llm, Reply, Stt, Tts

FAILURE = Reply(0.05, fails=True)
PROVIDERS = {"asr": ("stt", Stt), "llm": ("llm", Llm), "tts": ("tts", Tts)}


@pytest.mark.parametrize("stage", PROVIDERS)
@in_virtual_time
async def test_each_attempt_is_a_request(stage):
    option, provider = PROVIDERS[stage]
    async with Line(**{option: provider(FAILURE, FAILURE, Reply(0.3))}) as line:
        await line.ask(wait=8)

    (turn,) = line.turns
    assert turn.times(stage) == near([0.05, 0.05, 0.3])
    assert turn.values(stage, "error.type") == ["503", "503", None]
    assert turn.moments("agent.first_audio") == near([line.speaker.heard[0][0]])
    assert not any(SECRET in span.to_json() for span in line.spans)


@pytest.mark.parametrize("stage", PROVIDERS)
@in_virtual_time
async def test_an_outage_leaves_a_turn_unanswered_until_the_caller_speaks_again(stage):
    option, provider = PROVIDERS[stage]
    async with Line(**{option: provider(*[FAILURE] * 4, Reply())}) as line:
        await line.ask(wait=10)
        start, _ = await line.ask()

    failed, answered = line.turns
    assert failed.values(stage, "error.type") == ["503"] * 4
    assert (failed.moments("agent.first_audio"), failed.end) == ([], near(start))
    assert not {"voice.turn.noise", "voice.turn.no_reply"} & set(failed.attributes)
    assert answered.moments("agent.first_audio") == near([line.speaker.heard[0][0]])


def pair_up(provider):
    return [provider(Reply(0.5, fails=True), name="primary"), provider(Reply(0.3), name="backup")]


def list_awaited(turn, stage):
    keys = ("gen_ai.request.model", "voice.fallback.from")
    return [
        (*map(request.attributes.get, keys), request.span.status.is_ok, seconds)
        for request, seconds in zip(turn.children(stage), turn.times(stage), strict=True)
        if "voice.background" not in request.attributes
    ]


BACKUP = ("backup", "primary", True, near(0.3))


@pytest.mark.parametrize("stage", ["llm", "tts"])
@in_virtual_time
async def test_a_fallback_has_its_own_time_and_names_what_failed(stage):
    adapters = {"llm": llm.FallbackAdapter(pair_up(Llm)), "tts": tts.FallbackAdapter(pair_up(Tts), max_retry_per_tts=0)}
    async with Line(**{stage: adapters[stage]}) as line:
        await line.ask()
        await line.ask()

    first, second = (list_awaited(turn, stage) for turn in line.turns)
    assert (first, second) == ([("primary", None, False, near(0.5)), BACKUP], [BACKUP])


@in_virtual_time
async def test_the_utterance_that_is_lost_when_the_recogniser_falls_back_is_unanswered():
    async with Line(stt=stt.FallbackAdapter(pair_up(Stt), vad=SluggishVad(), max_retry_per_stt=0)) as line:
        await line.ask()
        await line.ask()

    lost, answered = line.turns
    assert list_awaited(lost, "asr")[0][:3] == ("primary", None, False)
    assert (lost.moments("agent.first_audio"), lost.attributes.get("voice.turn.noise")) == ([], None)
    assert list_awaited(answered, "asr") == [BACKUP]
    assert answered.moments("agent.first_audio") == near([start for start, _ in line.speaker.heard])


@pytest.mark.parametrize("stage", PROVIDERS)
@in_virtual_time
async def test_a_turn_that_hangs_is_reported_while_it_hangs(stage):
    option, provider = PROVIDERS[stage]
    async with Line(**{option: provider(Reply(100))}) as line:
        _, end = await line.ask(wait=9)
        assert line.turns == []
        assert [waiting.start - end for waiting in line.find("waiting")] == near([2, 4, 8], within=0.4)
        hung_up_at = time.time()

    (turn,) = line.turns
    assert turn.values(stage, "voice.cancelled") == [True]
    assert [turn.end, line.find("conversation")[0].end] == near([hung_up_at] * 2)
    assert not {"voice.turn.noise", "voice.turn.no_reply"} & set(turn.attributes)


@in_virtual_time
async def test_an_apology_is_the_failed_turns_audio():
    async with Line(llm=Llm(FAILURE)) as line:
        line.session.on("error", lambda event: event.error.recoverable or line.session.say("Sorry."))
        await line.ask(wait=10)

    (turn,) = line.turns
    assert turn.moments("agent.first_audio") == near([line.speaker.heard[0][0]])


@pytest.mark.parametrize(
    ("streaming", "reply", "seconds", "is_noise"),
    [
        (False, Reply(text=""), 2, True),
        (True, Reply(text=""), 0.4, True),
        (True, Reply(text=""), 2, False),
        (True, FAILURE, 0.4, False),
    ],
    ids=["empty transcript", "cough", "mute recogniser", "failed recogniser"],
)
@in_virtual_time
async def test_speech_without_words_is_noise_unless_the_recogniser_is_at_fault(streaming, reply, seconds, is_noise):
    async with Line(stt=Stt(reply, streaming=streaming)) as line:
        await line.say(seconds)
        await asyncio.sleep(8)

    (turn,) = line.turns
    assert turn.attributes.get("voice.turn.noise", False) == is_noise
    assert all(request.moments("output_ready") for request in turn.children("asr")) == is_noise


class Aloof(Agent):
    async def on_user_turn_completed(self, *_, **__):
        await asyncio.sleep(0.5)
        raise StopResponse


class Scripted(Agent):
    async def on_user_turn_completed(self, *_, **__):
        self.session.say("Yes.")
        raise StopResponse


class Broken(Agent):
    async def on_user_turn_completed(self, *_, **__):
        raise KeyError


class NoteTaker(Agent):
    @function_tool
    async def note(self, note: str):
        """Note."""
        raise StopResponse


@pytest.mark.parametrize("skip_reply", [False, True])
@in_virtual_time
async def test_push_to_talk_commits_when_the_agent_says_so(skip_reply):
    async with Line(turn_handling={"turn_detection": "manual"}) as line:
        _, end = await line.ask(wait=1.5)
        line.session.commit_user_turn(skip_reply=skip_reply)
        await asyncio.sleep(5)

    (turn,) = line.turns
    assert turn.moments("user.speech_end") == near([end])
    assert turn.moments("turn.committed")[0] >= end + 1.49
    assert turn.attributes.get("voice.turn.no_reply", False) == skip_reply
    assert turn.moments("agent.first_audio") == near([start for start, _ in line.speaker.heard])


@pytest.mark.parametrize(
    ("agent", "model", "no_reply"),
    [
        (Aloof, Llm, True),
        (NoteTaker, lambda: Llm(Reply(tool="note")), True),
        (Agent, lambda: None, True),
        (Scripted, Llm, False),
        (Broken, Llm, False),
    ],
    ids=["hook", "tool", "listen only", "hook that answers", "hook that fails"],
)
@in_virtual_time
async def test_only_silence_that_the_agent_chose_is_no_reply(agent, model, no_reply):
    async with Line(agent(instructions=""), llm=model()) as line:
        await line.ask()
        await line.ask()

    assert [turn.attributes.get("voice.turn.no_reply", False) for turn in line.turns] == [no_reply] * 2
    first_audio = [at for turn in line.turns for at in turn.moments("agent.first_audio")]
    assert first_audio == near([start for start, _ in line.speaker.heard])
