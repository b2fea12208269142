// Reads turns into memory, in one pass and one reply.
import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { recordOf } from "../../../lib/base/collections";
import type { PerService } from "../../../lib/budget/budget";
import { buildTable, FLAGS, type DimensionValue, type TurnTable } from "../../../lib/changes/turn-table";
import { OUTCOMES, PROVIDER_STAGES, STAGES } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { anyOf, raw, sql, type Sql } from "../../clickhouse/sql";
import { COMPUTED_DIMENSIONS, matchingTurns } from "../../turns/filter";
import { ofOwnService } from "../../turns/per-service";
import { shareColumn, TURN_ID } from "../../turns/rows";
import { CALL } from "../analysis/jackknife-groups";
import { queuedInWait } from "../queueing/turns";
import { weightOf } from "./sampling";

/** Some turns, and one call in how many of them to read. */
export interface Period {
  filter: TurnFilter;
  oneIn: PerService;
}

/** Further columns by name, of whole numbers from 0. */
export type MoreColumns = Record<string, Sql>;

/** Arrays in an aggregate lose their nulls. No time that is read is negative. */
const NONE = -1;
/** The low bits pick the calls that are read, so these must be others. */
const CALL_HASH = sql`bitShiftRight(${CALL}, 33)`;

const FIGURES = {
  atMs: raw("at_ms"),
  callHashes: CALL_HASH,
  waitMs: raw("wait_ms"),
  queueMs: queuedInWait({ stages: [...PROVIDER_STAGES] }),
  flags: sql`${FLAGS.noAudio} * no_audio + ${FLAGS.failed} * failed + ${FLAGS.asrIncludesSilence} * asr_includes_silence`,
  abandonedStages: sql`indexOf([${STAGES}], ifNull(abandoned_stage, '')) - 1`,
  outcomes: sql`indexOf([${OUTCOMES}], ifNull(outcome, '')) - 1`,
  ...recordOf(STAGES, (stage) => sql`if(latency_ms IS NULL, NULL, ${shareColumn(stage)})`),
};

// Checking millions of numbers one by one would take longer than the query.
const numbers = z.custom<number[]>(Array.isArray);
const replyRow = z.object({
  figures: numbers,
  turnsInSets: numbers,
  pairsInSets: numbers,
  pairNumbers: numbers,
  pairs: z.array(z.tuple([z.string(), z.string()])),
});

/** Turns with the same dimensions make a set, and each name and value is sent once. */
function readPeriod(db: Connections, { filter, oneIn }: Period, figures: Sql[]): Promise<z.infer<typeof replyRow>> {
  const weight = sql`${weightOf(filter)} * ${ofOwnService(oneIn)}`;
  const isRead = oneIn.own.size > 0 ? [sql`${CALL} % toUInt64(${ofOwnService(oneIn)}) = 0`] : [];
  return db.one(
    replyRow,
    sql`SELECT groupArrayArray(ofSet) AS figures, groupArray(inSet) AS turnsInSets, groupArray(length(named)) AS pairsInSets,
          arrayEnumerateDense(groupArrayArray(named)) AS pairNumbers, arrayDistinct(groupArrayArray(named)) AS pairs
        FROM (
          SELECT groupArrayArray([${[weight, ...figures].map((figure) => sql`toInt64(ifNull(${figure}, ${NONE}))`)}]) AS ofSet,
            count() AS inSet, arrayConcat(arrayZip(any(dimensions.keys), any(dimensions.values)), computed) AS named
          ${matchingTurns(filter, ...isRead)} GROUP BY dimension_set, ${COMPUTED_DIMENSIONS} AS computed
        )`,
  );
}

export async function readTable(db: Connections, periods: Period[], more: MoreColumns = {}): Promise<TurnTable> {
  const asked = Object.entries({ ...FIGURES, ...more });
  const replies = await Promise.all(
    periods.map((period) =>
      readPeriod(
        db,
        period,
        asked.map(([, figure]) => figure),
      ),
    ),
  );
  const names = ["weights", ...asked.map(([name]) => name)];
  const figures = ([] as number[]).concat(...replies.map((reply) => reply.figures));
  const [width, atPlace] = [names.length, names.indexOf("atMs")];
  // The call's hash, which is next, breaks ties, so that the same turns always give the same answer.
  const before = (a: number, b: number, place: number): number =>
    (figures[a * width + place] ?? 0) - (figures[b * width + place] ?? 0);
  const order = Array.from({ length: figures.length / width }, (_, turn) => turn).sort(
    (a, b) => before(a, b, atPlace) || before(a, b, atPlace + 1),
  );
  const whole = (name: string): number[] => {
    const place = names.indexOf(name);
    return order.map((turn) => figures[turn * width + place] ?? NONE);
  };
  const reported = (name: string): (number | null)[] => whole(name).map((value) => (value === NONE ? null : value));

  const [sets, setOfTurn]: [DimensionValue[][], number[]] = [[], []];
  for (const { turnsInSets, pairsInSets, pairNumbers, pairs } of replies) {
    const values = pairs.map(([name, value]) => ({ name, value }));
    let start = 0;
    for (const [place, turns] of turnsInSets.entries()) {
      for (let turn = 0; turn < turns; turn++) setOfTurn.push(sets.length);
      sets.push(
        pairNumbers.slice(start, (start += pairsInSets[place] ?? 0)).flatMap((number) => values[number - 1] ?? []),
      );
    }
  }
  return buildTable(
    {
      ...recordOf(["atMs", "callHashes", "weights", "flags", "abandonedStages", "outcomes"], whole),
      ...recordOf(["waitMs", "queueMs"], reported),
      sets: order.map((turn) => setOfTurn[turn] ?? 0),
      stagesMs: recordOf(STAGES, reported),
      more: recordOf(Object.keys(more), reported),
    },
    sets,
  );
}

/** The id of the turn in each of these rows. */
export async function turnIdsOf(
  db: Connections,
  table: TurnTable,
  rows: readonly number[],
): Promise<(string | null)[]> {
  if (rows.length === 0) return [];
  const found = await db.rows(
    z.object({ id: z.string(), atMs: z.number(), callHash: z.number() }),
    sql`SELECT ${TURN_ID} AS id, at_ms AS atMs, ${CALL_HASH} AS callHash
        ${matchingTurns({ withTestCalls: true }, anyOf(rows.map((row) => sql`at_ms = ${table.atMs[row] ?? 0}`)))}`,
  );
  return rows.map(
    (row) =>
      found.find(({ atMs, callHash }) => atMs === table.atMs[row] && callHash === table.callHashes[row])?.id ?? null,
  );
}
