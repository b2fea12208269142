import type { Hardware } from "../engines/simulated/batching-server";

/** How the agents and their engines are doing at a moment. */
export interface Conditions extends Hardware {
  /** The share of the run's callers that are on the line. */
  load: number;
  version: string;
  /** A release that takes every other call. It puts the time at the head of the prompt, which spoils the prefix cache. */
  canary: string | null;
  /** The further delay, each way, of the third of callers in the far region. With 0 there is no such region. */
  farRegionMs: number;
  endpointingMs: number;
  toolSlowdown: number;
  isModelDown: boolean;
  hasFallback: boolean;
}

export const HEALTHY: Conditions = {
  load: 1,
  version: "1.4.0",
  canary: null,
  farRegionMs: 0,
  endpointingMs: 240,
  toolSlowdown: 1,
  isModelDown: false,
  hasFallback: false,
  slots: 4,
  stepMs: 14,
  stepMsPerRequest: 6,
  prefillMsPerToken: 0.4,
  cacheTokens: 65_536,
};

export interface Scenario {
  /** Callers at once, unless the user says. */
  calls: number;
  /** What differs from healthy. `progress` runs from 0 to 1. */
  at(progress: number): Partial<Conditions>;
}

const steady = (conditions: Partial<Conditions>): Scenario => ({ calls: 6, at: () => conditions });
const ramp = (conditions: Partial<Conditions>): Scenario => ({
  calls: 40,
  at: (progress) => ({ ...conditions, load: Math.min(progress / 0.7, 1) }),
});

export const SCENARIOS = {
  healthy: steady({}),
  "gpu-saturation": ramp({}),
  "kv-cache-full": ramp({ slots: 32, cacheTokens: 4300 }),
  "bad-release": steady({ canary: "1.5.0" }),
  "far-region": steady({ farRegionMs: 140 }),
  "eager-endpointing": steady({ endpointingMs: 80 }),
  "token-starvation": steady({ stepMs: 190, slots: 32, stepMsPerRequest: 1 }),
  "slow-tool": steady({ toolSlowdown: 20 }),
  "provider-outage": {
    calls: 6,
    at: (progress) => ({ hasFallback: true, isModelDown: progress > 1 / 3 && progress < 2 / 3 }),
  },
} satisfies Record<string, Scenario>;
export type ScenarioName = keyof typeof SCENARIOS;
export const SCENARIO_NAMES = Object.keys(SCENARIOS) as ScenarioName[];
