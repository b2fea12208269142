export type MetricsIntake = object;
