import asyncio

from agent import Agent, in_virtual_time, near
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pipecat.flows import NO_RESPONSE, FlowManager
from pipecat.frames.frames import LLMTextFrame, TTSSpeakFrame
from pipecat.pipeline.parallel_pipeline import ParallelPipeline
from pipecat.processors.filters.function_filter import FunctionFilter
from vendor import SECRET, Reply, Vendor


async def book(flow_manager, word: str):
    """Says a filler, and takes its time."""
    await flow_manager.worker.queue_frame(TTSSpeakFrame("One moment"))
    await asyncio.sleep(6)
    return "booked", None


async def transfer(flow_manager, word: str):
    """Moves to another node."""
    return None, build_node("billing")


async def hold(flow_manager, word: str):
    """Says nothing."""
    return "held", NO_RESPONSE


def build_node(name):
    return {
        "name": name,
        "task_messages": [{"role": "developer", "content": name}],
        "functions": [book, transfer, hold],
    }


@in_virtual_time
async def test_flows_give_nodes_tools_and_fillers():
    replies = [Reply(), Reply(tool="book"), Reply(), Reply(tool="transfer"), Reply(), Reply(tool="hold")]
    agent = Agent(Vendor(llm=replies))
    flows = FlowManager(llm=agent.llm, context_aggregator=agent.aggregators, worker=agent.worker)
    async with agent.call(flows) as phone:
        await flows.initialize(build_node("reception"))
        await asyncio.sleep(3)
        ends = [await agent.ask(wait=11), await agent.ask(), await agent.ask()]

    _, booked, transferred, held = agent.turns
    assert [turn.attributes["voice.flow.node"] for turn in agent.turns] == ["reception"] * 3 + ["billing"]
    tools = [tool.attributes["gen_ai.tool.name"] for turn in agent.turns for tool in turn.children("tool")]
    assert tools == ["book", "transfer", "hold"]
    assert booked.times("tool") == near([6])
    _, filler, answer, billing = phone.heard
    assert [booked.latency, transferred.latency] == near([filler[0] - ends[0], billing[0] - ends[1]])
    assert booked.moments("agent.audio_paused") + booked.moments("agent.audio_resumed") == near([filler[1], answer[0]])
    assert held.attributes["voice.turn.no_reply"] is True
    assert SECRET not in "".join(span.to_json() for span in agent.spans)


@in_virtual_time
async def test_a_tool_that_raises_fails_alone():
    agent = Agent(Vendor(llm=[Reply(tool="look_up")]))

    async def look_up(params):
        raise KeyError(SECRET)

    agent.llm.register_function("look_up", look_up)
    async with agent.call():
        await agent.ask()

    (turn,) = agent.turns
    assert [request.error for request in turn.children("tool") + turn.children("llm")] == ["KeyError", None, None]
    assert SECRET not in "".join(span.to_json() for span in agent.spans)


@in_virtual_time
async def test_a_classifier_beside_the_answer_is_in_the_background():
    async def is_not_text(frame):
        return not isinstance(frame, LLMTextFrame)

    vendor = Vendor(classifier=[Reply(0.1)], llm=[Reply(0.6)])
    agent = Agent(vendor, llm=ParallelPipeline([vendor.llm("classifier"), FunctionFilter(is_not_text)], [vendor.llm()]))
    async with agent.call():
        await agent.ask()

    requests = [request.attributes for request in agent.turns[0].children("llm")]
    marks = {request["gen_ai.request.model"]: request.get("voice.background") for request in requests}
    assert marks == {"classifier": True, "llm": None}


@in_virtual_time
async def test_the_engine_is_sent_the_requests_traceparent_beside_the_agents_own_headers():
    vendor, extra = Vendor(), {"extra_headers": {"x-team": "support"}}
    agent = Agent(vendor, llm=vendor.llm(extra=extra))
    async with agent.call():
        await agent.ask()

    context = agent.turns[0].children("llm")[0].span.context
    (headers,) = vendor.headers["llm"]
    assert headers["traceparent"] == f"00-{context.trace_id:032x}-{context.span_id:016x}-01"
    assert headers["x-team"] == "support"
    assert agent.llm.settings.extra == extra == {"extra_headers": {"x-team": "support"}}


@in_virtual_time
async def test_it_joins_pipecats_own_trace_and_names_the_call_at_once():
    provider, backend = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(backend))
    trace.set_tracer_provider(provider)
    agent = Agent(worker={"enable_tracing": True, "conversation_id": "call-7"})
    async with agent.call(lookup_keys={"app.caller_number": 15555550142}, tags={"plan": "gold"}):
        (start,) = agent.spans
        await agent.ask()

    assert dict(start.attributes) == {
        "gen_ai.conversation.id": "call-7",
        "voice.framework": "pipecat",
        "voice.tag.plan": "gold",
        "app.caller_number": "15555550142",
    }
    own = {span.name: span for span in backend.get_finished_spans()}
    assert {span.context.trace_id for span in agent.spans} == {own["llm"].context.trace_id}
    assert (agent.spans[-1].name, agent.spans[-1].parent.span_id) == (
        "voice.conversation",
        own["conversation"].context.span_id,
    )
