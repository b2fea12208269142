from pipecat.flows import FlowManager
from pipecat.pipeline.worker import PipelineWorker
from turnscope_agents import instrument


def record_call(agent: PipelineWorker | FlowManager, call_id: str, caller: str) -> None:
    """Call it once for each call, before the worker runs."""
    instrument(
        agent,
        service="bike-shop",
        version="1.0.0",
        conversation_id=call_id,
        lookup_keys={"app.caller_number": caller},
    )
