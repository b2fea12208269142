import { DEFAULT_SETTINGS, settingsSchema, type Settings } from "../../lib/settings";
import { MODEL } from "../../pipeline/engines/simulated/models";
import { DEMO_SERVICES } from "../../pipeline/simulation/demo";
import { READ_EVERY_MS } from "../../pipeline/simulation/engine-log";

export const DEMO_POOLS = { engine: "demo-llm", gpu: "demo-gpu" };

/** The simulated model server and its GPU, whose pages are at `url`. */
export const demoEngines = (url: string): Settings["engines"] =>
  settingsSchema.parse({
    engines: [
      { name: DEMO_POOLS.engine, url: `${url}/metrics`, interval: `${READ_EVERY_MS.engine}ms`, models: [MODEL] },
      { name: DEMO_POOLS.gpu, url: `${url}/gpu-metrics`, interval: `${READ_EVERY_MS.gpu}ms`, models: [MODEL] },
    ],
  }).engines;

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
  services: {
    [DEMO_SERVICES.streaming]: { budget: "cascade" },
    [DEMO_SERVICES.sequential]: { budget: "telephony" },
    [DEMO_SERVICES["speech-to-speech"]]: { budget: "default" },
  },
};
