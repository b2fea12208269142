import { ATTRIBUTE, SCORE_PREFIX } from "../../../kit/convention";
import type { Attributes, Span } from "../../spans/span";
import type { Source } from "../source";
import { readLiveKit } from "./read";

const SPAN_NAMES = new Set([
  "agent_session",
  "user_turn",
  "user_speaking",
  "agent_turn",
  "agent_speaking",
  "llm_node",
  "tts_node",
]);

export const livekit: Source = {
  name: "livekit",
  instrumentation: "framework",
  recognises: (span) =>
    span.scope === "livekit-agents" ||
    // Some exports lose the scope.
    (span.scope === "" &&
      (SPAN_NAMES.has(span.name) ||
        Object.keys({ ...span.attributes, ...span.removed }).some((key) => key.startsWith("lk.")))),
  keptStrings: [
    "lk.speech_id",
    "lk.agent_label",
    "lk.agent_name",
    "lk.function_tool.name",
    "lk.eou.source",
    "lk.eou.outcome",
    "lk.interruption.source",
    "lk.is_interruption",
    "lk.close_reason",
    "lk.fallback.label",
    "lk.tts.label",
  ],
  keepsNumber: (key) => key.startsWith("lk.") || key.startsWith(SCORE_PREFIX),
  factsFromContent: unpackMetrics,
  callSpanName: "agent_session",
  hangUpSpanName: "session_close",
  turnSpanName: "user_turn",
  conversationIdKeys: [ATTRIBUTE.conversationId, "session.id", "lk.room_sid", "room_id", "lk.job_id", "job_id"],
  callOf: (span) => (span.name === "agent_session" ? span.spanId : null),
  read: readLiveKit,
};

/** Every number and flag inside the `lk.*_metrics` JSON strings, as attributes such as `lk.tts_metrics.ttfb`. */
function unpackMetrics(span: Span): Attributes {
  const facts: Attributes = {};
  const unpack = (key: string, value: unknown, depth: number): void => {
    if (typeof value === "boolean" || (typeof value === "number" && Number.isFinite(value))) facts[key] = value;
    if (typeof value !== "object" || value === null || depth === 0) return;
    for (const [name, inner] of Object.entries(value)) unpack(`${key}.${name}`, inner, depth - 1);
  };
  for (const [key, value] of Object.entries(span.attributes)) {
    if (!key.startsWith("lk.") || !key.endsWith("_metrics") || typeof value !== "string") continue;
    try {
      unpack(key, JSON.parse(value), 4);
    } catch {
      // Cut short by an attribute length limit. The reader falls back on the span's other attributes.
    }
  }
  return facts;
}
