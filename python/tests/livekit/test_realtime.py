"""Speech-to-speech models, whose servers report the end of speech late or not at all."""

import pytest
from harness import Line, in_virtual_time, near
from line import SluggishVad
from plugins import RealtimeModel, Reply


def connect(model, vad=None, **options):
    return Line(llm=model, stt=None, tts=None, vad=vad, turn_handling={"turn_detection": "realtime_llm"}, **options)


@pytest.mark.parametrize("has_vad", [False, True])
@pytest.mark.parametrize("is_discreet", [False, True])
@in_virtual_time
async def test_a_turn_has_the_real_end_of_speech_and_its_audio_tokens(is_discreet, has_vad):
    model = RealtimeModel(Reply(0.4), is_discreet=is_discreet)
    async with connect(model, SluggishVad() if has_vad else None) as line:
        said = [await line.ask(), await line.ask()]

    assert len(line.turns) == 2
    for turn, speech, audio in zip(line.turns, said, line.speaker.heard, strict=True):
        moments = turn.moments("user.speech_start", "user.speech_end", "agent.first_audio", "agent.last_audio")
        assert moments == near([*speech, *audio])
        assert turn.times("llm") == near([0.1 if is_discreet else 0.5])
        assert [turn.values("llm", f"gen_ai.usage.audio.{way}_tokens") for way in ("input", "output")] == [[100], [30]]
        assert turn.attributes["voice.architecture"] == "speech_to_speech"


@in_virtual_time
async def test_a_barge_in_has_its_stop_time():
    async with connect(RealtimeModel(Reply(seconds=5))) as line:
        await line.ask(wait=2)
        start, _ = await line.ask(wait=8)

    (overlap,) = line.turns[0].children("overlap")
    assert [overlap.start, *overlap.moments("audio_stopped")] == near([start, line.speaker.heard[0][1]])


@pytest.mark.parametrize(("reply", "error"), [(Reply(100), None), (Reply(fails=True), "503")])
@in_virtual_time
async def test_a_model_that_hangs_or_fails_leaves_an_unanswered_turn(reply, error):
    async with connect(RealtimeModel(reply)) as line:
        _, end = await line.ask()

    (turn,) = line.turns
    assert turn.moments("user.speech_end", "turn.committed") == near([end, end + RealtimeModel.WAIT_SECS], within=0.04)
    assert (turn.values("llm", "error.type"), turn.moments("agent.first_audio")) == ([error], [])


@in_virtual_time
async def test_noise_that_hides_the_end_of_speech_gives_no_latency():
    async with connect(RealtimeModel()) as line:
        await line.say(1)
        await line.say(1.5, volume=0.3)
        await line.say(4, volume=0)

    (turn,) = line.turns
    assert turn.moments("user.speech_end", "agent.first_audio") == near([line.speaker.heard[0][0]])
