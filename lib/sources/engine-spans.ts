// An inference engine's own spans, which `traceparent` puts under the agent's request:
//   vLLM     llm_request, with its durations as attributes
//   SGLang   "[prefill|decode] Req ID" > a span for each thread and rank > prefill_waiting, prefill_forward, …
// They come late and on another clock. So readers never see them, and only their durations are used.
import { greatest, groupBy, knownSum } from "../base/collections";
import { clampedEndMs, hadAttribute, labelAt, lengthMs, serviceOf, startMs, type Span } from "../spans/span";
import type { SpanTree } from "../spans/span-tree";
import type { EngineTime } from "../turns/timeline";
import { plausibleMs, secondsAsMs } from "./durations";

const LATENCY = "gen_ai.latency.";
const ENGINE_SCOPE = /^(vllm|sglang)\b/;
const AGENT_SCOPE = /^(pipecat|livekit)\b/;
const ENGINE_ATTRIBUTES = [`${LATENCY}time_in_queue`, `${LATENCY}e2e`, "thread_label"];
const SGLANG_ROOT = /^(|prefill|decode) ?Req \S+$/;
const SGLANG_STAGE = /^(prefill|decode)_(waiting|forward|loop|prepare|bootstrap|transferred|transfer_kv_cache)$/;

/** Strings that find a request in the engine's own logs. */
export const ENGINE_STRINGS = ["gen_ai.request.id", "rid", "module", "thread_label"];

/** A name alone cannot tell: LiveKit and Pipecat have an `llm_request` too. */
export const isEngineSpan = (span: Span): boolean =>
  !span.name.startsWith("voice.") &&
  !AGENT_SCOPE.test(span.scope) &&
  (ENGINE_SCOPE.test(span.scope) ||
    SGLANG_STAGE.test(span.name) ||
    SGLANG_ROOT.test(span.name) ||
    ENGINE_ATTRIBUTES.some((key) => hadAttribute(span, key)));

/** Work that is a wait of its own, or no part of the request that it lies under. */
const OTHER_WORK = new Set(["agent_turn", "llm_node", "tts_node", "function_tool", "on_user_turn_completed"]);
const isOtherWork = (span: Span): boolean =>
  span.name.startsWith("voice.") || OTHER_WORK.has(span.name) || span.attributes["lk.fallback.recovery"] === true;

/** One pass of a request through one engine. */
interface Pass extends Omit<EngineTime, "sentAt" | "region"> {
  span: Span;
}

/** What the engines say of a request, leaving out whatever the agent asked of them after `until`. */
export function engineTimeOf(request: Span, { whole }: SpanTree, until: number | null = null): EngineTime | null {
  if (whole.children(request.spanId).length === 0) return null;
  const isAgents = (span: Span): boolean => !isEngineSpan(span) && serviceOf(span) === serviceOf(request);
  const spans = whole
    .descendants(request.spanId, (span) => isOtherWork(span) || (isAgents(span) && startMs(span) > (until ?? Infinity)))
    .filter(isEngineSpan);
  const passes = [...vllmPasses(spans), ...sglangPasses(spans, whole)];
  const [first] = passes;
  if (!first) return null;
  const total = (part: "queueMs" | "prefillMs" | "decodeMs"): number | null =>
    knownSum(passes.map((pass) => pass[part]));
  return {
    sentAt: startMs(whole.closest(first.span, isAgents) ?? request),
    region: labelAt(first.span.resource, "cloud.region") || null,
    queueMs: total("queueMs"),
    prefillMs: total("prefillMs"),
    decodeMs: total("decodeMs"),
  };
}

const latencyMs = (span: Span, name: string): number | null => plausibleMs(secondsAsMs(span, LATENCY + name));
const less = (ms: number | null, partMs: number | null): number | null =>
  ms === null || partMs === null ? null : plausibleMs(ms - partMs);

/** Passes add up, as with separate prefill and decode servers. Choices made side by side (`n` over 1) do not. */
function vllmPasses(spans: Span[]): Pass[] {
  const passes = spans.flatMap((span): Pass[] => {
    const [queueMs, firstTokenMs] = [latencyMs(span, "time_in_queue"), latencyMs(span, "time_to_first_token")];
    if (queueMs === null) return [];
    // The V0 engine has neither of the model's times.
    const prefillMs = latencyMs(span, "time_in_model_prefill") ?? less(firstTokenMs, queueMs);
    const decodeMs = latencyMs(span, "time_in_model_decode") ?? less(latencyMs(span, "e2e"), firstTokenMs);
    return [{ span, queueMs, prefillMs, decodeMs }];
  });
  const soonestFirst = passes.toSorted((a, b) => (a.queueMs ?? 0) - (b.queueMs ?? 0));
  return passes.filter((pass) => {
    const sooner = soonestFirst.slice(0, soonestFirst.indexOf(pass));
    return !sooner.some((other) => ranTogether(pass.span, other.span));
  });
}

/** Two spans' times can be compared only if one process made both. */
const ranTogether = (a: Span, b: Span): boolean =>
  a.parentId === b.parentId &&
  startMs(a) < clampedEndMs(b) &&
  startMs(b) < clampedEndMs(a) &&
  JSON.stringify(a.resource) === JSON.stringify(b.resource);

/** The root's own `time_in_model_prefill` includes the queue, so the stages are read instead. */
function sglangPasses(spans: Span[], tree: SpanTree): Pass[] {
  const byRoot = groupBy(
    spans.filter((span) => SGLANG_STAGE.test(span.name)),
    (stage) => tree.closest(stage, (span) => SGLANG_ROOT.test(span.name)),
  );
  return [...byRoot].flatMap(([root, stages]): Pass[] => {
    const threads = [...groupBy(stages, (stage) => stage.parentId).values()];
    // Every rank reports the same stage, and a retracted request goes through it again after its first token.
    const stageMs = (name: string): number | null =>
      greatest(
        threads
          .map((thread) => thread.find((stage) => stage.name === name))
          .map((it) => it && plausibleMs(lengthMs(it))),
      );
    const decodeMs = root ? latencyMs(root, "time_in_model_decode") : null;
    const span = root ?? stages[0];
    if (!span) return [];
    // Only on a server that does nothing but decode does `decode_waiting` come before the first token.
    if (root?.name.startsWith("decode") ?? stageMs("decode_transferred") !== null)
      return [
        { span, queueMs: stageMs("decode_waiting"), prefillMs: null, decodeMs: decodeMs ?? stageMs("decode_forward") },
      ];
    const waitingMs = stageMs("prefill_waiting");
    return [
      {
        span,
        // A prefill server holds a request in `prefill_bootstrap` until the decode server has room for it.
        queueMs: waitingMs === null ? null : waitingMs + (stageMs("prefill_bootstrap") ?? 0),
        prefillMs: knownSum([stageMs("prefill_forward"), stageMs("prefill_transfer_kv_cache")]),
        decodeMs: root?.name.startsWith("prefill")
          ? null
          : (decodeMs ?? knownSum([stageMs("decode_waiting"), stageMs("decode_forward")])),
      },
    ];
  });
}
