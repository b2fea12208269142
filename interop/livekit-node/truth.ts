// Turns the wall-clock notes into the truth file's rows. No span or metric is read.
import type { Call, Sound, Turn } from "./call.js";

type Row = Record<string, string | number | null>;

export function truthRows(call: Call): Row[] {
  return call.turns.map((turn) => {
    const speechEnd = turn.speech.at(-1)?.end;
    const firstAudio = turn.playback[0]?.start;
    return {
      kind: turn.script.kind,
      initiator: turn.speech.length > 0 ? "user" : "agent",
      speechStart: turn.speech[0]?.start ?? null,
      speechEnd: speechEnd ?? null,
      firstAudio: firstAudio ?? null,
      lastAudio: turn.playback.at(-1)?.end ?? null,
      latencyMs: between(speechEnd, firstAudio),
      answerMs: between(speechEnd, turn.playback.find((part) => !part.isPreamble)?.start),
      asrMs: between(speechEnd, turn.transcribed),
      llmMs: between(turn.llm?.start, turn.llm?.end),
      ttsMs: between(turn.tts?.start, turn.tts?.end),
      toolMs: between(turn.tool?.start, turn.tool?.end),
      ...overlap(turn, call.sounds),
    };
  });
}

function overlap(turn: Turn, sounds: Sound[]): Row {
  for (const part of turn.playback) {
    const sound = sounds.find(({ start }) => part.start <= start && start < part.end);
    if (!sound) continue;
    if (!part.stoppedEarly || part.end > sound.end) return { overlap: "backchannel", stopMs: null };
    const forGood = sound.hasWords && part === turn.playback.at(-1);
    return { overlap: forGood ? "barge_in" : "false_barge_in", stopMs: part.end - sound.start };
  }
  return { overlap: null, stopMs: null };
}

function between(start: number | undefined, end: number | undefined): number | null {
  return start === undefined || end === undefined ? null : end - start;
}
