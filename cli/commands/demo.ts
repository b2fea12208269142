import { insertEngineSamples } from "../../db/engines/samples";
import { extentOf } from "../../db/turns/extent";
import { DAY_MS } from "../../lib/base/duration";
import { InputError } from "../../lib/base/errors";
import { serviceSettings, type Settings } from "../../lib/settings";
import { serveEngine } from "../../pipeline/engine-pages";
import { DEMO_SERVICES, liveRun } from "../../pipeline/simulation/demo";
import { simulatedDesk } from "../../pipeline/simulation/desk";
import type { Fleet } from "../../pipeline/simulation/fleet";
import { TapeShelf } from "../../pipeline/simulation/tape-shelf";
import { listeningFrom, ROLES, type ServeOptions } from "../../runtime/serve-options";
import { withTemporaryTurnscope } from "../../runtime/temporary-turnscope";
import { loadSettings } from "../config/config";
import { withAgentServer } from "../demo/agent-server";
import { fillHistory } from "../demo/history";
import { DEMO_POOLS, DEMO_SETTINGS, demoEngines } from "../demo/settings";
import { samplesOfLog } from "../demo/simulated-samples";
import { addDemoSlos } from "../demo/slos";
import { announce, stopSignal } from "../output/foreground";

/** The history and a day of live calls, at about 15 kB each. */
const MOST_TAPED_CALLS = 6000;

export interface DemoOptions extends ServeOptions {
  agentPort: number;
}

export async function demo(options: DemoOptions): Promise<void> {
  const { dataDir, clickhouseUrl, config, role, agentPort } = options;
  if (clickhouseUrl)
    throw new InputError("The demo keeps its simulated data away from ClickHouse servers. Leave out --clickhouse-url.");
  if (role.length < ROLES.length) throw new InputError("The demo needs every role. Leave out --role.");
  const signal = stopSignal();
  const settings = { ...(config ? await loadSettings(config) : DEMO_SETTINGS) };
  const tapes = new TapeShelf(MOST_TAPED_CALLS);

  // The scraper starts with the server, and the fleet only once the server has an address.
  let fleetIsUp: (fleet: Fleet) => void = () => undefined;
  const fleet = new Promise<Fleet>((resolve) => (fleetIsUp = resolve));
  const engine = await serveEngine({
    metrics: async () => (await fleet).metrics(),
    gpuMetrics: async () => (await fleet).gpuMetrics(),
  });
  const ownEngines = settings.engines.filter(({ name }) => !Object.values(DEMO_POOLS).includes(name));
  settings.engines = [...demoEngines(engine.url), ...ownEngines];

  await withTemporaryTurnscope(
    { dataDir, settings, ...listeningFrom(options), holds: "simulated" },
    async (turnscope, data) => {
      const { db, url, ownUrl } = turnscope;
      const run = liveRun(ownUrl, tapes.keep);
      fleetIsUp(run.fleet);
      console.log("Simulating the last 24 hours of calls…");
      const { lastMs } = await extentOf(db.read, {});
      const fromMs = Math.max(Date.now() - DAY_MS, lastMs ?? 0);
      const logs = await fillHistory(ownUrl, fromMs, Date.now(), tapes.keep, signal);
      const samples = logs.flatMap((log) => samplesOfLog(log, DEMO_POOLS, new URL(engine.url).host));
      await Promise.all([insertEngineSamples(db.ingest, samples), turnscope.builder?.catchUp()]);
      if (signal.aborted) return run.fleet.shutdown();
      await addDemoSlos(db.read, settings, Date.now());
      // Or the first screen would say that they have no data. The regular evaluation reports a failure.
      await turnscope.evaluateAlerts?.().catch(() => undefined);

      const desk = simulatedDesk(run.fleet, url, (mode) => DEMO_SERVICES[mode]);
      await withAgentServer(agentPort, { ...desk, recording: tapes.find }, async (agent) => {
        // The agent's port is known only now. The API reads the settings anew for each request.
        settings.services = withRecordings(settings, `${agent.url}/recordings/{conversationId}.wav`);
        announce("The Turnscope demo is running, on simulated calls. Ctrl+C stops it.", turnscope, data, agent.url);
        await run.play(agent.line, signal);
      }).finally(() => run.fleet.shutdown());
    },
  ).finally(engine.close);
}

function withRecordings(settings: Settings, recordingUrl: string): Settings["services"] {
  const services = { ...settings.services };
  for (const name of Object.values(DEMO_SERVICES))
    services[name] = { recordingUrl, ...serviceSettings(settings, name) };
  return services;
}
