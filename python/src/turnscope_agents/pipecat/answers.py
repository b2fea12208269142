"""Decides which turn the agent is working on, and when it is done. No frame of Pipecat's says either."""

from collections.abc import Callable

from ..call import Call
from ..convention import Attribute, Span
from ..turn import Turn

# Time for the next step to begin: a request after a tool's result, a fallback, a filler's answer.
HANDOVER_SECS = 1
# The same where more is owed, and a processor of the agent's own may be working on it.
OWED_HANDOVER_SECS = 30
# The transport holds back the end of a broken answer until the synthesiser gives up on it, after 3 s.
HELD_AUDIO_SECS = 4


class Answers:
    def __init__(self, call: Call, get_node: Callable[[], str | None]) -> None:
        self.before_finish: Callable[[Turn], None] = lambda _: None
        #: Until when the audio that was written will play.
        self.playing_until = 0.0
        #: Audio that has reached the transport, and has not been written.
        self.unwritten_secs = 0.0
        #: The model, or a tool's result, asked for nothing to be said. A later request withdraws that.
        self.is_silence_meant = False
        self._call = call
        self._get_node = get_node

    @property
    def current(self) -> Turn | None:
        turn = self._call.answering
        return turn if turn and turn.finished_at is None else None

    @property
    def has_unwritten_audio(self) -> bool:
        # Less is what resampling leaves over.
        return self.unwritten_secs > 0.02

    def begin(self, at: float) -> Turn:
        """The agent has taken up what the user said."""
        if self.current is None or self.playing_until <= at:
            self.finish(at)
        else:
            # An answer that was not interrupted plays on, and the new one queues behind it.
            self.before_finish(self.current)
        self._prepare()
        return self._call.committed(at)

    def begin_unasked(self, at: float) -> Turn:
        self._prepare()
        return self._call.agent_turn(at)

    def finish(self, at: float) -> None:
        if (turn := self.current) is None:
            return
        self.before_finish(turn)
        if self.is_silence_meant and turn.first_audio_at is None and not turn.has_failed:
            turn.attributes[Attribute.NO_REPLY] = True
        turn.finish(at, stalled=self.playing_until < at and is_unfinished(turn))

    def tick(self, now: float) -> None:
        turn = self.current
        if turn is None or any(request.is_open for request in turn.requests if request.name != Span.ASR):
            return
        ends = [request.ended_at or 0 for request in turn.requests]
        busy_until = max(turn.committed_at or turn.started_at, self.playing_until, *ends)
        if now - busy_until >= self._choose_patience(turn):
            self.finish(now)

    def _choose_patience(self, turn: Turn) -> float:
        last = turn.requests[-1] if turn.requests else None
        if turn.first_audio_at is None and not self.is_silence_meant and not (last and last.has_failed):
            return OWED_HANDOVER_SECS
        return HELD_AUDIO_SECS if self.has_unwritten_audio else HANDOVER_SECS

    def _prepare(self) -> None:
        self.is_silence_meant = False
        self._call.dimensions[Attribute.FLOW_NODE] = self._get_node()


def is_unfinished(turn: Turn) -> bool:
    """Whether the rest of the answer was still being made, or could not be."""
    awaited = [each for each in turn.requests if each.name != Span.ASR and Attribute.BACKGROUND not in each.attributes]
    if not awaited:
        return False
    last = awaited[-1]
    return last.has_failed or Attribute.CANCELLED in last.attributes or any(each.is_open for each in awaited)
