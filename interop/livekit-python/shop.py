"""The bike shop's two agents and their tools."""

import asyncio

from livekit.agents import Agent, function_tool


class ShopAgent(Agent):
    async def on_enter(self) -> None:
        self.session.generate_reply(instructions="Greet the caller.")

    @function_tool
    async def lookup(self, delay_ms: int) -> str:
        """Look up the caller's repair."""
        await asyncio.sleep(delay_ms / 1000)
        return "ready, 40 to pay"

    @function_tool
    async def book(self, delay_ms: int) -> str:
        """Book a repair."""
        self.session.say("One moment please", add_to_chat_ctx=False)
        await asyncio.sleep(delay_ms / 1000)
        return "booked for Tuesday"

    @function_tool
    async def transfer(self) -> Agent:
        """Hand the caller over to the other desk."""
        return Billing() if isinstance(self, Reception) else Reception()


class Reception(ShopAgent):
    def __init__(self) -> None:
        super().__init__(instructions="You answer the phone for a bike shop.")


class Billing(ShopAgent):
    def __init__(self) -> None:
        super().__init__(instructions="You take payments for a bike shop.")
