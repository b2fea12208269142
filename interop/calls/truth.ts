// What happened in a call, from its recording and its script alone. No span is read here.
import { STRETCH_GAP_MS } from "../../caller/activity";
import { findStretches, toSamples } from "../../caller/audio";
import type { Call } from "../../caller/call";
import type { PlannedStep } from "./plan";

/** Times are in epoch ms. */
export interface Utterance {
  step: PlannedStep;
  /** The first and last audible sample, or the step's own edges if it made no sound. */
  start: number;
  end: number;
  /** From `end` to each stretch of the agent's speech that began before the caller's next step. */
  heardAfterMs: number[];
  silencesMs: number[];
  /** If the agent was speaking at `start`: from then to its last audible sample. */
  stopMs: number | null;
  /** The latest that the caller sent a frame between this step and the next. Under 20 ms counts as 0. */
  callerLateMs: number;
}

export interface Truth {
  conversationId: string;
  recordingStart: number;
  agentSegments: [start: number, end: number][];
  utterances: Utterance[];
}

/** The agent's speech can be between two words when the caller starts. */
const WORD_GAP_MS = 150;

export function measureTruth(conversationId: string, steps: PlannedStep[], call: Call): Truth {
  const { startedAt, said, heard } = call.recording;
  const toEpoch = (ms: number): number => Math.round(startedAt + ms);
  const stretches = findStretches(heard, STRETCH_GAP_MS);

  const utterances = steps.flatMap((step, index): Utterance[] => {
    const played = call.played[index];
    if (!played) return [];
    const [sound] = findStretches(said.subarray(toSamples(played.startMs), toSamples(played.endMs)), Infinity);
    const startMs = played.startMs + (sound?.startMs ?? 0);
    const endMs = sound ? played.startMs + sound.endMs : played.endMs;
    const nextMs = call.played[index + 1]?.startMs ?? Infinity;
    const answer = stretches.filter((stretch) => stretch.startMs >= endMs && stretch.startMs < nextMs);
    const talkedOver = stretches.find((stretch) => stretch.startMs < startMs && startMs < stretch.endMs + WORD_GAP_MS);
    const late = call.lateFrames.filter(({ atMs }) => atMs >= startMs && atMs < nextMs);
    return [
      {
        step,
        start: toEpoch(startMs),
        end: toEpoch(endMs),
        heardAfterMs: answer.map((stretch) => Math.round(stretch.startMs - endMs)),
        silencesMs: answer
          .slice(1)
          .map((stretch, before) => Math.round(stretch.startMs - (answer[before]?.endMs ?? 0))),
        stopMs: talkedOver ? Math.round(talkedOver.endMs - startMs) : null,
        callerLateMs: Math.round(Math.max(0, ...late.map(({ lateMs }) => lateMs))),
      },
    ];
  });
  const agentSegments = stretches.map(({ startMs, endMs }): [number, number] => [toEpoch(startMs), toEpoch(endMs)]);
  return { conversationId, recordingStart: startedAt, agentSegments, utterances };
}
