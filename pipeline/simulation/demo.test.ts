import { afterAll, expect, it } from "vitest";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { cleanUp, scratchFile, scratchFolder, serve } from "../../testing/command";
import { fewestInHalfAnHour, listenTo } from "../../testing/demo-checks";
import { DEMO_SERVICES, playHistory } from "./demo";
import { TapeShelf } from "./tape-shelf";

afterAll(cleanUp);

const HOUR = 3_600_000;

it("fills every half hour and tapes every call true to its turns, before the outage and in it", async () => {
  const recordingUrl = "http://127.0.0.1/{conversationId}.wav";
  const services = Object.fromEntries(Object.values(DEMO_SERVICES).map((name) => [name, { recordingUrl }]));
  const server = await serve(scratchFolder(), "--config", scratchFile("turnscope.json", JSON.stringify({ services })));
  const nowMs = Date.now();
  const [fromMs, toMs] = [nowMs - 13 * HOUR, nowMs - 11.9 * HOUR];
  const shelf = new TapeShelf(1000);
  await playHistory({ url: server.url, fromMs, toMs, nowMs }, (id, script) => shelf.keep(id, structuredClone(script)));
  await server.built();

  const support = await server.allTurns("service=demo-support");
  expect(support.filter(({ failed }) => failed).length, "turns in the outage").toBeGreaterThan(100);
  expect(fewestInHalfAnHour(support, fromMs, toMs)).toBeGreaterThanOrEqual(TURNS_FOR_P99);

  const turns = await server.allTurns();
  const errorsMs = [];
  for (const id of new Set(turns.map(({ conversationId }) => conversationId))) {
    const ofCall = turns.filter(({ conversationId }) => conversationId === id);
    const { recording } = await server.get(`turns/${ofCall[0].id}`);
    const heardGapAt = listenTo(shelf.find(id), recording.startedAt);
    for (const { at, latencyMs } of ofCall) if (latencyMs !== null) errorsMs.push(latencyMs - heardGapAt(at));
  }
  expect(errorsMs.length).toBeGreaterThan(250);
  expect(errorsMs.filter((ms) => !(Math.abs(ms) <= 6))).toEqual([]);
});
