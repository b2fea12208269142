import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { ROUTES } from "../../lib/api/routes";
import { alerting, forgetAlerts, latencySlo, MINUTE } from "../../testing/alerting";
import { cleanUp, scratchFolder } from "../../testing/command";
import { madeUpTurn, storeTurns } from "../../testing/made-up-turns";
import { analysisHandlers } from "../routes/analysis/handlers";

let db;
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
});
afterEach(() => forgetAlerts(db));
afterAll(async () => {
  await db.close();
  await cleanUp();
});

/** Six calls of four turns in each minute. */
function play(fromMinute, toMinute, version, slowStage = null) {
  const turns = Array.from({ length: (toMinute - fromMinute) * 24 }, (_, number) => {
    const [llm, tts] = ["llm", "tts"].map((stage) => 250 + (number % 37) + (stage === slowStage ? 900 : 0));
    const dimensions = { service: "support", version, llmProvider: "think", ttsProvider: "speak" };
    const turn = madeUpTurn(`${fromMinute}-${number >> 2}`, fromMinute * MINUTE + number * 2500, llm + tts, dimensions);
    return { ...turn, stagesMs: { ...turn.stagesMs, llm, tts } };
  });
  return storeTurns(db, turns);
}
const named = ({ event, cause }) => [event, cause.stage, cause.dimension.value];

it("pages for the release that is slow now, and not for one that was rolled back", async () => {
  await play(0, 60, "1.0");
  await play(60, 70, "1.1", "tts");
  await play(70, 82, "1.0");
  await play(82, 83, "1.2", "llm");
  const run = alerting(db, { slos: [latencySlo({ indicator: { type: "latency", thresholdMs: 700 } })] });
  await run.evaluate(83);
  const [page] = await run.told();
  expect(named(page)).toEqual(["opened", "llm", "1.2"]);

  // Every turn is over the service's own budget of 500 ms, and the link must not count those.
  const asked = ROUTES.whySlow.input.parse(Object.fromEntries(new URL(page.dashboardUrl).searchParams));
  const why = await analysisHandlers({ db: db.read, settings: run.settings }).whySlow(asked);
  expect([why.budget.totalMs, why.selected.turns]).toEqual([700, 11 * 24]);
});

it("says that an incident is recovering, and tells its channels once when it has another cause", async () => {
  const run = alerting(db, { slos: [latencySlo()] });
  await play(0, 60, "1.0");
  await play(60, 70, "1.1", "tts");
  expect(await run.at(70)).toMatchObject({ state: "firing", isRecovering: false });
  await play(70, 82, "1.0");
  expect(await run.at(82)).toMatchObject({
    ...{ state: "firing", isRecovering: true },
    summary: expect.stringMatching(/^Recovering\. 48 of the latest 48 turns were good/),
  });
  await play(82, 90, "1.2", "llm");
  await expect.poll(async () => (await run.at(84)).cause.stage).toBe("llm");
  for (const minute of [87, 90]) expect((await run.at(minute)).isRecovering).toBe(false);
  expect((await run.told()).map(named)).toEqual([
    ["opened", "tts", "1.1"],
    ["updated", "llm", "1.2"],
  ]);
});

it("has a rule that fires for a provider that degrades, and not for a slow release or another provider", async () => {
  const rules = [{ name: "any" }, { name: "llm", stage: "llm" }].map((one) => ({
    ...one,
    type: "provider",
    channels: ["oncall"],
  }));
  const run = alerting(db, { alerting: { rules, resolveAfter: "1m" } });
  const statesAt = async (minute) => (await run.evaluate(minute), await run.alerts(minute)).map(({ state }) => state);
  await play(0, 60, "1.0");
  await play(60, 70, "1.1", "llm");
  expect(await statesAt(70)).toEqual(["ok", "ok"]);
  await play(70, 90, "1.0");
  await play(90, 95, "1.0", "tts");
  expect(await statesAt(95)).toEqual(["firing", "ok"]);
  await play(95, 105, "1.0");
  await run.evaluate(100);
  expect(await statesAt(105)).toEqual(["ok", "ok"]);
  expect(await run.told()).toMatchObject([
    { severity: "ticket", summary: "speak (TTS) is slower than usual for support.", exampleUrls: [expect.any(String)] },
    { event: "resolved" },
  ]);
});

it("tells of real trouble that comes while a ticket for a filter that matched nothing is open", async () => {
  const rule = { name: "vendor", type: "provider", filter: { version: "2.0" }, channels: ["oncall"] };
  const run = alerting(db, { alerting: { rules: [rule], resolveAfter: "2m" } });
  await play(0, 10, "1.0");
  for (const minute of [10, 12]) await run.evaluate(minute);
  await play(12, 30, "2.0");
  await play(30, 35, "2.0", "tts");
  for (const minute of [34, 35]) await run.evaluate(minute);
  expect(await run.told()).toMatchObject([
    { event: "opened", summary: expect.stringContaining("Its filter is broken") },
    { event: "updated", summary: expect.stringContaining("speak (TTS) is slower"), cause: { stage: "tts" } },
  ]);
});
