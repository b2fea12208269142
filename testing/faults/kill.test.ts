import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { afterAll, expect, it } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { planRead } from "../../db/rollups/figures";
import { batchesSince } from "../../db/spans/spans";
import { deliver } from "../bench/stage";
import { cleanUp, reportOf, scratchFolder, serve } from "../command";
import { SEED } from "../mutations";
import { rollUp } from "../storage";
import { newLoad, send, storedSpans } from "../traffic";

afterAll(cleanUp);

/** Over the builder's BUSY_SPANS, and few enough for each call that most arrive in the middle of a turn. */
const [CALLS, SPANS_AT_ONCE] = [600, 2000];
const MOST_SPANS = 300_000;

it("loses no acknowledged span, and doubles or leaves stale no turn, through kill -9 under load", async () => {
  const [directory, files, load] = [scratchFolder(), scratchFolder(), await newLoad(CALLS)];
  const unsent = [];
  let [made, spans, brokenOff] = [0, 0, 0];
  function nextRequest() {
    if (unsent.length === 0 && spans < MOST_SPANS)
      for (const request of load.next(SPANS_AT_ONCE, SPANS_AT_ONCE)) {
        writeFileSync(join(files, `${made++}.pb`), request.body);
        spans += request.spans;
        unsent.push(request);
      }
    return unsent.shift();
  }

  for (const afterMs of fc.sample(fc.noBias(fc.integer({ min: 0, max: 2000 })), { seed: SEED, numRuns: 5 })) {
    const server = await serve(directory);
    const [goal, killing] = [spans + 4 * SPANS_AT_ONCE, []];
    // As an exporter does, a sender repeats only what was not acknowledged.
    const sender = async () => {
      for (let request = nextRequest(); request; request = nextRequest()) {
        const { status } = await send(server.url, request.body);
        if (status !== 200) unsent.unshift(request);
        if (status === 0) return brokenOff++;
        if (spans >= goal) killing[0] ??= sleep(afterMs).then(() => server.stop("SIGKILL"));
      }
    };
    await Promise.all([sender(), sender()]);
    await killing[0];
    await server.stop("SIGKILL");
  }
  expect(brokenOff).toBeGreaterThan(0);

  const server = await serve(directory);
  for (const request of unsent) await deliver(server.url, request);
  const report = await reportOf(files);
  await server.built();
  const turns = await server.allTurns();
  console.log(`${spans} spans gave ${turns.length} turns`);
  expect(turns).toHaveLength(report.turns.length);
  turns.forEach((turn, position) => expect(turn).toEqual(report.turns[position]));
  expect(await server.get("summary")).toEqual(report.summary);
  await server.stop();
  expect(await storedSpans(directory)).toBe(spans);

  const db = await openDatabase({ directory });
  expect((await batchesSince(db.read, 0)).filter((batch) => batch.spans >= 1000).length).toBeGreaterThan(2);
  await rollUp(db);
  expect((await planRead(db.read, {})).cover).not.toBeNull();
  await db.close();
  expect(await (await serve(directory)).get("summary")).toEqual(report.summary);
});
