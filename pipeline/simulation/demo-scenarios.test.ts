// The whole demo, through its API. e2e/demo.spec.ts checks its story.
import { afterAll, beforeAll, expect, it } from "vitest";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { cleanUp, FREE_PORTS, start, type Server } from "../../testing/command";
import { fewestInHalfAnHour, listenTo } from "../../testing/demo-checks";

const DAY_MS = 86_400_000;
let demo: Server;
let openedMs: number;

beforeAll(async () => {
  demo = await start(["demo", ...FREE_PORTS]);
  openedMs = Date.now();
}, 300_000);
afterAll(async () => {
  await demo.stop();
  await cleanUp();
});

it("has enough turns of the main service for a P99 in every half hour", async () => {
  const turns = await demo.allTurns("service=demo-support");
  expect(fewestInHalfAnHour(turns, openedMs - DAY_MS, openedMs)).toBeGreaterThanOrEqual(TURNS_FOR_P99);
});

const idsOf = ({ turns }) => turns.map(({ id }) => id);

it.each([
  { route: "turns?sort=slowest&limit=10", turnsIn: idsOf },
  { route: "turns?sort=wait&limit=10", turnsIn: idsOf },
  { route: "slos/support-latency/turns?limit=10", turnsIn: idsOf },
  {
    route: "conversations?sort=worst&limit=10",
    turnsIn: ({ conversations }) => conversations.map(({ worstTurn }) => worstTurn.id),
  },
  { route: "changes?service=demo-support", turnsIn: ({ changes }) => changes.map((change) => change.exampleTurnId) },
  { route: "incidents", turnsIn: ({ incidents }) => incidents.flatMap((incident) => incident.exampleTurnIds) },
])("plays the turns of $route, with the wait that each reports", async ({ route, turnsIn }) => {
  const ids = turnsIn(await demo.get(route));
  expect(ids.length).toBeGreaterThanOrEqual(5);
  for (const id of ids) {
    const { turn, recording } = await demo.get(`turns/${id}`);
    const response = await fetch(recording.url, { headers: { range: "bytes=0-" } });
    expect(response.status).toBe(206);
    const heardMs = listenTo(new Uint8Array(await response.arrayBuffer()), recording.startedAt)(turn.at);
    if (turn.latencyMs !== null) expect(Math.abs(heardMs - turn.latencyMs)).toBeLessThanOrEqual(6);
    // The caller gave up or spoke again, with nothing heard until then.
    else expect(heardMs ?? Infinity).toBeGreaterThan(turn.waitMs);
  }
});
