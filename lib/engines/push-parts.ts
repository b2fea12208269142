// Picks the engines' points out of a push, and sorts them by replica and moment.
import { z } from "zod";
import { groupBy } from "../base/collections";
import { DAY_MS, MINUTE_MS } from "../base/duration";
import type { MetricPoint } from "../otlp/metrics";
import type { Attributes } from "../spans/span";
import { COUNTER_NAMES, knownName, PROCESS_START, SIMULATED } from "./catalogue";
import { seriesKey, type Labels, type Point } from "./point";
import { SIMULATED_REFUSED } from "./samples-from";
import { jobOf, type EngineSettings } from "./settings";

/** Prometheus's own series: 0 after a failed scrape, and stale once the target has left service discovery. */
const UP = "up";
/** An SDK reads the clock for each instrument. This is under the shortest interval. */
const SAME_MOMENT_MS = 50;
const MAX_NAMES_BYTES = 300;
const MAX_AHEAD_MS = 10 * MINUTE_MS;
const MAX_AGE_MS = 30 * DAY_MS;

export const partContentSchema = z.object({
  points: z.array(
    z.object({
      name: z.string(),
      labels: z.record(z.string(), z.string()),
      value: z.number().nullable(),
      isDelta: z.boolean().optional(),
      startMs: z.number().optional(),
    }),
  ),
  /** The keys of the series that ended. */
  stale: z.array(z.string()),
  target: z.enum(["down", "gone", "refused"]).optional(),
});

/** What one request says about one replica at one moment. A scrape may come in several. */
export interface PushPart extends z.infer<typeof partContentSchema> {
  pool: string;
  replica: string;
  atMs: number;
}

export const replicaKey = ({ pool, replica }: Pick<PushPart, "pool" | "replica">): string =>
  JSON.stringify([pool, replica]);

/** Every target has an `up`, so by itself that does not show an engine. */
export const showsEngine = ({ points, stale, target }: PushPart): boolean =>
  points.length + stale.length > 0 || target === "refused";

export const isEngineMetric = (name: string): boolean =>
  name === UP || ![undefined, PROCESS_START].includes(knownName(name));

export function partsOf(
  points: readonly MetricPoint[],
  engines: readonly EngineSettings[],
  nowMs: number,
  takesSimulated = false,
): { parts: PushPart[]; rejected: string[] } {
  const rejected: string[] = [];
  const placed = points.flatMap((point) => {
    const job = firstOf(point.resource, "service.name", "job") ?? "unknown_service";
    const engine =
      engines.find((engine) => !engine.url && jobOf(engine) === job) ?? engines.find(({ name }) => name === job);
    const replica = firstOf(point.resource, "service.instance.id", "instance", "k8s.pod.name", "host.name") ?? job;
    const fault =
      Buffer.byteLength(job + replica) > MAX_NAMES_BYTES
        ? `service.name and service.instance.id are over ${MAX_NAMES_BYTES} bytes together.`
        : faultIn(point, engine, nowMs);
    if (fault !== null) {
      if (point.name !== UP) rejected.push(`${point.name} of "${job.slice(0, 100)}": ${fault}`);
      return [];
    }
    return [{ pool: engine?.name ?? job, replica, point }];
  });

  const parts: PushPart[] = [];
  for (const ofReplica of groupBy(placed, replicaKey).values()) {
    let part: PushPart | undefined;
    const seen = new Map<string, number>();
    for (const { pool, replica, point } of ofReplica.sort((a, b) => a.point.atMs - b.point.atMs)) {
      const series = { name: knownName(point.name) ?? UP, labels: labelsOf(point.attributes) };
      const key = seriesKey(series);
      if (!part || point.atMs - part.atMs > SAME_MOMENT_MS || (seen.get(key) ?? point.atMs) !== point.atMs) {
        parts.push((part = { pool, replica, atMs: point.atMs, points: [], stale: [] }));
        seen.clear();
      }
      seen.set(key, point.atMs);
      add(part, series, point);
    }
  }
  for (const part of takesSimulated ? [] : parts) {
    if (!part.points.some(({ name }) => name === SIMULATED)) continue;
    for (const { name } of part.points) rejected.push(`${name} of "${part.pool}": ${SIMULATED_REFUSED}`);
    Object.assign(part, { points: [], stale: [], target: "refused" });
  }
  return { parts: parts.filter((part) => showsEngine(part) || part.target), rejected };
}

function faultIn(point: MetricPoint, engine: EngineSettings | undefined, nowMs: number): string | null {
  const name = knownName(point.name);
  if (engine?.url) return "an engine of that name is scraped, and would be counted twice. Remove its url, or the push.";
  if (point.atMs > nowMs + MAX_AHEAD_MS) return "its time is over 10 minutes ahead. Check the sender's clock.";
  if (point.atMs < nowMs - MAX_AGE_MS) return "timeUnixNano must be nanoseconds since 1970, within the last 30 days.";
  if (point.isDelta && !COUNTER_NAMES.has(name ?? "")) return "it is a level, and cannot be sent as a delta.";
  return null;
}

function add(part: PushPart, series: Pick<Point, "name" | "labels">, point: MetricPoint): void {
  const { value, isDelta, isStale, startMs, atMs } = point;
  if (series.name === UP) {
    if (isStale) part.target = "gone";
    else if (value === 0) part.target = "down";
  } else if (isStale) part.stale.push(seriesKey(series));
  else if (isDelta) part.points.push({ ...series, value, isDelta });
  // By OTLP's rules, a start at the point's own time means that the start is not known.
  else part.points.push(startMs > 0 && startMs < atMs ? { ...series, value, startMs } : { ...series, value });
}

const firstOf = (resource: Attributes, ...keys: string[]): string | undefined =>
  keys.map((key) => String(resource[key] ?? "")).find((text) => text !== "");

const labelsOf = (attributes: Attributes): Labels =>
  Object.fromEntries(
    Object.entries(attributes).flatMap(([key, value]) => (value === "" ? [] : [[key, String(value)]])),
  );
