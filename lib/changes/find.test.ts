import { expect, it } from "vitest";
import { fieldsOf, judgeDay, makeDay, TYPES } from "../../testing/made-up-days";
import { findChanges } from "./find";
import { tableOfTurns } from "./turn-table";

const HOUR = 3_600_000;
const changesIn = async (turns) => (await findChanges(tableOfTurns(turns.map(fieldsOf)))).map(({ change }) => change);
const slowed = (turn, stage, ms) => ({
  ...turn,
  latencyMs: turn.latencyMs + ms,
  stagesMs: { ...turn.stagesMs, [stage]: turn.stagesMs[stage] + ms },
});
const hourOf = ({ atMs }) => (atMs / HOUR) % 24;

it.each(TYPES)("finds a planted change of the type %s, and nothing else", async (type) => {
  const day = makeDay(7, { turns: 8000, types: [type] });
  const changes = await changesIn(day.turns);
  const [planted] = day.planted;
  expect(judgeDay({ planted: [{ ...planted, p95Rise: 1 }] }, changes)).toMatchObject({ due: [{}], missed: [] });
  expect(changes).toMatchObject([
    { onset: type === "drift" ? "gradual" : "sudden", ...(type === "tail" && { moved: "tail" }) },
  ]);
  const [{ from, to }] = changes;
  expect(Math.abs(Date.parse(from) - planted.fromMs)).toBeLessThan((type === "drift" ? 2 : 0.4) * HOUR);
  expect(to === null ? Infinity : Date.parse(to)).toSatisfy(
    (ms) => ms === planted.toMs || Math.abs(ms - planted.toMs) < 0.4 * HOUR,
  );
});

it.each([1, 2, 3, 4])("finds none in healthy days with churn (seed %d)", async (seed) => {
  expect(await changesIn(makeDay(seed, { turns: 9000, days: 3, types: [] }).turns)).toEqual([]);
});

it("takes the same slow hours of every day for a rhythm, and those of one day for a change", async () => {
  const { turns } = makeDay(5, { turns: 12_000, days: 5, types: [] });
  const isNoon = (turn) => hourOf(turn) >= 12 && hourOf(turn) < 14;
  const isLastDay = ({ atMs }) => atMs > turns.at(-1).atMs - 20 * HOUR;
  expect(await changesIn(turns.map((turn) => (isNoon(turn) ? slowed(turn, "llm", 500) : turn)))).toEqual([]);
  const once = turns.map((turn) => (isNoon(turn) && isLastDay(turn) ? slowed(turn, "llm", 500) : turn));
  expect(await changesIn(once)).toMatchObject([{ stage: "llm", causes: [{ name: "llmProvider" }] }]);
});

it("takes more callers of a kind that is always slower for no change", async () => {
  const turns = makeDay(6, { turns: 8000, types: [] }).turns.map((turn) => {
    const call = Number(turn.call.split("-").at(-1));
    const isPhone = call % 10 < (call > 500 ? 8 : 1);
    const dimensions = { ...turn.dimensions, transport: isPhone ? "pstn" : "webrtc" };
    return { ...slowed(turn, "transport", isPhone ? 500 : 0), dimensions };
  });
  expect(await changesIn(turns)).toEqual([]);
});

it("blames the provider, and not a pod that ran at just that time beside others", async () => {
  const turns = makeDay(8, { turns: 8000, types: [] }).turns.map((turn) => {
    if (hourOf(turn) < 12 || hourOf(turn) >= 14) return turn;
    const dimensions = /[05]$/.test(turn.call) ? { ...turn.dimensions, instance: "new" } : turn.dimensions;
    return { ...slowed(turn, "asr", 600), dimensions };
  });
  expect(await changesIn(turns)).toMatchObject([
    { causes: [{ name: "asrProvider", value: "asr-a" }], basis: "provider", meanShiftMs: expect.closeTo(600, -2) },
  ]);
});

it.each([1, 2, 3])("tells a slow canary from a vendor's incident in the same stage (seed %d)", async (seed) => {
  const turns = makeDay(seed, { turns: 7000, types: [] }).turns.map((turn) => {
    const call = Number(turn.call.split("-").at(-1));
    const [isCanary, isOther] = [call % 10 < 3 && hourOf(turn) >= 12, call % 7 < 3];
    const dimensions = { ...turn.dimensions, version: isCanary ? "new" : "old", llmProvider: isOther ? "b" : "a" };
    const isIncident = isOther && hourOf(turn) >= 16 && hourOf(turn) < 18;
    return { ...slowed(turn, "llm", (isCanary ? 350 : 0) + (isIncident ? 600 : 0)), dimensions };
  });
  const changes = (await changesIn(turns)).map(({ causes, to }) => [...causes.map(({ value }) => value), to === null]);
  expect(changes).toEqual([
    ["new", true],
    ["b", false],
  ]);
});
