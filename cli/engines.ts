import { MetricsIntake } from "../collector/metrics-intake";
import { PoolScraper } from "../collector/pool-scraper";
import { SampleWriter } from "../collector/sample-writer";
import { insertEngineSamples } from "../db/engine-samples";
import type { Running } from "./running";

/** Starts scraping, and gives what takes pushed metrics. */
export function startEngines(running: Running): MetricsIntake {
  const { db, settings, roles, problems, log } = running;
  const scraped = settings.engines.flatMap(({ url, ...engine }) => (url === undefined ? [] : [{ ...engine, url }]));
  if (roles.includes("alerts") && scraped.length > 0) {
    const writer = new SampleWriter((samples) => insertEngineSamples(db.build, samples), problems);
    const pools = scraped.map(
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
  }
  return new MetricsIntake(db.ingest, settings.engines, problems);
}
