import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { SCHEMA } from "../../db/migrations/migrate";
import { encodeJson } from "../../lib/otlp/encode";
import { cleanUp, FREE_PORTS, scratchFile, scratchFolder, serve, turnscope } from "../../testing/command";
import { fixture, readJson, spansOf, turnsFrom } from "../../testing/fixtures";

afterAll(cleanUp);

const OLD_BACKUP = fixture("backups/format-1.jsonl.gz");
const failure = (message) => ({ status: 2, stderr: expect.stringContaining(message) });
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());

it("opens the committed backup, copies it to a running server, and erases a call from that one's disk", async () => {
  const directory = join(scratchFolder(), "new");
  expect(await turnscope("restore", OLD_BACKUP, "--data-dir", directory)).toMatchObject({ status: 0 });
  // The engine would not open with this, which a full disk leaves.
  const [format] = filesIn(join(directory, "clickhouse/store")).filter((path) => path.endsWith("format_version.txt"));
  writeFileSync(join(dirname(format), "mutation_99.txt"), "");
  const config = scratchFile("turnscope.yaml", "lookupKeys: [app.caller]\n");
  const [first, second] = await Promise.all([serve(directory, "--config", config), serve()]);
  const [{ conversationId, traceId }] = turnsFrom(spansOf("kit"));
  expect(await first.get(`summary?conversationId=${conversationId}`)).toEqual(
    readJson(fixture("kit/expected.json")).summary,
  );
  expect(await first.allTurns("search=%2B15550100")).toHaveLength(20);
  expect(JSON.stringify(await first.get("budgets"))).toContain("telephony");

  // Large enough to travel in several pieces.
  const noise = (at) => createHash("sha512").update(String(at)).digest("base64");
  const [pattern] = spansOf("kit");
  const padding = Array.from({ length: 12_000 }, (_, at) => ({
    ...pattern,
    traceId: "c".repeat(32),
    name: noise(at),
    attributes: {},
  }));
  expect((await first.post(encodeJson(padding))).status).toBe(200);
  await first.built();
  const file = join(scratchFolder(), "backup.gz");
  expect(await turnscope("backup", file, "--url", first.url)).toMatchObject({ status: 0 });
  expect([statSync(file).size > 600_000, statSync(file).mode & 0o777]).toEqual([true, 0o600]);
  expect(await turnscope("restore", file, "--url", second.url)).toMatchObject({ status: 0 });
  const turns = await first.allTurns();
  expect([await second.allTurns(), (await second.get("status")).takesSimulated]).toEqual([turns, false]);
  expect(await turnscope("restore", file, "--url", second.url)).toMatchObject(failure("--replace"));

  // Compression hides most text, so the trace's random bytes are the surer sign. Mutations are recorded in hex.
  const signs = [conversationId, Buffer.from(conversationId).toString("hex"), traceId, Buffer.from(traceId, "hex")];
  const read = (path) => (existsSync(path) ? readFileSync(path) : Buffer.alloc(0));
  const filesWithSigns = () =>
    filesIn(second.directory).filter((path) => signs.some((sign) => read(path).includes(sign)));
  expect(filesWithSigns()).not.toEqual([]);
  expect((await turnscope("erase", conversationId, "--url", second.url)).stdout).toContain("Erased 20 turns");
  expect(await second.allTurns()).toEqual(turns.filter((turn) => turn.conversationId !== conversationId));
  await second.stop("SIGKILL");
  expect(filesWithSigns()).toEqual([]);
  expect(await turnscope("erase", conversationId, "--data-dir", second.directory)).toMatchObject(
    failure("no conversation"),
  );

  await first.stop();
  writeFileSync(join(directory, "schema"), `${SCHEMA + 1}\n`);
  const state = () => filesIn(directory).map((path) => [path, statSync(path).mtimeMs, readFileSync(path, "base64")]);
  const before = state();
  for (const args of [
    ["serve", ...FREE_PORTS],
    ["restore", OLD_BACKUP, "--replace"],
  ])
    expect(await turnscope(...args, "--data-dir", directory)).toMatchObject(failure("newer Turnscope"));
  expect(state()).toEqual(before);
});

it("touches nothing for a backup that is cut short, and overwrites no other file", async () => {
  const directory = join(scratchFolder(), "new");
  const short = scratchFile("short.gz", readFileSync(OLD_BACKUP).subarray(0, 3000));
  expect(await turnscope("restore", short, "--data-dir", directory)).toMatchObject(
    failure("short.gz: The backup is cut short"),
  );
  expect(existsSync(directory)).toBe(false);
  const notes = scratchFile("notes.txt", "mine");
  expect(await turnscope("backup", notes, "--data-dir", directory)).toMatchObject(failure("not a Turnscope backup"));
  expect(readFileSync(notes, "utf8")).toBe("mine");
});
