// What all readers do alike with what a request used.
import { ATTRIBUTE } from "../../kit/convention";
import { countBefore, isPresent } from "../base/collections";
import type { Amounts } from "../cost/usage";
import { labelAt, lengthMs, type Span } from "../spans/span";
import type { RequestUsage, TimelineTurn } from "../turns/timeline";
import type { ProviderStage } from "../turns/turn";
import { plausibleMs, secondsAsMs } from "./durations";
import { countAt, providerOf } from "./requests";

export type Tokens = Omit<Amounts, "characters" | "audioMs" | "runningMs">;
/** For each count, the attributes that give it, the preferred one first. */
export type TokenKeys = Partial<Record<keyof Tokens | "cachedAudioTokens", string[]>>;

const STANDARD_KEYS: Required<TokenKeys> = {
  inputTokens: [ATTRIBUTE.inputTokens],
  cachedTokens: [ATTRIBUTE.cachedTokens],
  audioInputTokens: ["gen_ai.usage.audio.input_tokens"],
  cachedAudioTokens: ["gen_ai.usage.audio.cache_read.input_tokens"],
  outputTokens: [ATTRIBUTE.outputTokens],
  audioOutputTokens: ["gen_ai.usage.audio.output_tokens"],
};

export function firstCount(span: Span, keys: readonly string[] = []): number | null {
  for (const key of keys) {
    const count = countAt(span, key);
    if (count !== null) return count;
  }
  return null;
}

/** `uncountedInput` is the part of the prompt that a provider leaves out of its input count. */
export function tokensOf(span: Span, ownKeys: TokenKeys = {}, uncountedInput = 0): Tokens {
  const count = (name: keyof TokenKeys): number | null =>
    firstCount(span, STANDARD_KEYS[name]) ?? firstCount(span, ownKeys[name]);
  const partOf = (whole: number | null, part: number | null): number | null =>
    whole === null || part === null ? null : Math.max(Math.min(part, whole), 0);
  const [stated, output, audio] = [count("inputTokens"), count("outputTokens"), count("audioInputTokens")];
  const input = stated === null ? null : stated + uncountedInput;
  const cached = partOf(input, count("cachedTokens"));
  const cachedAudio = cached ? count("cachedAudioTokens") : 0;
  return {
    inputTokens: input,
    cachedTokens: cached,
    audioInputTokens:
      input === null || audio === null || cachedAudio === null
        ? null
        : partOf(input - (cached ?? 0), audio - cachedAudio),
    outputTokens: output,
    audioOutputTokens: partOf(output, count("audioOutputTokens")),
  };
}

/** Frameworks write zeros for a request that was cancelled before its provider had counted. */
export const unlessAllZero = (tokens: Tokens): Tokens =>
  tokens.inputTokens || tokens.outputTokens
    ? tokens
    : { inputTokens: null, cachedTokens: null, audioInputTokens: null, outputTokens: null, audioOutputTokens: null };

export function wholeMs(ms: number | null): number | null {
  const plausible = plausibleMs(ms);
  return plausible === null ? null : Math.round(plausible);
}

export const audioMsAt = (span: Span, secondsKey: string): number | null => wholeMs(secondsAsMs(span, secondsKey));

/** A request in a queue uses no GPU. */
export function runningMsOf(span: Span, queueMs: number | null): number | null {
  const length = plausibleMs(lengthMs(span));
  return length === null ? null : Math.round(Math.max(length - (queueMs ?? 0), 0));
}

/** `named` are the spans that may name the model, the preferred one first. */
export const usageOf = (stage: ProviderStage, named: Span[], amounts: Partial<Amounts> = {}): RequestUsage => ({
  stage,
  provider: named.map(providerOf).find(isPresent) ?? null,
  model: named.map((span) => labelAt(span.attributes, ATTRIBUTE.model)).find(isPresent) ?? null,
  inputTokens: amounts.inputTokens ?? null,
  cachedTokens: amounts.cachedTokens ?? null,
  audioInputTokens: amounts.audioInputTokens ?? null,
  outputTokens: amounts.outputTokens ?? null,
  audioOutputTokens: amounts.audioOutputTokens ?? null,
  characters: amounts.characters ?? null,
  audioMs: amounts.audioMs ?? null,
  runningMs: amounts.runningMs ?? null,
});

export interface Charge {
  usage: RequestUsage;
  at: number;
  /** The turn that it was made for, if any. */
  turn: TimelineTurn | undefined;
}

/** A request that served no turn, such as the transcript of a cough, was still paid for: it goes to the turn then under way. */
export function chargeTo(turns: readonly TimelineTurn[], charges: readonly Charge[]): void {
  const inOrder = turns.toSorted((a, b) => a.start - b.start);
  for (const { usage, at, turn } of charges) {
    const payer = turn ?? inOrder[Math.max(countBefore(inOrder, ({ start }) => start, at + 1) - 1, 0)];
    payer?.usage.push(usage);
  }
}
