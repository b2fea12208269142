import { z } from "zod";
import { least } from "../base/collections";
import { readyAt, TOLERANCE_MS, type Wait } from "./timeline";

const duration = z.number().nullable();

export const requestSplitSchema = z
  .object({
    from: z.number().describe("When the attempt that the engine served was sent. The parts follow on from here."),
    networkMs: duration.describe("What the engine's own durations leave over: the network, gateways and tokenising."),
    queueMs: z.number(),
    prefillMs: duration,
    decodeMs: duration,
  })
  .describe("Null if nothing reports a queue, as with a hosted API.");
export type RequestSplit = z.infer<typeof requestSplitSchema>;

const whole = (ms: number | null | undefined): number | null =>
  ms === null || ms === undefined ? null : Math.round(ms);

/** A request's time in parts, by the engine's durations alone. `from` is counted from `originMs`. */
export function splitRequest(wait: Wait, originMs: number): RequestSplit | null {
  if (wait.queueMs === null) return null;
  const from = Math.max(wait.from, wait.engine?.sentAt ?? wait.from);
  const queueMs = Math.round(wait.queueMs);
  const [prefillMs, decodeMs] = [whole(wait.engine?.prefillMs), whole(wait.engine?.decodeMs)];
  const leftBy = (moment: number | null, moreMs: number | null): number | null => {
    if (moment === null || prefillMs === null || moreMs === null) return null;
    const leftMs = moment - from - queueMs - prefillMs - moreMs;
    return leftMs < -TOLERANCE_MS ? null : Math.max(leftMs, 0);
  };
  // Both are upper bounds. A tool call is ready only once it is decoded, and a slow reader delays a request's end.
  const beforeOutputMs = leftBy(readyAt(wait), 0);
  const isKnown = beforeOutputMs !== null && wait.stage !== "tool";
  const networkMs = isKnown ? least([beforeOutputMs, leftBy(wait.end, decodeMs)]) : null;
  return { from: from - originMs, networkMs, queueMs, prefillMs, decodeMs };
}
