import { afterAll, expect, it } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { raw } from "../../db/clickhouse/sql";
import { cleanUp, scratchFolder } from "../command";
import { spansOf } from "../fixtures";
import { newBuilder, store, storedTurns } from "../storage";

afterAll(cleanUp);

it("stores and builds while queries hold every reader and all the memory that they can get", async () => {
  const db = await openDatabase({ directory: scratchFolder() });
  const failures = new Set();
  let [isAsking, ended] = [true, 0];
  // It grows until it is stopped.
  const greedy = raw("SELECT length(groupArray(repeat(toString(number), 2))) FROM numbers(1e12)");
  const askers = Array.from({ length: 12 }, async () => {
    while (isAsking)
      await db.read
        .rows({ parse: (row) => row }, greedy)
        .catch(({ message }) => (ended++, failures.add(message.slice(0, 27))));
  });

  const builder = newBuilder(db);
  let calls = 0;
  try {
    while (ended < 12 || calls < 12) {
      const traceId = (++calls).toString(16).padStart(32, "0");
      await store(
        db,
        spansOf("kit").map((span) => ({ ...span, traceId })),
      );
      await Promise.all([builder.catchUp(), db.read.ping()]);
    }
  } finally {
    isAsking = false;
    await Promise.all(askers);
  }
  // Each was stopped by its own limit, or by time, and none by the engine's, which inserts share.
  expect([...failures].filter((message) => !message.startsWith("Timeout"))).toEqual(["Query memory limit exceeded"]);
  expect(await storedTurns(db)).toHaveLength(20 * calls);
  await db.close();
});
