"""Sends the add-on's spans, and only those, from a thread of its own."""

import atexit
import os
import re
import threading
import time
from collections import deque
from dataclasses import dataclass

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from .guard import logger, never_raises
from .spans import Destination

DEFAULT_URL = "http://localhost:4318"
BATCH_DELAY_SECS = 0.5
BATCH_SPANS = 512
MOST_QUEUED_SPANS = 16_384
# The exporter does not say why a batch failed, so one that is refused for good must not hold up the rest for ever.
RETRY_SECS = 300
WARNING_INTERVAL_SECS = 60


class Sender:
    """Unlike the SDK's batch processor, it keeps a batch through an outage, and its flush has a time limit."""

    def __init__(self, exporter: SpanExporter) -> None:
        self._exporter = exporter
        self._queue: deque[ReadableSpan] = deque()
        self._changed = threading.Condition()
        self._is_flushing = False
        self._dropped = 0
        self._warned_at = -float(WARNING_INTERVAL_SECS)
        threading.Thread(target=self._run, name="turnscope-export", daemon=True).start()

    def send(self, span: ReadableSpan) -> None:
        with self._changed:
            if len(self._queue) < MOST_QUEUED_SPANS:
                self._queue.append(span)
            else:
                self._dropped += 1

    def flush(self, timeout: float) -> bool:
        with self._changed:
            self._is_flushing = True
            self._changed.notify_all()
            return self._changed.wait_for(lambda: not self._queue, timeout)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_flushing or len(self._queue) >= BATCH_SPANS, BATCH_DELAY_SECS)
                batch = [self._queue[index] for index in range(min(BATCH_SPANS, len(self._queue)))]
            lost = 0 if not batch or self._deliver(batch) else len(batch)
            with self._changed:
                for _ in batch:
                    self._queue.popleft()
                self._dropped += lost
                self._is_flushing &= bool(self._queue)
                self._changed.notify_all()
            self._warn_of_losses()

    def _deliver(self, batch: list[ReadableSpan]) -> bool:
        deadline = time.monotonic() + RETRY_SECS
        pause = BATCH_DELAY_SECS
        while time.monotonic() < deadline:
            try:
                if self._exporter.export(batch) is SpanExportResult.SUCCESS:
                    return True
            except Exception:  # Older exporters let a connection's error through.
                logger.exception("Turnscope could not be reached.")
            self._warn_of_losses()
            time.sleep(pause)
            pause = min(2 * pause, 10)
        return False

    def _warn_of_losses(self) -> None:
        if self._dropped and time.monotonic() - self._warned_at >= WARNING_INTERVAL_SECS:
            self._warned_at = time.monotonic()
            logger.warning("%d spans have been dropped so far, because Turnscope did not take them.", self._dropped)


@dataclass(frozen=True)
class _Address:
    url: str
    token: str | None
    # A forked process has none of its parent's threads.
    process: int


_senders: dict[_Address, Sender] = {}
_senders_lock = threading.Lock()


def connect(
    url: str | None,
    token: str | None,
    service: str | None,
    version: str | None,
    provider: trace.TracerProvider | None = None,
) -> Destination:
    """All calls of a process share one sender for each address."""
    # Not OTEL_EXPORTER_OTLP_ENDPOINT: that is the agent's other backend, and these spans hold lookup keys.
    url = (url or os.getenv("TURNSCOPE_URL") or DEFAULT_URL).strip()
    token = token or os.getenv("TURNSCOPE_TOKEN")
    if not re.match(r"https?://[^/]", url):
        raise ValueError(f"the address must look like {DEFAULT_URL}")
    endpoint = url.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
    address = _Address(endpoint, token.strip() if token else None, os.getpid())
    with _senders_lock:
        if address not in _senders:
            headers = {"authorization": f"Bearer {address.token}"} if address.token else None
            _senders[address] = Sender(OTLPSpanExporter(endpoint=endpoint, headers=headers))
        return Destination(_senders[address].send, _resource(service, version, provider or trace.get_tracer_provider()))


def _resource(service: str | None, version: str | None, provider: trace.TracerProvider) -> Resource:
    existing = provider.resource if isinstance(provider, TracerProvider) else Resource.create()
    named = {"service.name": service, "service.version": version}
    return existing.merge(Resource({key: str(value) for key, value in named.items() if value}))


def flush(timeout: float = 5) -> bool:
    """Wait up to `timeout` seconds for the finished spans to be sent, and say whether they were. It blocks."""
    deadline = time.monotonic() + timeout
    senders = [sender for address, sender in list(_senders.items()) if address.process == os.getpid()]
    results = [sender.flush(max(0, deadline - time.monotonic())) for sender in senders]
    return all(results)


@atexit.register
@never_raises
def _flush_at_exit() -> None:
    if not flush():
        logger.warning("The process ended with spans that Turnscope had not taken.")
