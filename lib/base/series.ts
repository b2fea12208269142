import { DAY_MS, HOUR_MS, MINUTE_MS } from "./duration";

const BUCKET_WIDTHS_MS = [
  ...[1, 2, 5, 10, 15, 30].map((count) => count * 1000),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE_MS),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR_MS),
];
const MOST_BUCKETS = 60;

/** A round width that cuts the range into at most about 60 buckets. */
export const bucketWidthMs = (rangeMs: number): number =>
  BUCKET_WIDTHS_MS.find((width) => rangeMs / width <= MOST_BUCKETS) ??
  Math.ceil(rangeMs / MOST_BUCKETS / DAY_MS) * DAY_MS;

export function bucketStarts(firstMs: number, lastMs: number, bucketMs: number): number[] {
  const starts: number[] = [];
  for (let start = Math.floor(firstMs / bucketMs) * bucketMs; start <= lastMs; start += bucketMs) starts.push(start);
  return starts;
}

/** Adds the empty buckets, so that a chart breaks its line where there were no turns. */
export function withEmptyBuckets<Figures>(
  points: readonly (Figures & { at: string })[],
  starts: readonly number[],
  empty: Figures,
): (Figures & { at: string })[] {
  const byStart = new Map(points.map((point) => [Date.parse(point.at), point]));
  return starts.map((start) => byStart.get(start) ?? { at: new Date(start).toISOString(), ...empty });
}
