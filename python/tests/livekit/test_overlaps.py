"""The caller's sounds over an answer."""

import asyncio

import pytest
from harness import Line, in_virtual_time, near
from line import Speaker
from plugins import Reply, Stt, Tts

INTO_ANSWER_SECS = 2.5


async def speak_over(seconds, text="Wait.", **options):
    async with Line(stt=Stt(Reply(), Reply(text=text)), tts=Tts(Reply(seconds=6), Reply()), **options) as line:
        await line.ask(wait=INTO_ANSWER_SECS)
        edges = await line.say(seconds)
        await asyncio.sleep(10)
    (overlap,) = line.turns[0].children("overlap")
    assert [overlap.start, overlap.end] == near(list(edges))
    return line, overlap


@pytest.mark.parametrize(
    "speaker",
    [{"stop_delay": 0.08}, {"reports": False}, {"reports": False, "can_pause": False, "stop_delay": 0.2}],
    ids=["slow to stop", "no reports", "avatar"],
)
@in_virtual_time
async def test_a_barge_in_has_the_time_at_which_the_audio_really_stopped(speaker):
    line, overlap = await speak_over(1.5, speaker=Speaker(**speaker))

    (_, stopped_at), (answered_at, _) = line.speaker.heard
    assert overlap.moments("audio_stopped", "detected") == near([stopped_at, stopped_at - speaker.get("stop_delay", 0)])
    assert overlap.attributes["voice.overlap.words"] == 1
    assert line.turns[0].moments("agent.last_audio", "agent.audio_paused") == near([stopped_at])
    assert line.turns[1].moments("agent.first_audio") == near([answered_at])


@in_virtual_time
async def test_a_false_barge_in_has_no_words_and_the_answer_resumes():
    line, overlap = await speak_over(0.8, text="")

    before, after = line.speaker.heard
    assert (overlap.moments("audio_stopped"), overlap.attributes["voice.overlap.words"]) == (near([before[1]]), 0)
    moments = line.turns[0].moments("agent.audio_paused", "agent.audio_resumed", "agent.last_audio")
    assert moments == near([before[1], *after])
    assert line.turns[1].attributes["voice.turn.noise"]


@pytest.mark.parametrize(
    ("seconds", "interruption"), [(0.3, {"min_words": 3}), (2, {"enabled": False})], ids=["backchannel", "missed"]
)
@in_virtual_time
async def test_a_sound_that_is_talked_through_stops_nothing_and_is_owed_no_answer(seconds, interruption):
    line, overlap = await speak_over(seconds, turn_handling={"interruption": {"mode": "vad", **interruption}})

    assert overlap.moments("detected", "audio_stopped") == []
    assert line.turns[0].moments("agent.first_audio", "agent.last_audio") == near(list(*line.speaker.heard))
    assert line.turns[1].attributes["voice.turn.no_reply"]


@in_virtual_time
async def test_a_hang_up_is_no_barge_in():
    async with Line(stt=Stt(Reply(), Reply(text="")), tts=Tts(Reply(seconds=6))) as line:
        await line.ask(wait=INTO_ANSWER_SECS)
        await line.say(0.2)
        await asyncio.sleep(1.5)

    (overlap,) = line.find("overlap")
    assert overlap.moments("audio_stopped") == []
    assert line.turns[0].moments("agent.last_audio", "agent.audio_paused") == near([line.speaker.heard[0][1]])
