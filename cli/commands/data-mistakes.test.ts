import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, it, vi } from "vitest";
import { cleanUp, scratchFolder, turnscope } from "../../testing/command";
import { fixture } from "../../testing/fixtures";
import { createProgram } from "../program";

const BACKUP = fixture("backups/format-1.jsonl.gz");
const requests = [];
const bystander = createServer((request, response) => {
  requests.push(request.url);
  response.writeHead(404).end();
});
let host;

beforeAll(async () => {
  await once(bystander.listen(0, "127.0.0.1"), "listening");
  host = `127.0.0.1:${bystander.address().port}`;
});
afterEach(() => vi.unstubAllEnvs());
afterAll(async () => {
  bystander.close();
  await cleanUp();
});

function run(url, ...args) {
  vi.stubEnv("TURNSCOPE_URL", url);
  return createProgram().parseAsync(args, { from: "user" });
}

it.each(["--data-dir", "--clickhouse-url"])("does not take an empty %s for the running server", async (flag) => {
  await expect(run(`http://${host}`, "restore", BACKUP, "--replace", flag, "")).rejects.toThrow(`${flag} is empty`);
  expect(requests).toEqual([]);
});

it("does not repeat a password in --url", async () => {
  const failure = await run(`http://me:hush@${host}`, "erase", "a").catch(String);
  expect(failure).toContain("--token");
  expect(failure).not.toContain("hush");
});

it("rebuilds data of the first release that has no dimension of the operator's, with no configuration file", async () => {
  const directory = join(scratchFolder(), "new");
  await turnscope("restore", BACKUP, "--data-dir", directory);
  expect(await turnscope("rebuild", "--data-dir", directory)).toMatchObject({ status: 0, stderr: "" });
});
