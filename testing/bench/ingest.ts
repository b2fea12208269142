// Sustained ingest with turns built, against the baseline and bare inserts of the same rows; and the disk that the spans take.
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Connections } from "../../db/clickhouse/connections";
import { raw, sql } from "../../db/clickhouse/sql";
import { encodeRows } from "../../db/spans/rows";
import { insertSpans } from "../../db/spans/spans";
import { decodeProtobuf } from "../../lib/otlp/protobuf";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { contentFilter } from "../../lib/spans/content";
import { serve, type Server } from "../command";
import { CAPTURES, spansOf } from "../fixtures";
import { BASELINE, serveBaseline } from "./baseline";
import { FLEETS, startFleet, type Fleet } from "./fleet";
import type { Load, Request } from "./load";
import { awaitNewCall } from "./probe";
import { backlogOf, deliver, inStorage, result, usageOf, whole } from "./stage";

const SECONDS = Number(process.env.SECONDS_OF_LOAD ?? 30);
/** Senders hold back past this, so that the rate is one that the builder keeps up with. */
const MOST_BACKLOG = 30_000;
const CALLS = 2000;
/** On the calls' clock: about half of a call. */
const WARM_UP_MS = 100_000;
const OPEN_REQUESTS = 100;
const ROWS_PER_BARE_INSERT = 5000;
const removeContent = contentFilter(DEFAULT_SETTINGS);

/** Resolves once all that it sent has its turns. */
async function sendWhile(server: Server, load: Load, isOn: () => boolean) {
  const ready: Request[] = [];
  let [spans, megabytes, backlog] = [0, 0, 0];
  const sender = async (): Promise<void> => {
    while (isOn() || ready.length > 0) {
      while (ready.length === 0) ready.push(...load.next());
      const request = ready.shift() as Request;
      await deliver(server.url, request);
      spans += request.spans;
      while (backlog > MOST_BACKLOG && isOn()) await sleep(100);
    }
  };
  const sending = Promise.all(Array.from({ length: OPEN_REQUESTS }, sender));
  for (; isOn() || backlog > 0; await sleep(250)) {
    backlog = await backlogOf(server);
    megabytes = Math.max(megabytes, usageOf(server.pid).megabytes);
  }
  await sending;
  // The baseline has no route that says how far it has built.
  await awaitNewCall(server);
  while ((await backlogOf(server)) > 0) await sleep(100);
  return { spans, megabytes };
}

/** Sends a fleet's spans as fast as the server builds their turns. */
export async function sustain(server: Server, fleet: Fleet, seconds = SECONDS) {
  // The calls' own clock runs as fast as the server takes them, so they start in the past.
  const load = await startFleet(fleet, Date.now() - 3_600_000, CALLS);
  // Until then the calls are shorter than they will be.
  await sendWhile(server, load, () => load.elapsedMs < WARM_UP_MS);
  const [startedAt, before] = [performance.now(), usageOf(server.pid)];
  const { spans, megabytes } = await sendWhile(server, load, () => performance.now() - startedAt < seconds * 1000);
  const rate = (spans * 1000) / (performance.now() - startedAt);
  return { load, spans, rate, megabytes, cpuUs: ((usageOf(server.pid).cpuMs - before.cpuMs) * 1000) / spans };
}

export async function ingest(): Promise<void> {
  const describe = ({ rate, cpuUs, megabytes }: Awaited<ReturnType<typeof sustain>>): string =>
    `${whole(rate)} spans/s, ${whole(cpuUs)} µs of CPU a span, at most ${whole(megabytes)} MB`;
  for (const fleet of FLEETS) {
    const server = await serve();
    const now = await sustain(server, fleet);
    await server.built();
    await server.stop();
    result(fleet, describe(now));
    if (!BASELINE) continue;

    const old = await serveBaseline();
    const before = await sustain(old, fleet);
    await old.stop("SIGKILL");
    result(`${fleet}, ${BASELINE}`, `${describe(before)}; now ${(now.rate / before.rate).toFixed(1)} times as fast`);
    await inStorage(server.directory, async (db) => {
      if (fleet === "kit") {
        const [ofSpans, ofTurns] = [await bytesOnDisk(db, "spans"), await bytesOnDisk(db, "turns")];
        const { spans } = await db.one(z.object({ spans: z.number() }), raw("SELECT count() AS spans FROM spans"));
        result("Disk", `${(ofSpans / spans).toFixed(1)} bytes a span, ${(ofTurns / spans).toFixed(1)} for turns`);
        const bare = await bareInserts(db, now.load.next(512, 50_000));
        return result("Bare inserts", `${whole(bare)} rows/s, ${(bare / now.rate).toFixed(1)} times as many`);
      }
      // Each capture once: repeating so few calls would compress as real traffic does not.
      const captured = CAPTURES.filter((name) => name.startsWith(fleet)).flatMap(spansOf);
      await db.command(raw("TRUNCATE TABLE spans"));
      await insertSpans(db, encodeRows(captured.map(removeContent)), Date.now());
      const bytes = (await bytesOnDisk(db, "spans")) / captured.length;
      result("Disk", `${bytes.toFixed(1)} bytes a span, of ${whole(captured.length)}`);
    });
  }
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
  const inserts = Array.from({ length: Math.floor(spans.length / ROWS_PER_BARE_INSERT) }, () =>
    encodeRows(spans.splice(0, ROWS_PER_BARE_INSERT)),
  );
  const startedAt = performance.now();
  let done = 0;
  while (performance.now() - startedAt < 10_000) await insertSpans(db, inserts[done++ % inserts.length], Date.now());
  return (done * ROWS_PER_BARE_INSERT * 1000) / (performance.now() - startedAt);
}
