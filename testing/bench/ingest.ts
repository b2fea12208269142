// Sustained ingest with turns built, against bare inserts of the same rows; and the disk that the spans take.
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Connections } from "../../db/clickhouse/connections";
import { raw, sql } from "../../db/clickhouse/sql";
import { insertSpans, SPAN_COLUMNS, spanLines } from "../../db/spans/spans";
import { sum } from "../../lib/base/collections";
import { decodeProtobuf } from "../../lib/otlp/request";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { contentFilter } from "../../lib/spans/content";
import { scratchFolder, serve } from "../command";
import { CAPTURES, spansOf } from "../fixtures";
import { Load, type Request } from "./load";
import { backlogOf, CALLS, deliver, inStorage, recordedCalls, result, usageOf, whole } from "./stage";

const SECONDS = Number(process.env.SECONDS_OF_LOAD ?? 60);
/** Senders hold back past this, so that the rate is one that the builder keeps up with. */
const MOST_BACKLOG = 30_000;
const ROWS_PER_BARE_INSERT = 5000;
const removeContent = contentFilter(DEFAULT_SETTINGS);

export async function ingest(): Promise<void> {
  const directory = scratchFolder();
  const server = await serve(directory);
  // The calls' own clock runs as fast as the server takes them, so they start in the past.
  const load = new Load(await recordedCalls(), CALLS, Date.now() - 3_600_000);
  const sample: Request[] = [];
  const [startedAt, before] = [performance.now(), usageOf(server.pid)];
  let [spans, mostMegabytes] = [0, 0];
  let sending = Promise.resolve();
  while (performance.now() - startedAt < SECONDS * 1000) {
    const requests = load.next();
    spans += sum(requests.map((request) => request.spans));
    sample.splice(0, sample.push(...requests) - 400);
    await sending;
    while ((await backlogOf(server)) > MOST_BACKLOG) await sleep(50);
    sending = Promise.all(requests.map((request) => deliver(server.url, request))).then(() => undefined);
    mostMegabytes = Math.max(mostMegabytes, usageOf(server.pid).megabytes);
  }
  await sending;
  await server.built();
  const rate = (spans * 1000) / (performance.now() - startedAt);
  const cpuUs = ((usageOf(server.pid).cpuMs - before.cpuMs) * 1000) / spans;
  const { turns } = await server.get("summary");
  await server.stop();
  result("Stored, with turns built", `${whole(rate)} spans/s; ${whole(spans)} spans gave ${whole(turns)} turns`);
  result("The server's cost", `${whole(cpuUs)} µs of CPU a span, and at most ${whole(mostMegabytes)} MB`);

  await inStorage(directory, async (db) => {
    const [ofSpans, ofTurns] = [await bytesOnDisk(db, "spans"), await bytesOnDisk(db, "turns")];
    result(
      "Disk, the kit",
      `${(ofSpans / spans).toFixed(1)} bytes a span, and ${(ofTurns / spans).toFixed(1)} more for turns`,
    );
    for (const framework of ["pipecat", "livekit"]) {
      // Each capture once: repeating so few calls would compress as real traffic does not.
      const captured = CAPTURES.filter((name) => name.startsWith(framework)).flatMap(spansOf);
      await db.command(raw("TRUNCATE TABLE spans"));
      await insertSpans(db, captured.map(removeContent), Date.now());
      result(
        `Disk, ${framework}`,
        `${((await bytesOnDisk(db, "spans")) / captured.length).toFixed(1)} bytes a span, of ${whole(captured.length)}`,
      );
    }
    const bare = await bareInserts(db, sample);
    result("Bare inserts of the same rows", `${whole(bare)} rows/s, ${(bare / rate).toFixed(1)} times as many`);
  });
}

/** Indexes and projections included, once merged. */
async function bytesOnDisk(db: Connections, table: "spans" | "turns"): Promise<number> {
  await db.command(sql`OPTIMIZE TABLE ${raw(table)} FINAL`);
  const query = sql`SELECT sum(bytes_on_disk) AS bytes FROM system.parts WHERE active AND table = ${table}`;
  return (await db.one(z.object({ bytes: z.number() }), query)).bytes;
}

/** Rows that are text already, into the same table with the same fsync. */
async function bareInserts(db: Connections, requests: Request[]): Promise<number> {
  const spans = requests.flatMap(({ body }) => decodeProtobuf(body).spans.map(removeContent));
  const rows = spanLines(spans, Date.now(), 1);
  const inserts = Array.from({ length: Math.floor(rows.length / ROWS_PER_BARE_INSERT) }, () =>
    rows.splice(0, ROWS_PER_BARE_INSERT).join("\n"),
  );
  const statement = sql`INSERT INTO spans (${SPAN_COLUMNS.map(raw)}) FORMAT JSONCompactEachRow`;
  const startedAt = performance.now();
  let done = 0;
  while (performance.now() - startedAt < 10_000) await db.insertText(statement, inserts[done++ % inserts.length] ?? "");
  return (done * ROWS_PER_BARE_INSERT * 1000) / (performance.now() - startedAt);
}
