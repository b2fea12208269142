"""The scripted calls. The caller hangs up when a scenario returns."""

from asyncio import sleep
from collections.abc import Awaitable, Callable

from caller import Caller
from plan import HUNG_LLM, Reply, Tool

Scenario = Callable[[Caller], Awaitable[None]]

LONG_REPLY = Reply("There are three fares. The cheapest one is only sold on weekdays.")


async def call(caller: Caller) -> None:
    """An ordinary call, with one slow stage at a time."""
    await caller.hear_out(await caller.be_greeted(Reply("Harbour Ferries, hello.")))
    await caller.ask("normal", "Are you sailing today?", Reply("Yes, all day."))
    await caller.ask(
        "slow_llm", "Can I bring bikes?", Reply("Bikes go free.", llm_delay=1.3)
    )
    await caller.ask(
        "multi_sentence",
        "Where do I board?",
        Reply("Go to pier two. Show your ticket. Then walk on."),
    )
    await caller.ask(
        "tool_with_filler",
        "When is the next?",
        Reply("At nine forty.", tool=Tool(1.2, filler="One moment.")),
    )
    await caller.ask(
        "tool", "Are there seats left?", Reply("Twelve are left.", tool=Tool(0.6))
    )
    await caller.ask(
        "slow_tts", "Is there a cafe?", Reply("Yes, on deck.", tts_delay=0.9)
    )

    fares = await caller.say("barged_into", "What are the fares?", LONG_REPLY)
    await caller.hear_part(fares, 1.2)
    await caller.hear_out(
        await caller.say(
            "barge_in", "Just the return fare.", Reply("It is eighteen."), over=fares
        )
    )

    await caller.ask(
        "slow_stt", "Can I pay aboard?", Reply("Yes, by card."), stt_delay=1.4
    )
    await caller.hear_part(await caller.say("hang_up", "Any discounts?", LONG_REPLY), 1)


async def trouble(caller: Caller) -> None:
    """The cases in which Pipecat's turn spans and the user's turns part ways."""
    await caller.ask("user_first", "Hello, anyone there?", Reply("Yes, go ahead."))

    await caller.say("abandoned", "I need a ticket.", HUNG_LLM)
    await sleep(0.8)
    await caller.ask("resumed", "Make that two.", Reply("Two it is."))

    await caller.say("llm_error", "How much is that?", Reply(llm_fails=True))
    await sleep(3)
    await caller.ask("retry", "Hello, how much?", Reply("Thirty six altogether."))

    fares = await caller.say("falsely_barged_into", "What are the fares?", LONG_REPLY)
    await caller.hear_part(fares, 1.2)
    await caller.cough(over=fares)
    await sleep(1.5)
    await caller.ask("after_false_barge_in", "Please go on.", Reply("That was all."))

    await caller.cough()
    await sleep(1.5)
    await caller.ask("after_noise", "Can I park there?", Reply("Yes, for free."))

    await caller.ask(
        "two_transcripts", "I would like | the early boat.", Reply("That is booked.")
    )
    await caller.ask(
        "very_slow_stt", "Are dogs allowed?", Reply("On a lead."), stt_delay=2.6
    )

    await caller.say("llm_hang", "Send me the receipt.", HUNG_LLM)
    await sleep(4)


async def engine(caller: Caller) -> None:
    """The server at ENGINE_URL chooses the replies and how long each is queued."""
    await caller.hear_out(await caller.be_greeted(Reply("Hello there.")))
    await caller.ask("idle", "Are you open?", Reply())
    await caller.ask("queued", "Are you busy?", Reply())
    await caller.ask("tool", "Is it ready?", Reply(tool=Tool(0.2)))


SCENARIOS: dict[str, Scenario] = {"call": call, "trouble": trouble, "engine": engine}
