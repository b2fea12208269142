"""Gives each speech and tool of a session to a turn, and finishes a turn when nothing more will be said for it.

One turn may have several speeches: a discarded preemptive one, a filler, the answer, a new agent's first words.
"""

import math
import time
from contextvars import ContextVar
from dataclasses import dataclass, field

from livekit.agents.voice import SpeechHandle
from livekit.agents.voice.events import ToolCallEnded, ToolCallStarted, ToolCallUpdated

from ..call import MOST_OPEN_TURNS, SETTLE_SECS, Call
from ..convention import Attribute, Span
from ..guard import never_raises
from ..request import Request
from ..spans import Attributes
from ..turn import Turn

# Code that awaits one speech and then starts another does so at once.
FOLLOW_ON_SECS = 0.25
# Speech that starts later than this after a reply came to nothing is an idle prompt, and not an apology.
APOLOGY_SECS = 5


@dataclass(eq=False)
class Answer:
    turn: Turn
    active_at: float
    speeches: list["Speech"] = field(default_factory=list)
    tools: set[Request] = field(default_factory=set)
    is_in_hook: bool = False
    is_handing_off: bool = False
    #: The agent chose to say nothing.
    is_declined: bool = False
    was_interrupted: bool = False
    #: The caller's next utterance, which ended their wait for this one.
    follower: Turn | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self.speeches or self.tools or self.is_in_hook)

    @property
    def is_owed(self) -> bool:
        is_silent = self.turn.first_audio_at is None and not self.is_declined
        return self.turn.committed_at is not None and (is_silent or self.has_broken_off)

    @property
    def has_broken_off(self) -> bool:
        awaited = [request for request in self.turn.requests if not request.attributes.get(Attribute.BACKGROUND)]
        last = {request.name: request for request in awaited}
        return any(name in last and last[name].has_failed for name in (Span.LLM, Span.TTS))

    def takes_more(self, now: float) -> bool:
        is_early = bool(self.turn.speech) and self.turn.committed_at is None
        is_patient = self.is_owed or self.is_handing_off or is_early
        return self.is_busy or now - self.active_at < (APOLOGY_SECS if is_patient else FOLLOW_ON_SECS)


@dataclass(eq=False)
class Speech:
    handle: SpeechHandle
    answer: Answer
    requests: list[Request] = field(default_factory=list)


# LiveKit announces a speech just before it starts the speech's tasks, which so inherit this.
_current_speech: ContextVar[Speech | None] = ContextVar("turnscope_speech", default=None)


class Answers:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._open: list[Answer] = []
        self._tools: dict[str, Request] = {}
        self._between_turns: list[Request] = []

    @property
    def latest(self) -> Answer | None:
        return self._open[-1] if self._open else None

    def take_up(self, turn: Turn, now: float) -> Answer:
        answer = next((answer for answer in self._open if answer.turn is turn), None)
        if answer is None:
            answer = Answer(turn, now)
            self._open = [*self._open[-MOST_OPEN_TURNS:], answer]
        answer.active_at = now
        return answer

    def note_utterance(self, turn: Turn) -> None:
        for answer in self._open:
            if answer.turn is not turn and (answer.follower is None or answer.follower.is_noise):
                answer.follower = turn

    def add_speech(self, handle: SpeechHandle, answer: Answer) -> None:
        speech = Speech(handle, answer)
        answer.speeches.append(speech)
        answer.is_handing_off = False
        _current_speech.set(speech)
        handle.add_done_callback(lambda _: self._end_speech(speech))

    def find_speaker(self, handle: SpeechHandle | None) -> Answer | None:
        owners = (answer for answer in self._open if any(speech.handle is handle for speech in answer.speeches))
        return next(owners, None)

    def find_unasked(self, now: float, *, is_caller_away: bool = False) -> Answer:
        """The turn of a speech that the agent's own code started."""
        latest, heard = self.latest, self._call.heard
        if latest and latest.is_busy:
            return latest
        if not is_caller_away:
            if heard and _awaits_commit(heard, now):
                return self.take_up(heard, now)
            if latest and latest.takes_more(now):
                return latest
        return self.take_up(self._call.agent_turn(now), now)

    def find_current(self) -> Answer | None:
        """The one that the running task works for."""
        speech = _current_speech.get()
        return (
            speech.answer
            if speech and speech in speech.answer.speeches and speech.answer in self._open
            else self.latest
        )

    def open_request(self, stage: str, at: float, attributes: Attributes) -> Request | None:
        if (answer := self.find_current()) is None:
            if turn := self._call.answering:
                self._between_turns.append(Request(stage, turn.context, at, attributes))
            return self._between_turns[-1] if turn else None
        request = answer.turn.request(stage, at, attributes)
        if (speech := _current_speech.get()) and speech in answer.speeches:
            speech.requests.append(request)
        return request

    def update_tool(self, update: object, now: float) -> None:
        if isinstance(update, ToolCallStarted) and (answer := self.find_current()):
            call = update.function_call
            self._tools[call.call_id] = answer.turn.request(Span.TOOL, now, {Attribute.TOOL_NAME: call.name})
            answer.tools.add(self._tools[call.call_id])
        elif isinstance(update, ToolCallUpdated | ToolCallEnded) and (tool := self._tools.pop(update.call_id, None)):
            # With its first update a tool lets the answer go on, and works in the background.
            if isinstance(update, ToolCallEnded) and update.status == "error":
                tool.fail(now, "tool_error")
            elif isinstance(update, ToolCallEnded) and update.status == "cancelled":
                tool.cancel(now)
            self._end_tool(tool, now)

    def hand_off(self, now: float) -> None:
        """A tool that awaits an `AgentTask` lasts for all of that agent's turns, and holds up none of them."""
        while self._tools:
            self._end_tool(self._tools.popitem()[1], now)
        if (latest := self.latest) and latest.takes_more(now):
            latest.is_handing_off, latest.active_at = True, now

    def advance(self, now: float, playing: Turn | None, current: SpeechHandle | None) -> None:
        self._charge_between_turns(now - SETTLE_SECS)
        for answer in list(self._open):
            if answer.turn is playing or answer is self.find_speaker(current):
                continue
            # A preemptive speech comes before its turn is committed, and may be for a mere pause.
            later = self._open[self._open.index(answer) + 1 :]
            is_superseded = any(other.turn.committed_at or not other.turn.speech for other in later)
            if is_superseded or answer.turn.finished_at or not (answer.takes_more(now) or answer.is_owed):
                self._finish(answer, now)

    def close(self, now: float) -> None:
        for answer in list(self._open):
            self._finish(answer, now)
        self._charge_between_turns(math.inf)

    def _charge_between_turns(self, ended_before: float) -> None:
        for request in list(self._between_turns):
            if request.ended_at is not None and request.ended_at < ended_before:
                self._between_turns.remove(request)
                self._call.background_request(request.name, request.started_at, request.attributes)

    def _finish(self, answer: Answer, now: float) -> None:
        self._open.remove(answer)
        turn = answer.turn
        if turn.committed_at is None and turn.speech and turn.first_audio_at is None:
            return  # The call still waits for its commit.
        if answer.is_declined and turn.first_audio_at is None:
            turn.attributes[Attribute.NO_REPLY] = True
        is_cut = answer.was_interrupted or any(speech.handle.interrupted for speech in answer.speeches)
        is_stalled = is_cut or answer.has_broken_off
        if answer.follower and not answer.follower.is_noise:
            now = min(now, answer.follower.started_at)
        if turn.last_audio_at is not None:
            if not (answer.is_busy or answer.has_broken_off):
                now = min(now, answer.active_at)
            is_stalled &= now - turn.last_audio_at > FOLLOW_ON_SECS
            now = now if is_stalled else turn.last_audio_at
        turn.finish(now, stalled=is_stalled)

    def _end_tool(self, tool: Request, now: float) -> None:
        tool.end(now)
        for answer in self._open:
            if tool in answer.tools:
                answer.tools.remove(tool)
                answer.active_at = now

    @never_raises
    def _end_speech(self, speech: Speech) -> None:
        answer = speech.answer
        answer.speeches.remove(speech)
        answer.active_at = time.time()
        if speech.handle.scheduled:
            answer.was_interrupted = speech.handle.interrupted
            return
        # A preemptive generation that was thrown away is paid for, and is no part of the answer.
        for request in speech.requests:
            request.attributes |= {Attribute.BACKGROUND: True, Attribute.CANCELLED: True}


def _awaits_commit(turn: Turn, now: float) -> bool:
    if turn.committed_at is not None or turn.finished_at is not None or turn.is_noise or turn.overlaps:
        return False
    last_activity = max([turn.speech_ended_at or 0, *(request.ended_at or 0 for request in turn.requests)])
    return turn.speech_ended_at is not None and now - last_activity < APOLOGY_SECS
