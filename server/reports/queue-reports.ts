// The outbox is the only record of what was sent, so a crash cannot leave a report queued but not remembered.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { enqueue, queuedWithPrefix } from "../../db/alerts/outbox";
import { timeOf } from "../../lib/alerts/wording";
import { groupBy } from "../../lib/base/collections";
import { owedPeriods } from "../../lib/reports/schedule";
import type { Schedule } from "../../lib/reports/settings";
import type { ApiParts } from "../http/parts";
import { reportHandlers } from "../routes/reports/handlers";

const POLL_MS = 200;
const PATIENCE_MS = 120_000;

/** A report cannot be corrected, so after a restart it waits for the builder's backlog. */
async function waitForTurns({ builtUntilMs }: ApiParts, untilMs: number, signal?: AbortSignal): Promise<void> {
  const giveUpAtMs = performance.now() + PATIENCE_MS;
  while ((await builtUntilMs()) < untilMs) {
    if (performance.now() > giveUpAtMs) throw new Error("the builder is behind, so its figures would be incomplete");
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** Queues each report that the schedule owes at `nowMs`. Repeating a call sends nothing twice. */
export async function queueReports(
  parts: ApiParts,
  schedule: Schedule,
  publicUrl: string,
  nowMs: number,
  signal?: AbortSignal,
): Promise<void> {
  const { name, every, timeZone, filter, channels } = schedule;
  const prefix = `report-${createHash("sha256").update(name).digest("hex").slice(0, 16)}-${every}-`;
  const queued = await queuedWithPrefix(parts.db, prefix);
  const owed = channels.flatMap((channel) => {
    const days = queued.filter((one) => one.channel === channel).map(({ id }) => id.slice(prefix.length));
    return owedPeriods(schedule, days, nowMs).map((period) => ({ ...period, channel }));
  });
  if (owed.length > 0) await waitForTurns(parts, nowMs, signal);

  const byPeriod = groupBy(
    owed.toSorted((a, b) => a.toMs - b.toMs),
    ({ lastDay }) => lastDay,
  );
  for (const recipients of byPeriod.values()) {
    const [period] = recipients;
    if (!period || signal?.aborted) return;
    const range = { from: timeOf(period.fromMs), to: timeOf(period.toMs), baselineFrom: timeOf(period.baselineFromMs) };
    const report = await reportHandlers(parts).report({ ...filter, ...range, timeZone }, undefined);
    const id = prefix + period.lastDay;
    await enqueue(
      parts.db,
      {
        id,
        incidentId: id,
        event: "report",
        name,
        at: timeOf(nowMs),
        publicUrl: publicUrl.replace(/\/+$/, ""),
        report,
      },
      recipients.map(({ channel }) => channel),
    );
  }
}
