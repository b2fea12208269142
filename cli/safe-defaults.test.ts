import { chmodSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterEach, expect, it } from "vitest";
import { openDatabase } from "../db/clickhouse/database";
import { raw } from "../db/clickhouse/sql";
import { encodeJson } from "../lib/otlp/encode";
import { ask, bearer, configFile, exportByGrpc, TOKEN, TOKENS } from "../testing/access";
import { latencySlo } from "../testing/alerting";
import { cleanUp, FREE_PORTS, scratchFile, scratchFolder, serve, turnscope } from "../testing/command";
import { fixture, spansOf } from "../testing/fixtures";

afterEach(cleanUp);

const KIT = fixture("kit/conversation.otlp.json");
const ofAcme = encodeJson(
  spansOf("kit").map((span) => ({ ...span, attributes: { ...span.attributes, "app.customer": "acme" } })),
);
const sendJson = (url, method, body, headers = {}) =>
  fetch(url, { method, body: JSON.stringify(body), headers: { "content-type": "application/json", ...headers } });

it("lets only the owner read a data directory, also one that was open", async () => {
  const directory = join(scratchFolder(), "data");
  const entries = () => [".", ...readdirSync(directory, { recursive: true })].map((name) => join(directory, name));
  const open = () => entries().filter((path) => statSync(path, { throwIfNoEntry: false })?.mode & 0o077);
  const server = await serve(directory);
  await server.postFile(KIT);
  await server.stop();
  expect(open()).toEqual([]);
  for (const path of entries()) chmodSync(path, 0o755);
  await (await serve(directory)).stop();
  expect(open()).toEqual([]);
});

it("ends a session at sign-out for good, and slows guesses without holding up a known token", async () => {
  const [directory, config] = [scratchFolder(), configFile({ tokens: TOKENS })];
  let server = await serve(directory, "--config", config);
  const statusWith = async (headers) => (await ask(`${server.url}/api/v1/summary`, { headers })).status;
  const signIn = async () => {
    const reply = await sendJson(`${server.url}/api/v1/session`, "POST", { token: TOKEN.viewer });
    return { cookie: reply.headers.get("set-cookie").split(";")[0] };
  };
  const [ended, other] = [await signIn(), await signIn()];
  expect(await statusWith(ended)).toBe(200);
  await ask(`${server.url}/api/v1/session`, { method: "DELETE", headers: ended });
  expect([await statusWith(ended), await statusWith(other)]).toEqual([401, 200]);
  await server.stop();
  server = await serve(directory, "--config", config);
  expect([await statusWith(ended), await statusWith(other)]).toEqual([401, 200]);

  expect(await statusWith(bearer(TOKEN.admin))).toBe(200);
  const guesses = Array.from({ length: 60 }, (_, guess) => [
    statusWith(bearer(`guess-${guess}`)),
    statusWith({ cookie: `turnscope_session=9${guess}000000000000.guess` }),
  ]).flat();
  const overGrpc = Array.from({ length: 30 }, (_, guess) =>
    exportByGrpc(server.grpcAddress, Buffer.alloc(0), `g${guess}`),
  );
  expect(await statusWith(bearer(TOKEN.admin))).toBe(200);
  expect(new Set(await Promise.all(guesses))).toEqual(new Set([401, 429]));
  expect(await Promise.all(overGrpc)).toContain(14);
});

it("refuses a short token beyond loopback", async () => {
  const config = configFile({ tokens: [{ name: "weak", role: "admin", token: "hush" }] });
  const flags = ["--data-dir", scratchFolder(), ...FREE_PORTS, "--config", config, "--host", "0.0.0.0"];
  expect(await turnscope("serve", ...flags)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"weak" is short'),
  });
});

it("keeps the settings that turns were derived with, and follows a change of them", async () => {
  const [directory, dimensions] = [scratchFolder(), { customer: "app.customer" }];
  let server = await serve(directory, "--config", configFile({ dimensions }));
  await server.post(ofAcme);
  await server.built();
  const before = await server.get("summary?customer=acme");
  expect(before.turns).toBe(20);
  await server.stop();

  expect((await turnscope("rebuild", "--data-dir", directory)).stdout).toContain("nothing changed");
  server = await serve(directory);
  await server.post(ofAcme.replaceAll(spansOf("kit")[0].traceId, "ab".repeat(16)));
  await server.built();
  expect((await server.get("summary?customer=acme")).turns).toBe(40);
  await server.stop();

  server = await serve(directory, "--config", configFile({ dimensions, thresholds: { deadAirMs: 1 } }));
  await expect.poll(async () => (await server.get("summary")).turnTaking.outcomes.clean).toBe(0);
  await server.stop();

  // As the first release leaves it.
  const db = await openDatabase({ directory });
  await db.build.command(raw("TRUNCATE TABLE preferences"));
  await db.close();
  expect(await turnscope("rebuild", "--data-dir", directory)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("(customer), which would be lost"),
  });
});

it("removes what a killed backup left, and nothing else", async () => {
  const [server, folder] = [await serve(), scratchFolder()];
  const begun = gzipSync('{"turnscope":"backup","format":1}\n');
  const running = `busy.${process.pid.toString(16).padStart(8, "0")}.partial`;
  for (const name of ["monday.7ffffff0.partial", running]) writeFileSync(join(folder, name), begun);
  writeFileSync(join(folder, "film.7ffffff0.partial"), "someone else's download");
  await turnscope("backup", join(folder, "tuesday"), "--url", server.url);
  expect(readdirSync(folder).sort()).toEqual([running, "film.7ffffff0.partial", "tuesday"]);
});

it("refuses real calls in a place for simulated ones, and names the command for them", async () => {
  const { startTurnscope } = await import("../runtime/turnscope");
  const demo = await startTurnscope({
    ...{ location: { directory: scratchFolder() }, roles: ["receiver"], holds: "simulated", host: "127.0.0.1" },
    ports: { port: 0, otlpHttpPort: 0, otlpGrpcPort: 0 },
  });
  const reply = await sendJson(`${demo.url}/v1/traces`, "POST", JSON.parse(ofAcme));
  expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining("npm start")]);
  await demo.close();
});

it("refuses a name that is no filter and no dimension, in a query, an SLO and a check", async () => {
  const rules = [{ name: "quiet", type: "quiet" }];
  const server = await serve(
    scratchFolder(),
    "--config",
    configFile({ dimensions: { plan: "p" }, alerting: { rules } }),
  );
  await server.postFile(KIT);
  await server.built();
  const mistakeIn = async (path) => (await server.get(path)).error?.message;
  expect(await mistakeIn("summary?servce=x")).toMatch(/^servce: .* service$/);
  expect(await mistakeIn("summary?noaudio=true")).toMatch(/noAudio$/);
  expect(await mistakeIn("turns?order=oldest")).toMatch(/^order: .* sort$/);
  expect(await mistakeIn("cost/groups?groupBy=plam")).toMatch(/plan$/);
  expect(await mistakeIn("summary?range=1h")).toContain("from and to");
  for (const query of ["plan=x", "tag.any=x", "llmGpu=x"]) expect((await server.get(`summary?${query}`)).turns).toBe(0);
  expect(await server.allTurns("failed=0")).toEqual(await server.allTurns("failed=false"));
  expect(await server.allTurns("failed=1")).toEqual((await server.allTurns()).filter(({ failed }) => failed));

  for (const [path, message] of [
    ["incidents?sol=a", /^sol: .* slo$/],
    ["alerts?state=firing", /^state: /],
    ["summary?search=a", /^search: /],
  ])
    expect((await (await fetch(`${server.url}/api/v1/${path}`)).json()).error.message).toMatch(message);
  const create = async (more) =>
    (await sendJson(`${server.url}/api/v1/slos`, "POST", latencySlo({ channels: [], ...more }))).json();
  expect((await create({ filter: { servce: "x" } })).error.message).toMatch(/service$/);
  expect((await create({ name: "quiet" })).error.message).toContain("a rule");
  const file = scratchFile(
    "t.yaml",
    "slos: [{ name: a, indicator: { type: errors }, objective: 0.9, filter: { servce: x } }]",
  );
  expect((await turnscope("report", KIT, "--config", file)).stderr).toMatch(/filter.servce: .* service\n/);

  const check = (...flags) => turnscope("check", "--p99", "800", "--json", ...flags);
  const early = ["--filter", "turnIndex=0-1"];
  const counts = [await check(KIT, ...early), await check("--url", server.url, ...early)];
  expect(counts.map(({ stdout }) => JSON.parse(stdout).run.userTurns)).toEqual([1, 1]);
  expect((await check(KIT, "--filter", "servce=x")).stderr).toContain("nearest name is service");
});

it("refuses the later of two edits of an SLO", async () => {
  const server = await serve();
  const opened = await (await sendJson(`${server.url}/api/v1/slos`, "POST", latencySlo({ channels: [] }))).json();
  const save = async (objective) =>
    (await sendJson(`${server.url}/api/v1/slos/latency`, "PUT", { ...opened, objective })).status;
  expect((await Promise.all([save(0.9), save(0.95)])).sort()).toEqual([200, 409]);
});
