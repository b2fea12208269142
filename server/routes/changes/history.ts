// A range's turns and those round it, with the changes in them. Every answer about a cause starts from this.
import type { Connections } from "../../../db/clickhouse/connections";
import { countByService, sampledIfOver, thinning, weightOf } from "../../../db/queries/changes/sampling";
import { readTable, turnIdsOf, type MoreColumns, type Period } from "../../../db/queries/changes/turn-columns";
import { ONE_SAMPLED_IN } from "../../../db/turns/sample";
import type { TurnFilter } from "../../../lib/api/filter";
import { sum } from "../../../lib/base/collections";
import { DAY_MS } from "../../../lib/base/duration";
import type { Change } from "../../../lib/changes/change";
import { scaledTurns } from "../../../lib/changes/describe";
import { findChanges, isInRange, type History } from "../../../lib/changes/find";
import { rowsBetween } from "../../../lib/changes/turn-table";

/** A day of 200,000 turns is read whole. From the stored sample less is read, so that a month answers as quickly. */
const MOST_TURNS = { range: 250_000, ofSample: 32_000, context: 50_000, selection: 30_000 };
/** A week shows the daily rhythm, and a change that began before the range. */
const CONTEXT_MS = { before: 7 * DAY_MS, leastBefore: DAY_MS, after: DAY_MS };
const MOST_SCANNED_CONTEXT = 400_000;
/** The latest turns before a range keep their detail, however much older turns are thinned. */
const NEAR_MS = DAY_MS / 4;

export interface HistoryOptions {
  /** A stretch of the range that is read more fully, if the range is sampled. */
  selection?: Pick<TurnFilter, "fromMs" | "toMs">;
  mostTurns?: number;
  /** Reads nothing after the range. */
  isPresent?: boolean;
  more?: MoreColumns;
}

async function planPeriod(db: Connections, filter: TurnFilter, most: number, mostScanned?: number): Promise<Period> {
  const counts = await countByService(db, filter);
  const read = sampledIfOver(filter, sum([...counts.values()]), mostScanned);
  const inSample = new Map([...counts].map(([service, turns]) => [service, turns / weightOf(read)]));
  return { filter: read, oneIn: thinning(inSample, read.isSampled ? Math.min(most, MOST_TURNS.ofSample) : most) };
}

async function planRange(
  db: Connections,
  filter: TurnFilter,
  { selection, mostTurns }: HistoryOptions,
): Promise<Period[]> {
  const range = await planPeriod(db, filter, mostTurns ?? MOST_TURNS.range, mostTurns && MOST_SCANNED_CONTEXT);
  if (selection?.fromMs === undefined || selection.toMs === undefined) return [range];
  const [fromMs, toMs] = [
    Math.max(selection.fromMs, filter.fromMs ?? -Infinity),
    Math.min(selection.toMs, filter.toMs ?? Infinity),
  ];
  if (fromMs >= toMs || (!range.filter.isSampled && range.oneIn.own.size === 0)) return [range];
  return [
    { ...range, filter: { ...range.filter, toMs: fromMs } },
    await planPeriod(db, { ...filter, fromMs, toMs }, MOST_TURNS.selection),
    { ...range, filter: { ...range.filter, fromMs: toMs } },
  ];
}

function contextOf(filter: TurnFilter, isPresent = false): TurnFilter[] {
  const { fromMs, toMs } = filter;
  const after = toMs === undefined || isPresent ? [] : [{ ...filter, fromMs: toMs, toMs: toMs + CONTEXT_MS.after }];
  if (fromMs === undefined) return after;
  const beforeMs = Math.max(CONTEXT_MS.before - ((toMs ?? Date.now()) - fromMs), CONTEXT_MS.leastBefore);
  return [
    { ...filter, fromMs: fromMs - beforeMs, toMs: fromMs - NEAR_MS },
    { ...filter, fromMs: fromMs - NEAR_MS, toMs: fromMs },
    ...after,
  ];
}

export async function readHistory(db: Connections, filter: TurnFilter, options: HistoryOptions = {}): Promise<History> {
  const range = await planRange(db, filter, options);
  // What lies round a sampled range needs no more detail than the range has.
  const around = range.some((period) => period.filter.isSampled) ? MOST_TURNS.ofSample / 8 : MOST_TURNS.context;
  const most = Math.min(around, options.mostTurns ?? Infinity) / 2;
  const context = await Promise.all(
    contextOf(filter, options.isPresent).map((some) =>
      planPeriod(db, some, most, Math.min(MOST_SCANNED_CONTEXT, ONE_SAMPLED_IN * most)),
    ),
  );
  const table = await readTable(db, [...range, ...context], options.more);
  const [rows, found] = [rowsBetween(table, table.rows, filter.fromMs, filter.toMs), await findChanges(table)];
  return {
    ...{ table, rows, found },
    inRange: found.filter((one) => isInRange(table, one, filter.fromMs, filter.toMs)),
    sampledShare: rows.length / scaledTurns(table, rows) || 1,
  };
}

const MOST_LISTED = 100;

/** Gives each a turn that shows it. */
export async function listed(db: Connections, { table }: History, found: History["found"]): Promise<Change[]> {
  const some = found.slice(0, MOST_LISTED);
  const ids = await turnIdsOf(
    db,
    table,
    some.map(({ exampleRow }) => exampleRow),
  );
  return some.map(({ change }, place) => Object.assign(change, { exampleTurnId: ids[place] ?? null }));
}
