// One side of a comparison, in three passes: the figures, how their calls scatter, and the percentiles' bounds.
import { z } from "zod";
import { meanByCall } from "../../../lib/analysis/by-call";
import { meanBounds, rankBounds, shareBounds, type Estimate, type Group } from "../../../lib/analysis/comparison";
import { METRIC_NAMES, metricOf, type Measure, type MetricName } from "../../../lib/analysis/metrics";
import type { TurnFilter } from "../../../lib/api/filter";
import { recordOf } from "../../../lib/base/collections";
import type { Settings } from "../../../lib/settings";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { HAS_WAIT, IS_FROM_FRAMEWORK, matchingTurns, NO_AUDIO } from "../../turns/filter";
import { mapOf, ownColumn, shareColumn } from "../../turns/rows";
import { weightOf } from "../changes/sampling";
import { allPriced, lineCosts, linesPriced } from "../cost/turn-cost";
import { CALL, JACKKNIFE_GROUP } from "./jackknife-groups";

/** A turn that shows no request cannot say that none failed. */
const ifRequested = (value: Sql): Sql =>
  sql`if(failed OR abandoned_requests > 0 OR coalesce(own_asr_ms, own_llm_ms, own_tts_ms, llm_ms) IS NOT NULL, ${value}, NULL)`;

/** Null where a turn does not report it. */
const measuresAt = (prices: Settings["prices"]): Record<Measure, Sql> => ({
  latency: raw("latency_ms"),
  answer: raw("answer_ms"),
  ...recordOf(["asr", "llm", "tts"], ownColumn),
  ...recordOf(["transport", "endpointing", "tool", "chunking", "playout"], shareColumn),
  unanswered: raw("toUInt8(outcome = 'unanswered')"),
  noAudio: sql`if(${HAS_WAIT} OR ${NO_AUDIO}, toUInt8(${NO_AUDIO}), NULL)`,
  clean: raw("toUInt8(outcome = 'clean')"),
  abandoned: ifRequested(raw("abandoned_requests > 0")),
  failed: ifRequested(raw("toUInt8(failed)")),
  silence: raw("longest_silence_ms"),
  underrun: raw("underruns > 0"),
  cost: sql`if(notEmpty(usage_requests), arraySum(${lineCosts(prices)}), NULL)`,
});

/** A few requests are cut off before they report their usage, whatever the price list holds. */
const MOST_UNPRICED = 0.01;

const figures = z.record(z.enum(METRIC_NAMES), z.number().nullable());
const NONE = raw("CAST(NULL, 'Nullable(Float64)')");

const percentileOf = (value: Sql, rank: number | null | undefined): Sql =>
  typeof rank === "number" ? sql`toFloat64(quantileExactWeightedOrNull(${rank})(${value}, 1))` : NONE;

export async function estimatesOf(
  db: Connections,
  filter: TurnFilter,
  prices: Settings["prices"],
): Promise<{ group: Omit<Group, "from" | "to">; estimates: Record<MetricName, Estimate> }> {
  const [measures, weight] = [measuresAt(prices), weightOf(filter)];
  const valueOf = (name: MetricName): Sql => sql`(${measures[metricOf(name).measure]})`;
  const { percentiles, unpriced, ...group } = await db.one(
    z.object({
      turns: z.number(),
      calls: z.number(),
      measuredAtClient: z.number(),
      fromFramework: z.number(),
      asrIncludesSilence: z.boolean(),
      unpriced: z.number(),
      percentiles: figures,
    }),
    sql`SELECT count() AS turns, uniqCombined64(20)(${CALL}) AS calls,
          countIf(ifNull(latency_basis != 'server', false)) AS measuredAtClient,
          countIf(${IS_FROM_FRAMEWORK}) AS fromFramework,
          toBool(countIf(asr_includes_silence) > 0) AS asrIncludesSilence,
          countIf((notEmpty(usage_requests) OR latency_ms IS NOT NULL) AND NOT ${allPriced(linesPriced(prices))}) AS unpriced,
          ${mapOf(METRIC_NAMES, (name) => percentileOf(valueOf(name), metricOf(name).rank))} AS percentiles
        ${matchingTurns(filter)}`,
  );

  const summed = (name: MetricName): Sql =>
    metricOf(name).rank === undefined ? valueOf(name) : sql`${valueOf(name)} > ${percentiles[name] ?? 0}`;
  const callGroups = await db.rows(
    z.object({ sums: z.record(z.enum(METRIC_NAMES), z.tuple([z.number(), z.number(), z.number()])) }),
    sql`SELECT ${mapOf(
      METRIC_NAMES,
      (name) => sql`[toFloat64(count(${valueOf(name)})), toFloat64(ifNull(sum(${summed(name)}), 0)),
        toFloat64(uniqIf(${CALL}, ${valueOf(name)} IS NOT NULL))]`,
    )} AS sums ${matchingTurns(filter)} GROUP BY ${JACKKNIFE_GROUP}`,
  );
  const means = recordOf(METRIC_NAMES, (name) =>
    meanByCall(callGroups.map(({ sums }) => ({ turns: sums[name][0], total: sums[name][1] }))),
  );

  const ranks = recordOf(METRIC_NAMES, (name) => {
    const { rank } = metricOf(name);
    return rank === undefined ? null : rankBounds(rank, means[name]);
  });
  const boundsAt = (end: "low" | "high"): Sql =>
    mapOf(METRIC_NAMES, (name) => percentileOf(valueOf(name), ranks[name]?.[end]));
  const { lows, highs } = await db.one(
    z.object({ lows: figures, highs: figures }),
    sql`SELECT ${boundsAt("low")} AS lows, ${boundsAt("high")} AS highs, count() AS counted ${matchingTurns(filter)}`,
  );

  const estimates = recordOf(METRIC_NAMES, (name): Estimate => {
    const [{ rank, unit }, mean] = [metricOf(name), means[name]];
    const calls = callGroups.reduce((total, { sums }) => total + sums[name][2], 0);
    const counts = { turns: weight * mean.turns, calls: weight * calls };
    if (rank !== undefined) return { ...counts, value: percentiles[name], low: lows[name], high: highs[name] };
    const bounds = unit === "share" ? shareBounds(mean, calls) : meanBounds(mean);
    if (unit === "money" && unpriced > MOST_UNPRICED * mean.turns)
      return mean.value > 0
        ? { ...counts, value: mean.value, ...bounds, isAtLeast: true }
        : { ...counts, value: null, low: null, high: null };
    return { ...counts, value: mean.turns > 0 ? mean.value : null, ...bounds };
  });
  const scaled = recordOf(["turns", "calls", "measuredAtClient", "fromFramework"], (name) => weight * group[name]);
  return { group: { ...group, ...scaled }, estimates };
}
