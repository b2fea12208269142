// Spans in the shapes that vLLM and SGLang export, under a request of any source.
import type { Attributes, Span } from "../lib/spans/span";
import { span } from "./kit-spans";

export interface Timing {
  queueMs: number;
  prefillMs: number;
  decodeMs: number;
  /** How far the engine's clock is ahead. */
  skewMs?: number;
}

const inSeconds = (durations: Record<string, number>): Attributes =>
  Object.fromEntries(Object.entries(durations).map(([name, ms]) => [`gen_ai.latency.${name}`, ms / 1000]));

function maker(request: Span, scope: string, skewMs = 0) {
  const resource = { "service.name": scope.split(/\W/)[0] ?? "", "service.version": "9", "k8s.pod.name": "gpu-0" };
  return (parent: Span, name: string, from: number, lengthMs: number, attributes: Attributes = {}): Span => {
    const startUs = request.startUs + (skewMs + from) * 1000;
    const place = { traceId: request.traceId, parentId: parent.spanId, startUs, endUs: startUs + lengthMs * 1000 };
    return span(name, 0, 0, { ...place, scope, resource, attributes });
  };
}

export function vllmSpans(request: Span, { queueMs, prefillMs, decodeMs, skewMs }: Timing): Span[] {
  const e2e = queueMs + prefillMs + decodeMs;
  return [
    maker(request, "vllm.llm_engine", skewMs)(request, "llm_request", 1, e2e, {
      ...inSeconds({ time_in_queue: queueMs, time_in_model_prefill: prefillMs, time_in_model_decode: decodeMs }),
      ...inSeconds({ time_to_first_token: queueMs + prefillMs, e2e }),
      "gen_ai.request.id": "chatcmpl-1",
      "gen_ai.request.model": "the-engines-name",
      "gen_ai.usage.prompt_tokens": 70_000,
      "gen_ai.usage.completion_tokens": 9,
    }),
  ];
}

/** One server's spans. Each of two ranks goes through the stages, one after the other. */
export function sglangServer(request: Span, role: string, stages: [string, number][], decodeMs: number, skewMs = 0) {
  const make = maker(request, "sglang server", skewMs);
  const e2e = stages.reduce((total, [, ms]) => total + ms, 0);
  const root = make(request, `${role} Req 5f2c81aa`, 1, e2e, {
    ...{ rid: "5f2c81aa77", module: "sglang::request" },
    ...inSeconds({ e2e, time_in_model_prefill: e2e - decodeMs, time_in_model_decode: decodeMs }),
  });
  const tokenizer = make(root, "Tokenizer(host:ab12cd34 | pid:7)", 1, 1, { thread_label: "Tokenizer" });
  const ranks = [0, 1].flatMap((rank) => {
    const thread = make(root, `Scheduler [TP ${rank}] (host:ab12cd34 | pid:8)`, 1, e2e, { thread_label: "Scheduler" });
    let to = 1;
    return [thread, ...stages.map(([name, ms]) => make(thread, name, (to += ms) - ms, ms))];
  });
  return [root, tokenizer, make(tokenizer, "tokenize", 1, 1), ...ranks];
}

export function sglangSpans(request: Span, { queueMs, prefillMs, decodeMs, skewMs }: Timing): Span[] {
  const stages = {
    prefill_waiting: queueMs,
    prefill_forward: prefillMs,
    decode_waiting: 4,
    decode_forward: decodeMs - 4,
  };
  return sglangServer(request, "", Object.entries(stages), decodeMs, skewMs);
}
