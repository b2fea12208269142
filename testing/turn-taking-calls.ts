// Five short calls whose turn-taking figures can be worked out by hand.
import type { Attributes, Span } from "../lib/spans/span";
import { span, turn } from "./kit-spans";

/** A turn whose speech ends at `at`, with an answer of 2 s unless `gap` is null. */
const exchange = (at: number, commit: number, gap: number | null, ...overlaps: Span[]) =>
  turn(
    {
      speech: [at - 1000, at],
      commit: at + commit,
      ...(gap === null ? { end: at + 3000 } : { audio: [at + gap, at + gap + 2000] }),
    },
    ...overlaps,
  );

const overlap = (from: number, lengthMs: number, attributes: Attributes, times: number[] = []) =>
  span("voice.overlap", from, from + lengthMs, {
    attributes,
    at: Object.fromEntries(times.map((ms, step) => [step === 0 ? "detected" : "audio_stopped", from + ms])),
  });

const bargeIn = (from: number, strategy: string, detectMs: number, stopMs: number) =>
  overlap(from, 900, { "voice.overlap.words": 3, "voice.overlap.strategy": strategy }, [detectMs, stopMs]);

function call(number: number, id: string, ending: Attributes | null, ...turns: Span[][]): Span[] {
  const spans = [
    ...turns.flat(),
    ...(ending ? [span("voice.conversation", -1000, 60_000, { attributes: ending })] : []),
  ];
  return spans.map((one) => ({
    ...one,
    traceId: String(number).padStart(32, "0"),
    attributes: { ...one.attributes, "gen_ai.conversation.id": id },
  }));
}

const ended = (reason: string, rating: number, solved: boolean) => ({
  "voice.end_reason": reason,
  "voice.score.rating": rating,
  "voice.score.solved": solved,
});

export const TURN_TAKING_CALLS = [
  call(
    1,
    "quick",
    ended("completed", 5, true),
    exchange(0, 200, 400, bargeIn(1000, "stop", 200, 250)),
    exchange(10_000, 200, 450, overlap(11_000, 300, {})),
    exchange(20_000, 200, 900, bargeIn(21_500, "stop", 300, 400)),
  ),
  // The user goes on after 450 ms, and then the agent starts 120 ms too soon.
  call(
    2,
    "hasty",
    ended("completed", 4, false),
    exchange(0, 250, 300),
    exchange(1450, -200, -120),
    exchange(30_000, 250, 350, bargeIn(31_000, "duck", 250, 700)),
  ),
  call(
    3,
    "outage",
    ended("gave_up", 1, false),
    exchange(0, 200, 250),
    exchange(10_000, 200, null),
    exchange(20_000, 200, null),
  ),
  call(4, "going-on", null, exchange(0, 500, 2500, overlap(3000, 700, {}))),
  call(5, "greeted", {}, [span("voice.turn", 0, 2000, { at: { "agent.first_audio": 0, "agent.last_audio": 2000 } })]),
].flat();
