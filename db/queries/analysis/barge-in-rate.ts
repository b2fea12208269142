import { z } from "zod";
import { meanByCall } from "../../../lib/analysis/by-call";
import { shareBounds, type Interval } from "../../../lib/analysis/comparison";
import type { TurnFilter } from "../../../lib/api/filter";
import { sum } from "../../../lib/base/collections";
import type { Connections } from "../../clickhouse/connections";
import { sql } from "../../clickhouse/sql";
import { IS_ANSWER, matchingTurns, turnCondition } from "../../turns/filter";
import { CALL, JACKKNIFE_GROUP } from "./jackknife-groups";

/** The summary's barge-in rate, with the interval that a comparison would give it. */
export async function estimateBargeInRate(db: Connections, filter: TurnFilter): Promise<Interval> {
  const groups = await db.rows(
    z.object({ turns: z.number(), total: z.number(), calls: z.number() }),
    sql`SELECT count() AS turns, countIf(${turnCondition({ overlaps: ["barge_in"] })}) AS total, uniq(${CALL}) AS calls
        ${matchingTurns(filter, IS_ANSWER)} GROUP BY ${JACKKNIFE_GROUP}`,
  );
  const mean = meanByCall(groups);
  return { value: mean.turns > 0 ? mean.value : null, ...shareBounds(mean, sum(groups.map(({ calls }) => calls))) };
}
