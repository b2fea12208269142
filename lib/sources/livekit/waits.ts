import { ATTRIBUTE } from "../../../kit/convention";
import { isPresent, least } from "../../base/collections";
import {
  clampedEndMs,
  endMs,
  endsBeforeItStarts,
  knownEndMs,
  labelAt,
  numberAt,
  startMs,
  type Span,
} from "../../spans/span";
import type { SpanTree } from "../../spans/span-tree";
import { TOLERANCE_MS, type Wait } from "../../turns/timeline";
import { plausibleMs, secondsAsMs } from "../durations";
import { momentAfter, waitFor } from "../requests";
import { partsNamed, realtimeRequests, type Speech } from "./speeches";
import { liveKitTokens } from "./usage";
import { WARNING } from "./warnings";

/** The requests behind one speech. Faults found on the way are added to `warnings`. */
export function speechWaits(speech: Speech, tree: SpanTree, warnings: string[]): Wait[] {
  return [
    ...partsNamed(speech, "llm_node").flatMap((node) => llmWaits(node, speech, tree, warnings)),
    ...realtimeRequests(speech).map((request) => realtimeWait(request, speech, tree, warnings)),
    ...partsNamed(speech, "function_tool").map((tool) => toolWait(tool, tree)),
    ...partsNamed(speech, "tts_node").flatMap((node) => ttsWaits(node, speech, tree)),
  ];
}

/** A duration from a metrics string: Node names it `ttftMs`, Python `ttft` in seconds. */
const metricMs = (span: Span, key: string): number | null =>
  numberAt(span.attributes, `${key}Ms`) ?? secondsAsMs(span, key);

const audioAfter = (speech: Speech, span: Span): number | null =>
  least(speech.audio.map(startMs).filter((start) => start >= startMs(span)));

/** The requests to providers under a node, without the fallback adapters' background health checks. */
const requestsUnder = (node: Span, name: string, tree: SpanTree): Span[] =>
  tree
    .descendants(node.spanId, (span) => span.attributes["lk.fallback.recovery"] === true)
    .filter((span) => span.name === name);

/** The model and provider as the request that answered names them, else as its node does. */
function labelsOf(node: Span, request: Span | undefined): Pick<Wait, "label" | "provider"> {
  const label = (key: string): string | null =>
    (request && labelAt(request.attributes, key)) ?? labelAt(node.attributes, key);
  return { label: label(ATTRIBUTE.model), provider: label(ATTRIBUTE.provider) };
}

/** When the node's stopwatch started, and when it had its first token. */
function firstToken(node: Span, request: Span | undefined): { from: number; until: number } | null {
  const nodeTtft = plausibleMs(secondsAsMs(node, "lk.response.ttft"));
  const requestTtft = request ? plausibleMs(metricMs(request, "lk.llm_metrics.ttft")) : null;
  const byNode = nodeTtft === null ? null : { from: startMs(node), until: momentAfter(node.startUs, nodeTtft) };
  if (!request || requestTtft === null) return byNode;
  const until = momentAfter(request.startUs, requestTtft);
  if (nodeTtft === null || byNode === null) return { from: startMs(node), until };
  // In Node, a busy event loop starts that stopwatch late. It then times little more than the request's own does.
  const startedLate =
    until > byNode.until + TOLERANCE_MS && nodeTtft >= requestTtft && nodeTtft <= requestTtft + TOLERANCE_MS;
  return startedLate ? { from: until - Math.round(nodeTtft), until } : byNode;
}

/** Attempts that failed before the one that answered: another provider's before a fallback, or the same one's. */
function failedAttempts(node: Span, stage: "llm" | "tts", answeredAt: number, tree: SpanTree): Wait[] {
  const failures = [
    ...requestsUnder(node, `${stage}_request`, tree),
    ...requestsUnder(node, `${stage}_request_run`, tree),
  ].filter((attempt) => attempt.failed && endMs(attempt) <= answeredAt + TOLERANCE_MS);
  return failures
    .filter((attempt) => !failures.some((other) => other.spanId === attempt.parentId))
    .map((attempt) =>
      waitFor(stage, attempt, tree, {
        ...labelsOf(node, attempt.name.endsWith("_run") ? (tree.get(attempt.parentId) ?? attempt) : attempt),
        until: clampedEndMs(attempt),
        abandoned: true,
      }),
    );
}

function llmWaits(node: Span, speech: Speech, tree: SpanTree, warnings: string[]): Wait[] {
  const requests = requestsUnder(node, "llm_request", tree);
  const request = requests.findLast((candidate) => !candidate.failed) ?? requests.at(-1);
  const labels = { ...labelsOf(node, request), usage: liveKitTokens(request ?? node) };
  const timing = firstToken(node, request);
  if (timing && (endsBeforeItStarts(node) || timing.until <= endMs(node) + TOLERANCE_MS)) {
    const failures = failedAttempts(node, "llm", timing.until, tree);
    // After a fallback, the provider that answered is not charged with the time of the one that failed.
    const replaced = request ? failures.findLast(({ end }) => end <= startMs(request) + TOLERANCE_MS) : undefined;
    if (request && replaced) replaced.until = timing.from = Math.min(startMs(request), timing.until);
    return [...failures, waitFor("llm", node, tree, { ...labels, ...timing })];
  }
  const ledToSomething = speech.parts.some(
    (part) => ["agent_speaking", "function_tool"].includes(part.name) && startMs(part) >= startMs(node),
  );
  if (timing || ledToSomething) {
    warnings.push(WARNING.impossibleTtft);
    return [waitFor("llm", node, tree, { ...labels, until: null })];
  }
  const failed = node.failed || tree.descendants(node.spanId).some((span) => span.failed);
  return [waitFor("llm", node, tree, { ...labels, until: clampedEndMs(node), abandoned: true, failed })];
}

function realtimeWait(request: Span, speech: Speech, tree: SpanTree, warnings: string[]): Wait {
  const ttft = metricMs(request, "lk.realtime_model_metrics.ttft");
  const ready = ttft !== null && ttft >= 0 ? momentAfter(request.startUs, ttft) : null;
  const heard = audioAfter(speech, request);
  const fits = ready !== null && ready <= (heard ?? clampedEndMs(request)) + TOLERANCE_MS;
  // A response that only calls a tool has no first audio to report.
  if (!fits && ttft !== null && heard !== null && heard <= clampedEndMs(request)) warnings.push(WARNING.impossibleTtft);
  return waitFor("llm", request, tree, { until: fits ? ready : null, usage: liveKitTokens(request) });
}

function toolWait(tool: Span, tree: SpanTree): Wait {
  return waitFor("tool", tool, tree, {
    until: knownEndMs(tool),
    failed: tool.failed || tool.attributes["lk.function_tool.is_error"] === true,
    label: labelAt(tool.attributes, "lk.function_tool.name"),
  });
}

/** The node starts with the first token, but the provider is only asked once there is a whole sentence. */
function ttsWaits(node: Span, speech: Speech, tree: SpanTree): Wait[] {
  const requests = requestsUnder(node, "tts_request", tree);
  const heard = audioAfter(speech, node);
  const failures = requests
    .filter((request) => request.failed && providerTiming(request) === null)
    .map((request) =>
      waitFor("tts", request, tree, { ...labelsOf(node, request), until: clampedEndMs(request), abandoned: true }),
    );

  const request = requests.find((candidate) => providerTiming(candidate) !== null);
  const timing = request && providerTiming(request);
  // A stream that spoke several segments reports its last one, which is after the audio began.
  if (
    timing &&
    timing.from >= startMs(node) - TOLERANCE_MS &&
    timing.until <= (heard ?? clampedEndMs(node)) + TOLERANCE_MS
  ) {
    const attempts = failedAttempts(node, "tts", timing.until, tree);
    return [...attempts, waitFor("tts", node, tree, { ...labelsOf(node, request), ...timing })];
  }
  const ttfb = plausibleMs(secondsAsMs(node, "lk.response.ttfb"));
  if (ttfb !== null) {
    const until = Math.max(least([heard, clampedEndMs(node)]) ?? 0, momentAfter(node.startUs, ttfb));
    return [waitFor("tts", node, tree, { from: until - Math.round(ttfb), until })];
  }
  if (failures.length > 0 || requests.length === 0) return failures;
  const wasSilent = heard === null && !speech.isOpen;
  if (heard !== null && heard > clampedEndMs(node) + TOLERANCE_MS) return [];
  const failed = tree.descendants(node.spanId).some((span) => span.failed);
  return [
    waitFor("tts", node, tree, wasSilent ? { until: clampedEndMs(node), abandoned: true, failed } : { until: null }),
  ];
}

function providerTiming(request: Span): { from: number; until: number } | null {
  const isNode = "lk.tts_metrics.ttfbMs" in request.attributes;
  const timestamp = numberAt(request.attributes, "lk.tts_metrics.timestamp");
  const [duration, ttfb] = ["duration", "ttfb"].map((name) => plausibleMs(metricMs(request, `lk.tts_metrics.${name}`)));
  if (timestamp === null || !isPresent(duration) || !isPresent(ttfb)) return null;
  const sent = timestamp * (isNode ? 1 : 1000) - duration;
  return { from: Math.round(sent), until: Math.round(sent + ttfb) };
}
