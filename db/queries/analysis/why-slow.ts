// The sums behind "Why slow?". Their size depends on the number of dimension values, not of turns.
import { z } from "zod";
import { JACKKNIFE_GROUPS } from "../../../lib/analysis/by-call";
import type { Lead } from "../../../lib/analysis/leads";
import type { DimensionValue, Lineup, Suspect, Tallies, Tally } from "../../../lib/analysis/suspects";
import { profileSchema, selectionOf, WAIT_PARTS, type Profile, type Question } from "../../../lib/analysis/why-slow";
import type { TurnFilter } from "../../../lib/api/filter";
import { recordOf } from "../../../lib/base/collections";
import { PROVIDER_STAGES } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { allOf, raw, sql, type Sql } from "../../clickhouse/sql";
import {
  ALL_DIMENSIONS,
  dimensionOf,
  HAS_WAIT,
  hasOutcome,
  isLost,
  matchingTurns,
  NO_AUDIO,
  turnCondition,
  WAIT,
} from "../../turns/filter";
import { ofOwnService } from "../../turns/per-service";
import { mapOf, shareColumn } from "../../turns/rows";
import { queuedInWait, slowestAgainstFaster, type Contrast } from "../queueing/turns";
import { CALL, JACKKNIFE_GROUP } from "./jackknife-groups";

const MOST_VALUES_PER_DIMENSION = 30;
const MOST_VALUES = 500;

const VALUES = sql`arrayConcat(${ALL_DIMENSIONS}, if(failed, [('failed', 'true')], []))`;
const hasValue = ({ name, value }: DimensionValue): Sql =>
  name === "failed" ? raw("failed") : sql`${dimensionOf(name)} = ${value}`;

function termsOf(question: Question): { isInside: Sql; isSelected: Sql; slowness: Sql } {
  const { fromMs, toMs, minMs, maxMs, totalsMs, stage } = question;
  const isInside = sql`(${turnCondition({ fromMs, toMs })})`;
  const isInBand = sql`(${WAIT} >= ${minMs ?? 0} AND ${WAIT} < ${maxMs ?? Number.MAX_SAFE_INTEGER})`;
  switch (selectionOf(question)) {
    case "time":
      return { isInside, isSelected: isInside, slowness: stage ? sql`ifNull(${shareColumn(stage)}, 0)` : WAIT };
    case "band":
      return { isInside, isSelected: sql`(${isInside} AND ${isInBand})`, slowness: sql`toUInt8(${isInBand})` };
    case "over_budget":
      // By how much, and not whether: that still tells turns apart when all of them are over.
      return {
        isInside,
        isSelected: sql`(${WAIT} > ${ofOwnService(totalsMs)} OR ${isLost(ofOwnService(totalsMs))})`,
        slowness: sql`greatest(${WAIT} - toInt64(${ofOwnService(totalsMs)}), 0)`,
      };
  }
}

/** The same selection, for an engine's verdict. Where most turns are over budget, the faster half is the yardstick. */
export function contrastOf(question: Question, medianMs: number): Contrast {
  const { isSelected } = termsOf(question);
  if (selectionOf(question) !== "over_budget") return { isSlow: isSelected, isUsual: sql`NOT ${isSelected}` };
  return slowestAgainstFaster(medianMs + 1, medianMs, question.totalsMs);
}

/** Each dimension's values that hold most of the slowness. A sketch finds them, so a tag per call costs no memory. */
export async function suspectsOf(db: Connections, filter: TurnFilter, question: Question): Promise<Suspect[]> {
  const { isInside, slowness } = termsOf(question);
  return db.rows(
    z.object({ name: z.string(), value: z.string(), rivals: z.number() }),
    sql`SELECT name, value, rivals FROM (
          SELECT (arrayJoin(${VALUES}) AS pair).1 AS name, uniq(pair.2) AS rivals,
            topKWeightedIf(${MOST_VALUES_PER_DIMENSION}, 30)(pair.2, toUInt64(${slowness}), ${slowness} > 0) AS heaviest
          ${matchingTurns(filter, HAS_WAIT, isInside)} GROUP BY name
        ) ARRAY JOIN heaviest AS value, arrayEnumerate(heaviest) AS place
        ORDER BY place, name LIMIT ${MOST_VALUES}`,
  );
}

const tallyRow = z.object({
  suspect: z.number(),
  side: z.enum(["inside", "outside"]),
  sums: z.array(z.tuple([z.number(), z.number(), z.number()])),
  waitMs: z.number(),
  selectedTurns: z.number(),
  selectedWaitMs: z.number(),
});

/** The sums of all turns and of each suspect's, less the turns of the values `setAside`. */
export async function lineupOf(
  db: Connections,
  filter: TurnFilter,
  question: Question,
  suspects: readonly Suspect[],
  setAside: readonly DimensionValue[],
): Promise<Lineup> {
  const { isInside, isSelected, slowness } = termsOf(question);
  // Suspects are numbered from 1, and 0 stands for all turns.
  const numbers = [...new Set(suspects.map(({ name }) => name))].map((name) => {
    const own = suspects.flatMap((one, index) => (one.name === name ? [{ ...one, number: index + 1 }] : []));
    const value = name === "failed" ? raw("toString(failed)") : sql`CAST(${dimensionOf(name)}, 'String')`;
    return sql`transform(${value}, [${own.map((one) => one.value)}], CAST([${own.map((one) => one.number)}], 'Array(Int16)'), toInt16(-1))`;
  });
  const rows = await db.rows(
    tallyRow,
    sql`SELECT suspect, if(inside, 'inside', 'outside') AS side, groupArray([toInt64(callGroup), toInt64(counted), toInt64(slow)]) AS sums,
          sum(waited) AS waitMs, sum(chosen) AS selectedTurns, sum(chosenWaited) AS selectedWaitMs
        FROM (
          SELECT arrayJoin(arrayFilter(it -> it >= 0, [${[raw("toInt16(0)"), ...numbers]}])) AS suspect,
            toUInt8(${isInside}) AS inside, ${JACKKNIFE_GROUP} AS callGroup, count() AS counted, sum(${slowness}) AS slow,
            sum(${WAIT}) AS waited, countIf(${isSelected}) AS chosen, sumIf(${WAIT}, ${isSelected}) AS chosenWaited
          ${matchingTurns(filter, HAS_WAIT, ...setAside.map((value) => sql`NOT (${hasValue(value)})`))}
          GROUP BY suspect, inside, callGroup
        ) GROUP BY suspect, side`,
  );
  const talliesOf = (number: number): Tallies =>
    recordOf(["inside", "outside"], (side): Tally => {
      const row = rows.find((one) => one.suspect === number && one.side === side);
      const { sums = [], waitMs = 0, selectedTurns = 0, selectedWaitMs = 0 } = row ?? {};
      const callGroups = Array.from({ length: JACKKNIFE_GROUPS }, () => ({ turns: 0, total: 0 }));
      for (const [callGroup, turns, total] of sums) callGroups[callGroup] = { turns, total };
      return { callGroups, waitMs, selectedTurns, selectedWaitMs };
    });
  return {
    all: talliesOf(0),
    suspects: suspects.map(({ name, value, rivals }, index) => ({ name, value, rivals, ...talliesOf(index + 1) })),
  };
}

const NO_PROFILE: Profile = {
  ...{
    turns: 0,
    calls: 0,
    selectedTurns: 0,
    noAudioTurns: 0,
    unansweredTurns: 0,
    failedTurns: 0,
    asrIncludesSilence: false,
  },
  ...{ stuckStage: null, fallbackFrom: null, waitMs: null, queueMs: null, partsMs: recordOf(WAIT_PARTS, () => null) },
};

/** The selected turns and the rest, and for each lead its turns and those that it was held against. */
export async function profilesOf(
  db: Connections,
  filter: TurnFilter,
  question: Question,
  leads: readonly Lead[],
): Promise<{ selected: Profile; rest: Profile; leads: (Lead & { its: Profile; others: Profile })[] }> {
  const { isInside, isSelected } = termsOf(question);
  const groups = [
    isSelected,
    sql`NOT ${isSelected}`,
    ...leads.flatMap((lead) => [
      allOf([isInside, hasValue(lead)]),
      allOf([lead.fillsSelection ? sql`NOT ${isInside}` : isInside, sql`NOT (${hasValue(lead)})`]),
    ]),
  ];
  const meanOf = (value: Sql): Sql => sql`sumOrNull(${value}) / count()`;
  // An engine sends no span for a request that was given up, and such a turn must not thin the mean as if it never queued.
  const meanQueue = sql`sumOrNull(${queuedInWait({ stages: [...PROVIDER_STAGES] })})
    / nullIf(countIf(queue_ms IS NOT NULL OR NOT ${NO_AUDIO}), 0)`;
  const rows = await db.rows(
    profileSchema.extend({ member: z.number() }),
    sql`SELECT arrayJoin(arrayFilter(it -> it >= 0, [${groups.map((group, index) => sql`if(${group}, ${index}, -1)`)}])) AS member,
          count() AS turns, uniqCombined64(20)(${CALL}) AS calls, countIf(${isSelected}) AS selectedTurns,
          countIf(${NO_AUDIO}) AS noAudioTurns, countIf(${hasOutcome("unanswered")}) AS unansweredTurns,
          nullIf(topKIf(1, 10)(ifNull(abandoned_stage, ''), ${NO_AUDIO})[1], '') AS stuckStage,
          countIf(failed) AS failedTurns, toBool(max(asr_includes_silence)) AS asrIncludesSilence,
          nullIf(topKIf(1, 10)(CAST(${dimensionOf("fallbackFrom")}, 'String'), failed)[1], '') AS fallbackFrom,
          avg(${WAIT}) AS waitMs, ${meanQueue} AS queueMs,
          ${mapOf(WAIT_PARTS, (part) =>
            meanOf(
              part === "noAudio"
                ? sql`if(${NO_AUDIO}, wait_ms, 0)`
                : sql`if(latency_ms IS NULL, NULL, ${shareColumn(part)})`,
            ),
          )} AS partsMs
        ${matchingTurns(filter, HAS_WAIT)} GROUP BY member`,
  );
  const profile = (member: number): Profile =>
    profileSchema.parse(rows.find((row) => row.member === member) ?? NO_PROFILE);
  return {
    selected: profile(0),
    rest: profile(1),
    leads: leads.map((lead, index) => ({ ...lead, its: profile(2 * index + 2), others: profile(2 * index + 3) })),
  };
}
