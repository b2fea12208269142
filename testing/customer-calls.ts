// Hand-made calls for the lists, a turn every ten seconds.
import type { Attributes, Span } from "../lib/spans/span";
import { request, span, turn } from "./kit-spans";

export interface CallPlan {
  id: string;
  /** Repeated to make the trace id. */
  trace: string;
  /** The end of the first utterance, after ORIGIN_MS. */
  atMs: number;
  /** Each turn's latency, all of it the LLM's. Null gets no answer. */
  latencies: (number | null)[];
  /** Those of the call's own span, which is sent only if there are any. */
  attributes?: Attributes;
  resource?: Attributes;
}

export function callSpans({ id, trace, atMs, latencies, attributes, resource }: CallPlan): Span[] {
  const named = { "gen_ai.conversation.id": id };
  const turns = latencies.flatMap((latency, position) => {
    const at = atMs + position * 10_000;
    const shape = { speech: [at - 1000, at] as [number, number], attributes: named };
    return latency === null
      ? turn(shape)
      : turn({ ...shape, audio: [at + latency, at + latency + 2000] }, request("llm", at, at + latency));
  });
  const endMs = atMs + latencies.length * 10_000;
  const whole =
    attributes && span("voice.conversation", atMs - 1000, endMs, { attributes: { ...named, ...attributes } });
  const common = { traceId: trace.padEnd(32, trace), resource: { "service.name": "support", ...resource } };
  return [
    ...turns.map((part) => ({ ...part, parentId: part.parentId ?? whole?.spanId ?? null })),
    ...(whole ? [whole] : []),
  ].map((part) => ({ ...part, ...common }));
}
