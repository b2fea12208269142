import { z } from "zod";
import { knownSum, recordOf, sum } from "../base/collections";
import { spreadOf, type Spread } from "../base/percentile";
import { spreadSchema, summarise, type Summary } from "../overview/summary";
import { isFromFramework } from "../turns/instrumentation";
import { PROVIDER_STAGES, STAGES, type ProviderStage, type Stage, type Turn } from "../turns/turn";
import {
  allowanceMs,
  budgetSchema,
  nearestPreset,
  PRESET_NAMES,
  PRESETS,
  type Budget,
  type PresetName,
} from "./budget";

const figure = z.number().nullable();

const stageRowSchema = z.object({
  stage: z.enum(STAGES),
  allowanceMs: z.number(),
  sharesHeadroom: z.boolean().describe("The stage has no budget of its own, and its allowance is the shared headroom."),
  shareMs: spreadSchema,
  ownMs: spreadSchema.nullable(),
  inSlowestMs: figure.describe("Its mean over the turns at or above the P99. These add up."),
  p99IfOnBudgetMs: figure.describe("The P99 of latency with this stage's share cut to its allowance in every turn."),
});

export const breakdownSchema = z.object({
  budget: budgetSchema,
  suggestedPreset: z.enum(PRESET_NAMES).nullable().describe("A looser preset, when most turns are over this budget."),
  userTurns: z.number(),
  overBudget: z.number(),
  measuredAtClient: z.number().describe("Turns whose latency includes the network and playout."),
  fromFramework: z.number().describe("Turns that were timed by their framework's own spans, which understate latency."),
  asrIncludesSilence: z.boolean(),
  slowestTurns: z.number(),
  worstStage: z
    .enum(STAGES)
    .nullable()
    .describe("Furthest over its allowance in the slowest turns, if they are over budget."),
  stages: z.array(stageRowSchema),
});
export type Breakdown = z.infer<typeof breakdownSchema>;
export type StageRow = z.infer<typeof stageRowSchema>;

/** What a breakdown needs beyond the summary, from turns in memory or from a query. */
export interface BreakdownCounts extends Pick<
  Breakdown,
  "userTurns" | "overBudget" | "measuredAtClient" | "fromFramework" | "asrIncludesSilence" | "slowestTurns"
> {
  ownMs: Record<ProviderStage, Spread>;
  /** Null where none of the slowest turns reports the stage. */
  slowestTotalMs: Record<Stage, number | null>;
  p99IfOnBudgetMs: Record<Stage, number | null>;
}

const isProviderStage = (stage: Stage): stage is ProviderStage => PROVIDER_STAGES.some((name) => name === stage);

export function breakdownFrom(summary: Summary, counts: BreakdownCounts, budget: Budget): Breakdown {
  const { ownMs, slowestTotalMs, p99IfOnBudgetMs, ...totals } = counts;
  const stages = STAGES.map((stage): StageRow => {
    const isReported = summary.stagesMs[stage].count > 0;
    return {
      stage,
      allowanceMs: allowanceMs(budget, stage),
      sharesHeadroom: budget.stagesMs[stage] === undefined,
      shareMs: summary.stagesMs[stage],
      ownMs: isProviderStage(stage) ? ownMs[stage] : null,
      inSlowestMs: slowestTotalMs[stage] === null ? null : slowestTotalMs[stage] / counts.slowestTurns,
      p99IfOnBudgetMs: isReported ? p99IfOnBudgetMs[stage] : null,
    };
  });
  return {
    budget,
    suggestedPreset: suggestedPresetFor(summary.latencyMs, budget),
    ...totals,
    worstStage: worstStageOf(summary.latencyMs.p99, slowestSharesMs(stages), budget),
    stages,
  };
}

/** A looser preset, when most turns are over this one. A budget that someone wrote out is left alone. */
export function suggestedPresetFor({ p50, p95 }: Spread, budget: Budget): PresetName | null {
  if (p50 === null || p95 === null || p50 <= budget.totalMs || budget.name === "custom") return null;
  const nearest = nearestPreset(p95);
  return PRESETS[nearest].totalMs > budget.totalMs ? nearest : null;
}

/**
 * The stage furthest over its allowance, or null if the latency is within budget.
 * When several stages share the headroom, it can be one that is still under it.
 */
export function worstStageOf(
  latencyMs: number | null,
  sharesMs: Record<Stage, number | null>,
  budget: Budget,
): Stage | null {
  if (latencyMs === null || latencyMs <= budget.totalMs) return null;
  const excess = (stage: Stage): number => (sharesMs[stage] ?? 0) - allowanceMs(budget, stage);
  return STAGES.filter((stage) => (sharesMs[stage] ?? 0) > 0).sort((a, b) => excess(b) - excess(a))[0] ?? null;
}

/** For turns that have no budget to be compared with. */
export const largestStageOf = (sharesMs: Record<Stage, number | null>): Stage | null =>
  STAGES.filter((stage) => sharesMs[stage]).sort((a, b) => (sharesMs[b] ?? 0) - (sharesMs[a] ?? 0))[0] ?? null;

export function breakDown(turns: readonly Turn[], budget: Budget): Breakdown {
  const summary = summarise(turns);
  const measured = turns.flatMap(({ latencyMs, stagesMs }) => (latencyMs === null ? [] : [{ latencyMs, stagesMs }]));
  const slowest = measured.filter((turn) => turn.latencyMs >= (summary.latencyMs.p99 ?? Infinity));
  const counts: BreakdownCounts = {
    userTurns: turns.filter((turn) => turn.initiator === "user").length,
    overBudget: measured.filter((turn) => turn.latencyMs > budget.totalMs).length,
    measuredAtClient: turns.filter((turn) => turn.latencyBasis !== null && turn.latencyBasis !== "server").length,
    fromFramework: turns.filter(isFromFramework).length,
    asrIncludesSilence: turns.some((turn) => turn.asrIncludesSilence),
    slowestTurns: slowest.length,
    ownMs: recordOf(PROVIDER_STAGES, (stage) => spreadOf(turns.map((turn) => turn.ownMs[stage]))),
    slowestTotalMs: recordOf(STAGES, (stage) => knownSum(slowest.map((turn) => turn.stagesMs[stage]))),
    p99IfOnBudgetMs: recordOf(STAGES, (stage) => {
      const allowance = allowanceMs(budget, stage);
      return spreadOf(measured.map((turn) => turn.latencyMs - Math.max((turn.stagesMs[stage] ?? 0) - allowance, 0)))
        .p99;
    }),
  };
  return breakdownFrom(summary, counts, budget);
}

export const slowestSharesMs = (stages: readonly StageRow[]): Record<Stage, number | null> =>
  recordOf(STAGES, (stage) => stages.find((row) => row.stage === stage)?.inSlowestMs ?? null);

/** The mean latency of the turns at or above the P99. */
export const slowestMeanMs = ({ stages }: Breakdown): number => sum(stages.map((row) => row.inSlowestMs ?? 0));

/** What cutting each stage to its allowance would take off the P99, largest first. */
export const stageGains = (
  p99Ms: number | null,
  { stages }: Breakdown,
): { stage: Stage; thenMs: number; gainMs: number }[] =>
  stages
    .flatMap(({ stage, p99IfOnBudgetMs: thenMs }) =>
      p99Ms !== null && thenMs !== null && thenMs < p99Ms ? [{ stage, thenMs, gainMs: p99Ms - thenMs }] : [],
    )
    .sort((a, b) => b.gainMs - a.gainMs);

/** A recording times the whole wait, and nothing within it. */
export const reportsStages = ({ stages }: Breakdown): boolean =>
  stages.some(({ stage, shareMs }) => stage !== "other" && shareMs.count > 0);
