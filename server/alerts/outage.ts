import { callsAround, lastAnswers } from "../../db/alerts/outages";
import { exampleTurns } from "../../db/queries/slo/bad-turns";
import { causeOfOutage, isOutage, OUTAGE_TIMES } from "../../lib/alerts/outage";
import { dimensionsOf } from "../../lib/alerts/subject";
import { dashboardPath, timeOf } from "../../lib/alerts/wording";
import { durationMs } from "../../lib/base/duration";
import { countOf, formatCount } from "../../lib/base/wording";
import { formatSpan, serviceLabel } from "../../lib/overview/now";
import { LINK_MARGIN_MS, type Moment, type Reading, type Sources } from "./watch";

/** When each service's last answer was seen to change. */
export class Arrivals {
  #seen = new Map<string, { lastMs: number; changedMs: number }>();
  #atMs = -Infinity;

  /** After a gap of `forgetMs` or more, there is no telling when something came. */
  note(answers: ReadonlyMap<string, number>, nowMs: number, forgetMs: number): void {
    const changedMs = nowMs - this.#atMs < forgetMs ? nowMs : -Infinity;
    this.#seen = new Map(
      [...answers].map(([service, lastMs]) => {
        const seen = this.#seen.get(service);
        return [service, seen?.lastMs === lastMs ? seen : { lastMs, changedMs }];
      }),
    );
    this.#atMs = nowMs;
  }

  changedMs(service: string): number {
    return this.#seen.get(service)?.changedMs ?? -Infinity;
  }
}

/** Null unless a service has stopped answering, or the one that the open incident is about has not started again. */
export async function readOutage(
  { db, settings }: Sources,
  moment: Moment,
  arrivals: Arrivals,
): Promise<Reading | null> {
  const { nowMs, startedMs, open, pageEndedMs, outageScope } = moment;
  if (!outageScope) return null;
  const afterMs = durationMs(settings.alerting.outageAfter);
  const scope = { dimensions: dimensionsOf(outageScope), toMs: nowMs };
  const answers = await lastAnswers(db, { ...scope, fromMs: nowMs - afterMs - OUTAGE_TIMES.noticedWithinMs });
  arrivals.note(answers, nowMs, afterMs);
  const ofService = (service: string) => dimensionsOf({ ...outageScope, service });
  const linkTo = (service: string, sinceMs: number): string =>
    dashboardPath("/", {
      dimensions: ofService(service),
      fromMs: sinceMs - LINK_MARGIN_MS,
      toMs: nowMs + LINK_MARGIN_MS,
    });

  const awaited = open?.silentService ?? null;
  if (awaited !== null && nowMs - (answers.get(awaited) ?? -Infinity) >= afterMs) {
    const summary = `${serviceLabel(awaited)} is still not answering callers.`;
    return { condition: "no_data", summary, figures: [], dashboardPath: linkTo(awaited, nowMs) };
  }
  for (const [service, lastMs] of answers) {
    if (nowMs - Math.max(lastMs, startedMs) < afterMs) continue;
    if (nowMs - arrivals.changedMs(service) < Math.min(OUTAGE_TIMES.arrivingMs, afterMs)) continue;
    // It could be told before the last page ended, so it is the one that was closed.
    if (pageEndedMs !== null && lastMs + afterMs <= pageEndedMs) continue;
    const dimensions = ofService(service);
    const calls = await callsAround(db, { dimensions }, lastMs, nowMs);
    if (!isOutage(calls)) continue;
    const hanging = `${formatCount(calls.lastHanging)} of the last ${countOf(calls.last, "call")}`;
    return {
      condition: "page",
      summary: `${serviceLabel(service)} has not answered any caller for ${formatSpan(nowMs - lastMs)}, and ${hanging} were left hanging.`,
      figures: [
        { label: "Last answer", value: timeOf(lastMs) },
        { label: "Left hanging", value: hanging },
      ],
      dashboardPath: linkTo(service, lastMs),
      silentService: service,
      cause: () => Promise.resolve({ cause: causeOfOutage(service, calls), isFirm: false }),
      examples: () => exampleTurns(db, { dimensions, fromMs: lastMs - OUTAGE_TIMES.lastCallsMs, toMs: nowMs }),
    };
  }
  return null;
}
