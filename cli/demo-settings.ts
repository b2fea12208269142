import { DEFAULT_SETTINGS, type Settings } from "../lib/settings";
import { DEMO_SERVICES } from "../pipeline/simulation/demo";

/** One budget for all, so that the modes are held to the same mark. */
export const DEMO_SETTINGS: Settings = {
  ...DEFAULT_SETTINGS,
  services: Object.fromEntries(Object.values(DEMO_SERVICES).map((service) => [service, { budget: "cascade" }])),
};
