// Outcomes over time, and the distribution of gaps.
import { z } from "zod";
import { sum } from "../base/collections";
import { ratio, spreadSchema, summarySchema } from "../overview/summary";
import type { Outcome } from "../turns/turn";

/** People leave gaps of `from` to `to`, notice one of `noticed`, and start to talk over one of `talkedOver`. */
export const HUMAN_GAP_MS = { from: 200, to: 250, noticed: 300, talkedOver: 800 };

export const judgementSchema = summarySchema.shape.turnTaking;
export type Judgement = z.infer<typeof judgementSchema>;

export function judgementOf(outcomes: Record<Outcome, number>): Judgement {
  const judged = sum(Object.values(outcomes));
  return { judged, accuracy: ratio(outcomes.clean, judged), outcomes };
}

export const bandSchema = z.object({
  fromMs: z.number().nullable().describe("Inclusive; null is no bound."),
  toMs: z.number().nullable().describe("Exclusive; null is no bound."),
});
export type Band = z.infer<typeof bandSchema>;

/** The bands between the edges, and an open one at each end. */
export const bandsBetween = (edgesMs: readonly number[]): Band[] =>
  [null, ...edgesMs].map((fromMs, position) => ({ fromMs, toMs: edgesMs[position] ?? null }));

export const gapsSchema = z.object({
  gapMs: spreadSchema.describe("The latency, which is the client's where it reports one, or else the negative gap."),
  binMs: z.number(),
  bins: z.array(bandSchema.extend({ turns: z.number() })).describe("Of equal width, but for the first and the last."),
});
export type Gaps = z.infer<typeof gapsSchema>;

const [BINS_BELOW_ZERO, BINS_ABOVE_ZERO] = [5, 40];

/** Both widths divide the human thresholds, so that no bin lies across one. */
export function gapScale(p95Ms: number | null): { binMs: number; edgesMs: number[] } {
  const binMs = (p95Ms ?? 0) < 50 * BINS_ABOVE_ZERO ? 50 : 100;
  const length = BINS_BELOW_ZERO + BINS_ABOVE_ZERO + 1;
  return { binMs, edgesMs: Array.from({ length }, (_, position) => (position - BINS_BELOW_ZERO) * binMs) };
}

export const turnsWithin = ({ bins }: Gaps, band: Band): number =>
  sum(
    bins
      .filter(({ fromMs }) => (fromMs ?? -Infinity) >= (band.fromMs ?? -Infinity))
      .filter(({ toMs }) => (toMs ?? Infinity) <= (band.toMs ?? Infinity))
      .map(({ turns }) => turns),
  );
