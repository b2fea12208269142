// Installs the last commit outside the checkout, from `npm pack` and from a git URL, and runs the demo and the kit.
// It uses the Node and npm on PATH. The argument `tarball` or `git` picks one way.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { ROOT } from "./run.mjs";

const FREE_PORTS = ["--port", "0", "--otlp-http-port", "0", "--otlp-grpc-port", "0"];
const ONE_TURN = `
  const turnscope = startTurnscope({ service: "packaged" });
  const [call, now] = [turnscope.conversation(), Date.now()];
  const turn = call.userTurn(now - 900);
  turn.speechEnded(now - 300);
  turn.audioSent(now);
  turn.end();
  call.end();
  void turnscope.shutdown();`;
/** @param {string} kit */
const agentsOn = (kit) => ({
  "agent.mjs": `import { startTurnscope } from "${kit}"; import "${kit}/adapters"; ${ONE_TURN}`,
  "agent.cjs": `const { startTurnscope } = require("${kit}"); require("${kit}/browser"); ${ONE_TURN}`,
});

const scratch = mkdtempSync(join(tmpdir(), "turnscope-packaging-"));
const env = { ...process.env };
for (const name of Object.keys(env))
  if (/^(TURNSCOPE_|OTEL_|npm_config_local_prefix$)/.test(name)) env[name] = undefined;

/** @param {string} cwd @param {string} program @param {string[]} args */
const run = (cwd, program, args, variables = {}) =>
  execFileSync(program, args, { cwd, env: { ...env, ...variables }, encoding: "utf8", stdio: "pipe" }).trim();

/** @template Result @param {string} name @param {() => Result} work */
async function step(name, work) {
  const startedAt = Date.now();
  const result = await work();
  console.log(`ok  ${name} (${Math.round((Date.now() - startedAt) / 1000)} s)`);
  return result;
}

/** @param {string} name @param {string} source */
function emptyProjectWith(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  run(project, "npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", source]);
  return project;
}

/** @param {string} project @param {string[]} args @param {(printed: Record<string, string>) => Promise<void>} use */
async function whileRunning(project, args, use) {
  const command = join(project, "node_modules/.bin/turnscope");
  const child = spawn(command, [...args, ...FREE_PORTS], { cwd: project, env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  try {
    /** @type {Record<string, string>} */
    const printed = {};
    for await (const line of createInterface(child.stdout)) {
      const [label = "", value = ""] = line.trim().split(/ +/);
      printed[label] = value;
      if (label === "Data") break;
    }
    assert.ok(printed.Dashboard, `turnscope ${args[0]} did not start`);
    await use(printed);
  } finally {
    child.kill("SIGINT");
    await exited;
  }
}

/** @param {string} url */
async function textAt(url) {
  const response = await fetch(url);
  assert.equal(response.status, 200, url);
  return response.text();
}

/** @param {string | undefined} url @returns {Promise<{ count: number; max: number | null }>} */
const latencyAt = async (url) => JSON.parse(await textAt(`${url}/api/v1/summary`)).latencyMs;

/** @param {string} project */
const checkDemo = (project) =>
  whileRunning(project, ["demo"], async ({ Dashboard, Talk }) => {
    assert.ok((await latencyAt(Dashboard)).count > 1000, "the demo has its history");
    const [, script] = /<script src="([^"]+)"/.exec(await textAt(`${Dashboard}/turns/`)) ?? [];
    await textAt(`${Dashboard}${script}`);
    await textAt(`${Talk}/page.js`);
  });

/** @param {string} serverProject @param {string} project @param {string} kit */
const checkKit = (serverProject, project, kit) =>
  whileRunning(serverProject, ["serve", "--data-dir", join(project, "data")], async ({ Dashboard }) => {
    for (const [file, code] of Object.entries(agentsOn(kit))) {
      writeFileSync(join(project, file), code);
      run(project, "node", [file], { TURNSCOPE_URL: Dashboard });
    }
    for (let tries = 0; tries < 100 && (await latencyAt(Dashboard)).count < 2; tries++) await sleep(300);
    const { count, max } = await latencyAt(Dashboard);
    assert.deepEqual({ count, max }, { count: 2, max: 300 });
  });

/** @type {Record<string, (clone: string) => Promise<void>>} */
const WAYS = {
  async tarball(clone) {
    await step("npm ci builds nothing", () => {
      run(clone, "npm", ["ci", "--no-audit", "--no-fund", "--prefer-offline"]);
      assert.ok(!existsSync(join(clone, "dist")) && !existsSync(join(clone, "kit/dist")));
    });
    const pack = (/** @type {string[]} */ ...args) => join(clone, run(clone, "npm", ["pack", "--silent", ...args]));
    const tarballs = await step("npm pack", () => ({ kit: pack("--workspace", "kit"), turnscope: pack() }));
    const server = await step("install the tarball", () => emptyProjectWith("server", tarballs.turnscope));
    await step("turnscope demo", () => checkDemo(server));
    assert.ok(existsSync(join(server, "node_modules/turnscope/dist/cli/utterances/help.wav")), "call has its speech");
    const agent = await step("install the kit's tarball", () => emptyProjectWith("agent", tarballs.kit));
    await step("a turn from @turnscope/kit", () => checkKit(server, agent, "@turnscope/kit"));
  },
  // npm cannot install one folder of a repository, so this way the kit comes inside the main package.
  async git(clone) {
    const url = `git+${pathToFileURL(clone).href}`;
    const project = await step("install from a git URL", () => emptyProjectWith("git", url));
    await step("turnscope demo", () => checkDemo(project));
    await step("a turn from turnscope/kit", () => checkKit(project, project, "turnscope/kit"));
  },
};

try {
  console.log(`Node ${run(scratch, "node", ["--version"])}, npm ${run(scratch, "npm", ["--version"])}`);
  const clone = join(scratch, "clone");
  run(scratch, "git", ["clone", "--quiet", ROOT, clone]);
  for (const way of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WAYS)) {
    const check = WAYS[way];
    assert.ok(check, `Name ${Object.keys(WAYS).join(" or ")}, or nothing for both.`);
    await check(clone);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
