import { MODES, type Mode } from "../protocol";
import { Random } from "../random";
import type { Desk } from "../server";
import type { Fleet } from "./fleet";

/** Lets a person ring the simulated fleet, beside its simulated callers. */
export const simulatedDesk = (fleet: Fleet, dashboardUrl: string, serviceOf: (mode: Mode) => string): Desk => ({
  setup: { dashboardUrl, modes: MODES, models: null },
  metrics: () => fleet.metrics(),
  gpuMetrics: () => fleet.gpuMetrics(),
  agentFor: (choice) =>
    fleet.agentFor(
      { ...choice, service: serviceOf(choice.mode), region: "local", isCanary: false, transport: "websocket" },
      new Random(Date.now()),
    ),
});
