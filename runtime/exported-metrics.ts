import { TurnCounter } from "../collector/metrics/turn-counter";
import { turnMetrics } from "../collector/metrics/turn-metrics";
import { addSloMetrics } from "../server/notify/slo-metrics";
import type { Running } from "./running";

const SETTLE_EVERY_MS = 1000;

/** Each figure comes from one role, so a sum over processes counts nothing twice. The builder feeds what is returned. */
export function exportMetrics({ db, settings, roles, log, registry, onClose }: Running): TurnCounter | undefined {
  if (roles.includes("alerts")) addSloMetrics(registry, db.read, settings, log);
  if (!roles.includes("builder")) return undefined;
  const counter = new TurnCounter(turnMetrics(registry, Object.keys(settings.services)));
  const timer = setInterval(() => counter.settle(Date.now()), SETTLE_EVERY_MS);
  onClose(() => Promise.resolve(clearInterval(timer)));
  return counter;
}
