import { releaseSpans } from "../../db/alerts/release-spans";
import { estimatesOf } from "../../db/queries/analysis/comparison";
import { exampleTurns } from "../../db/queries/slo/bad-turns";
import { clearlyWorse, releasePairs, type Release, type ReleasePair } from "../../lib/alerts/release";
import type { RuleOf } from "../../lib/alerts/rules";
import { dimensionsOf } from "../../lib/alerts/subject";
import { isBreach } from "../../lib/alerts/transition";
import { dashboardPath } from "../../lib/alerts/wording";
import { rowsOf, type Row } from "../../lib/analysis/comparison";
import { areTimedDifferently, formatFigure, metricLabel } from "../../lib/analysis/comparison-wording";
import { metricOf } from "../../lib/analysis/metrics";
import { movedLatency, movedStage } from "../../lib/analysis/moved-stage";
import type { TurnFilter } from "../../lib/api/filter";
import { durationMs, HOUR_MS } from "../../lib/base/duration";
import { serviceLabel } from "../../lib/overview/now";
import { LINK_MARGIN_MS, type Moment, type Reading, type Sources, type Watch } from "./watch";

const REMEMBERED_MS = 48 * HOUR_MS;
/** An older release opens no incident. */
const NEW_MS = 24 * HOUR_MS;
const READ_AT_ONCE_MS = 6 * HOUR_MS;
/** A release was taken back when others have run for this long after its last turn. */
const TAKEN_BACK_MS = 600_000;
/** A comparison costs far more than a count. */
const EVERY_INTERVALS = 4;

const sideBySide = ({ metric, baseline, candidate }: Row): string =>
  [candidate, baseline].map(({ value }) => formatFigure(value, metricOf(metric).unit, "")).join(" compared with ");

export function releaseWatch(sources: Sources, rule: RuleOf<"release">): Watch {
  const [dimensions, windowMs] = [dimensionsOf(rule.filter), durationMs(rule.window)];
  const releases = new Map<string, Release>();
  let last: { atMs: number; reading: Reading } | undefined;

  async function learn(nowMs: number): Promise<void> {
    const sinceMs = Math.max(nowMs - REMEMBERED_MS, (last?.atMs ?? -Infinity) - windowMs);
    for (let fromMs = sinceMs; fromMs < nowMs; fromMs += READ_AT_ONCE_MS) {
      const range = { dimensions, fromMs, toMs: Math.min(fromMs + READ_AT_ONCE_MS, nowMs) };
      for (const seen of await releaseSpans(sources.db, range)) {
        const key = JSON.stringify([seen.service, seen.name]);
        const { firstMs, lastMs } = releases.get(key) ?? seen;
        releases.set(key, { ...seen, firstMs: Math.min(firstMs, seen.firstMs), lastMs: Math.max(lastMs, seen.lastMs) });
      }
    }
    for (const [key, { lastMs }] of releases) if (nowMs - lastMs > REMEMBERED_MS) releases.delete(key);
  }

  async function read({ nowMs, open }: Moment): Promise<Reading> {
    await learn(nowMs);
    const link = dashboardPath("/compare/", { dimensions, fromMs: nowMs - windowMs, toMs: nowMs + LINK_MARGIN_MS });
    const plain = { figures: [], dashboardPath: link };
    if (![...releases.values()].some(({ lastMs }) => nowMs - lastMs < windowMs))
      return { ...plain, condition: "no_data", summary: "No recent turn has a version." };
    const blamed = open?.incident.cause?.dimension?.value;
    const readings: Reading[] = [];
    for (const pair of releasePairs(releases.values())) {
      const { candidate, baseline } = pair;
      if (nowMs - candidate.firstMs > NEW_MS && candidate.name !== blamed) continue;
      const summary = `${candidate.name} of ${serviceLabel(candidate.service)} is no longer running.`;
      const isTakenBack = baseline.lastMs - candidate.lastMs > TAKEN_BACK_MS;
      readings.push(isTakenBack ? { ...plain, condition: "well", summary } : await compare(sources, rule, pair, nowMs));
    }
    return (
      readings.find(({ condition }) => isBreach(condition)) ??
      readings.find(({ condition }) => condition !== "well") ??
      readings[0] ?? { ...plain, condition: "well", summary: "There is no new release to compare." }
    );
  }

  return async (moment) => {
    const everyMs = EVERY_INTERVALS * durationMs(sources.settings.alerting.interval);
    if (!last || moment.nowMs - last.atMs >= everyMs) last = { atMs: moment.nowMs, reading: await read(moment) };
    return last.reading;
  };
}

async function compare(
  { db, settings }: Sources,
  rule: RuleOf<"release">,
  { candidate, baseline }: ReleasePair,
  nowMs: number,
): Promise<Reading> {
  const { service } = candidate;
  const turnsOf = (version: string, toMs: number): TurnFilter => ({
    dimensions: dimensionsOf({ ...rule.filter, service, version }),
    fromMs: toMs - durationMs(rule.window),
    toMs,
  });
  const [before, after] = [turnsOf(baseline.name, baseline.lastMs + 1), turnsOf(candidate.name, nowMs)];
  const [older, newer] = [
    await estimatesOf(db, before, settings.prices),
    await estimatesOf(db, after, settings.prices),
  ];
  const groups = { baseline: older.group, candidate: newer.group };
  const rows = rowsOf(older.estimates, newer.estimates);
  const worse = clearlyWorse(rows, rule.worseBy);
  const median = rows.find(({ metric }) => metric === "latencyP50");
  const range = { ...before, dimensions: dimensionsOf({ ...rule.filter, service }), toMs: nowMs + LINK_MARGIN_MS };
  const shown = {
    figures: (worse.length > 0 || !median ? worse : [median]).map((row) => ({
      label: metricLabel(row.metric, groups),
      value: sideBySide(row),
    })),
    dashboardPath: dashboardPath("/compare/", range, {
      _by: "version",
      _baseline: baseline.name,
      _candidate: candidate.name,
    }),
  };
  const release = `${candidate.name} of ${serviceLabel(service)}`;
  // The add-on sees time and errors that a framework's spans leave out, which is no regression.
  if (areTimedDifferently(groups)) {
    const summary = `${release} cannot be compared with ${baseline.name}: only one is timed by its framework's own spans.`;
    return { ...shown, condition: "no_data", summary };
  }
  const [worst] = worse;
  if (!worst) {
    if (median?.verdict === "too_few_calls" || median?.verdict === "not_reported")
      return {
        ...shown,
        condition: "no_data",
        summary: `${release} has too few calls to compare with ${baseline.name}.`,
      };
    const condition = clearlyWorse(rows, rule.worseBy / 2).length > 0 ? "lingering" : "well";
    return { ...shown, condition, summary: `${release} is not significantly worse than ${baseline.name}.` };
  }

  const slower = movedLatency(rows, "worse");
  const rise = slower && movedStage(rows, slower);
  const where = rise ? ` The largest rise is in ${metricLabel(rise.row.metric, groups)}: ${sideBySide(rise.row)}.` : "";
  const dimension = { name: "version", value: candidate.name };
  const cause = {
    text: `The likely cause is version ${candidate.name}.${where}`,
    stage: rise?.stage ?? null,
    dimension,
  };
  const isSlower = metricOf(worst.metric).unit === "ms";
  return {
    ...shown,
    condition: rule.severity,
    summary: `${release} is significantly worse than ${baseline.name}: ${metricLabel(worst.metric, groups)} is ${sideBySide(worst)}.`,
    cause: () => Promise.resolve({ cause, isFirm: true }),
    examples: () =>
      exampleTurns(db, {
        ...after,
        ...(worst.metric === "failed" ? { failed: true } : worst.metric === "noAudio" ? { noAudio: true } : {}),
        ...(worst.metric === "accuracy" && { outcomes: ["cut_off", "collision", "dead_air", "unanswered"] }),
        ...(isSlower && metricOf(worst.metric).measure === "latency" && { minLatencyMs: worst.candidate.value ?? 0 }),
      }),
  };
}
