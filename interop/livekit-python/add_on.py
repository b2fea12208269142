from livekit.agents import AgentSession
from turnscope_agents import instrument


def record_call(session: AgentSession[None], call_id: str, caller: str) -> None:
    """Call it once for each session, before session.start()."""
    instrument(
        session,
        service="bike-shop",
        version="1.0.0",
        conversation_id=call_id,
        lookup_keys={"app.caller_number": caller},
    )
