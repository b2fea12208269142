// The evaluator on embedded ClickHouse, with a clock that the test moves. Times are after ORIGIN_MS.
import { pino } from "pino";
import { incidentsIn } from "../db/alerts/incidents";
import { liveDeliveries } from "../db/alerts/outbox";
import type { Database } from "../db/clickhouse/pools";
import { raw } from "../db/clickhouse/sql";
import { settingsSchema } from "../lib/settings";
import { currentAlerts } from "../server/alerts/current";
import { Evaluator } from "../server/alerts/evaluator";
import { ORIGIN_MS } from "./kit-spans";

export const MINUTE = 60_000;
export const minuteOfTime = (time: string | null) => time && (Date.parse(time) - ORIGIN_MS) / MINUTE;

export const latencySlo = (more = {}) => ({
  name: "latency",
  indicator: { type: "latency", thresholdMs: 800 },
  objective: 0.99,
  channels: ["oncall"],
  ...more,
});

export function alerting(db: Database, configuration: object, connections = db.read) {
  const channels = ["oncall", "chat"].map((name) => ({ name, type: "webhook", url: "http://127.0.0.1/never-sent" }));
  const settings = settingsSchema.parse({ channels, ...configuration });
  const evaluator = new Evaluator({ db: connections, settings }, "https://scope.example/", pino({ level: "silent" }));
  const alerts = (minute: number) => currentAlerts(db.read, settings, ORIGIN_MS + Math.round(minute * MINUTE));
  const evaluate = (minute: number) => evaluator.evaluate(ORIGIN_MS + Math.round(minute * MINUTE));
  return {
    settings,
    evaluate,
    alerts,
    /** Evaluates, and gives the first alert. */
    at: (minute: number) => evaluate(minute).then(async () => (await alerts(minute))[0]),
    incidents: async () => (await incidentsIn(db.read, {})).map(({ incident }) => incident).reverse(),
    /** What the outbox holds for a channel, oldest first. */
    told: async (channel = "oncall") =>
      (await liveDeliveries(db.read, [channel], 0))
        .map(({ notification }) => notification)
        .sort((a, b) => a.at.localeCompare(b.at)),
  };
}

export async function forgetAlerts(db: Database) {
  for (const table of ["spans", "checkpoints", "turns", "incidents", "outbox", "preferences"])
    await db.build.command(raw(`TRUNCATE TABLE ${table}`));
}
