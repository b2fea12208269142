"""The agent: a greeting, a hook and two tools, all timed by the script."""

from livekit.agents import Agent, function_tool, llm

from call import Call, Interval
from clock import now, sleep


class ShopAgent(Agent):
    def __init__(self, call: Call) -> None:
        super().__init__(instructions="You answer the phone for a bike shop.")
        self._call = call

    async def on_enter(self) -> None:
        script = self._call.current.script
        if script.opening == "say":
            self.session.say(script.reply)
        else:
            self.session.generate_reply()

    async def on_user_turn_completed(
        self, turn_ctx: llm.ChatContext, new_message: llm.ChatMessage
    ) -> None:
        await sleep(self._call.current.script.hook_ms)

    @function_tool
    async def look_up(self) -> str:
        """Look up the caller's repair."""
        await self._work()
        return "ready, 40 to pay"

    @function_tool
    async def transfer(self) -> Agent:
        """Hand the caller over to billing."""
        await self._work()
        return BillingAgent(self._call)

    async def _work(self) -> None:
        turn, start = self._call.current, now()
        await sleep(turn.script.tool_ms)
        turn.tool = Interval(start, now())


class BillingAgent(ShopAgent):
    """LiveKit labels an agent by its class, so the handoff shows in the spans."""
