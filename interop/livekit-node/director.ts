// Plays the caller's side of a scenario, and prompts the agent's own remarks.
import type { voice } from "@livekit/agents";
import type { Call, Turn } from "./call.js";
import { sleep } from "./clock.js";
import type { Microphone } from "./microphone.js";
import type { ScriptedSTT } from "./scripted-stt.js";
import type { Step } from "./scripts.js";

/** Returns when it is time to hang up. The agent opens the first turn itself. */
export async function direct(
  call: Call,
  hangUp: Step,
  session: voice.AgentSession,
  microphone: Microphone,
  recogniser: ScriptedSTT,
): Promise<void> {
  for (const turn of call.turns.slice(1)) {
    const { opening, reply, noise } = turn.script;
    await wait(call.current, turn.script);
    call.current = turn;
    if (opening === "user") await speak(turn, microphone, recogniser);
    else if (opening === "say") session.say(reply);
    else session.generateReply();
    if (noise) {
      await wait(turn, { cue: "answer_start", waitMs: noise.afterMs });
      await microphone.makeSound(noise.lengthMs, { hasWords: false });
    }
  }
  await wait(call.current, hangUp);
}

async function wait(turn: Turn, { cue, waitMs }: Step): Promise<void> {
  await turn.cues[cue].await;
  await sleep(waitMs);
}

async function speak(turn: Turn, microphone: Microphone, recogniser: ScriptedSTT): Promise<void> {
  for (const phrase of turn.script.phrases) {
    if (turn.speech.length > 0) await sleep(turn.script.pauseMs);
    turn.speech.push(await microphone.makeSound(turn.script.phraseMs, { hasWords: true }));
    recogniser.transcribe(turn, phrase);
  }
  turn.cues.speech_end.resolve();
}
