import type { Attributes } from "@opentelemetry/api";
import { ATTRIBUTE } from "./convention.js";

/** What serves a request. Strings are stored as they are, so keep what was said out of them. */
export interface StageOptions {
  provider?: string;
  model?: string;
  voice?: string;
  codec?: string;
  /** The GPU type, such as "H100". */
  gpu?: string;
  /** Such as "fp8". */
  quantisation?: string;
  /** The engine had to load its model or start a replica. */
  coldStart?: boolean;
  /** The request had to open a connection. */
  newConnection?: boolean;
  /** The name of the rule that chose this engine. */
  route?: string;
  /** The provider whose failure led to this request. */
  fallbackFrom?: string;
}

export interface Usage {
  /** Cached tokens included. */
  inputTokens?: number;
  cachedTokens?: number;
  /** Reasoning tokens included. */
  outputTokens?: number;
  reasoningTokens?: number;
  characters?: number;
  /** The audio that was recognised or synthesised. */
  audioMs?: number;
  /** How long the request waited in the engine's queue, if the engine says. */
  queueMs?: number;
}

export const optionAttributes = (options: StageOptions): Attributes => ({
  [ATTRIBUTE.provider]: options.provider,
  [ATTRIBUTE.model]: options.model,
  [ATTRIBUTE.voice]: options.voice,
  [ATTRIBUTE.codec]: options.codec,
  [ATTRIBUTE.gpu]: options.gpu,
  [ATTRIBUTE.quantisation]: options.quantisation,
  [ATTRIBUTE.coldStart]: options.coldStart,
  [ATTRIBUTE.newConnection]: options.newConnection,
  [ATTRIBUTE.route]: options.route,
  [ATTRIBUTE.fallbackFrom]: options.fallbackFrom,
});

export const usageAttributes = (usage: Usage): Attributes => ({
  [ATTRIBUTE.inputTokens]: usage.inputTokens,
  [ATTRIBUTE.cachedTokens]: usage.cachedTokens,
  [ATTRIBUTE.outputTokens]: usage.outputTokens,
  [ATTRIBUTE.reasoningTokens]: usage.reasoningTokens,
  [ATTRIBUTE.characters]: usage.characters,
  [ATTRIBUTE.audioSeconds]: usage.audioMs === undefined ? undefined : usage.audioMs / 1000,
  [ATTRIBUTE.queueMs]: usage.queueMs,
});
