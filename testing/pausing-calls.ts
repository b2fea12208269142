// Calls with planted pauses. Each turn is ended 500 ms after its speech, and answered at 700 ms.
import type { Span } from "../lib/spans/span";
import { request, turn } from "./kit-spans";

function exchange(at: number, pausesMs: number[] | null, ...requests: Span[]) {
  const attributes = pausesMs ? { "voice.turn.pauses_ms": pausesMs.join(",") } : {};
  return turn({ speech: [at - 1000, at], commit: at + 500, audio: [at + 700, at + 2000], attributes }, ...requests);
}

const CALLS = {
  fluent: [exchange(0, [], request("asr", 200, 500)), exchange(5000, [120])],
  hesitant: [exchange(0, [150, 420]), exchange(5000, [300])],
  // The caller goes on 800 ms after the first turn.
  interrupted: [exchange(0, []), exchange(1800, [])],
  unknown: [exchange(0, null), exchange(1800, null)],
};

const spansOf = (service: string, offset: number): Span[] =>
  Object.entries(CALLS).flatMap(([name, turns], number) =>
    turns.flat().map((span) => ({
      ...span,
      traceId: String(offset + number).padStart(32, "0"),
      attributes: { ...span.attributes, "gen_ai.conversation.id": `${service}-${name}` },
      resource: { "service.name": service },
    })),
  );

/** The service `untimed` has the same calls with no end-of-turn decision, as a recording gives them. */
export const PAUSING_CALLS = [
  ...spansOf("timed", 100),
  ...spansOf("untimed", 200).map((span) => ({
    ...span,
    events: span.events.filter(({ name }) => name !== "turn.committed"),
  })),
];
