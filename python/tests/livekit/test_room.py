"""LiveKit's own RoomIO and job context, round a room that is not connected. Only the native audio source is replaced."""

import asyncio
import time
from unittest.mock import patch

import numpy as np
import pytest
from harness import Line, in_virtual_time, near
from line import RATE
from livekit import rtc
from livekit.agents import Agent
from livekit.agents.testing import fake_job_context
from livekit.agents.voice.room_io import AudioInputOptions, AudioOutputOptions, RoomOptions
from plugins import Reply, Stt, Tts


class AudioSource:
    """Queues 200 ms, and keeps the time at which each sample that is not silent is played."""

    def __init__(self, *_, **__):
        self._times, self._dry_at = np.empty(0), 0

    @property
    def queued_duration(self):
        return max(0, self._dry_at - time.time())

    @property
    def heard(self):
        sounds = np.split(self._times, (np.diff(self._times) > 0.02).nonzero()[0] + 1)
        return [(sound[0], sound[-1]) for sound in sounds]

    async def capture_frame(self, frame):
        start = time.time() + self.queued_duration
        self._times = np.append(self._times, start + np.frombuffer(frame.data, np.int16).nonzero()[0] / RATE)
        self._dry_at = start + frame.duration
        await asyncio.sleep(self.queued_duration - 0.2)

    def clear_queue(self):
        self._times, self._dry_at = self._times[self._times < time.time()], 0

    async def wait_for_playout(self):
        await asyncio.sleep(self.queued_duration)

    async def aclose(self):
        pass


async def join(line, room, is_late=False):
    """Returns the room's audio source, and the task that feeds its input."""
    options = RoomOptions(
        audio_input=AudioInputOptions(pre_connect_audio=False), audio_output=AudioOutputOptions(sample_rate=RATE)
    )
    source = AudioSource()
    if not is_late:
        line.instrument()
    with patch.object(rtc, "AudioSource", lambda *_, **__: source):
        await line.session.start(Agent(instructions=""), room=room, room_options=options, session_host=False)
    if is_late:
        line.instrument()
    room_io = line.session.room_io
    room_io._audio_output.subscribed.set_result(None)
    room_io._audio_output._forwarding_task = asyncio.create_task(room_io._audio_output._forward_audio())

    async def feed():
        async for frame in line.microphone:
            room_io._audio_input._data_ch.send_nowait(frame)

    feeding = asyncio.create_task(feed())
    await asyncio.sleep(1)
    return source, feeding


@pytest.mark.parametrize("is_late", [False, True], ids=["before start", "after start"])
@in_virtual_time
async def test_a_rooms_stall_false_barge_in_and_barge_in_are_as_played(is_late):
    recogniser = Stt(Reply(), Reply(), Reply(text=""), Reply())
    line = Line(stt=recogniser, tts=Tts(Reply(seconds=2, stall=2, lead=0.25), Reply(seconds=9), Reply()))
    source, feeding = await join(line, rtc.Room(), is_late)
    _, end = await line.ask(wait=7)
    await line.ask(wait=2.5)
    await line.ask(wait=4)
    await line.ask()
    feeding.cancel()
    await line.session.aclose()

    stalled, interrupted, _, last = line.turns
    edges = ("agent.first_audio", "agent.audio_paused", "agent.audio_resumed", "agent.last_audio")
    first, second, third, fourth, fifth = source.heard
    assert stalled.moments("user.speech_end", *edges) == near([end, *first, *second])
    assert interrupted.moments(*edges) == near([*third, *fourth])
    assert [overlap.moments("audio_stopped")[0] for overlap in line.find("overlap")] == near([third[1], fourth[1]])
    assert last.moments(*edges) == near(list(fifth))


@in_virtual_time
async def test_a_keypad_turn_waits_from_the_last_key_and_holds_no_digit():
    line, room = Line(), rtc.Room()
    source, feeding = await join(line, room)
    for digit in "12#":
        await asyncio.sleep(0.4)
        room.emit("sip_dtmf_received", rtc.SipDTMF(code=1, digit=digit))
    pressed_at = time.time()
    await line.session.generate_reply(user_input="12#")
    feeding.cancel()
    await line.session.aclose()

    (turn,) = line.turns
    assert turn.attributes["voice.turn.input"] == "dtmf"
    assert turn.moments("user.speech_end", "agent.first_audio")[-2:] == near([pressed_at, source.heard[0][0]])
    assert not any("#" in span.to_json() for span in line.spans)


@in_virtual_time
async def test_a_job_names_the_call_and_ends_it_at_shutdown():
    with fake_job_context() as job, patch("turnscope_agents.livekit.recorder.flush") as flush:
        line = Line()
        _, feeding = await join(line, job.room)
        await line.ask(wait=2)
        feeding.cancel()
        flushed = []
        flush.side_effect = lambda: flushed.extend(span.name for span in line.spans)
        await asyncio.gather(*(callback("") for callback in job._shutdown_callbacks))

    assert {"voice.turn", "voice.conversation"} < set(flushed)
    assert [call.attributes["gen_ai.conversation.id"] for call in line.find("conversation")] == [job.job.room.sid]
