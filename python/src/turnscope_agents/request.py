"""One attempt at a provider, or one run of a tool."""

from opentelemetry.trace import SpanContext

from .convention import Attribute, Event
from .spans import Attributes, Destination, new_context


class Request:
    """The first of each moment counts. Attributes may be set until it is written, a little after its turn."""

    def __init__(self, name: str, turn: SpanContext, at: float, attributes: Attributes) -> None:
        self.name = name
        self.attributes = attributes
        self.started_at = at
        self.first_chunk_at: float | None = None
        self.ready_at: float | None = None
        self.ended_at: float | None = None
        self._turn = turn
        self._context = new_context(turn)

    @property
    def traceparent(self) -> str:
        return f"00-{self._context.trace_id:032x}-{self._context.span_id:016x}-01"

    @property
    def is_open(self) -> bool:
        return self.ended_at is None

    @property
    def has_failed(self) -> bool:
        return Attribute.ERROR_TYPE in self.attributes

    def first_chunk(self, at: float) -> None:
        if self.first_chunk_at is None:
            self.first_chunk_at = at

    def ready(self, at: float) -> None:
        """The first output that the next stage can use."""
        if self.ready_at is None:
            self.ready_at = at

    def end(self, at: float) -> None:
        if self.is_open:
            self.ended_at = at

    def cancel(self, at: float) -> None:
        if self.is_open:
            self.attributes[Attribute.CANCELLED] = True
            self.end(at)

    def fail(self, at: float, error_type: str) -> None:
        """Give a class name or a status code, never a message: that may quote the caller."""
        self.attributes.setdefault(Attribute.ERROR_TYPE, error_type)
        self.end(at)

    def add_usage(self, key: str, amount: float | None) -> None:
        if amount is not None:
            earlier = self.attributes.get(key)
            self.attributes[key] = amount + (earlier if isinstance(earlier, int | float) else 0)

    def write(self, destination: Destination) -> None:
        destination.write(
            self.name,
            self._context,
            self._turn,
            start=self.started_at,
            end=self.ended_at or self.started_at,
            attributes=self.attributes,
            events=[(Event.FIRST_CHUNK, self.first_chunk_at), (Event.OUTPUT_READY, self.ready_at)],
            failed=self.has_failed,
        )
