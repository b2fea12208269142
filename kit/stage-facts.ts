import type { Attributes, Span } from "@opentelemetry/api";
import { ATTRIBUTE } from "./convention.js";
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

const LABELS = ["provider", "model", "voice", "codec", "gpu", "quantisation", "route", "fallbackFrom"] as const;
const FLAGS = ["coldStart", "newConnection"] as const;
const COUNTS = ["inputTokens", "cachedTokens", "outputTokens", "reasoningTokens", "characters", "queueMs"] as const;

export function optionAttributes(options: StageOptions | undefined): Attributes {
  const attributes: Attributes = {};
  if (!options) return attributes;
  // The SDK copies and checks every key several times, so those with no value are left out.
  for (const name of LABELS) if (options[name]) attributes[ATTRIBUTE[name]] = label(options[name]);
  for (const name of FLAGS) if (options[name] !== undefined) attributes[ATTRIBUTE[name]] = flag(options[name]);
  return attributes;
}

/** Copies the figures that make sense into `total`. */
export function mergeUsage(total: Usage, usage: Usage | undefined): Usage {
  for (const name of COUNTS) total[name] = amount(usage?.[name]) ?? total[name];
  total.audioMs = amount(usage?.audioMs) ?? total.audioMs;
  return total;
}

export function recordUsage(span: Span, usage: Usage): void {
  for (const name of COUNTS) if (usage[name] !== undefined) span.setAttribute(ATTRIBUTE[name], usage[name]);
  if (usage.audioMs !== undefined) span.setAttribute(ATTRIBUTE.audioSeconds, usage.audioMs / 1000);
}
