import type { Intake } from "./intake";
import type { MetricsIntake } from "./metrics-intake";

/** Where each OTLP signal goes, whichever protocol brought it. */
export interface Receivers {
  traces: Intake;
  metrics: MetricsIntake;
}
