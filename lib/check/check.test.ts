import { describe, expect, it } from "vitest";
import { madeUpRun, NO_AUDIO } from "../../testing/made-up-runs";
import { madeUpTurn } from "../../testing/made-up-turns";
import { PRESETS } from "../budget/budget";
import { checkRun } from "./check";
import { DEFAULT_RULES } from "./rules";
import { savedTurnSchema } from "./saved-turn";
import { exceedsByMoreThanLuck } from "./shuffle-test";

const check = (turns, rules) => checkRun(turns, { ...DEFAULT_RULES, budget: PRESETS.cascade, ...rules });
const stageOf = ({ checks }) => checks.find(({ status }) => status === "fail")?.cause.stage;
/** Each in a call of its own. */
const some = (count, ms, more = {}) =>
  Array.from({ length: count }, (_, call) => madeUpTurn(`${ms}-${call}`, 0, ms, {}, { outcome: "clean", ...more }));
const hung = { ...NO_AUDIO, abandonedStage: "tts" };

describe("limits", () => {
  it.each([
    ["one slow turn in 100", [...some(99, 800), ...some(1, 900)], "pass", undefined],
    ["two in 100", [...some(98, 800), ...some(2, 801)], "fail", "llm"],
    ["99 fast turns", some(99, 500), "too_few", undefined],
    ["one slow turn in 5", [...some(4, 500), ...some(1, 900)], "too_few", undefined],
    ["two in 5, which no 95 more could mend", [...some(3, 500), ...some(2, 900)], "fail", "llm"],
    ["no turns", [], "too_few", undefined],
    ["greetings", some(200, 500, { initiator: "agent" }), "too_few", undefined],
    ["3% unanswered", [...some(194, 500), ...some(6, 0, hung)], "fail", "tts"],
    [
      "3% failing at once",
      [...some(194, 500), ...some(6, 0, { ...hung, waitedMs: null, failed: true })],
      "fail",
      "tts",
    ],
    [
      "3% with no audio for an unknown time",
      [...some(194, 500), ...some(6, 0, { ...hung, waitedMs: null })],
      "fail",
      "tts",
    ],
    ["callers who only paused", [...some(100, 500), ...some(60, 0, { ...hung, waitedMs: 900 })], "pass", undefined],
    [
      "agents killed in mid-turn",
      [...some(180, 500), ...some(20, 0, { ...hung, answered: null })],
      "too_few",
      undefined,
    ],
  ])("a P99 of 800 ms, with %s", (_, turns, status, stage) => {
    const verdict = check(turns, { p99Ms: 800 });
    expect([verdict.status, stageOf(verdict)]).toEqual([status, stage]);
  });

  it.each([
    [90, 10, "pass", undefined],
    [89, 11, "fail", "endpointing"],
    [19, 0, "too_few", undefined],
  ])("an accuracy of 0.9, with %i clean turns and %i cut off", (clean, cutOff, status, stage) => {
    const verdict = check([...some(clean, 500), ...some(cutOff, 400, { outcome: "cut_off" })], { minAccuracy: 0.9 });
    expect([verdict.status, stageOf(verdict)]).toEqual([status, stage]);
  });

  it("fails an outage however loose the limits, and though the baseline had it too", () => {
    const outage = [...some(150, 500), ...some(150, 0, hung)];
    for (const rules of [{ p99Ms: 60_000 }, { minAccuracy: 0.1 }, { baseline: outage }])
      expect(stageOf(check(outage, rules))).toBe("tts");
  });
});

describe("unmeasured turns", () => {
  const unmeasured = (count) =>
    some(count, 1, { latencyMs: null, outcome: null, unmeasured: "Record the first audio." });
  const statuses = ({ status, checks }) => [status, ...new Set(checks.map((row) => row.status))];
  const rules = { p99Ms: 800, minAccuracy: 0.9, baseline: some(200, 500) };

  it("let every row pass at 2%, and none past it", () => {
    expect(statuses(check([...some(196, 500), ...unmeasured(4)], rules))).toEqual(["pass", "pass"]);
    const verdict = check([...some(195, 500), ...unmeasured(5)], rules);
    expect(statuses(verdict)).toEqual(["too_few", "too_few"]);
    expect(verdict.checks[0].message).toContain("5 of 200 utterances (2.5%) could not be measured");
    expect(verdict.unmeasured).toEqual([{ text: "Record the first audio.", count: 5 }]);
  });

  it("leave a failure a failure", () => {
    expect(statuses(check([...some(195, 900), ...unmeasured(5)], rules))).toEqual(["fail", "fail", "too_few"]);
  });

  it("in a baseline keep only the comparisons from passing", () => {
    const { checks } = check(some(200, 500), { p99Ms: 800, baseline: [...some(195, 500), ...unmeasured(5)] });
    expect([...new Set(checks.map(({ against, status }) => `${against} ${status}`))]).toEqual([
      "limit pass",
      "baseline too_few",
    ]);
  });

  it.each([
    [{}, [false, 500, false]],
    [{ ...NO_AUDIO }, [true, 5000, false]],
    [{ ...NO_AUDIO, waitedMs: 400, outcome: null }, [false, null, false]],
    [{ latencyMs: null, outcome: "cut_off" }, [false, null, false]],
    [{ latencyMs: null, outcome: null }, [false, null, true]],
    [{ latencyMs: null, outcome: null, answered: null }, [false, null, true]],
  ])("are found in a run that was saved without the fields: %j", (more, want) => {
    const older = {
      ...some(1, 500, more)[0],
      noAudio: undefined,
      waitMs: undefined,
      unmeasured: undefined,
      asrIncludesSilence: undefined,
    };
    const turn = savedTurnSchema.parse(JSON.parse(JSON.stringify(older)));
    expect([turn.noAudio, turn.waitMs, turn.unmeasured !== null]).toEqual(want);
  });
});

describe("a baseline", () => {
  const verdicts = (pairs, system, change = {}) =>
    Array.from({ length: pairs }, (_, pair) =>
      check(madeUpRun(2 * pair + 1, { ...system, ...change }), { baseline: madeUpRun(2 * pair, system) }),
    );

  it("passes over 98% of 200 pairs of one system whose calls differ widely", () => {
    expect(verdicts(200, { calls: 20, callSpread: 0.8 }).filter(({ status }) => status !== "pass").length).toBeLessThan(
      4,
    );
  });

  it.each([
    ["a slower LLM", { moreMs: { llm: 100 } }, "llm"],
    ["slower TTS", { moreMs: { tts: 100 } }, "tts"],
    ["stalls, which leave the P50 alone", { stalls: 0.12 }, "llm"],
    ["calls that lose their answers", { outages: 0.25 }, "llm"],
    ["a faster LLM", { moreMs: { llm: -60 } }, undefined],
    ["time that moved between stages", { moreMs: { llm: -60, tts: 60 } }, undefined],
  ])("with %s", (_, change, stage) => {
    expect(verdicts(3, { calls: 80 }, change).map(stageOf)).toEqual([stage, stage, stage]);
  });

  it("lets a certain but small rise pass, unless the tolerance is lowered", () => {
    const baseline = some(60, 500);
    expect(check(some(60, 520), { baseline }).status).toBe("pass");
    expect(check(some(60, 520), { baseline, toleranceMs: 10 }).status).toBe("fail");
  });

  it("takes many turns of a few calls for little evidence", () => {
    const inCalls = (turns) => turns.map((turn, place) => ({ ...turn, conversationId: String(place % 3) }));
    for (const ms of [500, 900])
      expect(check(inCalls(some(600, ms)), { baseline: inCalls(some(600, 500)) }).status).toBe("too_few");
  });

  it("sees a slow tool behind a filler, and a queue behind a slow LLM", () => {
    expect(stageOf(check(some(60, 500, { answerMs: 2500 }), { baseline: some(60, 500, { answerMs: 900 }) }))).toBe(
      "tool",
    );
    const { checks } = check(some(60, 800, { queueMs: 310 }), { baseline: some(60, 500, { queueMs: 10 }) });
    expect(checks.find(({ cause }) => cause).cause.text).toContain("Queue time went from 10 ms to 310 ms");
  });

  it("does not let a lost client report hide a rise", () => {
    const baseline = some(60, 500).map((turn) => ({
      ...turn,
      ...{ latencyMs: 650, answerMs: 650, latencyBasis: "client" },
      stagesMs: { ...turn.stagesMs, transport: 100, playout: 50 },
    }));
    expect(stageOf(check(some(60, 600), { baseline }))).toBe("llm");
  });
});

it("finds the exact chance of a deal: 1 in 70 for four calls that all lie above four others", () => {
  const calls = (...totals) => totals.map((total) => ({ turns: 1, total }));
  const isBeyond = (chance) => exceedsByMoreThanLuck(calls(1, 2, 3, 4), calls(5, 6, 7, 8), chance);
  expect([isBeyond(1 / 90), isBeyond(1 / 55)]).toEqual([false, true]);
  // And 1 in 15 when the baseline is the smaller run.
  expect([1 / 18, 1 / 12].map((chance) => exceedsByMoreThanLuck(calls(1, 2), calls(3, 4, 5, 6), chance))).toEqual([
    false,
    true,
  ]);
});

it("does not blame a stage that only seems to grow in the middle, when slow turns have left it", () => {
  const run = (name, isSlow) =>
    Array.from({ length: 600 }, (_, call) => {
      const [llm, tts] = [200 + ((call * 37) % 400), isSlow && call % 5 === 0 ? 1000 : 100];
      const turn = madeUpTurn(`${name}-${call}`, 0, llm + tts);
      return { ...turn, stagesMs: { ...turn.stagesMs, llm, tts } };
    });
  const { checks } = check(run("new", true), { baseline: run("old", false), toleranceMs: 20 });
  expect(checks.find(({ name }) => /p50/i.test(name))).toMatchObject({ status: "fail", cause: { stage: "tts" } });
});
