// Twenty open overviews on a server with many services and SLOs.
import { setTimeout as sleep } from "node:timers/promises";
import { apiUrl, REFRESH_MS } from "../../components/hooks/use-api";
import type { RouteName } from "../../lib/api/routes";
import { spreadOf } from "../../lib/base/percentile";
import { scratchFile, scratchFolder, serve } from "../command";
import { fillDirectory } from "./many-turns";
import { result, usageOf } from "./stage";

const [SCREENS, SERVICES, SLOS, SECONDS] = [20, 200, 50, 40];
const HOUR = { lastMs: 3_600_000 };
/** What the overview asks for every second or so. */
const LIVE: [RouteName, object][] = [
  ["status", {}],
  ["alerts", {}],
  ["now", {}],
  ["overview", HOUR],
  ["budgets", HOUR],
  ["series", HOUR],
  ["traffic", HOUR],
];

export async function dashboards(): Promise<void> {
  const slos = Array.from({ length: SLOS }, (_, number) => ({
    name: `latency-${number}`,
    indicator: { type: "latency", thresholdMs: 3000 },
    objective: 0.99,
    filter: { service: `service-${number}` },
  }));
  // They run on past the present, and so stand for live traffic.
  const [fromMs, toMs] = [Date.now() - 6 * 3_600_000, Date.now() + 300_000];
  const directory = await fillDirectory(scratchFolder(), {
    turns: 250_000,
    fromMs,
    toMs,
    customers: 200,
    services: SERVICES,
  });
  const server = await serve(directory, "--config", scratchFile("turnscope.yaml", JSON.stringify({ slos })));
  const [startedAt, before, times] = [performance.now(), usageOf(server.pid), [] as number[]];
  const poll = async (screen: number, [name, parameters]: (typeof LIVE)[number]): Promise<void> => {
    await sleep((screen / SCREENS) * REFRESH_MS.live);
    for (; performance.now() - startedAt < SECONDS * 1000; await sleep(REFRESH_MS.live)) {
      const askedAt = performance.now();
      const reply = await fetch(server.url + apiUrl(name, { ...parameters }), {
        headers: { "cache-control": "max-stale" },
      });
      const text = await reply.text();
      if (!reply.ok) throw new Error(text);
      times.push(Math.round(performance.now() - askedAt));
    }
  };
  await Promise.all(Array.from({ length: SCREENS }, (_, screen) => LIVE.map((route) => poll(screen, route))).flat());
  const { p50, p95, p99, count } = spreadOf(times);
  const cores = (usageOf(server.pid).cpuMs - before.cpuMs) / (performance.now() - startedAt);
  result("A refresh", `P50 ${p50} ms, P95 ${p95} ms, P99 ${p99} ms, of ${count}; ${cores.toFixed(2)} cores`);
  await server.stop();
}
