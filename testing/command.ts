// Runs the built `turnscope` command, as a user would.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { turnsBuilt } from "../cli/client/built-turns";

export const BIN = join(import.meta.dirname, "../bin/turnscope.cjs");
export const FREE_PORTS = ["--port", "0", "--otlp-http-port", "0", "--otlp-grpc-port", "0"];

/** Settings in the developer's own environment must not reach a test. */
export const cleanEnvironment = (more: Record<string, string> = {}) => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(TURNSCOPE|OTEL)_/.test(name))),
  ...more,
});

const cleanUps: (() => unknown)[] = [];

/** Stops the servers and removes the folders made so far. */
export async function cleanUp() {
  while (cleanUps.length > 0) await cleanUps.pop()?.();
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "turnscope-test-"));
  cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function scratchFile(name: string, content: string | Uint8Array) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

export const turnscope = (...args: string[]) =>
  new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
    const options = { env: cleanEnvironment(), maxBuffer: 2 ** 28, timeout: 100_000 };
    execFile(process.execPath, [BIN, ...args], options, (error, stdout, stderr) =>
      resolve({ status: Number(error ? (error.code ?? -1) : 0), stdout, stderr }),
    );
  });

export async function reportOf(...args: string[]) {
  const { status, stdout, stderr } = await turnscope("report", "--json", ...args);
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** Resolves once the command has printed the line with `lastLabel`. */
export async function start(args: string[], variables: Record<string, string> = {}, lastLabel = "Data", bin = BIN) {
  const child = spawn(bin, args, { env: cleanEnvironment(variables) });
  // As under a process manager, its input stays open. Whatever is there is not the server's to read.
  child.stdin.on("error", () => undefined).write("not a row\n");
  const exited = once(child, "exit");
  const stop = async (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return (await exited)[0];
  };
  cleanUps.push(() => stop("SIGKILL"));

  let output = "";
  child.stderr.on("data", (text) => (output += text));
  await new Promise<void>((resolve, reject) => {
    child.stdout.on("data", (text) => (output += text).includes(`\n  ${lastLabel} `) && resolve());
    void exited.then(() => reject(new Error(`turnscope stopped: ${output}`)));
  });
  const printed = (label: string) => new RegExp(`${label} +(\\S+)`).exec(output)?.[1] ?? "";
  const url = printed("Dashboard");
  const get = async (path: string) => (await fetch(`${url}/api/v1/${path}`)).json();
  const post = (body: BodyInit, headers: Record<string, string> = { "content-type": "application/json" }) =>
    fetch(`${url}/v1/traces`, { method: "POST", body, headers });
  return {
    url,
    pid: child.pid ?? 0,
    talkUrl: printed("  Talk"),
    otlpUrl: printed("OTLP/HTTP"),
    grpcAddress: printed("OTLP/gRPC"),
    directory: printed("Data"),
    stop,
    get,
    post,
    postFile: (path: string) =>
      post(readFileSync(path), {
        "content-type": path.endsWith(".pb") ? "application/x-protobuf" : "application/json",
      }),
    /** Turns do not appear in the order of their spans, and are revised, so neither one turn nor a count shows this. */
    built: () => turnsBuilt(url),
    async allTurns(query = "") {
      const turns = [];
      for (let cursor = ""; cursor !== null;) {
        const page = await get(`turns?limit=1000&${query}${cursor && `&cursor=${cursor}`}`);
        turns.push(...page.turns);
        cursor = page.nextCursor;
      }
      return turns;
    },
  };
}

export type Server = Awaited<ReturnType<typeof start>>;

export const serve = (directory = scratchFolder(), ...args: string[]) =>
  start(["serve", "--data-dir", directory, ...FREE_PORTS, ...args]);
