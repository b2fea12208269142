import { listTurns } from "../../../db/queries/lists/turns";
import { overlapSeries, reactionsOf, type OverlapCounts } from "../../../db/queries/turn-taking/barge-ins";
import { callsInTier, tiersOf } from "../../../db/queries/turn-taking/call-tiers";
import { endpointingOf } from "../../../db/queries/turn-taking/endpointing";
import { gapsOf, outcomeSeries } from "../../../db/queries/turn-taking/outcomes";
import { replayShorterWaits } from "../../../db/queries/turn-taking/pauses";
import { filterFrom } from "../../../lib/api/filter";
import type { TURN_TAKING_ROUTES } from "../../../lib/api/turn-taking-routes";
import { groupBy, recordOf, sum } from "../../../lib/base/collections";
import { spreadOf } from "../../../lib/base/percentile";
import { ratio } from "../../../lib/overview/summary";
import { REACTION_TARGETS_MS, type OverlapRates } from "../../../lib/turn-taking/barge-ins";
import { waitsToTry } from "../../../lib/turn-taking/endpointing";
import { judgementOf, type Judgement } from "../../../lib/turn-taking/outcomes";
import { OUTCOMES, OVERLAP_KINDS } from "../../../lib/turns/turn";
import { bucketsOf } from "../../http/buckets";
import type { ApiParts, HandlersOf } from "../../http/parts";

const judgementOver = (buckets: { judgement: Judgement }[] = []): Judgement =>
  judgementOf(recordOf(OUTCOMES, (outcome) => sum(buckets.map(({ judgement }) => judgement.outcomes[outcome]))));

const ratesOver = (buckets: OverlapCounts[] = []): OverlapRates =>
  recordOf(OVERLAP_KINDS, (kind) => {
    const answers = sum(buckets.map((bucket) => bucket.answers[kind]));
    const affected = sum(buckets.map((bucket) => bucket.affected[kind]));
    return { answers, affected, rate: ratio(affected, answers) };
  });

export const turnTakingHandlers = ({ db, settings }: ApiParts): HandlersOf<typeof TURN_TAKING_ROUTES> => ({
  async turnTaking(query) {
    const filter = filterFrom(query);
    const { bucketMs, starts } = await bucketsOf(db, filter);
    const buckets = await outcomeSeries(db, filter, bucketMs);
    const byStart = groupBy(buckets, ({ startMs }) => startMs);
    return {
      turns: sum(buckets.map(({ turns }) => turns)),
      userTurns: sum(buckets.map(({ userTurns }) => userTurns)),
      total: judgementOver(buckets),
      bucketMs,
      points: starts.map((start) => ({ at: new Date(start).toISOString(), ...judgementOver(byStart.get(start)) })),
    };
  },

  gaps: (query) => gapsOf(db, filterFrom(query)),

  tiers: async ({ tierBy, ...query }) => ({ tiers: await tiersOf(db, filterFrom(query), tierBy) }),

  tierCalls: async ({ tierBy, latencyTier, limit, ...query }) => ({
    calls: await callsInTier(db, filterFrom(query), { basis: tierBy, tier: latencyTier, limit }),
  }),

  async endpointing(query) {
    const filter = filterFrom(query);
    const [commits, pauses] = await Promise.all([
      endpointingOf(db, filter, waitsToTry(settings.thresholds.cutOffPauseMs)),
      replayShorterWaits(db, filter),
    ]);
    return { ...commits, pauses };
  },

  turnsByTiming: async ({ limit, ...query }) => ({ turns: await listTurns(db, filterFrom(query), "newest", limit) }),

  async bargeIns(query) {
    const filter = filterFrom(query);
    const { bucketMs, starts } = await bucketsOf(db, filter);
    const [buckets, { reactions, strategies, stopsMs }] = await Promise.all([
      overlapSeries(db, filter, bucketMs),
      reactionsOf(db, filter, bucketMs),
    ]);
    const byStart = groupBy(buckets, ({ startMs }) => startMs);
    const points = starts.map((start) => ({
      at: new Date(start).toISOString(),
      rates: ratesOver(byStart.get(start)),
      stopMs: stopsMs.get(start) ?? spreadOf([]),
    }));
    const turns = sum(buckets.map((bucket) => bucket.turns));
    return {
      turns,
      rates: ratesOver(buckets),
      targetsMs: REACTION_TARGETS_MS,
      reactions,
      strategies,
      bucketMs,
      points,
    };
  },
});
