"""Divides a call's events into turns, and decides when each is written. Times are seconds since the epoch."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from uuid import uuid4

from opentelemetry import trace
from opentelemetry.trace import SpanContext

from .convention import TAG_PREFIX, Attribute, Span
from .guard import never_raises
from .request import Request
from .spans import Attributes, Destination, new_context
from .turn import MOST_INTERVALS, Overlap, Sound, Turn

TICK_SECS = 0.05
# Usage and errors are reported a moment after the request that they belong to.
SETTLE_SECS = 0.3
FIRST_WAITING_SECS = 2
LONGEST_WAITING_INTERVAL_SECS = 60
# Both frameworks' turn detectors give up after 3 s. A caller who was silent for longer was waiting, not pausing.
LONGEST_PAUSE_SECS = 3
# The same, after a sound that the agent talked through or that the recogniser failed on.
SHORT_PAUSE_SECS = 1
LATE_TRANSCRIPT_SECS = 10
MOST_OPEN_TURNS = 32


@dataclass
class _OpenTurn:
    turn: Turn
    is_written: bool = False
    #: When the last `voice.waiting` was sent, unless the answer has been reported since.
    waiting_at: float | None = None


class Call:
    """Use it from the call's event loop only."""

    def __init__(
        self,
        destination: Destination,
        *,
        framework: str,
        conversation_id: str | None,
        lookup_keys: Mapping[str, object],
        tags: Mapping[str, object],
    ) -> None:
        #: An adapter may fill in the framework's own id before `start`.
        self.conversation_id = conversation_id
        #: Copied to each new turn, and again when it is committed: transport, architecture, agent and node.
        self.dimensions: Attributes = {}
        #: The user's latest turn, and the latest that the agent took up. They are often the same.
        self.heard: Turn | None = None
        self.answering: Turn | None = None
        #: Runs with the time, before each check of what is due.
        self.on_tick: Callable[[float], None] | None = None
        self._destination = destination
        self._framework = framework
        self._tags = {f"{TAG_PREFIX}{name}": str(value) for name, value in tags.items() if value is not None}
        # As text, because the server keeps a number that it was not told to hash.
        self._lookup_keys = {str(name): str(value) for name, value in lookup_keys.items() if value is not None}
        self._parent = _valid(trace.get_current_span().get_span_context())
        self._context = new_context(self._parent)
        self._started_at: float | None = None
        self._has_ended = False
        self._open: list[_OpenTurn] = []
        self._turn_count = 0
        self._timer: asyncio.TimerHandle | None = None

    def start(self, at: float, parent: SpanContext | None = None) -> None:
        """Call it before any other event. `parent` is the framework's span for the call, if it has one."""
        if self._started_at is not None:
            return
        self._started_at = at
        self._parent = _valid(parent) or self._parent
        self._context = new_context(self._parent)
        self.conversation_id = self.conversation_id or uuid4().hex
        attributes = self._identity() | self._lookup_keys
        context = new_context(self._context)
        self._destination.write(Span.CALL_START, context, self._context, start=at, end=at, attributes=attributes)
        self._schedule_tick()

    def speech_started(self, at: float) -> Turn:
        """`at` is the first sample of the sound. It continues the user's turn after a pause, or opens one."""
        self.speech_ended(at)
        turn = self.heard
        if turn is None or not _continues(turn, at):
            if turn is not None and turn.committed_at is None:
                _give_up(turn, at)
            turn = self.heard = self._open_turn(at)
        sound = Sound(max(at, turn.speech_ended_at or at))
        if len(turn.speech) >= MOST_INTERVALS:
            del turn.speech[1]
        turn.speech.append(sound)
        if answer := self._playing_at(at):
            turn.overlaps.append(Overlap(answer, sound))
        return turn

    def speech_ended(self, at: float, pauses: list[float] | None = None) -> None:
        """`at` is the last sample of the sound, not the detector's decision."""
        if self.heard and self.heard.speech and (sound := self.heard.speech[-1]).end is None:
            sound.end = max(at, sound.start)
            sound.pauses = pauses

    def key_pressed(self, at: float) -> Turn:
        """The wait for an answer counts from the last key."""
        turn = self.speech_started(at)
        self.speech_ended(at)
        turn.attributes[Attribute.INPUT] = "dtmf"
        return turn

    def committed(self, at: float) -> Turn:
        """The agent decided to answer. If no speech was reported, the turn has no end of speech, and no latency."""
        turn = self.heard
        if turn is None or turn.finished_at is not None or turn.committed_at is not None:
            turn = self.heard = self._open_turn(at)
        turn.committed_at = at
        turn.attributes |= self.dimensions
        self.answering = turn
        return turn

    def agent_turn(self, at: float) -> Turn:
        """The agent speaks unasked: a greeting or an idle prompt."""
        self.answering = self._open_turn(at)
        return self.answering

    def background_request(self, name: str, at: float, attributes: Attributes) -> None:
        """Usage or an error that belongs to no request. It goes to the latest turn, even one that is written."""
        if turn := self.answering or self.heard:
            request = Request(name, turn.context, at, attributes | {Attribute.BACKGROUND: True})
            request.write(self._destination)

    def interruption_detected(self, at: float) -> None:
        if (overlap := self._last_overlap(at)) and overlap.detected_at is None:
            overlap.detected_at = at

    def audio_stopped(self, at: float) -> None:
        """The answer was cut or held because of the user's sound. `at` is its last audible sample."""
        if (overlap := self._last_overlap(at)) and overlap.stopped_at is None:
            overlap.stopped_at = max(at, overlap.sound.start)
            overlap.answer.audio_paused()

    def end(self, at: float, reason: str | None = None) -> None:
        if self._started_at is None or self._has_ended:
            return
        self._has_ended = True
        if self._timer:
            self._timer.cancel()
        while self._open:
            self._close(self._open.pop(0), at)
        attributes = self._identity() | {Attribute.END_REASON: reason}
        self._destination.write(
            Span.CONVERSATION, self._context, self._parent, start=self._started_at, end=at, attributes=attributes
        )

    def advance(self, now: float) -> None:
        """Writes what is due. The call's own timer does this."""
        for entry in list(self._open):
            turn = entry.turn
            if turn.finished_at is None:
                self._watch(entry, now)
            elif not entry.is_written and now - turn.finished_at >= _settling_time(turn):
                turn.write(self._destination, now)
                entry.is_written = True
            if entry.is_written:
                turn.write_requests(self._destination, now - SETTLE_SECS)
                if not turn.has_unwritten_requests:
                    self._open.remove(entry)

    def _watch(self, entry: _OpenTurn, now: float) -> None:
        turn = entry.turn
        if turn.first_audio_at is not None:
            if entry.waiting_at is not None:
                turn.write_waiting(self._destination, now)
                entry.waiting_at = None
            return
        since = turn.speech_ended_at if turn.speech else turn.committed_at
        if since is None:
            return
        if turn.is_noise or _was_talked_through(turn):
            # An agent may still take up such a sound once its own answer is over.
            answers = [overlap.answer.last_audio_at or since for overlap in turn.overlaps if not turn.is_noise]
            if now - max([since, *answers]) >= LONGEST_PAUSE_SECS:
                _give_up(turn, now)
            return
        waited = max(0, (entry.waiting_at or since) - since)
        if now - since >= max(FIRST_WAITING_SECS, waited + min(waited, LONGEST_WAITING_INTERVAL_SECS)):
            entry.waiting_at = now
            turn.write_requests(self._destination, now - SETTLE_SECS)
            turn.write_waiting(self._destination, now)

    def _schedule_tick(self) -> None:
        loop = asyncio.get_running_loop()
        due = loop.time() + TICK_SECS
        self._timer = loop.call_at(due, self._tick, loop, due)

    @never_raises
    def _tick(self, loop: asyncio.AbstractEventLoop, due: float) -> None:
        lag = loop.time() - due
        self._schedule_tick()
        for entry in self._open:
            if entry.turn.finished_at is None:
                entry.turn.note_lag(Attribute.LOOP_LAG_MS, lag)
        now = time.time()
        if self.on_tick:
            self.on_tick(now)
        self.advance(now)

    def _open_turn(self, at: float) -> Turn:
        self.start(at)
        turn = Turn(self._context, at, self._identity() | self.dimensions | {Attribute.TURN_INDEX: self._turn_count})
        self._turn_count += 1
        self._open.append(_OpenTurn(turn))
        if len(self._open) > MOST_OPEN_TURNS:
            self._close(self._open.pop(0), at)
        return turn

    def _close(self, entry: _OpenTurn, at: float) -> None:
        turn = entry.turn
        for request in turn.requests:
            request.cancel(at)
        if not entry.is_written:
            _give_up(turn, at)
            turn.write(self._destination, at)
        turn.write_requests(self._destination, math.inf)

    def _playing_at(self, at: float) -> Turn | None:
        for turn in (entry.turn for entry in reversed(self._open)):
            first, last = turn.first_audio_at, turn.last_audio_at
            if first is not None and last is not None and first <= at and (turn.is_playing or at < last):
                return turn
        return None

    def _last_overlap(self, at: float) -> Overlap | None:
        """The sound that can have caused what the agent did at `at`."""
        overlap = self.heard.overlaps[-1] if self.heard and self.heard.overlaps else None
        return overlap if overlap and at - (overlap.sound.end or at) < LONGEST_PAUSE_SECS else None

    def _identity(self) -> Attributes:
        return {Attribute.CONVERSATION_ID: self.conversation_id, Attribute.FRAMEWORK: self._framework, **self._tags}


def _valid(context: SpanContext | None) -> SpanContext | None:
    return context if context and context.is_valid else None


def _settling_time(turn: Turn) -> float:
    return LATE_TRANSCRIPT_SECS if turn.is_recognising else SETTLE_SECS


def _was_talked_through(turn: Turn) -> bool:
    went_on = all(overlap.stopped_at is None or overlap.answer.is_playing for overlap in turn.overlaps)
    return turn.committed_at is None and bool(turn.overlaps) and went_on


def _continues(turn: Turn, at: float) -> bool:
    if turn.committed_at is not None or turn.finished_at is not None or turn.is_noise:
        return False
    longest = SHORT_PAUSE_SECS if turn.has_failed or _was_talked_through(turn) else LONGEST_PAUSE_SECS
    return at - (turn.speech_ended_at or at) < longest


def _give_up(turn: Turn, at: float) -> None:
    if turn.finished_at is None and _was_talked_through(turn):
        turn.attributes[Attribute.NO_REPLY] = True
    turn.finish(at)
