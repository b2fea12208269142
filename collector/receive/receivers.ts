import type { MetricsIntake } from "../engines/metrics-intake";
import type { Intake } from "./intake";

/** Where each OTLP signal goes, whichever protocol brought it. */
export interface Receivers {
  traces: Intake;
  metrics: MetricsIntake;
}
