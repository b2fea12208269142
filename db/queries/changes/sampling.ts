// How much of some turns a view reads.
import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { sum } from "../../../lib/base/collections";
import type { PerService } from "../../../lib/budget/budget";
import type { Connections } from "../../clickhouse/connections";
import { sql } from "../../clickhouse/sql";
import { planRead, selectFigures } from "../../rollups/figures";
import { SERVICE } from "../../turns/per-service";
import { ONE_SAMPLED_IN } from "../../turns/sample";

/** Reading this many takes two cores about a second. */
const MOST_SCANNED = 1_500_000;

export async function countByService(db: Connections, filter: TurnFilter): Promise<Map<string, number>> {
  const query = selectFigures(await planRead(db, filter), {
    groupBy: SERVICE,
    columns: (figures) => sql`grouped AS service, ${figures.count("turns")} AS counted`,
  });
  const rows = await db.rows(z.object({ service: z.string(), counted: z.number() }), query);
  return new Map(rows.map(({ service, counted }) => [service, counted]));
}

/** How many turns each one that a filter reads stands for. */
export const weightOf = ({ isSampled }: TurnFilter): number => (isSampled ? ONE_SAMPLED_IN : 1);

export const sampledIfOver = (filter: TurnFilter, turns: number, most = MOST_SCANNED): TurnFilter =>
  turns > most ? { ...filter, isSampled: true } : filter;

/** The same turns, or the stored sample of them if they are very many. */
export const sampledIfMany = async (db: Connections, filter: TurnFilter, most?: number): Promise<TurnFilter> =>
  sampledIfOver(filter, sum([...(await countByService(db, filter)).values()]), most);

/** One call in how many leaves about `most` turns in all. Small services stay whole, so that a busy one cannot hide them. */
export function thinning(counts: ReadonlyMap<string, number>, most: number): PerService {
  const own = new Map<string, number>();
  let [left, services] = [most, counts.size];
  for (const [service, turns] of [...counts].sort((a, b) => a[1] - b[1])) {
    const oneIn = Math.max(Math.ceil(turns / (left / services--)), 1);
    if (oneIn > 1) own.set(service, oneIn);
    left -= turns / oneIn;
  }
  return { own, otherwise: 1 };
}
