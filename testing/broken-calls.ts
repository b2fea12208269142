// Captured Pipecat and LiveKit calls, cut down to what each would export once something has broken.
import type { Span } from "../lib/spans/span";
import { spansOf } from "./fixtures";
import { ORIGIN_MS } from "./kit-spans";

const CAPTURED = { pipecat: spansOf("pipecat/v1.19-call"), livekit: spansOf("livekit/python-call") };
export type Framework = keyof typeof CAPTURED;
export type Fault = "hung LLM" | "dead recogniser" | "killed agents" | "none";

const BATCH_US = 5_000_000;
/** Both frameworks export ended spans every five seconds. */
export const exportedMs = ({ endUs }: Span) => (Math.ceil(endUs / BATCH_US) * BATCH_US) / 1000 - ORIGIN_MS;

const without = (span: Span, pattern: RegExp) =>
  Object.fromEntries(Object.entries(span.attributes).filter(([key]) => !pattern.test(key)));

/** The turn that is open stays so until the caller hangs up. A request that hangs never ends. */
function brokenPipecat(spans: Span[], fault: Fault, brokeUs: number, endUs: number): Span[] {
  const stuck = spans.find(({ name, endUs }) => name === (fault === "hung LLM" ? "llm" : "stt") && endUs > brokeUs);
  const turn = spans.find(({ spanId }) => spanId === stuck?.parentId);
  if (!turn) return spans;
  const attributes = { ...without(turn, /latency/), "turn.was_interrupted": true };
  return spans.flatMap((span) => {
    if (span === turn) return [{ ...turn, endUs, attributes }];
    if (span.name === "stt" && (span.parentId === turn.spanId || span.startUs > turn.startUs))
      return fault === "hung LLM" ? [{ ...span, parentId: turn.spanId }] : [];
    const isGreeting = fault === "dead recogniser" && span.parentId === turn.spanId && span.endUs < stuck.startUs;
    return span.startUs < turn.startUs || span.name === "conversation" || isGreeting ? [span] : [];
  });
}

/** With no LLM, no agent_turn ends. With no transcript, one user_turn stays open, and only its sounds are sent. */
function brokenLiveKit(spans: Span[], fault: Fault, brokeUs: number, endUs: number): Span[] {
  const byId = new Map(spans.map((span) => [span.spanId, span]));
  const turnOf = (span?: Span): Span | undefined =>
    !span || /^(user|agent)_turn$/.test(span.name) ? span : turnOf(byId.get(span.parentId ?? ""));
  if (fault === "hung LLM")
    return spans.filter((span) => !(turnOf(span)?.name === "agent_turn" && turnOf(span).startUs > brokeUs));
  const open = spans.find(({ name, startUs }) => name === "user_turn" && startUs > brokeUs);
  return spans.flatMap((span) => {
    if (span === open) return [{ ...open, endUs, attributes: without(open, /delay|transcript/) }];
    if (!open || (turnOf(span)?.startUs ?? 0) < open.startUs) return [span];
    return span.name === "user_speaking" ? [{ ...span, parentId: open.spanId }] : [];
  });
}

let callsMade = 0;

/** A call of about 40 seconds from `startMs`. The fault strikes at ORIGIN_MS. */
export function brokenCall(framework: Framework, fault: Fault, service: string, startMs: number): Span[] {
  const captured = CAPTURED[framework].toSorted((a, b) => a.startUs - b.startUs);
  const shiftUs = (ORIGIN_MS + startMs) * 1000 - captured[0].startUs;
  const traceId = (++callsMade).toString(16).padStart(32, "0");
  const resource = { ...captured[0].resource, "service.name": service };
  const spans = captured.map((span) => ({
    ...span,
    ...{ traceId, resource, startUs: span.startUs + shiftUs, endUs: span.endUs + shiftUs },
    attributes: without(span, /conversation\.id|job_id|room|lk\.\w+_metrics/),
    events: [],
  }));
  if (fault === "none") return spans;
  if (fault === "killed agents") return spans.filter((span) => exportedMs(span) <= 0);
  const endUs = Math.max(...spans.map((span) => span.endUs));
  return (framework === "pipecat" ? brokenPipecat : brokenLiveKit)(spans, fault, ORIGIN_MS * 1000, endUs);
}
