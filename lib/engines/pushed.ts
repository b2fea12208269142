// Samples from pushed metrics. They depend only on the set of parts that are stored, so a retry, a late part, a restart
// or a second receiver changes nothing.
import { groupBy, isPresent } from "../base/collections";
import { durationMs, MINUTE_MS } from "../base/duration";
import { COUNTER_NAMES, kindOf } from "./catalogue";
import { bySeries, modelOf, type Point } from "./point";
import type { PushPart } from "./push-parts";
import type { StoredSample } from "./sample";
import { downSample, samplesFrom, SIMULATED_REFUSED } from "./samples-from";
import { leaveWithinMsOf, type EngineSettings } from "./settings";

/** A sample depends on no more than this many moments on either side of its own. */
export const NEIGHBOURS = 12;
/** The default of a Collector's scrapes, and of an SDK's exports. */
const USUAL_INTERVAL_MS = MINUTE_MS;
const ONE_EXPORT_MS = 1000;

const WHY_DOWN = {
  down: "The Collector could not scrape it. The Collector's log has the reason.",
  refused: SIMULATED_REFUSED,
};
const WENT_STALE = "The Collector no longer finds its metrics.";

/**
 * The samples of one replica that can have changed, now that its moments from `fromMs` to `toMs` have new parts.
 * `parts` must hold those moments and their neighbours.
 */
export function pushedSamples(
  parts: readonly PushPart[],
  { fromMs, toMs }: { fromMs: number; toMs: number },
  engine: EngineSettings | undefined,
): StoredSample[] {
  const moments = [...groupBy(parts, ({ atMs }) => atMs).values()].map(joined).sort((a, b) => a.atMs - b.atMs);
  const lastChanged = moments.findLastIndex(({ atMs }) => atMs <= toMs) + NEIGHBOURS;
  return moments.flatMap((moment, position) => {
    if (position > lastChanged) return [];
    const next = moments.slice(position + 1, position + 1 + NEIGHBOURS).find(({ target }) => target !== "down");
    const wasLeaving =
      moment.target === "down" && next?.target === "gone" && next.atMs - moment.atMs <= leaveWithinMsOf(engine);
    if (moment.atMs < fromMs && !wasLeaving) return [];
    const earlier = moments.slice(Math.max(position - NEIGHBOURS, 0), position);
    return samplesAt(wasLeaving ? { ...moment, target: "gone" } : moment, earlier, engine);
  });
}

const joined = (parts: readonly PushPart[]): PushPart =>
  parts.reduce((all, part) => ({
    ...all,
    points: [...bySeries([...all.points, ...part.points]).values()],
    stale: [...new Set([...all.stale, ...part.stale])],
    target: all.target === "gone" ? "gone" : (part.target ?? all.target),
  }));

function samplesAt(moment: PushPart, earlier: readonly PushPart[], engine: EngineSettings | undefined): StoredSample[] {
  const { pool, replica, atMs, target } = moment;
  const expectedMs = engine ? durationMs(engine.interval) : USUAL_INTERVAL_MS;
  const longestMs = Math.max(expectedMs, USUAL_INTERVAL_MS);
  const gaps = earlier.map((before) => atMs - before.atMs);
  const intervalMs = Math.min(gaps.findLast((gap) => gap > ONE_EXPORT_MS / 2) ?? expectedMs, longestMs);
  const origin = { pool, replica, intervalMs };
  const known = earlier.flatMap(({ points }) => points);
  const blank = (downReason: string | null): StoredSample => downSample(origin, atMs, kindOf(known), downReason);

  const points = target ? [] : [...standingLevels(moment, earlier, longestMs), ...moment.points];
  const samples: StoredSample[] = samplesFrom(origin, { atMs, points }, earlier);
  if (samples.length === 0 && target !== "gone") samples.push(blank(target ? WHY_DOWN[target] : WENT_STALE));

  // What was written for this moment while only some of its parts had come.
  const outdated = new Set([...known, ...moment.points].map(modelOf));
  if (isPresent(target) || moment.stale.length > 0) outdated.add("");
  for (const { model } of samples) outdated.delete(model);
  return [...samples, ...[...outdated].map((model) => ({ ...blank(null), model, gone: true }))];
}

/** The levels of the moment before still stand, so that half of a split scrape does not read as half the queue. */
function standingLevels(moment: PushPart, earlier: readonly PushPart[], longestMs: number): Point[] {
  const levels = new Map<string, Point>();
  earlier.forEach((before, position) => {
    const ageMs = moment.atMs - before.atMs;
    if (before.target) levels.clear();
    else if (ageMs <= (position === earlier.length - 1 ? 1.5 * longestMs : ONE_EXPORT_MS)) {
      for (const [key, point] of bySeries(before.points)) if (!COUNTER_NAMES.has(point.name)) levels.set(key, point);
    }
    for (const key of before.stale) levels.delete(key);
  });
  for (const key of moment.stale) levels.delete(key);
  return [...levels.values()];
}
