import { expect, it } from "vitest";
import { limitOf, plannable, replicasFor } from "./capacity";
import { capacitySentences } from "./capacity-wording";
import { ticksOver } from "./ticks";
import { requestsWaiting, verdictSentences } from "./verdict-wording";

it.each([
  [6, "The slowest turns are not queueing: they lose the most time in the Tool stage."],
  [200, "The data does not show whether the engine is the cause."],
])("with no cause and %d ms of queue in 700 ms of extra wait, says: %s", (queueMs, headline) => {
  const slow = { turns: 40, waitMs: 1200, queueMs, stagesMs: { tool: 480 } };
  const usual = { turns: 80, waitMs: 500, stagesMs: { tool: 0 } };
  expect(verdictSentences({ cause: null, isQueueing: false, pools: [], stage: "tool", slow, usual })[0]).toBe(headline);
});

it.each([
  [null, null, true],
  [200, null, false],
  [null, { waiting: 0 }, false],
])("with a queue time of %s and a pool of %o, says that nothing was reported: %s", (queueMs, pool, isSaid) => {
  const slow = { turns: 40, waitMs: 1200, queueMs, pool, stagesMs: { llm: 480 } };
  const usual = { turns: 80, waitMs: 500, stagesMs: { llm: 100 } };
  const sentences = verdictSentences({ cause: null, isQueueing: false, pools: [], stage: "llm", slow, usual });
  expect(
    sentences.includes("They report no queue time, and there are no metrics from a linked engine for that time."),
  ).toBe(isSaid);
});

it("counts one waiting request in the singular", () => {
  expect([1.04, 1.5].map(requestsWaiting)).toEqual(["1 request waiting", "1.5 requests waiting"]);
});

it("says so when misses that load does not cause bring the breaking point forward", () => {
  const levels = Array.from({ length: 40 }, (_, index) => {
    const over = index < 30 ? 35 : 4000;
    return {
      ...{ load: index + 1, waitMs: { count: 5000 }, totalWaitMs: 0, totalEngineMs: 0 },
      over: [{ turns: over, waitMs: 2000 * over, engineMs: 2000 * over }],
    };
  });
  expect(capacitySentences({ ...limitOf(levels), budgetMs: 1500 })[1]).toMatch(
    /^0\.7% of turns miss it even at light load/,
  );
});

it("counts a day's loads at the same moments as the range slides", () => {
  expect([9001, 13_000].map((fromMs) => ticksOver(fromMs, fromMs + 86_400_000).fromMs)).toEqual([9000, 9000]);
});

it("says where the first miss was, when it can give only an upper bound", () => {
  const levels = [20, 26, 30].map((load) => ({ load, waitMs: { max: 60 * load } }));
  expect(capacitySentences({ state: "roughly", low: null, high: 25, budgetMs: 1500, levels }).slice(0, 2)).toEqual([
    "The 1,500 ms budget probably breaks by 25 calls at once.",
    "The lowest load with a turn over budget was 26.",
  ]);
});

it("answers for the looser budget, and says so, where the turns' own is missed when idle", () => {
  const capacity = {
    ...{ state: "missed_when_idle", breakingPoint: null, safeLoad: null, headroom: null },
    ...{ budgetMs: 800, isPerReplica: true, peak: { load: 15 } },
    looser: { preset: "telephony", state: "found", breakingPoint: 20, safeLoad: 20, low: 18, high: 22 },
  };
  expect(plannable(capacity)).toMatchObject({ budgetMs: 1500, breakingPoint: 20, headroom: 0.25 });
  expect(replicasFor(101, plannable(capacity))).toBe(6);
  expect(capacitySentences(capacity).join(" ")).toMatch(
    /^The 1,500 ms budget breaks at about 20 calls per replica\. The 800 ms budget .* missed even at light load/,
  );
});
