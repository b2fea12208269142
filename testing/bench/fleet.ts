// A large team's traffic: many agent processes, whose calls take a turn every 13 s and send whole prompts.
import { sum } from "../../lib/base/collections";
import type { Span } from "../../lib/spans/span";
import { repeated, turnsFrom } from "../fixtures";
import { recordCalls } from "../recorded-calls";
import { Load } from "./load";

export const CALLS = Number(process.env.CALLS ?? 10_000);
const CALLS_PER_PROCESS = 500;
const TURN_EVERY_US = 13e6;

export type Fleet = "kit" | "pipecat" | "livekit";
export const FLEETS = (process.env.FLEETS?.split(",") ?? ["kit", "pipecat", "livekit"]) as Fleet[];

const CAPTURED = {
  pipecat: ["A", "recorded-a-basic", "recorded-a-tools", "v1.19-call"],
  livekit: ["A", "python-call", "recorded-l-basic"],
};
const PROMPT_KEYS = ["input", "lk.pii.chat_ctx", "gen_ai.input.messages"];
const LLM_SPANS = ["llm", "llm_node", "llm_request"];
const PROMPT_BYTES = { first: 5000, last: 30_000 };
/** Both frameworks write prompts with json.dumps, which escapes all but ASCII. */
const MESSAGE = `{"role": "user", "content": "I\\u2019d like to know when the bike that I left on Monday will be ready."}, `;

/** A prompt grows with the conversation. */
function withPrompts(call: Span[]): Span[] {
  const requests = call.filter(({ name }) => LLM_SPANS.includes(name)).sort((a, b) => a.startUs - b.startUs);
  return call.map((span) => {
    const attributes = { ...span.attributes };
    const bytes =
      PROMPT_BYTES.first + ((PROMPT_BYTES.last - PROMPT_BYTES.first) * requests.indexOf(span)) / requests.length;
    for (const key of requests.includes(span) ? PROMPT_KEYS : [])
      if (key in attributes) attributes[key] = String(attributes[key]).padStart(bytes, MESSAGE);
    // The load stamps each call's own name over the end of this.
    for (const key of ["conversation.id", "gen_ai.conversation.id"])
      if (key in attributes) attributes[key] = "conversation-00000000";
    return { ...span, attributes };
  });
}

let simulated: Promise<Span[][]> | undefined;

function callsOf(fleet: Fleet): Promise<Span[][]> | Span[][] {
  // Enough different calls that a repeat seldom falls in the same compressed block.
  if (fleet === "kit") return (simulated ??= recordCalls(40));
  return CAPTURED[fleet].flatMap((name) => [1, 2, 3].map((times) => withPrompts(repeated(`${fleet}/${name}`, times))));
}

export async function startFleet(fleet: Fleet, startMs: number, count = CALLS, rampMs = 0): Promise<Load> {
  const calls = await callsOf(fleet);
  const lengthUs = (call: Span[]): number =>
    Math.max(...call.map(({ endUs }) => endUs)) - Math.min(...call.map(({ startUs }) => startUs));
  const pace = sum(calls.map(lengthUs)) / sum(calls.map((call) => turnsFrom(call).length)) / TURN_EVERY_US;
  return new Load(calls, count, startMs, { pace, rampMs, processes: Math.ceil(count / CALLS_PER_PROCESS) });
}
