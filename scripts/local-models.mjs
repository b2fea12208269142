// Serves small open models on this machine, and runs the reference agent on them. See docs/reference/reference-agent.md.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { localSettings, valueOf } from "./local-models-settings.mjs";
import { ROOT } from "./run.mjs";

const IS_WINDOWS = process.platform === "win32";
const ENVIRONMENT = join(ROOT, "models/.venv");
const ENVIRONMENT_PYTHON = join(ENVIRONMENT, IS_WINDOWS ? "Scripts/python.exe" : "bin/python");
const REQUIREMENTS = join(ROOT, "models/requirements.txt");
const REQUIREMENTS_NO_DEPS = join(ROOT, "models/requirements-no-deps.txt");

/** The process that is being waited for, which gets the signals. @type {import("node:child_process").ChildProcess | undefined} */
let foreground;
let isStopping = false;

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(message);
  process.exit(1);
}

/** @param {import("node:child_process").ChildProcess} child @returns {Promise<number>} */
const statusOf = (child) =>
  new Promise((resolve) => {
    child.on("error", (error) => fail(`Cannot run ${child.spawnfile}: ${error.message}`));
    child.on("exit", (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)));
  });

/** @param {string} program @param {string[]} args @param {string} failure */
async function step(program, args, failure) {
  foreground = spawn(program, args, { stdio: ["ignore", process.stderr, process.stderr] });
  const status = await statusOf(foreground);
  if (isStopping) process.exit(status);
  if (status !== 0) fail(failure);
}

function findPython() {
  const candidates = process.env.PYTHON ? [process.env.PYTHON] : ["python3", "python"];
  const check = ["-c", "import sys; sys.exit(sys.version_info < (3, 10))"];
  return (
    candidates.find((python) => spawnSync(python, check).status === 0) ??
    fail(
      `The local models need Python 3.10 or later (tried ${candidates.join(" and ")}). Install it, or set PYTHON to its path.`,
    )
  );
}

async function install() {
  const stamp = join(ENVIRONMENT, ".installed-from");
  const wanted = [REQUIREMENTS, REQUIREMENTS_NO_DEPS].map((file) => readFileSync(file, "utf8")).join("");
  if (existsSync(ENVIRONMENT_PYTHON) && existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  const python = findPython();
  console.error("Installing the models' Python packages in models/.venv…");
  await step(
    python,
    ["-m", "venv", "--clear", ENVIRONMENT],
    "Cannot make a virtual environment. On Debian and Ubuntu, install python3-venv.",
  );
  const pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];
  const failure = "Cannot install the Python packages: pip's reason is above.";
  await step(ENVIRONMENT_PYTHON, [...pip, "-r", REQUIREMENTS], failure);
  await step(ENVIRONMENT_PYTHON, [...pip, "--no-deps", "-r", REQUIREMENTS_NO_DEPS], failure);
  writeFileSync(stamp, wanted);
}

/** Resolves once the models are warm. @param {string[]} serverArgs */
async function startServer(serverArgs) {
  console.error("Loading the models. The first run downloads them…");
  // In a process group of its own, so that after Ctrl+C it serves until the agent has finished.
  const server = spawn(ENVIRONMENT_PYTHON, [join(ROOT, "models/serve.py"), ...serverArgs], {
    stdio: ["pipe", "pipe", "inherit"],
    detached: !IS_WINDOWS,
  });
  foreground = server;
  const ended = statusOf(server);
  /** @type {Promise<string>} */
  const ready = new Promise((resolve) =>
    createInterface(server.stdout).on("line", (line) =>
      line.startsWith("http://") ? resolve(line) : console.error(line),
    ),
  );
  const url = await Promise.race([ready, ended]);
  if (typeof url === "number") process.exit(url);
  return { url, ended, stop: () => server.stdin.end() };
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => {
    // Always SIGTERM, at which Python prints no traceback.
    foreground?.kill("SIGTERM");
    isStopping = true;
  });
}

const args = process.argv.slice(2);
const isModelsOnly = args.includes("--models-only");
// Otherwise --port is the agent's.
const port = (isModelsOnly ? valueOf(args, "--port") : undefined) ?? "0";
if (!/^\d+$/.test(port) || Number(port) > 65_535) fail(`--port must be a number from 0 to 65535, not "${port}".`);
const settings = localSettings(args, process.env);

await install();
if (!isModelsOnly) await step(process.execPath, [join(ROOT, "scripts/prepare.mjs")], "Cannot build Turnscope.");
const server = await startServer([`--port=${port}`, ...settings.serverArgs]);
const variables = settings.variables(server.url);

if (isModelsOnly) {
  for (const [name, value] of Object.entries(variables)) console.log(`${name}=${value}`);
  const status = await server.ended;
  process.exit(isStopping ? 0 : status);
}

const agent = spawn(process.execPath, [join(ROOT, "bin/turnscope.cjs"), "talk", ...args], {
  env: { ...process.env, ...settings.withheldKeys, ...variables },
  stdio: "inherit",
});
foreground = agent;
const agentEnded = statusOf(agent);
const didServerFail = await Promise.race([server.ended.then(() => true), agentEnded.then(() => false)]);
if (didServerFail) agent.kill("SIGTERM");
server.stop();
const [agentStatus, serverStatus] = await Promise.all([agentEnded, server.ended]);
if (didServerFail) fail(`The models' server stopped with status ${serverStatus}, so the agent was stopped too.`);
process.exit(agentStatus);
