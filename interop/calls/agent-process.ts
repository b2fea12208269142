import { spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { listen } from "./listen";

const INTEROP = join(import.meta.dirname, "..");
const START_TIMEOUT_MS = 180_000;
const STOP_TIMEOUT_MS = 15_000;

export const findPython = (name: string): string =>
  process.env[`${name.toUpperCase().replace("-", "_")}_INTERPRETER`] ?? join(INTEROP, ".envs", name, "bin/python");

export interface AgentProcess {
  url: string;
  stop: () => Promise<void>;
}

/** Starts the agent in the folder of this name, and resolves when it takes calls. */
export async function startAgent(
  name: string,
  variables: Record<string, string>,
  logFile: string,
): Promise<AgentProcess> {
  const free = await listen(() => Promise.resolve());
  free.close();
  // Settings in the developer's own environment must not reach the agent.
  const own = Object.keys(process.env).filter((key) => /^(TURNSCOPE|OTEL|OPENAI|LIVEKIT)_/.test(key));
  const env = {
    ...process.env,
    ...Object.fromEntries(own.map((key) => [key, undefined])),
    // The add-on of this checkout, whichever one the environment has.
    PYTHONPATH: join(INTEROP, "../python/src"),
    PYTHONUNBUFFERED: "1",
    PORT: String(free.port),
    ...variables,
  };
  const child = spawn(findPython(name), ["agent.py"], { cwd: join(INTEROP, name), env });
  const exited = once(child, "close");
  const log = createWriteStream(logFile);
  child.stdout.pipe(log, { end: false });
  child.stderr.pipe(log, { end: false });

  async function stop(): Promise<void> {
    child.kill("SIGTERM");
    const deadline = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    await exited;
    clearTimeout(deadline);
    log.end();
  }

  const deadline = setTimeout(() => child.kill("SIGKILL"), START_TIMEOUT_MS);
  await new Promise<void>((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => line.trim() === "ready" && resolve());
    exited.then(() => reject(new Error(`The ${name} agent stopped before it was ready. See ${logFile}`)), reject);
  }).finally(() => clearTimeout(deadline));
  return { url: `ws://127.0.0.1:${free.port}/ws`, stop };
}
