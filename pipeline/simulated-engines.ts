import type { Clock } from "@turnscope/kit";
import type { Engines, ModelOutput } from "./engines";
import type { Random } from "./random";
import { FALLBACK_ANSWER, spokenMs, topicOf, TOPICS } from "./script";
import { sleep } from "./time";

/** How well the engines are doing at the moment. */
export interface Conditions {
  /** The median wait for a slot on the model's GPU. */
  llmQueueMs: number;
  llmPrefillMs: number;
  /** The share of model requests that fail. */
  llmFailureRate: number;
}

const PROVIDER = "simulated";
const TOKEN_GAP_MS = 14;
const AUDIO_CHUNK_MS = 800;
/** Seconds of work for each second of audio. */
const REAL_TIME_FACTOR = 0.15;

/** Engines whose timings are drawn at random around typical values. */
export function simulatedEngines(clock: Clock, random: Random, conditions: () => Conditions): Engines {
  async function* generate(
    prompt: { transcript: string; toolResult?: string },
    signal: AbortSignal,
  ): AsyncGenerator<ModelOutput> {
    const { llmQueueMs, llmPrefillMs, llmFailureRate } = conditions();
    const queueMs = Math.round(random.around(llmQueueMs, 0.8));
    await sleep(clock, queueMs + random.around(llmPrefillMs, 0.22), signal);
    if (random.chance(llmFailureRate)) throw new Error("The simulated model failed");

    const topic = topicOf(prompt.transcript);
    const tool = prompt.toolResult === undefined ? topic?.tool : undefined;
    const tokens = (tool ? tool.filler : (topic?.answer ?? FALLBACK_ANSWER))?.match(/\S+\s*/g) ?? [];
    for (const text of tokens) {
      yield { text };
      await sleep(clock, random.around(TOKEN_GAP_MS, 0.3), signal);
    }
    if (tool) yield { tool: tool.name };
    yield { usage: { outputTokens: tokens.length + (tool ? 1 : 0), queueMs } };
  }

  async function* speak(text: string, signal: AbortSignal): AsyncGenerator<{ audioMs: number }> {
    await sleep(clock, random.around(85, 0.22), signal);
    for (let leftMs = spokenMs(text); leftMs > 0; leftMs -= AUDIO_CHUNK_MS) {
      yield { audioMs: Math.min(leftMs, AUDIO_CHUNK_MS) };
      if (leftMs > AUDIO_CHUNK_MS) await sleep(clock, AUDIO_CHUNK_MS * REAL_TIME_FACTOR, signal);
    }
  }

  return {
    asr: {
      provider: PROVIDER,
      model: "asr-streaming",
      finish: (speech, signal) => sleep(clock, random.around(75, 0.3), signal).then(() => speech),
    },
    llm: { provider: PROVIDER, model: "llm-8b", generate },
    tts: { provider: PROVIDER, model: "tts-fast", speak },
    async runTool(name, signal) {
      const medianMs = TOPICS.find(({ tool }) => tool?.name === name)?.tool?.medianMs ?? 0;
      await sleep(clock, random.around(medianMs, 0.45), signal);
      return "ok";
    },
  };
}
