// Hand-made calls of one turn each, placed by the real clock, for the figures that are about now.
import { randomBytes } from "node:crypto";
import { encodeJson } from "../lib/otlp/encode";
import type { Span } from "../lib/spans/span";
import type { Server } from "./command";
import { ORIGIN_MS, request, span, turn } from "./kit-spans";

export const MINUTE = 60_000;

interface Call {
  service: string;
  /** When the user stopped speaking. */
  atMs: number;
  /** All of it is the LLM's. Null is a wait of 3 s for nothing. */
  latencyMs: number | null;
  /** The call's own span has come. */
  isOver?: boolean;
}

export function call({ service, atMs, latencyMs, isOver = true }: Call): Span[] {
  const end = atMs - ORIGIN_MS;
  const speech: [number, number] = [end - 1000, end];
  const traceId = randomBytes(16).toString("hex");
  const spans =
    latencyMs === null
      ? turn({ speech, end: end + 3000 })
      : turn({ speech, audio: [end + latencyMs, end + 3000] }, request("llm", end, end + latencyMs));
  if (isOver) spans.push(span("voice.conversation", end - 1000, end + 3000));
  return spans.map((one) => ({ ...one, traceId, resource: { "service.name": service } }));
}

/** `count` calls, `everyMs` apart, of which `last` is the latest. */
export const calls = (count: number, everyMs: number, last: Call): Span[] =>
  Array.from({ length: count }, (_, back) => call({ ...last, atMs: last.atMs - back * everyMs })).flat();

/** Resolves once their turns can be read. */
export async function send(server: Server, ...groups: Span[][]) {
  await server.post(encodeJson(groups.flat()));
  await server.built();
}
