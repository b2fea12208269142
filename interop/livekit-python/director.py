"""Plays the caller's side of a scenario, and prompts the agent's own remarks."""

from livekit.agents import AgentSession

from call import Call, Turn
from clock import sleep
from microphone import Microphone
from scripted_stt import ScriptedSTT
from scripts import HangUp, TurnScript


async def direct(
    call: Call,
    hang_up: HangUp,
    session: AgentSession[None],
    microphone: Microphone,
    recogniser: ScriptedSTT,
) -> None:
    """Returns when it is time to hang up. The agent opens the first turn itself."""
    for turn in call.turns[1:]:
        await _wait(call.current, turn.script)
        call.current = turn
        if turn.script.opening == "user":
            await _speak(turn, microphone, recogniser)
        elif turn.script.opening == "say":
            session.say(turn.script.reply)
        else:
            session.generate_reply()
        if noise := turn.script.noise:
            await turn.cues["answer_start"].wait()
            await sleep(noise.after_ms)
            await microphone.make_sound(noise.length_ms, has_words=False)
    await _wait(call.current, hang_up)


async def _wait(previous: Turn, step: TurnScript | HangUp) -> None:
    await previous.cues[step.cue].wait()
    await sleep(step.wait_ms)


async def _speak(turn: Turn, microphone: Microphone, recogniser: ScriptedSTT) -> None:
    for phrase in turn.script.phrases:
        if turn.speech:
            await sleep(turn.script.pause_ms)
        sound = await microphone.make_sound(turn.script.phrase_ms, has_words=True)
        turn.speech.append(sound)
        recogniser.transcribe(turn, phrase)
    turn.cues["speech_end"].set()
