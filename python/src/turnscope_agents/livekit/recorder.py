"""Turns the events of one `AgentSession` into those of a call."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from livekit import rtc
from livekit.agents import (
    AgentSession,
    AgentStateChangedEvent,
    CloseEvent,
    ConversationItemAddedEvent,
    FunctionToolsExecutedEvent,
    SpeechCreatedEvent,
    UserInputTranscribedEvent,
    UserStateChangedEvent,
    get_job_context,
    llm,
)
from livekit.agents.utils import is_given
from livekit.agents.voice.events import EventTypes, ToolExecutionUpdatedEvent
from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan

from ..call import Call
from ..convention import Attribute
from ..export import flush
from ..guard import never_raises
from ..turn import Overlap, Turn
from .answers import Answer, Answers
from .hearing import Hearing
from .playout import Playout
from .realtime import Realtime
from .recognition import Recognition
from .requests import Requests
from .tracing import current_listener, join_tracing, read_text

# Audio that stops this soon after a transcript or a commit was stopped by it.
INTERRUPTION_SECS = 0.25
# Between events. At every tick it would be a quarter of the add-on's work.
WATCH_SECS = 0.5


class Recorder:
    def __init__(self, session: AgentSession[Any], call: Call) -> None:
        self._session = session
        self._call = call
        self._answers = Answers(call)
        self._hearing = Hearing(call, session.input)
        self._playout = Playout(self._find_speaking_turn, self._find_interruption)
        self._realtime = Realtime(call, self._on_server_stop)
        self._recognition = Recognition(call, session.conn_options.stt_conn_options, self._is_foreign)
        self._requests = Requests(self._answers.open_request)
        self._listeners: dict[EventTypes, Callable[[Any], None]] = {}
        self._room: rtc.Room | None = None
        self._has_ended = False
        self._understood_at = 0.0
        self._watched_at = 0.0
        self._in_hook: Answer | None = None

    def attach(self) -> None:
        self._call.on_tick = self._tick
        self._listen("user_state_changed", self._on_user_state)
        self._listen("agent_state_changed", self._on_agent_state)
        self._listen("user_input_transcribed", self._on_transcript)
        self._listen("speech_created", self._on_speech)
        self._listen("conversation_item_added", self._on_item)
        self._listen("tool_execution_updated", self._on_tool)
        self._listen("function_tools_executed", self._on_tools_done)
        self._listen("close", self._on_close)
        if job := get_job_context(required=False):
            self._call.conversation_id = self._call.conversation_id or job.job.room.sid or job.job.id
            # A job's process ends without running exit handlers.
            job.add_shutdown_callback(self._shut_down)
        if self._session.agent_state != "initializing":
            self._watch()

    def span_started(self, span: ReadableSpan) -> None:
        self._requests.span_started(span)
        if span.name == "on_user_turn_completed" and (answer := self._answers.latest):
            answer.is_in_hook, self._in_hook = True, answer

    def span_ended(self, span: ReadableSpan) -> None:
        self._requests.span_ended(span)
        if span.name == "eou_wait" and read_text(span, "lk.eou.outcome") == "committed":
            self._commit(time.time())
        elif span.name == "on_user_turn_completed" and (answer := self._in_hook):
            answer.is_in_hook, answer.active_at = False, time.time()
            answer.is_declined |= any(event.name == "stop_response" for event in span.events)

    def _listen(self, name: EventTypes, handler: Callable[[Any, float], None]) -> None:
        @never_raises
        def listener(event: object) -> None:
            now = time.time()
            current_listener.set(self)
            # The agent's own code may start a speech from a task that is outside the session's trace.
            is_in_trace = not isinstance(event, SpeechCreatedEvent)
            self._call.start(now, trace.get_current_span().get_span_context() if is_in_trace else None)
            self._watch()
            handler(event, now)

        self._listeners[name] = listener
        self._session.on(name, listener)

    def _watch(self) -> None:
        """All of these can be replaced during a call, and LiveKit has no event for it."""
        session, agent = self._session, self._session.current_agent
        join_tracing()
        self._hearing.watch()
        self._playout.watch(session.output.audio)
        model = agent.llm if is_given(agent.llm) else session.llm
        is_realtime = isinstance(model, llm.RealtimeModel)
        self._call.dimensions |= {
            Attribute.AGENT_NAME: agent.label,
            Attribute.ARCHITECTURE: "speech_to_speech" if is_realtime else "cascade",
        }
        # A speech-to-speech model does not wait for a transcript.
        self._recognition.watch(None if is_realtime else agent.stt if is_given(agent.stt) else session.stt)
        try:
            self._realtime.watch(agent.realtime_llm_session if is_realtime else None)
            self._watch_room(session.room_io.room)
        except RuntimeError:
            pass  # The agent is between two activities, or the session has no room.

    def _watch_room(self, room: rtc.Room) -> None:
        if self._room is None:
            self._room = room
            room.on("sip_dtmf_received", self._on_key)
        if caller := self._session.room_io.linked_participant:
            is_phone = caller.kind == rtc.ParticipantKind.PARTICIPANT_KIND_SIP
            self._call.dimensions[Attribute.TRANSPORT] = "sip" if is_phone else "webrtc"

    @never_raises
    def _tick(self, now: float) -> None:
        if now - self._watched_at >= WATCH_SECS:
            self._watched_at = now
            self._watch()
        self._playout.advance(now)
        self._recognition.advance(now)
        self._answers.advance(now, self._playout.turn, self._session.current_speech)

    def _on_user_state(self, event: UserStateChangedEvent, now: float) -> None:
        if event.new_state == "speaking":
            self._playout.advance(now)
            self._hearing.start_speech(event, now)
            if self._call.heard and self._hearing.is_speaking:
                self._answers.note_utterance(self._call.heard)
        elif event.old_state == "speaking" and (turn := self._hearing.end_speech(event, now)):
            self._recognition.speech_ended(turn, now)

    def _on_transcript(self, event: UserInputTranscribedEvent, now: float) -> None:
        self._understood_at = now
        words = len(event.transcript.split())
        if words and event.is_final and self._recognition.recogniser and not self._recognition.is_expecting:
            self._hear_missed_speech(now)
        self._recognition.transcribed(words, event.is_final, now)

    def _hear_missed_speech(self, now: float) -> None:
        """A recogniser may hear what the VAD did not."""
        if self._hearing.find_unreported_speech() and (turn := self._call.heard):
            self._answers.note_utterance(turn)
            if self._hearing.end_speech_if_quiet(now):
                self._recognition.speech_ended(turn, now)

    def _on_server_stop(self) -> None:
        now = time.time()
        heard, speech = self._call.heard, self._session.current_speech
        # Gemini's plugin gives this sign at the end of each response.
        if speech and not speech.interrupted:
            return
        if heard and heard.committed_at is None and self._hearing.end_speech_if_quiet(now):
            self._commit(now)

    @never_raises
    def _on_key(self, _: rtc.SipDTMF) -> None:
        self._call.key_pressed(time.time())

    def _commit(self, now: float) -> Answer | None:
        if self._hearing.unplugged_at is not None:
            return None
        self._understood_at = now
        is_vad_listening = self._session.user_state == "speaking" and self._realtime.session is None
        if not is_vad_listening and not self._hearing.end_speech_if_quiet(now):
            self._hearing.forget_speech(now)
        turn = self._call.heard
        if turn and turn.committed_at is not None and turn.first_audio_at is None and turn.finished_at is None:
            # A late piece of the transcript makes LiveKit commit the same utterance again.
            if self._realtime.session is None:
                turn.committed_at = now
        else:
            turn = self._call.committed(now)
            self._realtime.expect_response(turn, now)
        answer = self._answers.take_up(turn, now)
        answer.is_declined = self._is_mute() or self._is_holding_the_floor(answer)
        return answer

    def _is_mute(self) -> bool:
        session, agent = self._session, self._session.current_agent
        has_model = (agent.llm if is_given(agent.llm) else session.llm) is not None
        return not has_model or session.output.audio is None or not session.output.audio_enabled

    def _is_holding_the_floor(self, answer: Answer) -> bool:
        """LiveKit drops a turn that is committed during a speech that may not be interrupted."""
        speech = self._session.current_speech
        return bool(speech and not speech.allow_interruptions and self._answers.find_speaker(speech) is not answer)

    def _on_speech(self, event: SpeechCreatedEvent, now: float) -> None:
        handle, answer = event.speech_handle, None
        is_reply = event.source == "generate_reply" and handle.input_details.modality == "audio"
        if is_reply and self._realtime.session and not event.user_initiated and not self._has_just_been_asked():
            self._hearing.find_unreported_speech()
        if is_reply and (heard := self._call.heard) and heard.finished_at is None and not heard.is_noise:
            is_announced_commit = self._realtime.session is not None and heard.committed_at is None
            answer = self._commit(now) if is_announced_commit else self._answers.take_up(heard, now)
        answer = answer or self._answers.find_unasked(now, is_caller_away=self._session.user_state == "away")
        self._answers.add_speech(handle, answer)

    def _has_just_been_asked(self) -> bool:
        latest = self._answers.latest
        return latest is not None and (latest.is_owed or latest.is_busy) and latest.turn.first_audio_at is None

    def _on_agent_state(self, event: AgentStateChangedEvent, now: float) -> None:
        # Without LiveKit's spans, this is the first sign that a turn was committed.
        answer = self._answers.latest
        is_uncommitted = answer and answer.turn is self._call.heard and answer.turn.committed_at is None
        if event.new_state == "thinking" and is_uncommitted:
            self._commit(now)

    def _on_item(self, event: ConversationItemAddedEvent, now: float) -> None:
        item, answer = event.item, self._answers.latest
        if isinstance(item, llm.AgentHandoff):
            self._answers.hand_off(now)
        elif isinstance(item, llm.ChatMessage) and item.role == "user" and not (answer and answer.is_busy):
            self._skip_reply(now)

    def _skip_reply(self, now: float) -> None:
        """`commit_user_turn(skip_reply=True)` adds the caller's words and starts no speech."""
        heard = self._call.heard
        if heard is None or self._realtime.session or self._hearing.unplugged_at is not None:
            return
        is_pending = heard.committed_at is None and heard.finished_at is None
        if answer := self._commit(now) if is_pending else self._answers.latest:
            answer.is_declined = True

    def _on_tool(self, event: ToolExecutionUpdatedEvent, now: float) -> None:
        self._answers.update_tool(event.update, now)

    def _on_tools_done(self, event: FunctionToolsExecutedEvent, now: float) -> None:
        if answer := self._answers.find_current():
            answer.is_handing_off = event.has_agent_handoff
            is_silent = not (event.has_tool_reply or event.has_agent_handoff)
            answer.is_declined = is_silent and not any(speech.handle.interrupted for speech in answer.speeches)

    def _on_close(self, event: CloseEvent, now: float) -> None:
        self._end(self._hearing.unplugged_at or now, event.reason.value)

    async def _shut_down(self) -> None:
        self._end(time.time(), "job_shutdown")
        await asyncio.to_thread(flush)

    @never_raises
    def _end(self, at: float, reason: str) -> None:
        if self._has_ended:
            return
        self._has_ended = True
        try:
            for name, listener in self._listeners.items():
                self._session.off(name, listener)
            if self._room:
                self._room.off("sip_dtmf_received", self._on_key)
            self._playout.close(at)
            self._realtime.watch(None)
            self._recognition.close(at)
            self._requests.close()
            self._answers.close(at)
        finally:
            self._call.end(at, reason)

    def _find_speaking_turn(self) -> Turn:
        answer = self._answers.find_speaker(self._session.current_speech) or self._answers.find_unasked(time.time())
        return answer.turn

    def _find_interruption(self, answer: Turn) -> Overlap | None:
        heard = self._call.heard
        is_caller = self._hearing.is_speaking or time.time() - self._understood_at < INTERRUPTION_SECS
        overlap = heard.overlaps[-1] if is_caller and heard and heard.overlaps else None
        return overlap if overlap and overlap.answer is answer else None

    def _is_foreign(self) -> bool:
        """Sessions that share a recogniser all get its events."""
        owner = current_listener.get()
        if owner is self or not isinstance(owner, Recorder):
            return False
        return owner._recognition.recogniser is self._recognition.recogniser
