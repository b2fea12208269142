// LiveKit nests its spans for one request:  llm_node > (a fallback adapter's llm_request >) llm_request > llm_request_run
// Only the innermost request is counted, since those around it repeat its figures.
import { numberAt, startMs, type Span } from "../../spans/span";
import type { SpanTree } from "../../spans/span-tree";
import type { RequestUsage, TimelineTurn } from "../../turns/timeline";
import type { ProviderStage } from "../../turns/turn";
import { secondsAsMs } from "../durations";
import { queueMsOf } from "../requests";
import { firstCount, runningMsOf, tokensOf, unlessAllZero, usageOf, wholeMs, type Charge, type Tokens } from "../usage";
import type { Pairing } from "./pairing";
import { partsNamed, realtimeRequests, type Speech } from "./speeches";

const [LLM, TTS, REALTIME] = ["lk.llm_metrics", "lk.tts_metrics", "lk.realtime_model_metrics"];

/** A figure from a metrics string, as Python and as Node spell it. */
const spellings = (metrics: string, name: string): string[] => [
  `${metrics}.${name}`,
  `${metrics}.${name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())}`,
];

const TOKEN_KEYS = {
  inputTokens: [
    ...spellings(LLM, "prompt_tokens"),
    ...spellings(TTS, "input_tokens"),
    ...spellings(REALTIME, "input_tokens"),
  ],
  cachedTokens: [
    ...spellings(LLM, "prompt_cached_tokens"),
    ...spellings(REALTIME, "input_token_details.cached_tokens"),
  ],
  audioInputTokens: spellings(REALTIME, "input_token_details.audio_tokens"),
  cachedAudioTokens: spellings(REALTIME, "input_token_details.cached_tokens_details.audio_tokens"),
  outputTokens: [
    ...spellings(LLM, "completion_tokens"),
    ...spellings(TTS, "output_tokens"),
    ...spellings(REALTIME, "output_tokens"),
  ],
  audioOutputTokens: spellings(REALTIME, "output_token_details.audio_tokens"),
};

export const liveKitTokens = (request: Span): Tokens => unlessAllZero(tokensOf(request, TOKEN_KEYS));

const durationMs = (span: Span, metrics: string, name: string): number | null => {
  const [python = "", node = ""] = spellings(metrics, name);
  return wholeMs(numberAt(span.attributes, `${node}Ms`) ?? secondsAsMs(span, python));
};

const isRealtime = (span: Span): boolean =>
  span.name === "realtime_inference" || Object.keys(span.attributes).some((key) => key.startsWith(`${REALTIME}.`));

function innermost(tree: SpanTree, matches: (span: Span) => boolean): Span[] {
  return tree.spans.filter((span) => matches(span) && !tree.descendants(span.spanId).some(matches));
}

/** A node with no request under it was served by the app's own code, or lost its request to another trace. */
function cascadeUsage(stage: Exclude<ProviderStage, "asr">, span: Span, tree: SpanTree): RequestUsage {
  const node = tree.closest(span, ({ name }) => name === `${stage}_node`);
  if (span === node) return usageOf(stage, [span]);
  const named = node ? [span, node] : [span];
  if (stage === "llm")
    return usageOf(stage, named, { ...liveKitTokens(span), runningMs: runningMsOf(span, queueMsOf(span, tree)) });
  return usageOf(stage, named, {
    ...liveKitTokens(span),
    characters: firstCount(span, spellings(TTS, "characters_count")),
    audioMs: durationMs(span, TTS, "audio_duration"),
    // The span also covers the wait for the first sentence.
    runningMs: durationMs(span, TTS, "duration"),
  });
}

/** Speech was heard, but the spans of whatever made it are missing. */
const lostItsVoice = (speech: Speech): boolean =>
  speech.wasHeard && partsNamed(speech, "tts_node").length === 0 && realtimeRequests(speech).length === 0;

/** `turns` are those of `pairings`, in the same order. */
export function liveKitCharges(tree: SpanTree, pairings: Pairing[], turns: TimelineTurn[]): Charge[] {
  const turnOf = new Map<Span | undefined, TimelineTurn | undefined>();
  const unmeasured = pairings.flatMap(({ speeches }, position): Charge[] => {
    const turn = turns[position];
    for (const span of speeches.flatMap(({ steps, parts }) => [...steps, ...parts])) turnOf.set(span, turn);
    // LiveKit names the recogniser, but never says how much audio it was sent.
    const recognised = (turn?.waits ?? [])
      .filter(({ stage }) => stage === "asr")
      .map(({ provider, label }) => ({ ...usageOf("asr", []), provider, model: label }));
    const voiced = speeches.filter(lostItsVoice).map(() => usageOf("tts", []));
    return [...recognised, ...voiced].map((usage) => ({ usage, at: turn?.start ?? 0, turn }));
  });
  const charge = (span: Span, usage: RequestUsage): Charge => ({
    usage,
    at: startMs(span),
    turn: turnOf.get(tree.closest(span, (above) => turnOf.has(above))),
  });
  const cascade = (["llm", "tts"] as const).flatMap((stage) =>
    innermost(tree, ({ name }) => name === `${stage}_node` || name === `${stage}_request`).map((span) =>
      charge(span, cascadeUsage(stage, span, tree)),
    ),
  );
  const realtime = innermost(tree, isRealtime).map((span) => {
    const amounts = { ...liveKitTokens(span), runningMs: durationMs(span, REALTIME, "duration") };
    return charge(span, usageOf("llm", [span, tree.get(span.parentId) ?? span], amounts));
  });
  return [...unmeasured, ...cascade, ...realtime];
}
