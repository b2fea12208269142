// From sums of priced usage to cost per turn, per call minute and per clean turn.
import { z } from "zod";
import { groupBy, knownSum, recordOf } from "../base/collections";
import { PROVIDER_STAGES, type ProviderStage } from "../turns/turn";
import { modelPriceSchema } from "./prices";
import { MEASURES } from "./usage";

const money = z.number().nullable();

const costSchema = z
  .object({
    total: money.describe("Scaled up by each service's sampleRate, as the unit costs are not."),
    perTurn: money,
    perCallMinute: money,
    perCleanTurn: money.describe("The cost of all turns ÷ clean turns, excluding answers whose outcome is unknown."),
    isLowerBound: z.boolean().describe("Some of it is unpriced, or its usage was not reported."),
  })
  .describe("The amounts are null when none of it could be priced.");
export type Cost = z.infer<typeof costSchema>;

export const UNITS = ["perTurn", "perCallMinute", "perCleanTurn", "total"] as const;
export type Unit = (typeof UNITS)[number];

export const costFiguresSchema = z.object({
  turns: z.number(),
  pricedTurns: z.number().describe("Those whose every request could be priced."),
  turnsWithoutUsage: z.number(),
  cleanTurns: z.number(),
  callMinutes: z.number(),
  isScaled: z.boolean().describe("Some of the turns are from a sampled service."),
  cost: costSchema,
  stages: z.record(z.enum(PROVIDER_STAGES), costSchema.nullable()).describe("Null for a stage with no requests."),
});
export type CostFigures = z.infer<typeof costFiguresSchema>;

export const modelCostSchema = z.object({
  stage: z.enum(PROVIDER_STAGES),
  provider: z.string().nullable(),
  model: z.string().nullable(),
  price: modelPriceSchema.nullable().describe("Its entry in the price list. Null is unpriced."),
  requests: z.number().describe("As received, not scaled."),
  pricedRequests: z.number(),
  usage: z
    .record(z.enum(MEASURES), z.object({ total: z.number().nullable(), requests: z.number() }))
    .describe("Each measure's total, scaled like the cost's, and how many of the requests reported it."),
  gpuHours: z.number().nullable().describe("Running time ÷ requestsPerGpu, for a model priced by the GPU hour."),
  cost: costSchema,
});
export type ModelCost = z.infer<typeof modelCostSchema>;

export const spendingSchema = z.object({
  spent: z.number(),
  scaled: z.number(),
  onJudged: z.number(),
  requests: z.number(),
  pricedRequests: z.number(),
});
/** The known cost of some requests: as received, scaled by sample rate, and without answers that could not be judged. */
export type Spending = z.infer<typeof spendingSchema>;
export type Traffic = Omit<CostFigures, "cost" | "stages">;

export function costFrom({ spent, scaled, onJudged, requests, pricedRequests }: Spending, traffic: Traffic): Cost {
  // Free requests beside unpriced ones give a lower bound of 0, which would read as free.
  const isKnown = spent > 0 || (pricedRequests > 0 && pricedRequests === requests);
  const per = (amount: number, count: number): number | null => (isKnown && count > 0 ? amount / count : null);
  return {
    total: per(scaled, 1),
    perTurn: per(spent, traffic.turns),
    perCallMinute: per(spent, traffic.callMinutes),
    perCleanTurn: per(onJudged, traffic.cleanTurns),
    isLowerBound: pricedRequests < requests || traffic.turnsWithoutUsage > 0,
  };
}

/** What each provider charges, over all the stages that it serves. The dearest is first. */
export function providerCosts(models: readonly ModelCost[]): { provider: string | null; cost: Cost }[] {
  return [...groupBy(models, ({ provider }) => provider)]
    .map(([provider, rows]) => {
      const isLowerBound = rows.some(({ cost }) => cost.isLowerBound);
      const amounts = recordOf(UNITS, (unit) => {
        const known = knownSum(rows.map(({ cost }) => cost[unit]));
        return isLowerBound && known === 0 ? null : known;
      });
      return { provider, cost: { ...amounts, isLowerBound } };
    })
    .sort((a, b) => (b.cost.total ?? -1) - (a.cost.total ?? -1));
}

export function costFiguresFrom(traffic: Traffic, stages: Record<ProviderStage, Spending>): CostFigures {
  const all = recordOf(
    spendingSchema.keyof().options,
    (name) => stages.asr[name] + stages.llm[name] + stages.tts[name],
  );
  return {
    ...traffic,
    cost: costFrom(all, traffic),
    stages: recordOf(PROVIDER_STAGES, (stage) =>
      stages[stage].requests > 0 ? costFrom(stages[stage], traffic) : null,
    ),
  };
}

export const NO_COST_FIGURES = costFiguresFrom(
  { turns: 0, pricedTurns: 0, turnsWithoutUsage: 0, cleanTurns: 0, callMinutes: 0, isScaled: false },
  recordOf(PROVIDER_STAGES, () => ({ spent: 0, scaled: 0, onJudged: 0, requests: 0, pricedRequests: 0 })),
);
