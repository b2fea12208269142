import { DEFAULT_SETTINGS, type Settings } from "../lib/settings";
import { DEMO_SERVICES } from "../pipeline/simulation/demo";

/** One budget for all, so that the modes are held to the same mark. */
export const DEMO_SETTINGS: Settings = {
  ...DEFAULT_SETTINGS,
  // Made up, but of the usual size. The rare fallback, llm-large, is left out to show what unpriced looks like.
  prices: {
    currency: "USD",
    models: [
      { model: "asr-streaming", perAudioSecond: 0.00013 },
      { model: "llm-8b", perGpuHour: 3.2, requestsPerGpu: 2 },
      { model: "duplex-7b", perGpuHour: 3.2 },
      { model: "tts-fast", perMillionCharacters: 15 },
    ],
  },
  services: Object.fromEntries(Object.values(DEMO_SERVICES).map((service) => [service, { budget: "cascade" }])),
};
