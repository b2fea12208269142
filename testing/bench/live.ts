// Calls in real time with the overview open: how soon a turn shows, and whether memory stays flat.
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "@playwright/test";
import { spreadOf } from "../../lib/base/percentile";
import { findBrowser } from "../../scripts/find-browser.mjs";
import { scratchFile, scratchFolder, serve } from "../command";
import { CALLS, startFleet } from "./fleet";
import { TICK_MS } from "./load";
import { probeWhile } from "./probe";
import { post, result, usageOf, whole } from "./stage";

const MINUTES = Number(process.env.MINUTES ?? 30);
const RAMP_MS = 30_000;
const PARTS = 10;
const CONFIGURATION = `slos: [{ name: latency, indicator: { type: latency, thresholdMs: 2000 }, objective: 0.99 }]`;

export async function live(): Promise<void> {
  const directory = scratchFolder();
  const server = await serve(directory, "--config", scratchFile("turnscope.yaml", CONFIGURATION));
  const browser = await chromium.launch({ executablePath: findBrowser() });
  await (await browser.newPage()).goto(server.url);
  const startedAt = Date.now();
  const isOn = (): boolean => Date.now() - startedAt < MINUTES * 60_000;
  const load = await startFleet("pipecat", startedAt, CALLS, RAMP_MS);
  const spans = { accepted: 0, refused: 0 };
  const delays: number[] = [];
  const part = { number: 1, megabytes: 0, firstDelay: 0 };

  const probing = probeWhile(isOn, server, (ms) => delays.push(ms));
  const sending = new Set<Promise<unknown>>();
  for (let tick = 1; isOn(); tick++) {
    // Each process exports on a timer of its own.
    const requests = load.next();
    for (const [position, one] of requests.entries()) {
      await sleep(Math.max(startedAt + (tick + position / requests.length) * TICK_MS - Date.now(), 0));
      const sent = post(server.url, one).then(
        (status) => (spans[status === 200 ? "accepted" : "refused"] += one.spans),
      );
      sending.add(sent);
      void sent.then(() => sending.delete(sent));
    }
    part.megabytes = Math.max(part.megabytes, usageOf(server.pid).megabytes);
    if (Date.now() - startedAt < (part.number * MINUTES * 60_000) / PARTS) continue;
    const { p50, p99 } = spreadOf(delays.slice(part.firstDelay));
    result(`Part ${part.number} of ${PARTS}`, `at most ${whole(part.megabytes)} MB; P50 ${p50} ms, P99 ${p99} ms`);
    Object.assign(part, { number: part.number + 1, megabytes: 0, firstDelay: delays.length });
  }
  await Promise.all([probing, ...sending]);
  await browser.close();
  const { turns } = await server.get("summary");
  const { count, p50, p99, max } = spreadOf(delays);
  result(
    `${whole(CALLS)} calls for ${MINUTES} min`,
    `${whole(spans.accepted / MINUTES / 60)} spans/s, ${whole(turns)} turns, ${whole(spans.refused)} spans refused`,
  );
  result("Accepted to visible", `P50 ${p50} ms, P99 ${p99} ms, at most ${max} ms, over ${count} turns`);

  await server.stop();
  for (const [what, folder] of [
    ["an empty directory", scratchFolder()],
    ["that data", directory],
  ]) {
    const before = performance.now();
    const started = await serve(folder);
    result(`Start-up on ${what}`, `${whole(performance.now() - before)} ms`);
    await started.stop();
  }
}
