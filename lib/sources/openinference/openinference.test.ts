// The fixtures are scripted calls on Pipecat 1.15.0, traced by openinference-instrumentation-pipecat 2.0.9.
import { describe, expect, it } from "vitest";
import { fixture, nth, readJson, spansOf, turnsFrom } from "../../../testing/fixtures";
import { DEFAULT_SETTINGS } from "../../settings";
import { contentFilter } from "../../spans/content";

const inOrder = (spans) => turnsFrom(spans).sort((a, b) => a.at.localeCompare(b.at));
const truthOf = (name) => readJson(fixture("openinference", name, "truth.json")).turns;
const near = (ms) => (ms === null ? null : expect.toSatisfy((value) => value !== null && Math.abs(value - ms) <= 30));
const TURN = "pipecat.conversation.turn";

/** The spans of one of the call's turns, by its number from 0. */
function traceOf(position) {
  const spans = spansOf("openinference/call");
  const turnSpan = nth(spans, TURN, position);
  return { turnSpan, spans: spans.filter((span) => span.traceId === turnSpan.traceId) };
}

describe.each(["call", "trouble"])("%s", (name) => {
  const [spans, truth] = [spansOf(`openinference/${name}`), truthOf(name)];

  it("gives each utterance once, as the wall clock timed it", () => {
    const turns = inOrder(spans);
    expect(turns).toMatchObject(
      truth.map((row) => ({
        source: "openinference",
        initiator: row.initiator,
        latencyMs: near(row.latencyMs),
        answerMs: near(row.answerMs),
        ownMs: { asr: near(row.asrMs), llm: near(row.llmMs), tts: near(row.ttsMs) },
        answered: row.firstAudio !== null,
        unmeasured: null,
      })),
    );
    expect(new Set(turns.map((turn) => turn.conversationId)).size).toBe(1);
  });

  it("gives the same without scopes, and the same latencies without LLM spans", () => {
    expect(inOrder(spans.map((span) => ({ ...span, scope: "" })))).toEqual(inOrder(spans));
    expect(inOrder(spans.filter((span) => span.name !== "pipecat.llm"))).toMatchObject(
      truth.map((row) => ({ latencyMs: near(row.latencyMs) })),
    );
  });

  it("keeps nothing that was said", () => {
    const words = /sailing|ticket|ferry line|departs|fares/i;
    expect(JSON.stringify(spans)).toMatch(words);
    expect(JSON.stringify(spans.map(contentFilter(DEFAULT_SETTINGS)))).not.toMatch(words);
  });
});

it("tells a pause from an unanswered turn, and gives neither the latency of the turn before", () => {
  const [turns, truth] = [inOrder(spansOf("openinference/trouble")), truthOf("trouble")];
  const waited = (at) => near(truth[at + 1].speechStart - truth[at].speechEnd);
  expect(turns[1]).toMatchObject({ outcome: null, waitedMs: waited(1), noAudio: false });
  expect(turns[3]).toMatchObject({ outcome: "unanswered", waitedMs: waited(3), abandonedStage: "llm" });
  expect(turns.at(-1)).toMatchObject({ outcome: "unanswered", latencyMs: null });
});

it("times and names a tool, and counts the tokens of both requests", () => {
  const [turn] = turnsFrom(traceOf(5).spans);
  expect(turn.stagesMs.tool).toEqual(near(truthOf("call")[5].toolMs));
  expect(turn.dimensions).toMatchObject({ tool: "look_up_timetable", llmModel: "scripted-llm" });
  expect(turn.usage).toContainEqual(expect.objectContaining({ stage: "llm", requests: 2, outputTokens: 4 }));
});

it("says what to change when nothing times the turn", () => {
  const { spans } = traceOf(1);
  for (const { attributes } of spans) {
    delete attributes["service.ttfb_seconds"];
    delete attributes["conversation.user_to_bot_latency"];
  }
  expect(turnsFrom(spans)).toMatchObject([{ latencyMs: null, unmeasured: expect.stringContaining("enable_metrics") }]);
});

it("takes a turn that the agent opened for its own, whatever latency it repeats", () => {
  const { turnSpan, spans } = traceOf(1);
  const tts = nth(spans, "pipecat.tts", 0);
  expect(turnsFrom([{ ...turnSpan, startUs: tts.startUs }, tts])).toMatchObject([
    { initiator: "agent", latencyMs: null },
  ]);
});

it("gives a latency from the turn's span alone, and a turn without that span", () => {
  const { turnSpan, spans } = traceOf(1);
  const want = [{ initiator: "user", latencyMs: near(truthOf("call")[1].latencyMs) }];
  expect(turnsFrom([turnSpan])).toMatchObject(want);
  expect(turnsFrom(spans.filter((span) => span !== turnSpan))).toMatchObject(want);
});

it("makes no turn of a sound over the answer", () => {
  const { turnSpan, spans } = traceOf(1);
  const sound = { ...nth(spans, "pipecat.stt", 0), spanId: "1", startUs: turnSpan.endUs - 5000, endUs: turnSpan.endUs };
  expect(turnsFrom([...spans, sound])).toEqual(turnsFrom(spans));
});

it("does not call an answer clean that was cut as it began", () => {
  const { turnSpan, spans } = traceOf(1);
  turnSpan.endUs = nth(spans, "pipecat.tts", 0).startUs + 300_000;
  turnSpan.attributes["conversation.was_interrupted"] = true;
  expect(turnsFrom(spans)).toMatchObject([{ latencyMs: near(truthOf("call")[1].latencyMs), outcome: null }]);
});
