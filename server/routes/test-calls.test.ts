import { afterAll, beforeAll, expect, it } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { ROUTES } from "../../lib/api/routes";
import { settingsSchema } from "../../lib/settings";
import { cleanUp, scratchFolder } from "../../testing/command";
import { madeUpTurn, storeTurns } from "../../testing/made-up-turns";
import { rollUp } from "../../testing/storage";
import { createHandlers } from "./handlers";

const slo = {
  name: "line",
  indicator: { type: "latency", thresholdMs: 800 },
  objective: 0.99,
  filter: { testCall: "true" },
};
const tests = [1, 2].map((second) => madeUpTurn("probe-1", 1000 * second, 5000, { service: "shop", testCall: "true" }));

let db, handlers;
const get = (name, query = {}) => handlers[name](ROUTES[name].input.parse(query));
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
  const settings = settingsSchema.parse({ slos: [slo] });
  handlers = createHandlers({ db: db.read, settings, takesSimulated: () => false, unsavedProblems: () => [] });
  await storeTurns(db, tests);
});
afterAll(() => db.close().then(cleanUp));

it("leads to test calls where there are no others", async () => {
  expect(await get("status")).toMatchObject({ lastTurnAt: tests[1].at, onlyTestCalls: true, services: ["shop"] });
  expect((await get("dimensions")).dimensions).toMatchObject([
    { name: "testCall", values: [{ value: "true", turns: 2 }] },
  ]);
});

it("counts them only where they are asked for, with rollups or without", async () => {
  await storeTurns(db, [madeUpTurn("customer", 0, 300, { service: "shop" })]);
  for (const prepare of [() => undefined, () => rollUp(db)]) {
    await prepare();
    for (const query of [{}, { service: "shop" }, { region: "" }])
      expect(await get("summary", query)).toMatchObject({ turns: 1, latencyMs: { max: 300 } });
    expect(await get("summary", { testCall: "true" })).toMatchObject({ turns: 2, latencyMs: { p50: 5000 } });
    expect(await get("summary", { testCall: ["true", ""] })).toMatchObject({ turns: 3 });
    expect((await get("groups", { by: "testCall" })).groups).toHaveLength(2);
  }
  expect(await get("status")).toMatchObject({ lastTurnAt: tests[1].at, onlyTestCalls: false });
});

it.each([{}, { testCall: "true" }, { conversationId: "probe-1" }, { search: "probe" }, { badForSlo: "line" }])(
  "lists the right call for %j",
  async (query) => {
    const [id, turns] = Object.keys(query).length === 0 ? ["customer", 1] : ["probe-1", 2];
    expect((await get("conversations", query)).conversations).toMatchObject([{ id, turns }]);
    expect((await get("turns", query)).turns.map(({ conversationId }) => conversationId)).toEqual(
      Array(turns).fill(id),
    );
  },
);
