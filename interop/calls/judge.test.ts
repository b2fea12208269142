// The judge must be able to fail: each row spoils one thing about a call that is otherwise right.
import { expect, it } from "vitest";
import { judgeCall } from "./judge";
import { scoreVerdicts } from "./scorecard";

const utterance = (start, step, heardAfterMs, stopMs = null) => ({
  step,
  start,
  end: start + 1000,
  heardAfterMs,
  silencesMs: [],
  stopMs,
  callerLateMs: 0,
});
const call = {
  truth: {
    conversationId: "call",
    utterances: [
      utterance(10_000, { name: "plain" }, [1500]),
      utterance(14_000, { name: "barge-in", overAfterMs: 1500 }, [], 400),
      utterance(30_000, { name: "noise", aside: "noise" }, []),
    ],
  },
  vendorLog: [
    { provider: "llm", step: 0, receivedAt: 11_500, outcome: "failed" },
    { provider: "llm", step: 0, receivedAt: 11_700, firstOutputAt: 12_050, outcome: "ok" },
    { provider: "llm", step: 1, receivedAt: 15_500, outcome: "failed" },
  ],
  frameworkSpans: [{ startUs: 10_200_000 }, { startUs: 14_200_000 }],
};

const at = (ms) => new Date(ms).toISOString();
const answered = { index: 0, at: at(11_000), latencyMs: 1500, ownMs: { llm: 350 }, overlaps: [{ stopMs: 400 }] };
const failed = { index: 1, at: at(15_000), noAudio: true, failed: true };

function findFailures(kind, turns) {
  const usual = { initiator: "user", latencyMs: null, unmeasured: null, overlaps: [], ownMs: {} };
  const whole = turns.map((turn) => ({ ...usual, dimensions: { instrumentation: kind }, ...turn }));
  return scoreVerdicts(judgeCall(call, whole, kind), kind).failures;
}

it.each(["framework", "add-on"])("passes turns that match, from the %s", (kind) => {
  expect(findFailures(kind, [answered, failed])).toEqual([]);
});

it.each([
  ["framework", [answered], "step 1 (barge-in): is missing"],
  ["framework", [answered, { ...failed, noAudio: false }], "is missing: uncounted"],
  ["framework", [answered, failed, failed], "counts 2 times"],
  ["framework", [{ ...answered, latencyMs: 1801 }, failed], "firstAudio: 1 of 1"],
  ["framework", [{ ...answered, latencyMs: null, unmeasured: "Why." }, failed], "firstAudio: 1 of 1"],
  ["framework", [answered, { ...failed, latencyMs: 900 }], "got no audio, but has a latency"],
  ["add-on", [{ ...answered, latencyMs: 1459 }, failed], "latency: 1 of 1"],
  ["add-on", [{ ...answered, ownMs: { llm: 381 } }, failed], "llm: 1 of 1"],
  ["add-on", [{ ...answered, overlaps: [{ stopMs: 339 }] }, failed], "stop: 1 of 1"],
  ["add-on", [answered, { ...failed, failed: false }], "not marked as failed"],
  ["add-on", [answered, failed, { ...failed, index: 2, at: at(31_000) }], "was owed no answer"],
])("fails the %s's turns, case %#", (kind, turns, failure) => {
  expect(findFailures(kind, turns)).toEqual([expect.stringContaining(failure)]);
});
