// Load for the fault tests, and what a stopped server holds.
import { readFileSync } from "node:fs";
import { z } from "zod";
import { raw } from "../db/clickhouse/sql";
import { Load } from "./bench/load";
import { inStorage } from "./bench/stage";
import { spansOf } from "./fixtures";
import { recordCalls } from "./recorded-calls";

/** Calls of all three sources, two days ago, so that their hours and day can be rolled up. */
export async function newLoad(calls: number) {
  const simulated = await recordCalls(3);
  const recorded = [...simulated, spansOf("pipecat/A"), spansOf("livekit/A")];
  return new Load(recorded, calls, Date.now() - 2 * 86_400_000);
}

/** The status is 0 if no reply came. */
export async function send(url: string, body: Buffer) {
  try {
    const headers = { "content-type": "application/x-protobuf" };
    const reply = await fetch(`${url}/v1/traces`, { method: "POST", body, headers });
    await reply.arrayBuffer();
    return { status: reply.status, retryAfter: reply.headers.get("retry-after") };
  } catch {
    return { status: 0, retryAfter: null };
  }
}

/** Spans that were sent twice count once. */
export const storedSpans = (directory: string) =>
  inStorage(directory, async (db) => {
    const query = raw("SELECT uniqExact(trace, span) AS spans FROM spans");
    return (await db.one(z.object({ spans: z.number() }), query)).spans;
  });

export const peakMegabytes = (pid: number) =>
  Math.round(Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 0.001024);
