// Outside programs that some tests run against, when they are installed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { vi } from "vitest";

/** The first of these names that is on PATH. */
export const onPath = (...names: string[]) =>
  names.find((name) => (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, name))));

/** Starts Prometheus or Alertmanager on loopback, and resolves once it is ready. */
export async function startProgram(program: string, port: number, args: string[]) {
  const child = spawn(program, [`--web.listen-address=127.0.0.1:${port}`, ...args], { stdio: "ignore" });
  const exited = once(child, "exit");
  const url = `http://127.0.0.1:${port}`;
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  try {
    await vi.waitUntil(
      () =>
        fetch(`${url}/-/ready`).then(
          ({ ok }) => ok,
          () => false,
        ),
      { timeout: 60_000 },
    );
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, stop };
}
