import type { Connections } from "../../../db/clickhouse/connections";
import { isBadColumn } from "../../../db/queries/slo/counts";
import { fitsIndicator } from "../../../lib/alerts/cause";
import type { TurnFilter } from "../../../lib/api/filter";
import { diagnose, type Diagnosis, type Trouble } from "../../../lib/changes/current";
import type { Indicator } from "../../../lib/slo/slo";
import { readHistory } from "./history";

/** This is asked while things go wrong, so it must stay light. */
export const MOST_TURNS_NOW = 20_000;

/** Why the latest turns of a range are bad by an indicator. */
export async function diagnoseIndicator(
  db: Connections,
  indicator: Indicator,
  filter: TurnFilter,
  trouble: Pick<Trouble, "budget" | "known" | "latelyMs">,
): Promise<Diagnosis | null> {
  const more = { isBad: isBadColumn(indicator) };
  const history = await readHistory(db, filter, { more, mostTurns: MOST_TURNS_NOW, isPresent: true });
  const fits: Trouble["fits"] = (change) => fitsIndicator(indicator, change);
  return diagnose(history, { ...trouble, fits, isBad: history.table.more.isBad ?? [] });
}
