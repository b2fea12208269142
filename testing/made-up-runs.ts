// Seeded runs of a made-up agent, in which the turns of one call are slow or fast together.
import type { CheckedTurn } from "../lib/check/run";
import { Random } from "../pipeline/random";
import { madeUpTurn } from "./made-up-turns";

export interface System {
  calls: number;
  /** The spread of what a whole call has in common, as the sigma of a log-normal factor. */
  callSpread: number;
  /** The shares of turns that stall in the LLM, and of calls that lose their answers. */
  stalls: number;
  outages: number;
  moreMs: { llm?: number; tts?: number };
}

const USUAL: System = { calls: 30, callSpread: 0.2, stalls: 0.02, outages: 0, moreMs: {} };
export const NO_AUDIO = {
  latencyMs: null,
  answerMs: null,
  answered: false,
  waitedMs: 5000,
  outcome: "unanswered",
} as const;

export function madeUpRun(seed: number, changes: Partial<System> = {}): CheckedTurn[] {
  const { calls, callSpread, stalls, outages, moreMs } = { ...USUAL, ...changes };
  const random = new Random(seed).fork();
  return Array.from({ length: calls }, (_, call) => {
    const [promptWeight, isDown] = [random.around(1, callSpread), random.chance(outages)];
    return Array.from({ length: Math.floor(random.between(2, 15)) }, (_, index) => {
      const shares = {
        endpointing: Math.round(random.around(200, 0.1)),
        asr: Math.round(random.around(90, 0.3)),
        llm: Math.round(
          random.around(250 * promptWeight, 0.3) + (random.chance(stalls) ? 1500 : 0) + (moreMs.llm ?? 0),
        ),
        tool: random.chance(0.15) ? Math.round(random.around(400, 0.6)) : null,
        tts: Math.round(random.around(120, 0.25) + (moreMs.tts ?? 0)),
      };
      const latencyMs = Object.values(shares).reduce((total: number, ms) => total + (ms ?? 0), 0);
      const turn = madeUpTurn(`${seed}-${call}`, index * 5000, latencyMs, { service: "support" });
      const outcome = latencyMs > 2000 ? "dead_air" : random.chance(0.03) ? "cut_off" : "clean";
      return isDown
        ? {
            ...turn,
            ...NO_AUDIO,
            noAudio: true,
            waitMs: NO_AUDIO.waitedMs,
            failed: true,
            abandonedStage: "llm" as const,
          }
        : { ...turn, stagesMs: { ...turn.stagesMs, ...shares }, outcome };
    });
  }).flat();
}
