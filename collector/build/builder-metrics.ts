import { Gauge, type Registry } from "prom-client";
import type { Builder } from "./builder";

export function addBuilderMetrics(registry: Registry, builder: Builder): void {
  const add = (name: string, help: string, read: () => number): void => {
    const gauge: Gauge = new Gauge({ name, help, registers: [registry], collect: () => gauge.set(read()) });
  };
  add("turnscope_builder_backlog_spans", "Stored spans that the builder has not reached.", () => builder.backlog);
  // The backlog is counted by the builder itself, so it stands still when that hangs or fails.
  add(
    "turnscope_builder_last_step_timestamp_seconds",
    "When the builder last finished a step.",
    () => builder.lastStepMs / 1000,
  );
}
