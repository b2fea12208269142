import asyncio

from agent import Agent, in_virtual_time, near
from pipecat.turns.user_start import MinWordsUserTurnStartStrategy
from vendor import Reply, Vendor

LONG = Reply(seconds=8)


async def talk_over(agent, seconds):
    await agent.ask(wait=0)
    await agent.phone.wait_for_speech()
    await asyncio.sleep(1.013)
    sound = await agent.phone.say(seconds)
    await asyncio.sleep(12)
    return sound


@in_virtual_time
async def test_a_barge_in_has_the_real_stop_time():
    agent = Agent(Vendor(tts=[LONG]))
    async with agent.call() as phone:
        start, end = await talk_over(agent, 1)

    cut, following = agent.turns
    (overlap,) = cut.children("overlap")
    assert [overlap.start, overlap.end] == near([start, end])
    assert overlap.moments("audio_stopped") == cut.moments("agent.last_audio") == near([phone.heard[0][1]])
    assert overlap.attributes["voice.overlap.words"] == 4
    assert cut.moments("agent.audio_paused") == []
    assert following.latency == near(phone.heard[1][0] - end)


@in_virtual_time
async def test_a_noise_that_stops_the_agent_has_no_words():
    agent = Agent(Vendor(stt=[Reply(), Reply(text="")], tts=[LONG]))
    async with agent.call() as phone:
        await talk_over(agent, 0.4)

    cut, noise, *_ = agent.turns
    (overlap,) = cut.children("overlap")
    assert overlap.attributes["voice.overlap.words"] == 0
    assert overlap.moments("audio_stopped") == near([phone.heard[0][1]])
    assert noise.attributes["voice.turn.noise"] is True


@in_virtual_time
async def test_a_sound_that_the_agent_talks_through_is_owed_no_answer():
    vendor = Vendor(stt=[Reply(), Reply(text="Okay")], tts=[LONG])
    agent = Agent(vendor, start=[MinWordsUserTurnStartStrategy(min_words=3)])
    async with agent.call() as phone:
        start, end = await talk_over(agent, 0.4)

    answer, sound = agent.turns
    (overlap,) = answer.children("overlap")
    assert [overlap.start, overlap.end] == near([start, end])
    assert overlap.moments("audio_stopped") == sound.children("waiting") == []
    assert answer.moments("agent.last_audio") == near([phone.heard[0][1]])
    assert sound.attributes["voice.turn.no_reply"] is True


@in_virtual_time
async def test_an_agent_that_waits_for_words_stops_after_the_sound_has_ended():
    agent = Agent(Vendor(tts=[LONG]), start=[MinWordsUserTurnStartStrategy(min_words=3)])
    async with agent.call() as phone:
        _, end = await talk_over(agent, 1)

    cut, following = agent.turns
    assert cut.children("overlap")[0].moments("audio_stopped") == near([phone.heard[0][1]])
    assert following.latency == near(phone.heard[1][0] - end)
    assert "voice.turn.no_reply" not in following.attributes


@in_virtual_time
async def test_speech_before_the_answer_cancels_it_and_is_no_overlap():
    agent = Agent(Vendor(llm=[Reply(3)]))
    async with agent.call() as phone:
        await agent.ask(wait=1.5)
        end = await agent.ask()

    dropped, answered = agent.turns
    (request,) = dropped.children("llm")
    assert request.attributes["voice.cancelled"] is True
    assert request.moments("output_ready") == dropped.children("overlap") == dropped.moments("agent.first_audio") == []
    assert answered.latency == near(phone.heard[0][0] - end)
