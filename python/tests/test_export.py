"""The exporter against a real HTTP server. It needs no framework."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF

from turnscope_agents import export, flush, instrument
from turnscope_agents.spans import new_context


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["content-length"])))
        status = self.server.status
        if status == 200:
            self.server.requests.append((self.path, self.headers["authorization"], request.resource_spans[0]))
        self.send_response(status)
        self.end_headers()
        self.server.was_asked.set()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector(monkeypatch):
    monkeypatch.setattr(export, "_senders", {})
    server = ThreadingHTTPServer(("127.0.0.1", 0), Collector)
    server.status, server.requests, server.was_asked = 200, [], threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def write(destination, name):
    destination.write(name, new_context(None), None, start=1, end=2, attributes={})


def list_names(collector):
    return [span.name for *_, spans in collector.requests for span in spans.scope_spans[0].spans]


@pytest.mark.parametrize("ending", ["", "/", "/v1/traces", "\n"])
def test_it_sends_with_the_token_and_the_agents_resource_whatever_its_sampler(collector, ending):
    provider = TracerProvider(ALWAYS_OFF, Resource({"service.name": "support", "cloud.region": "eu"}))
    write(export.connect(collector.url + ending, "secret", None, "1.4.0", provider), "turn")

    assert flush(30)
    ((path, authorization, spans),) = collector.requests
    assert (path, authorization) == ("/v1/traces", "Bearer secret")
    assert spans.scope_spans[0].scope.name == "turnscope_agents"
    resource = {each.key: each.value.string_value for each in spans.resource.attributes}
    assert resource == {"service.name": "support", "cloud.region": "eu", "service.version": "1.4.0"}


def test_it_keeps_a_bounded_queue_through_an_outage_and_says_what_it_dropped(collector, monkeypatch, caplog):
    monkeypatch.setattr(export, "MOST_QUEUED_SPANS", 5)
    # The SDK gives up on this status at once, as it does on any other after its timeout.
    collector.status = 401
    destination = export.connect(collector.url, None, None, None, TracerProvider())
    for index in range(8):
        write(destination, str(index))
    assert collector.was_asked.wait(30)
    assert not flush(0.05)

    collector.status = 200
    assert flush(30)
    assert list_names(collector) == ["0", "1", "2", "3", "4"]
    assert "3 spans have been dropped" in caplog.text


def test_it_flushes_when_the_process_exits(collector):
    program = """
from turnscope_agents import export, spans
export.BATCH_DELAY_SECS = 1000
export.connect(None, None, None, None, None).write("last", spans.new_context(None), None, start=1, end=2, attributes={})
"""
    environment = os.environ | {"TURNSCOPE_URL": collector.url, "PYTHONPATH": str(Path(export.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True, timeout=60)

    assert list_names(collector) == ["last"]


def test_it_does_not_send_to_the_agents_other_backend(collector, monkeypatch):
    monkeypatch.setattr(export, "DEFAULT_URL", collector.url)
    monkeypatch.delenv("TURNSCOPE_URL", raising=False)
    monkeypatch.setenv("TURNSCOPE_TOKEN", "secret")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"{collector.url}/vendor")
    write(export.connect(None, None, None, None, TracerProvider()), "turn")

    assert flush(30)
    assert [request[:2] for request in collector.requests] == [("/v1/traces", "Bearer secret")]


def test_an_address_without_a_scheme_is_refused():
    with pytest.raises(ValueError, match="must look like"):
        export.connect("turnscope:4318", None, None, None, TracerProvider())


def test_a_wrong_target_is_logged_and_not_raised(caplog):
    instrument("a pipeline")

    assert "expected a PipelineWorker, a FlowManager or an AgentSession, not str" in caplog.text
