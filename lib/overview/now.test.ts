import { expect, it } from "vitest";
import { recordOf } from "../base/collections";
import { spreadOf } from "../base/percentile";
import { PRESETS } from "../budget/budget";
import { STAGES } from "../turns/turn";
import { judgeNow } from "./now";

const HEALTHY = {
  service: "support",
  ...{ turns: 200, userTurns: 200, judged: 200, clean: 200, answers: 200, answersBargedInto: 0 },
  ...{ overBudget: 0, unanswered: 0, silent: 0, failed: 0 },
  coverage: { utterances: 200, measured: 200, noAudio: 0, unmeasured: 0 },
  latencyMs: spreadOf(Array(200).fill(300)),
  queueMs: spreadOf([]),
  overBudgetMeanMs: recordOf(STAGES, () => null),
  overBudgetQueueMs: null,
};
const UNMEASURED = { latencyMs: spreadOf([]), judged: 0, clean: 0 };

it.each([
  [{ unanswered: 1, failed: 9, overBudget: 10, clean: 159 }, ["healthy"]],
  [{ unanswered: 2, overBudget: 11 }, ["trouble", "slow", "unanswered"]],
  [{ unanswered: 20, overBudget: 11 }, ["trouble", "outage", "slow"]],
  [{ latencyMs: spreadOf(Array(10).fill(300)), overBudget: 2 }, ["healthy"]],
  [{ latencyMs: spreadOf([900]), overBudget: 1 }, ["trouble", "slow"]],
  [{ failed: 10 }, ["trouble", "errors"]],
  [{ clean: 159 }, ["trouble", "turn_taking"]],
  [{ ...UNMEASURED, failed: 200 }, ["trouble", "failing"]],
  [UNMEASURED, ["unknown", "unmeasured"]],
  [{ coverage: { utterances: 200, measured: 196, noAudio: 0, unmeasured: 4 } }, ["healthy"]],
  [{ coverage: { utterances: 200, measured: 195, noAudio: 0, unmeasured: 5 } }, ["unknown", "unmeasured"]],
  [{ silent: 49 }, ["healthy"]],
  [{ silent: 50 }, ["trouble", "outage"]],
  [{ ...UNMEASURED, userTurns: 0, turns: 9 }, ["unknown"]],
  [{ ...UNMEASURED, userTurns: 0, turns: 10 }, ["unknown", "unmeasured"]],
])("judges %j", (change, expected) => {
  const recent = [{ ...HEALTHY, ...change }];
  const { state, findings } = judgeNow({ nowMs: 0, lastMs: 0, recent, silences: [], budgetOf: () => PRESETS.default });
  expect([state, ...findings.map(({ kind }) => kind)]).toEqual(expected);
});

it.each([
  [900, 400, "those turns queued for 400 ms on average."],
  [900, 30, "the worst stage is LLM."],
  [900, null, "the worst stage is LLM."],
  // All of the 20 ms over budget, but too little of the wait to be its cause.
  [520, 30, "the worst stage is LLM."],
])("with %d ms in the LLM and %s in a queue, ends on: %s", (llm, overBudgetQueueMs, ending) => {
  const overBudgetMeanMs = { ...HEALTHY.overBudgetMeanMs, llm };
  const recent = [{ ...HEALTHY, overBudget: 50, overBudgetMeanMs, overBudgetQueueMs }];
  const { sentence } = judgeNow({ nowMs: 0, lastMs: 0, recent, silences: [], budgetOf: () => PRESETS.default });
  expect(sentence.split("; ")[1]).toBe(ending);
});
