import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { cleanUp, FREE_PORTS, scratchFile, scratchFolder, start } from "../testing/command";
import { closePages, listening, servePage, vllmPage } from "../testing/engine-pages";

const folder = scratchFolder();
const [keyFile, certFile] = [join(folder, "key.pem"), join(folder, "cert.pem")];
const selfSigned = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost".split(" ");
execFileSync("openssl", [...selfSigned, "-keyout", keyFile, "-out", certFile], { stdio: "ignore" });

const secure = await listening(
  createServer({ key: readFileSync(keyFile), cert: readFileSync(certFile) }, ({ headers }, reply) =>
    headers.authorization === "Bearer s3cret" ? reply.end(vllmPage(5)) : reply.writeHead(401).end(),
  ),
);
const plain = await servePage((_request, reply) => reply.end(vllmPage(3)));
const hanging = await servePage(() => undefined);
const config = scratchFile(
  "turnscope.yaml",
  `engines:
  - { name: hanging, url: "${hanging.url}", interval: 200ms, timeout: 1m }
  - { name: llm-eu, url: "${plain.url}?key=s3cret", interval: 200ms }
  - { name: pool, url: "https://localhost:${secure.port}/metrics", discover: dns, token: "\${ENGINE_TOKEN}" }
  - { name: wrong-name, url: "https://127.0.0.1:${secure.port}/metrics" }
  - { name: pushed }`,
);
const server = await start(["serve", "--data-dir", scratchFolder(), ...FREE_PORTS, "--config", config], {
  ENGINE_TOKEN: "s3cret",
  NODE_EXTRA_CA_CERTS: certFile,
});
const engines = async () => (await server.get("engines")).engines;
const down = (reason) => ({
  up: false,
  waiting: null,
  running: null,
  kvCacheUsage: null,
  downReason: expect.stringContaining(reason),
});

afterAll(async () => {
  await cleanUp();
  closePages();
});

it("gives the newest figures of each engine, and the reason of each that is down", async () => {
  await expect.poll(engines).toMatchObject([
    { name: "hanging", kind: null, ...down("not been scraped") },
    { name: "llm-eu", kind: "vllm", up: true, waiting: 3, running: 4, kvCacheUsage: 0.5 },
    { name: "pool", up: true, waiting: 5, replicas: [{ name: `127.0.0.1:${secure.port}` }] },
    { name: "wrong-name", ...down("certificate") },
    { name: "pushed", ...down('service.name "pushed"') },
  ]);

  plain.close();
  await expect.poll(async () => (await engines())[1]).toMatchObject({ kind: "vllm", ...down("refused") });
  expect(JSON.stringify(await engines())).not.toContain("s3cret");
});

it("stops cleanly in the middle of a scrape", async () => {
  expect(await server.stop()).toBe(0);
});
