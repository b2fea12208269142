// Needs Linux and the right to mount a tmpfs, and takes about three minutes.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, rmSync, statfsSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, it } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { raw } from "../../db/clickhouse/sql";
import { encodeJson } from "../../lib/otlp/encode";
import { cleanUp, scratchFolder, serve, turnscope } from "../command";
import { spansOf } from "../fixtures";
import { span, turn } from "../kit-spans";
import { store } from "../storage";

afterEach(cleanUp);

const SPANS_PER_CALL = 300;
const asItIs = { parse: (row) => row };

/** Takes every byte that is free, and each one that comes free. */
const FILLER = `
  const fs = require("node:fs"), file = fs.openSync(process.argv[1], "a"), block = Buffer.alloc(2 ** 24);
  const fill = () => { try { for (;;) fs.writeSync(file, block); } catch { console.log("full"); setTimeout(fill, 5); } };
  fill();`;

it("loses no acknowledged span when something else fills the disk to zero during merges", async () => {
  const disk = scratchFolder();
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=400m", "tmpfs", disk]);
  const directory = join(disk, "data");
  const acknowledged = [];
  const refusals = new Set();
  let server;
  let isSending = true;
  const send = async () => {
    const traceId = randomBytes(16).toString("hex");
    const noise = () => span("noise", 0, 1, { attributes: { "voice.tag.noise": randomBytes(48).toString("hex") } });
    const spans = [...turn({ audio: [300, 900] }), ...Array.from({ length: SPANS_PER_CALL - 1 }, noise)];
    const reply = await server.post(encodeJson(spans.map((one) => ({ ...one, traceId }))));
    if (reply.ok) acknowledged.push(traceId);
    else refusals.add(`${reply.status}, retry: ${reply.headers.has("retry-after")}`);
    if (!reply.ok) await sleep(100);
  };
  const whileFull = async (work) => {
    const filler = spawn(process.execPath, ["-e", FILLER, join(disk, "filler")]);
    try {
      await once(filler.stdout.resume(), "data");
      await work();
    } finally {
      filler.kill();
      await once(filler, "exit");
      rmSync(join(disk, "filler"));
    }
  };

  try {
    server = await serve(directory);
    const senders = Array.from({ length: 3 }, async () => {
      while (isSending) await send();
    });
    const moreCalls = async (count) => {
      const goal = acknowledged.length + count;
      await expect.poll(() => acknowledged.length, { timeout: 90_000 }).toBeGreaterThan(goal);
    };
    // Each time is a chance to catch a merge in the middle.
    for (let round = 0; round < 12; round++) await moreCalls(15).then(() => whileFull(() => sleep(500)));
    await moreCalls(15);
    await whileFull(async () => {
      await sleep(70_000);
      expect(statfsSync(disk).bavail).toBeLessThan(256);
      expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
      expect((await turnscope("erase", acknowledged[0], "--url", server.url)).stderr).toContain("of free disk");
    });
    await moreCalls(15);
    isSending = false;
    await Promise.all(senders);
    expect([...refusals]).toEqual(["503, retry: true"]);
    await server.stop("SIGKILL");

    server = await serve(directory);
    const turnsOfAcknowledged = async () =>
      (await server.allTurns()).map(({ traceId }) => traceId).filter((traceId) => acknowledged.includes(traceId));
    await expect.poll(async () => (await turnsOfAcknowledged()).sort()).toEqual(acknowledged.toSorted());
    await server.stop();
    const db = await openDatabase({ directory });
    const [stored, [{ setAside }]] = await Promise.all([
      db.read.rows(
        asItIs,
        raw("SELECT lower(hex(trace)) AS id, uniqExact(span, attributes) AS spans FROM spans GROUP BY id"),
      ),
      db.read.rows(asItIs, raw("SELECT count() AS setAside FROM system.detached_parts")),
    ]).finally(() => db.close());
    const whole = new Set(stored.filter(({ spans }) => spans === SPANS_PER_CALL).map(({ id }) => id));
    expect(acknowledged.filter((traceId) => !whole.has(traceId))).toEqual([]);
    console.log(
      `${acknowledged.length * SPANS_PER_CALL} acknowledged spans kept; ${setAside} damaged parts set aside.`,
    );
  } finally {
    isSending = false;
    await server?.stop("SIGKILL");
    execFileSync("umount", ["--lazy", disk]);
  }
}, 600_000);

it("recovers from a merge that committed empty files, though nothing reads them", async () => {
  const warnings = [];
  const db = await openDatabase({ directory: scratchFolder() }, (message) => warnings.push(message));
  const spans = spansOf("kit");
  try {
    for (const half of [spans.slice(0, 50), spans.slice(50)]) await store(db, half);
    await db.build.command(raw("OPTIMIZE TABLE spans FINAL"));
    const [{ path }] = await db.read.rows(
      asItIs,
      raw("SELECT path FROM system.parts WHERE table = 'spans' AND active"),
    );
    for (const file of readdirSync(path).map((name) => join(path, name)))
      if (statSync(file).isFile()) truncateSync(file);
    await expect.poll(() => warnings).toHaveLength(1);
    const count = raw("SELECT uniqExact(span, attributes) AS stored FROM spans");
    expect(await db.read.rows(asItIs, count)).toEqual([{ stored: spans.length }]);
  } finally {
    await db.close();
  }
});
