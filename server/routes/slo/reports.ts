// An SLO's figures. They use the evaluator's own counts, windows and rules, so the two cannot disagree.
import type { Connections } from "../../../db/clickhouse/connections";
import { sloBuckets } from "../../../db/queries/slo/counts";
import { countsAtThresholds, firstCountedMs, timeAtShare } from "../../../db/queries/slo/history";
import { loadCoverage } from "../../../db/turns/coverage";
import { burnWindows, lookBackMs } from "../../../lib/alerts/burn-windows";
import { replay } from "../../../lib/alerts/replay";
import type { Alerting } from "../../../lib/alerts/settings";
import { dimensionsOf } from "../../../lib/alerts/subject";
import { minuteOf, Tally, type Bucket } from "../../../lib/alerts/tally";
import { timeOf } from "../../../lib/alerts/wording";
import type { TurnFilter } from "../../../lib/api/filter";
import type { ReplyOf } from "../../../lib/api/routes";
import type { SloReport } from "../../../lib/api/slo-routes";
import { groupBy, sum } from "../../../lib/base/collections";
import { durationMs, MINUTE_MS } from "../../../lib/base/duration";
import { bucketStarts, bucketWidthMs, withEmptyBuckets } from "../../../lib/base/series";
import { candidatesFrom, proposeThreshold, type Proposal } from "../../../lib/slo/proposal";
import type { Measure } from "../../../lib/slo/slo";
import { standingOf } from "../../../lib/slo/standing";

/** An SLO over an hour says little about its pages from one hour. */
const LEAST_REPLAY_MS = durationMs("7d");

export const windowFilter = (slo: Measure, nowMs: number): TurnFilter & { fromMs: number; toMs: number } => ({
  dimensions: dimensionsOf(slo.filter),
  fromMs: nowMs - durationMs(slo.window),
  toMs: nowMs,
});

/** The counts by minute from `fromMs`, a whole minute, until now. */
interface Counted {
  fromMs: number;
  minutes: Bucket[];
}

async function countSince(db: Connections, slo: Measure, sinceMs: number, nowMs: number): Promise<Counted> {
  const filter = { ...windowFilter(slo, nowMs), fromMs: minuteOf(sinceMs) };
  return { fromMs: filter.fromMs, minutes: await sloBuckets(db, slo.indicator, filter, MINUTE_MS) };
}

function widened(parts: readonly Bucket[], bucketMs: number): Bucket[] {
  return [...groupBy(parts, ({ startMs }) => Math.floor(startMs / bucketMs) * bucketMs)].map(([startMs, own]) => ({
    startMs,
    total: sum(own.map(({ total }) => total)),
    bad: sum(own.map(({ bad }) => bad)),
  }));
}

/** Reads only that part of the window which the minutes do not cover. */
async function reportFrom(db: Connections, slo: Measure, counted: Counted, nowMs: number): Promise<SloReport> {
  const filter = windowFilter(slo, nowMs);
  const coveredMs = Math.max(counted.fromMs, minuteOf(filter.fromMs) + MINUTE_MS);
  const covered = counted.minutes.filter(({ startMs }) => startMs >= coveredMs);
  const firstByMs = Math.min(covered[0] ? covered[0].startMs + MINUTE_MS : coveredMs, nowMs);
  const firstMs = await firstCountedMs(db, slo.indicator, { ...filter, toMs: firstByMs });
  const bucketMs = bucketWidthMs(nowMs - (firstMs ?? nowMs));
  const until = async (toMs: number): Promise<Bucket[]> =>
    firstMs !== null && firstMs < toMs
      ? sloBuckets(db, slo.indicator, { ...filter, fromMs: firstMs, toMs }, bucketMs)
      : [];
  const buckets =
    bucketMs < MINUTE_MS ? await until(nowMs) : widened([...(await until(coveredMs)), ...covered], bucketMs);
  const points = withEmptyBuckets(
    buckets.map(({ startMs, ...counts }) => ({ at: timeOf(startMs), ...counts })),
    firstMs === null ? [] : bucketStarts(firstMs, nowMs, bucketMs),
    { total: 0, bad: 0 },
  );
  const [tally, windows] = [new Tally(counted.minutes), burnWindows(slo)];
  const spanMs = windows[0].longMs;
  const recent = { ...tally.last(spanMs, nowMs), spanMs };
  return {
    standing: standingOf({ nowMs, firstMs, bucketMs, points, recent, coverage: await loadCoverage(db, filter) }, slo),
    ...{ bucketMs, points },
    burns: windows.map((window) => ({
      ...window,
      long: tally.last(window.longMs, nowMs),
      short: tally.last(window.shortMs, nowMs),
    })),
  };
}

export const reportOn = async (db: Connections, slo: Measure, nowMs: number): Promise<SloReport> =>
  reportFrom(db, slo, await countSince(db, slo, nowMs - lookBackMs(slo), nowMs), nowMs);

export async function previewOf(
  db: Connections,
  slo: Measure,
  alerting: Alerting,
  nowMs: number,
): Promise<ReplyOf<"previewSlo">> {
  const fromMs = nowMs - Math.max(durationMs(slo.window), LEAST_REPLAY_MS);
  const counted = await countSince(db, slo, fromMs - lookBackMs(slo), nowMs);
  const { minutes } = counted;
  const first = minutes.find(({ startMs }) => startMs >= minuteOf(fromMs));
  // To the end of this minute, or trouble that has just begun would alert on saving and not show here.
  const incidents = replay(slo, minutes, { fromMs, toMs: minuteOf(nowMs) + MINUTE_MS }, alerting);
  const past = (ms: number): string => timeOf(Math.min(ms, nowMs));
  return {
    ...(await reportFrom(db, slo, counted, nowMs)),
    replayedFrom: first ? timeOf(first.startMs) : null,
    incidents: incidents.map(({ severity, openedMs, escalatedMs, resolvedMs, burn }) => ({
      ...{ severity, burn },
      openedAt: past(openedMs),
      escalatedAt: escalatedMs === null ? null : past(escalatedMs),
      resolvedAt: resolvedMs === null || resolvedMs > nowMs ? null : timeOf(resolvedMs),
    })),
  };
}

export async function proposalFor(db: Connections, slo: Measure, nowMs: number): Promise<Proposal | null> {
  const { indicator, objective } = slo;
  if (!("thresholdMs" in indicator)) return null;
  const filter = windowFilter(slo, nowMs);
  const leastMs = await timeAtShare(db, indicator, filter, objective);
  const candidates = leastMs === null ? [] : candidatesFrom(leastMs);
  if (candidates.length === 0) return null;
  return proposeThreshold(await countsAtThresholds(db, indicator, filter, candidates), objective);
}
