import { clampedEndMs, startMs, type Span } from "../../spans/span";
import type { RequestUsage, TimelineTurn } from "../../turns/timeline";
import { countAt, providerOf, queueMsOf } from "../requests";
import {
  audioMsAt,
  firstCount,
  runningMsOf,
  tokensOf,
  unlessAllZero,
  usageOf,
  type Charge,
  type TokenKeys,
  type Tokens,
} from "../usage";
import type { PipecatCall } from "./call";
import { isKeypad } from "./facts";
import { isInstant } from "./stage-spans";

const CACHE_READS = ["gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"];
const CACHE_WRITES = ["gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_creation_input_tokens"];
const OLDER_KEYS: TokenKeys = {
  inputTokens: ["tokens.prompt"],
  cachedTokens: CACHE_READS,
  outputTokens: ["tokens.completion"],
};
/** Pipecat passes on these providers' input count as it comes, without the tokens read from or written to the cache. */
const COUNTS_CACHE_APART = /anthropic|^aws|bedrock/;

export function pipecatTokens(span: Span): Tokens {
  const cache = (firstCount(span, CACHE_READS) ?? 0) + (firstCount(span, CACHE_WRITES) ?? 0);
  return unlessAllZero(tokensOf(span, OLDER_KEYS, COUNTS_CACHE_APART.test(providerOf(span) ?? "") ? cache : 0));
}

function requestUsage(span: Span, call: PipecatCall): RequestUsage {
  // In older versions, speech spans were instants.
  const runningMs = span.name !== "llm" && isInstant(span) ? null : runningMsOf(span, queueMsOf(span, call.tree));
  if (span.name === "stt")
    return usageOf("asr", [span], { audioMs: audioMsAt(span, "metrics.audio_seconds"), runningMs });
  if (span.name === "tts")
    return usageOf("tts", [span], { characters: countAt(span, "metrics.character_count"), runningMs });
  return usageOf("llm", [span], { ...pipecatTokens(span), runningMs: span.name === "llm" ? runningMs : null });
}

/** `turnOf` has the turn for each request of an exchange, and for each turn span that stands for a turn by itself. */
export function pipecatCharges(call: PipecatCall, turnOf: ReadonlyMap<string | null, TimelineTurn>): Charge[] {
  const isIn = (ids: Set<string>, span: Span): boolean => ids.has(span.parentId ?? "");
  const trusted = new Set([...call.requests, ...call.replies]);
  return call.tree
    .named("stt", "llm", "tts", "llm_response")
    .filter((span) => {
      if (span.name === "stt" && isKeypad(span)) return false;
      if (trusted.has(span) || isIn(call.mixedTurnIds, span)) return true;
      // A realtime model's transcripts are no requests of their own, though a synthesiser that speaks for it makes some.
      return isIn(call.realtimeTurnIds, span) && span.name !== "stt" && turnOf.has(span.parentId);
    })
    .map((span) => ({
      usage: requestUsage(span, call),
      at: span.name === "stt" ? clampedEndMs(span) : startMs(span),
      turn: turnOf.get(span.spanId) ?? turnOf.get(span.parentId),
    }));
}
