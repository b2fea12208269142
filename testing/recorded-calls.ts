// The reference pipeline's calls as the kit exports them, kept as patterns that a load can repeat cheaply.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { groupBy } from "../lib/base/collections";
import { decodeJson } from "../lib/otlp/request";
import type { Span } from "../lib/spans/span";
import { SIMULATED_ATTRIBUTE } from "../lib/turns/dimensions";
import { Run } from "../pipeline/simulation/run";
import { SCENARIOS } from "../pipeline/simulation/scenarios";
import { VirtualClock } from "../pipeline/time";
import { ORIGIN_MS } from "./kit-spans";

/** The spans of each call. */
export async function recordCalls(minutes: number): Promise<Span[][]> {
  const spans: Span[] = [];
  const receiver = createServer((request, response) => {
    void text(request).then((body) => {
      if (request.url === "/v1/traces") spans.push(...decodeJson(body).spans);
      response.writeHead(200, { "content-type": "application/json" }).end("{}");
    });
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const clock = new VirtualClock(ORIGIN_MS);
  const run = new Run({
    url: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`,
    clock,
    scenario: SCENARIOS.healthy,
    calls: 6,
    durationMs: minutes * 60_000,
    seed: 1,
    modes: ["streaming"],
    strategies: ["stop"],
    serviceOf: () => "support",
  });
  const played = run.play();
  for (let minute = 0; minute < minutes; minute++) {
    await clock.runUntil(clock.now() + 60_000);
    await run.fleet.flush();
  }
  await clock.runUntil(Infinity);
  await played;
  await run.fleet.flush();
  await run.fleet.shutdown();
  receiver.close();
  // A server that has had real calls takes no simulated ones, and these go only to servers made for the purpose.
  for (const { resource } of spans) Reflect.deleteProperty(resource, SIMULATED_ATTRIBUTE);
  return [...groupBy(spans, (span) => span.traceId).values()];
}
