import { causeOfChange } from "../../lib/alerts/cause";
import type { RuleOf } from "../../lib/alerts/rules";
import { dimensionsOf } from "../../lib/alerts/subject";
import { dashboardPath } from "../../lib/alerts/wording";
import { DAY_MS, durationMs, HOUR_MS, MINUTE_MS } from "../../lib/base/duration";
import { STAGE_LABELS } from "../../lib/base/wording";
import { isTrouble } from "../../lib/changes/find";
import { timeAt } from "../../lib/changes/turn-table";
import { changeFigure } from "../../lib/changes/wording";
import { serviceLabel } from "../../lib/overview/now";
import { providerBehind } from "../../lib/providers/degraded";
import { MOST_TURNS_NOW } from "../routes/changes/diagnosis";
import { listed, readHistory } from "../routes/changes/history";
import { LINK_MARGIN_MS, type Moment, type Reading, type Sources, type Watch } from "./watch";

/** A search costs far more than a count. */
const EVERY_INTERVALS = 4;
/** After this long, a provider's new speed is its usual. */
const NEW_MS = DAY_MS;
const QUIET_MS = 15 * MINUTE_MS;

export function providerWatch({ db, settings }: Sources, rule: RuleOf<"provider">): Watch {
  const dimensions = dimensionsOf(rule.filter);
  let last: { atMs: number; reading: Reading } | undefined;

  async function read({ nowMs }: Moment): Promise<Reading> {
    const range = { dimensions, fromMs: nowMs - HOUR_MS, toMs: nowMs };
    const history = await readHistory(db, range, { mostTurns: MOST_TURNS_NOW, isPresent: true });
    const { table, rows, inRange } = history;
    const link = (fromMs: number): string =>
      dashboardPath("/providers/", { dimensions, fromMs, toMs: nowMs + LINK_MARGIN_MS });
    const plain = { figures: [], dashboardPath: link(range.fromMs) };
    if (!(nowMs - timeAt(table, rows.at(-1)) < QUIET_MS))
      return { ...plain, condition: "no_data", summary: "No turns have arrived recently." };

    for (const found of inRange.filter(isTrouble)) {
      const { change } = found;
      const served = providerBehind(table, found);
      const sinceMs = Date.parse(change.from);
      const isOn =
        change.to === null && nowMs - sinceMs < NEW_MS && nowMs - timeAt(table, found.rows.at(-1)) < QUIET_MS;
      if (!served || !isOn || (rule.stage ?? served.stage) !== served.stage) continue;
      if ((rule.provider ?? served.provider) !== served.provider) continue;
      const { label, during, usual } = changeFigure(change);
      const name = `${served.provider || served.model} (${STAGE_LABELS[served.stage]})`;
      const how = change.kind === "slower" ? "slower than usual" : change.kind;
      return {
        condition: rule.severity,
        summary: `${name} is ${how} for ${serviceLabel(change.service)}.`,
        figures: [{ label, value: `${during} against the usual ${usual}` }],
        dashboardPath: link(sinceMs - HOUR_MS),
        cause: () => Promise.resolve({ cause: causeOfChange(change), isFirm: true }),
        examples: async () => (await listed(db, history, [found])).flatMap(({ exampleTurnId }) => exampleTurnId ?? []),
      };
    }
    return { ...plain, condition: "well", summary: `${rule.provider ?? "Each provider"} is performing as usual.` };
  }

  return async (moment) => {
    const everyMs = EVERY_INTERVALS * durationMs(settings.alerting.interval);
    if (!last || moment.nowMs - last.atMs >= everyMs) last = { atMs: moment.nowMs, reading: await read(moment) };
    return last.reading;
  };
}
