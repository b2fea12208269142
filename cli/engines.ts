import type { MetricsIntake } from "../collector/metrics-intake";
import type { Running } from "./running";

/** Starts scraping, and gives what takes pushed metrics. */
export function startEngines(_running: Running): MetricsIntake {
  return {};
}
