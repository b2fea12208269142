// How long a turn takes to reach the API once its last span is accepted, while other calls keep the server busy.
// Usage: npm run bench [-- CALLS SECONDS]
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "../lib/collections";
import { spreadOf } from "../lib/figures/percentile";
import { encodeJson } from "../lib/otlp/encode";
import type { Span } from "../lib/span";
import { cleanUp, FREE_PORTS, serve, start } from "../testing/command";
import { ORIGIN_MS, request, turn } from "../testing/kit-spans";

const [CALLS = 2000, SECONDS = 60] = process.argv.slice(2).map(Number);
const TURN_EVERY_MS = 5000;
const REQUEST_EVERY_MS = 50;

function turnSpans(traceId: string): Span[] {
  const end = Date.now() - ORIGIN_MS - 3000;
  const requests = [
    request("asr", end - 900, end + 90),
    request("llm", end + 200, end + 380),
    request("tts", end + 400, end + 500),
    request("tts", end + 700, end + 800),
  ];
  return turn({ speech: [end - 1000, end], commit: end + 200, audio: [end + 500, end + 3000] }, ...requests).map(
    (span) => ({ ...span, traceId }),
  );
}

const newTraceId = (): string => randomBytes(16).toString("hex");

try {
  const server = await serve();
  const calls = Array.from({ length: CALLS }, newTraceId);
  const endsAt = Date.now() + SECONDS * 1000;
  const replies: Promise<number>[] = [];
  let next = 0;
  const load = setInterval(() => {
    const spans = Array.from({ length: Math.ceil((CALLS * REQUEST_EVERY_MS) / TURN_EVERY_MS) }, () =>
      turnSpans(calls[next++ % CALLS]),
    ).flat();
    replies.push(server.post(encodeJson(spans)).then((reply) => (reply.ok ? spans.length : 0)));
  }, REQUEST_EVERY_MS);

  const delays: number[] = [];
  while (Date.now() < endsAt) {
    const traceId = newTraceId();
    await server.post(encodeJson(turnSpans(traceId)));
    const acceptedAt = Date.now();
    while ((await server.get(`turns?conversationId=${traceId}`)).turns.length === 0) await sleep(50);
    delays.push(Date.now() - acceptedAt);
  }
  clearInterval(load);
  const accepted = await Promise.all(replies);
  console.log(
    `${CALLS} calls, ${Math.round(sum(accepted) / SECONDS)} spans/s accepted, ${accepted.filter((spans) => spans === 0).length} requests refused`,
  );
  console.log("Accepted to visible, ms:", spreadOf(delays));
  await server.stop();

  const startedAt = Date.now();
  const demo = await start(["demo", ...FREE_PORTS]);
  console.log(`The demo opened in ${Date.now() - startedAt} ms, on ${(await demo.get("summary")).turns} turns`);
  await demo.stop();
} finally {
  await cleanUp();
}
