// ElevenLabs' OpenTelemetry form of a conversation, as its plain one. Its spans' lengths are made up, so only starts are read.
import { isMessage, type Message } from "../otlp/fields";
import { readRequest } from "../otlp/request";
import { endMs, startMs, type Span } from "../spans/span";

const ROLES = new Map([
  ["elevenlabs.recv.user_transcript", "user"],
  ["elevenlabs.recv.agent_response", "agent"],
]);

const valueOf = (span: Span, name: string): unknown => span.attributes[`elevenlabs.${name}`];

function metricsOf({ attributes }: Span): Message {
  const entries = Object.entries(attributes).flatMap(([key, ms]) => {
    const name = /^elevenlabs\.metric\.(\w+)_ms$/.exec(key)?.[1];
    return name ? [[name, { elapsed_time: Number(ms) / 1000 }] as const] : [];
  });
  return Object.fromEntries(entries);
}

export function fromOtelForm(data: Message): Message {
  const { spans } = readRequest(isMessage(data.otlp_traces) ? data.otlp_traces : {});
  const call = spans.find(({ name }) => name === "elevenlabs.conversation");
  if (!call) return data;
  const transcript = spans
    .filter(({ name }) => ROLES.has(name))
    .sort((a, b) => Number(valueOf(a, "turn.index")) - Number(valueOf(b, "turn.index")) || a.startUs - b.startUs)
    .map((span) => ({
      role: ROLES.get(span.name),
      time_in_call_secs: Math.round((startMs(span) - startMs(call)) / 1000),
      message: valueOf(span, "agent.text") ?? valueOf(span, "user.text"),
      interrupted: valueOf(span, "interrupted"),
      ignored_as_backchannel: valueOf(span, "ignored_as_backchannel"),
      producing_llm: valueOf(span, "producing_llm"),
      conversation_turn_metrics: { metrics: metricsOf(span) },
      tool_results: spans
        .filter(({ parentId }) => parentId === span.spanId)
        .map((tool) => ({ tool_latency_secs: Number(valueOf(tool, "tool.latency_ms") ?? 0) / 1000 })),
    }));
  const metadata = {
    start_time_unix_secs: Math.round(startMs(call) / 1000),
    call_duration_secs: (endMs(call) - startMs(call)) / 1000,
    termination_reason: valueOf(call, "termination_reason"),
    text_only: valueOf(call, "dynamic_variable.system__is_text_only"),
    phone_call: { external_number: valueOf(call, "dynamic_variable.system__caller_id")?.toString() },
  };
  return { ...data, status: valueOf(call, "status"), transcript, metadata };
}
