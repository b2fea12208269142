import asyncio

import pytest
from agent import Agent, Recorded, in_virtual_time, near
from pipecat.frames.frames import LLMRunFrame
from pipecat.pipeline.llm_switcher import LLMSwitcher
from pipecat.pipeline.service_switcher import ServiceSwitcherStrategyFailover
from pipecat.turns.empty_user_turn import EmptyUserTurnConfig
from vendor import DOWN, Reply, Vendor

STAGES = [("stt", "asr"), ("llm", "llm"), ("tts", "tts")]


@pytest.mark.parametrize(("model", "stage"), STAGES)
@in_virtual_time
async def test_each_attempt_of_a_retried_request_is_a_span(model, stage, caplog):
    agent = Agent(Vendor(**{model: [Reply(0.05, status=500), Reply(0.4)]}))
    async with agent.call() as phone:
        end = await agent.ask(wait=6)

    (turn,) = agent.turns
    assert [request.error for request in turn.children(stage)] == ["retried", None]
    assert turn.times(stage) == near([0.05, 0.4])
    assert turn.latency == near(phone.heard[0][0] - end)
    assert "Retrying" not in caplog.text


@pytest.mark.parametrize(("model", "stage"), STAGES)
@in_virtual_time
async def test_an_outage_leaves_a_failed_turn_and_spares_the_next(model, stage):
    agent = Agent(Vendor(**{model: [Reply(), *DOWN]}))
    async with agent.call() as phone:
        await agent.ask()
        await agent.ask(wait=8)
        end = await agent.ask()

    _, failed, answered = agent.turns
    assert [request.error is not None for request in failed.children(stage)] == [True] * 3
    assert failed.moments("agent.first_audio") == []
    assert not {"voice.turn.noise", "voice.turn.no_reply"} & set(failed.attributes)
    assert answered.latency == near(phone.heard[1][0] - end)
    assert answered.times(stage) == near([0.3])


@in_virtual_time
async def test_asking_the_caller_to_repeat_is_the_answer_to_what_was_not_recognised():
    agent = Agent(Vendor(stt=DOWN), empty_user_turn=EmptyUserTurnConfig(idle_prompt="Ask them to repeat."))
    async with agent.call() as phone:
        end = await agent.ask(wait=9)

    (turn,) = agent.turns
    assert turn.latency == near(phone.heard[0][0] - end)
    assert turn.children("asr")[2].error is not None


@in_virtual_time
async def test_a_synthesiser_that_fails_in_mid_answer_leaves_a_silence():
    agent = Agent(Vendor(llm=[Reply(text="Yes we do. Come any time.")], tts=[Reply(), *DOWN]))
    async with agent.call() as phone:
        await agent.ask(wait=10)

    (turn,) = agent.turns
    assert turn.moments("agent.audio_paused") == near([last for _, last in phone.heard])
    assert turn.moments("agent.audio_resumed") == near([first for first, _ in phone.heard[1:]])


@in_virtual_time
async def test_a_fallback_is_charged_only_its_own_time():
    vendor = Vendor(llm=[Reply(0.2, status=401)], backup=[Reply(0.5)])
    agent = Agent(vendor, llm=LLMSwitcher([vendor.llm(), vendor.llm("backup")], ServiceSwitcherStrategyFailover))

    @agent.llm.strategy.event_handler("on_service_switched")
    async def ask_again(*_):
        await agent.worker.queue_frame(LLMRunFrame())

    async with agent.call() as phone:
        end = await agent.ask()

    (turn,) = agent.turns
    primary, backup = turn.children("llm")
    assert primary.error == "AuthenticationError"
    assert (backup.attributes["gen_ai.request.model"], backup.attributes["voice.fallback.from"]) == ("backup", "llm")
    assert turn.times("llm") == near([0.2, 0.5])
    assert turn.latency == near(phone.heard[0][0] - end)


@in_virtual_time
async def test_a_turn_that_hangs_is_reported_while_it_hangs_ever_less_often():
    agent = Agent(Vendor(llm=[Reply(500)]))
    async with agent.call():
        end = await agent.ask(wait=0)
        await asyncio.sleep(20)
        waiting = [Recorded(span, []) for span in agent.spans if span.name == "voice.waiting"]
        assert agent.turns == []

    assert [each.start - end for each in waiting] == near([2, 4, 8, 16], within=0.5)
    assert waiting[0].moments("user.speech_end") == near([end])
    assert len(agent.turns[0].children("waiting")) == 4


@in_virtual_time
async def test_a_model_that_hangs_until_the_hang_up_is_given_up_on():
    agent = Agent(Vendor(llm=[Reply(60)]))
    async with agent.call():
        await agent.ask(wait=4)

    ((request,),) = [turn.children("llm") for turn in agent.turns]
    assert request.attributes.get("voice.cancelled") is True
