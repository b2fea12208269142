import type { Span } from "@opentelemetry/api";
import { ATTRIBUTE } from "./convention.js";
import { setIfKnown } from "./recorder.js";
import { amount, flag, label } from "./values.js";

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

export interface RequestOptions extends StageOptions {
  /** Its abort marks the moment of cancellation. A timeout counts as a failure. */
  signal?: AbortSignal;
}

export interface Usage {
  /** Cached and audio tokens included. */
  inputTokens?: number;
  cachedTokens?: number;
  /** Cached audio tokens included. */
  audioInputTokens?: number;
  cachedAudioTokens?: number;
  /** Reasoning and audio tokens included. */
  outputTokens?: number;
  reasoningTokens?: number;
  audioOutputTokens?: number;
  characters?: number;
  /** The audio that was recognised or synthesised. */
  audioMs?: number;
  /** How long the request waited in the engine's queue, if the engine says. */
  queueMs?: number;
}

// These spell out each field, since a loop over the names costs a turn several microseconds.

export function recordOptions(span: Span, options: StageOptions | undefined): void {
  if (!options) return;
  setIfKnown(span, ATTRIBUTE.provider, label(options.provider));
  setIfKnown(span, ATTRIBUTE.model, label(options.model));
  setIfKnown(span, ATTRIBUTE.voice, label(options.voice));
  setIfKnown(span, ATTRIBUTE.codec, label(options.codec));
  setIfKnown(span, ATTRIBUTE.gpu, label(options.gpu));
  setIfKnown(span, ATTRIBUTE.quantisation, label(options.quantisation));
  setIfKnown(span, ATTRIBUTE.coldStart, flag(options.coldStart));
  setIfKnown(span, ATTRIBUTE.newConnection, flag(options.newConnection));
  setIfKnown(span, ATTRIBUTE.route, label(options.route));
  setIfKnown(span, ATTRIBUTE.fallbackFrom, label(options.fallbackFrom));
}

/** Takes from `later` the figures that make sense. */
export const mergeUsage = (earlier: Usage | undefined, later: Usage | undefined): Usage => ({
  inputTokens: amount(later?.inputTokens) ?? earlier?.inputTokens,
  cachedTokens: amount(later?.cachedTokens) ?? earlier?.cachedTokens,
  outputTokens: amount(later?.outputTokens) ?? earlier?.outputTokens,
  reasoningTokens: amount(later?.reasoningTokens) ?? earlier?.reasoningTokens,
  audioInputTokens: amount(later?.audioInputTokens) ?? earlier?.audioInputTokens,
  cachedAudioTokens: amount(later?.cachedAudioTokens) ?? earlier?.cachedAudioTokens,
  audioOutputTokens: amount(later?.audioOutputTokens) ?? earlier?.audioOutputTokens,
  characters: amount(later?.characters) ?? earlier?.characters,
  audioMs: amount(later?.audioMs) ?? earlier?.audioMs,
  queueMs: amount(later?.queueMs) ?? earlier?.queueMs,
});

export function recordUsage(span: Span, usage: Usage): void {
  setIfKnown(span, ATTRIBUTE.inputTokens, usage.inputTokens);
  setIfKnown(span, ATTRIBUTE.cachedTokens, usage.cachedTokens);
  setIfKnown(span, ATTRIBUTE.outputTokens, usage.outputTokens);
  setIfKnown(span, ATTRIBUTE.reasoningTokens, usage.reasoningTokens);
  setIfKnown(span, ATTRIBUTE.audioInputTokens, usage.audioInputTokens);
  setIfKnown(span, ATTRIBUTE.cachedAudioTokens, usage.cachedAudioTokens);
  setIfKnown(span, ATTRIBUTE.audioOutputTokens, usage.audioOutputTokens);
  setIfKnown(span, ATTRIBUTE.characters, usage.characters);
  setIfKnown(span, ATTRIBUTE.audioSeconds, usage.audioMs === undefined ? undefined : usage.audioMs / 1000);
  setIfKnown(span, ATTRIBUTE.queueMs, usage.queueMs);
}
