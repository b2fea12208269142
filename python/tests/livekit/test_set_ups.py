"""How the add-on joins an agent, and that it keeps out of its way."""

import asyncio
from types import SimpleNamespace

import pytest
from harness import Line, in_virtual_time, near
from livekit.agents.telemetry import set_tracer_provider
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ALWAYS_ON
from opentelemetry.trace import NoOpTracerProvider
from plugins import Llm, Reply, Stt, Tts

from turnscope_agents.livekit import add_traceparent
from turnscope_agents.turn import Turn


@pytest.fixture(autouse=True)
def reset_tracing():
    yield
    set_tracer_provider(NoOpTracerProvider())


def trace_to_backend(sampler):
    backend = InMemorySpanExporter()
    provider = TracerProvider(sampler, Resource({"service.name": "shop"}))
    provider.add_span_processor(SimpleSpanProcessor(backend))
    set_tracer_provider(provider)
    return backend


@pytest.mark.parametrize("is_late", [False, True], ids=["before start", "after start"])
@in_virtual_time
async def test_it_joins_the_agents_trace_and_leaves_its_backend_alone(is_late):
    backend = trace_to_backend(ALWAYS_ON)
    async with Line(is_late=is_late) as line:
        _, end = await line.ask()

    (turn,) = line.turns
    assert turn.moments("user.speech_end", "agent.first_audio") == near([end, line.speaker.heard[0][0]])
    assert turn.times("asr") + turn.times("llm") + turn.times("tts") == near([0.2] * 3)
    (session,) = (span for span in backend.get_finished_spans() if span.name == "agent_session")
    assert {span.context.trace_id for span in line.spans} == {session.context.trace_id}
    assert {span.resource.attributes["service.name"] for span in line.spans} == {"shop"}
    assert {span.instrumentation_scope.name for span in line.spans} == {"turnscope_agents"}
    assert {span.instrumentation_scope.name for span in backend.get_finished_spans()} == {"livekit-agents"}


@in_virtual_time
async def test_a_call_that_the_agents_sampler_drops_is_whole_and_stays_dropped():
    backend = trace_to_backend(ALWAYS_OFF)
    async with Line() as line:
        await line.ask()

    assert line.turns[0].times("llm") == near([0.2])
    assert backend.get_finished_spans() == ()


@in_virtual_time
async def test_sessions_that_share_providers_keep_their_own_requests():
    shared = {"stt": Stt(Reply(0.9), Reply(0.2)), "llm": Llm(Reply(1.5), Reply(0.3)), "tts": Tts()}
    async with Line(**shared) as first, Line(**shared) as second:
        asking = asyncio.create_task(first.ask(wait=7))
        await asyncio.sleep(0.1)
        await second.ask(wait=7)
        await asking

    times = [turn.times("asr") + turn.times("llm") + turn.times("tts") for turn in first.turns + second.turns]
    assert times == [near([0.9, 0.3, 0.2]), near([0.2, 1.5, 0.2])]
    assert first.spans[0].context.trace_id != second.spans[0].context.trace_id


@in_virtual_time
async def test_each_attempt_sends_its_own_traceparent():
    headers = []

    async def send():
        request = SimpleNamespace(headers={})
        await add_traceparent(request)
        headers.append(request.headers["traceparent"])

    async with Line(llm=Llm(Reply(fails=True), Reply(), on_request=send)) as line:
        await line.ask()

    contexts = [request.span.context for request in line.find("llm")]
    assert headers == [f"00-{context.trace_id:032x}-{context.span_id:016x}-01" for context in contexts]
    assert len(set(headers)) == 2


@in_virtual_time
async def test_a_fault_in_the_add_on_does_not_reach_the_call(monkeypatch, caplog):
    def fail(*_):
        raise TypeError

    for name in ("request", "audio", "audio_paused", "transcribed", "finish"):
        monkeypatch.setattr(Turn, name, fail)
    async with Line() as line:
        await line.ask()
        await line.ask()

    assert [end - start for start, end in line.speaker.heard] == near([1, 1])
    assert {record.name for record in caplog.records if record.levelname == "ERROR"} == {"turnscope_agents"}
    caplog.clear()


@in_virtual_time
async def test_a_second_instrument_is_refused(caplog):
    async with Line() as line:
        line.instrument()
        await line.ask()

    assert len(line.turns) == 1
    assert "already instrumented" in caplog.text
    caplog.clear()
