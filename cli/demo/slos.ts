import type { Connections } from "../../db/clickhouse/connections";
import { DAY_MS } from "../../lib/base/duration";
import type { Settings } from "../../lib/settings";
import { sloSchema } from "../../lib/slo/slo";
import { DEMO_SERVICES } from "../../pipeline/simulation/demo";
import { backfillIncidents } from "../../server/alerts/backfill";

/** The day's trouble breaches the first two, and is over for both by its end. The first leaves room for a busy machine, which slows the live calls. */
const DEMO_SLOS = [
  { name: "support-latency", indicator: { type: "latency", thresholdMs: 1000 }, objective: 0.96, window: "7d" },
  { name: "support-errors", indicator: { type: "errors" }, objective: 0.99 },
  { name: "support-turn-taking", indicator: { type: "accuracy" }, objective: 0.85 },
  { name: "support-800-ms", indicator: { type: "latency", thresholdMs: 800 }, objective: 0.9, goal: true },
].map((slo) => sloSchema.parse({ ...slo, filter: { service: DEMO_SERVICES.streaming } }));

/**
 * Gives a demo that has no SLOs its own, and the last day's incidents. Call it once the history has its turns: an
 * evaluator that saw an SLO sooner would open incidents on half a day.
 */
export async function addDemoSlos(db: Connections, settings: Settings, nowMs: number): Promise<void> {
  const slos = settings.slos.length > 0 ? settings.slos : DEMO_SLOS;
  await backfillIncidents({ db, settings: { ...settings, slos } }, { fromMs: nowMs - DAY_MS, toMs: nowMs });
  settings.slos = slos;
}
