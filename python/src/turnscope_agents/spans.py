"""Writes finished spans. They are built whole, because their times are known only afterwards.

No tracer is involved, so the sampler and the limits of the agent's own tracing cannot drop a turn.
"""

import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags

from .convention import SCOPE

Value = str | bool | int | float
Attributes = dict[str, Value | None]
Moment = tuple[str, float | None]

_SCOPE = InstrumentationScope(SCOPE)


def new_context(parent: SpanContext | None) -> SpanContext:
    # Not `random`, whose seed an agent may fix.
    trace_id = parent.trace_id if parent else secrets.randbits(128) or 1
    return SpanContext(trace_id, secrets.randbits(64) or 1, is_remote=False, trace_flags=TraceFlags(TraceFlags.SAMPLED))


@dataclass(frozen=True)
class Destination:
    send: Callable[[ReadableSpan], None]
    resource: Resource

    def write(
        self,
        name: str,
        context: SpanContext,
        parent: SpanContext | None,
        *,
        start: float,
        end: float,
        attributes: Mapping[str, Value | None],
        events: Iterable[Moment] = (),
        failed: bool = False,
    ) -> None:
        """Times are seconds since the epoch. An attribute or event without a value is left out."""
        self.send(
            ReadableSpan(
                name,
                context,
                parent,
                self.resource,
                {key: value for key, value in attributes.items() if value is not None},
                [Event(event, timestamp=_nanoseconds(at)) for event, at in events if at is not None],
                status=Status(StatusCode.ERROR if failed else StatusCode.UNSET),
                start_time=_nanoseconds(start),
                end_time=_nanoseconds(max(start, end)),
                instrumentation_scope=_SCOPE,
            )
        )


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1e6) * 1000
