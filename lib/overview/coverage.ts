// How many of the utterances that were owed an answer the figures speak for.
import { z } from "zod";
import { sum } from "../base/collections";
import type { Turn } from "../turns/turn";

export const coverageSchema = z.object({
  utterances: z.number().describe("Those that needed an answer: the sum of the other three."),
  measured: z.number().describe("With a latency."),
  noAudio: z.number(),
  unmeasured: z.number().describe("With neither a latency nor a known lack of audio."),
});
export type Coverage = z.infer<typeof coverageSchema>;

/** Past this share, the turns that are left out could hold all of the tail. */
export const MOST_UNMEASURED = 0.02;

export function coverageFrom({ measured, noAudio, unmeasured }: Omit<Coverage, "utterances">): Coverage {
  return { utterances: measured + noAudio + unmeasured, measured, noAudio, unmeasured };
}

export function countCoverage(turns: readonly Pick<Turn, "latencyMs" | "noAudio" | "unmeasured">[]): Coverage {
  return coverageFrom({
    measured: turns.filter((turn) => turn.latencyMs !== null).length,
    noAudio: turns.filter((turn) => turn.noAudio).length,
    unmeasured: turns.filter((turn) => turn.unmeasured !== null).length,
  });
}

export function sumCoverage(parts: readonly Coverage[]): Coverage {
  const total = (key: keyof Coverage): number => sum(parts.map((part) => part[key]));
  return coverageFrom({ measured: total("measured"), noAudio: total("noAudio"), unmeasured: total("unmeasured") });
}

/** Too many are unmeasured for a figure to be called healthy, met or passed. */
export const isIncomplete = ({ unmeasured, utterances }: Coverage): boolean =>
  unmeasured / utterances > MOST_UNMEASURED;
