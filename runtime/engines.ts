import { MetricsIntake } from "../collector/engines/metrics-intake";
import { PoolScraper } from "../collector/engines/pool-scraper";
import { SampleWriter } from "../collector/engines/sample-writer";
import type { Admission } from "../collector/receive/admission";
import { insertEngineSamples } from "../db/engines/samples";
import { removeSimulatedSamples } from "../db/engines/simulated-samples";
import { withoutSimulated } from "../lib/engines/samples-from";
import type { Running } from "./running";

export interface Engines {
  /** Takes pushed metrics. */
  metrics: MetricsIntake;
  /** For when admission has stopped taking them. */
  removeSimulated(): Promise<void>;
}

/** Starts scraping. */
export function startEngines(running: Running, admission: Pick<Admission, "takesSimulated">): Engines {
  const { db, settings, roles, problems, log } = running;
  const scraped = settings.engines.flatMap(({ url, ...engine }) => (url === undefined ? [] : [{ ...engine, url }]));
  // Admission is asked at the insert, since a real call can come while samples wait for it.
  const writer = new SampleWriter(
    (samples) => insertEngineSamples(db.build, admission.takesSimulated ? samples : withoutSimulated(samples)),
    problems,
  );
  const pools = (roles.includes("alerts") ? scraped : []).map(
    (engine) =>
      new PoolScraper(
        engine,
        (samples) => writer.write(samples),
        (message) => log.warn(message),
      ),
  );
  running.onClose(async () => {
    await Promise.all(pools.map((pool) => pool.stop()));
    await writer.close();
  });
  const metrics = new MetricsIntake(db.ingest, settings.engines, problems, admission);
  return {
    metrics,
    async removeSimulated() {
      await Promise.all([writer.drained(), metrics.drained()]);
      await removeSimulatedSamples(db);
    },
  };
}
