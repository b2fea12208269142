// The launcher, in a folder where small Node scripts stand in for Python and for the agent.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { ROOT } from "./run.mjs";

const URL = "http://127.0.0.1:1234/v1";
const PYTHON = `#!${process.execPath}
const fs = require("node:fs");
const [first, ...args] = process.argv.slice(2);
fs.appendFileSync("python.log", [first, ...args].join(" ") + "\\n");
if (args[0] === "pip" && process.env.PIP_FAILS) process.exit(1);
if (args[0] === "venv") fs.cpSync(__filename, args.at(-1) + "/bin/python");
if (first.endsWith("serve.py")) {
  fs.writeFileSync("server.pid", String(process.pid));
  process.stdin.on("end", () => fs.writeFileSync("server.stopped", "yes")).resume();
  console.log("${URL}");
}`;
const AGENT = `
const variables = Object.entries(process.env).filter(([name]) => name.startsWith("TURNSCOPE_"));
process.on("SIGTERM", () => process.exit(0));
console.log(JSON.stringify({ args: process.argv.slice(2), ...Object.fromEntries(variables) }));
if (process.argv.includes("--stay")) setTimeout(() => {}, 20_000);
else process.exitCode = 7;`;

function project() {
  const root = mkdtempSync(join(tmpdir(), "turnscope-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: 0o755 });
  };
  for (const file of ["local-models.mjs", "local-models-settings.mjs", "run.mjs"]) {
    cpSync(join(ROOT, "scripts", file), join(root, "scripts", file));
  }
  for (const file of ["scripts/prepare.mjs", "models/requirements.txt", "models/requirements-no-deps.txt"]) {
    write(file, "");
  }
  write("python", PYTHON);
  write("bin/turnscope.cjs", AGENT);

  function launch(args, env = {}) {
    const child = spawn(process.execPath, ["scripts/local-models.mjs", ...args], {
      cwd: root,
      env: { PYTHON: join(root, "python"), ...env },
    });
    onTestFinished(() => void child.kill());
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (output[name] += text));
    const ended = once(child, "close").then(([status]) => ({ status, ...output }));
    return { child, ended, started: once(child.stdout, "data") };
  }
  return { launch, write, read: (path) => readFileSync(join(root, path), "utf8") };
}

it("runs the agent on the local models, except where a stage has a URL", async () => {
  const { launch, read } = project();
  const args = ["--port", "80", "--llm-url=https://chat.example/v1", "--tts-voice", "john"];
  const env = { TURNSCOPE_ASR_MODEL: "my/whisper", TURNSCOPE_ASR_KEY: "stray", TURNSCOPE_LLM_KEY: "wanted" };
  const { status, stdout } = await launch(args, env).ended;
  expect(JSON.parse(stdout)).toEqual({
    args: ["talk", ...args],
    TURNSCOPE_ASR_URL: URL,
    TURNSCOPE_ASR_MODEL: "my/whisper",
    TURNSCOPE_LLM_KEY: "wanted",
    TURNSCOPE_TTS_URL: URL,
    TURNSCOPE_TTS_MODEL: "rhasspy/piper-voices",
    TURNSCOPE_TTS_VOICE: "john",
  });
  expect(read("python.log")).toContain(
    "serve.py --port=0 --asr-model=my/whisper --tts-model=rhasspy/piper-voices --tts-voice=john\n",
  );
  expect([status, read("server.stopped")]).toEqual([7, "yes"]);
});

it("installs again only after a failure or a change of requirements", async () => {
  const { launch, write } = project();
  expect((await launch([], { PIP_FAILS: "1" }).ended).stderr).toContain("Cannot install the Python packages");
  expect((await launch([]).ended).stderr).toContain("Installing");
  expect((await launch([]).ended).stderr).not.toContain("Installing");
  write("models/requirements.txt", "numpy");
  expect((await launch([]).ended).stderr).toContain("Installing");
});

it.each([
  ["SIGINT", "--stay", 0],
  ["SIGTERM", "--stay", 0],
  ["SIGKILL", "--models-only", null],
])("leaves no server behind after %s with %s", async (signal, flag, status) => {
  const { launch, read } = project();
  const { child, started, ended } = launch([flag]);
  await started;
  child.kill(signal);
  expect([(await ended).status, read("server.stopped")]).toEqual([status, "yes"]);
});

it("stops the agent when the server dies", async () => {
  const { launch, read } = project();
  const { started, ended } = launch(["--stay"]);
  await started;
  process.kill(Number(read("server.pid")), "SIGKILL");
  expect(await ended).toMatchObject({ status: 1, stderr: expect.stringContaining("stopped with status 137") });
});

it.each([
  [[], { PYTHON: "no-such-python" }, "need Python 3.10 or later (tried no-such-python)"],
  [["--models-only", "--port", "70000"], {}, "--port must be a number"],
  [["--models-only", "--port"], {}, "--port must be a number"],
])("explains what is wrong with %j and %j", async (args, env, message) => {
  expect(await project().launch(args, env).ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});
