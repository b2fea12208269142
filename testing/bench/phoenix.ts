// The same requests into Arize Phoenix and into Turnscope, each until all of it can be queried.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeProtobuf } from "../../lib/otlp/request";
import { scratchFolder, serve } from "../command";
import { turnsFrom } from "../fixtures";
import { Load, type Request } from "./load";
import { deliver, recordedCalls, result, whole } from "./stage";

const SPANS = Number(process.env.SPANS ?? 20_000);
const ENVIRONMENT = process.env.PHOENIX_ENVIRONMENT ?? join(import.meta.dirname, "../../interop/.envs/phoenix");
/** Phoenix does not import with the newest OpenTelemetry SDK, so this takes the one in its own container. */
const PACKAGES = ["arize-phoenix==20.26.1", "opentelemetry-sdk==1.45.0", "opentelemetry-exporter-otlp==1.45.0"];

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** Four senders at once. */
async function secondsUntil(
  url: string,
  requests: Request[],
  isQueryable: () => Promise<boolean>,
  everyMs: number,
): Promise<number> {
  const [startedAt, left] = [performance.now(), requests.values()];
  await Promise.all(
    Array.from({ length: 4 }, async () => {
      for (const request of left) await deliver(url, request);
    }),
  );
  while (!(await isQueryable())) await sleep(everyMs);
  return (performance.now() - startedAt) / 1000;
}

async function intoPhoenix(requests: Request[], spans: number): Promise<number> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const phoenix = spawn(join(ENVIRONMENT, "bin/phoenix"), ["serve"], {
    stdio: "ignore",
    env: {
      PATH: process.env.PATH,
      PHOENIX_HOST: "127.0.0.1",
      PHOENIX_PORT: String(port),
      PHOENIX_GRPC_PORT: String(await freePort()),
      PHOENIX_WORKING_DIR: scratchFolder(),
      PHOENIX_TELEMETRY_ENABLED: "false",
      PHOENIX_ALLOW_EXTERNAL_RESOURCES: "false",
    },
  });
  const stored = async (): Promise<number> => {
    const body = JSON.stringify({ query: "{ projects { edges { node { recordCount } } } }" });
    const reply = await fetch(`${url}/graphql`, {
      method: "POST",
      body,
      headers: { "content-type": "application/json" },
    });
    const { data } = (await reply.json()) as { data: { projects: { edges: { node: { recordCount: number } }[] } } };
    return data.projects.edges[0]?.node.recordCount ?? 0;
  };
  try {
    while ((await stored().catch(() => null)) === null) {
      if (phoenix.exitCode !== null) throw new Error("Phoenix did not start");
      await sleep(500);
    }
    return await secondsUntil(url, requests, async () => (await stored()) >= spans, 1000);
  } finally {
    phoenix.kill("SIGKILL");
  }
}

export async function phoenix(): Promise<void> {
  const python = join(ENVIRONMENT, "bin/python");
  if (!existsSync(join(ENVIRONMENT, "bin/phoenix"))) {
    execFileSync("python3", ["-m", "venv", ENVIRONMENT]);
    execFileSync(python, ["-m", "pip", "install", "--quiet", ...PACKAGES], { stdio: "inherit" });
  }
  const version = execFileSync(python, ["-c", "import importlib.metadata as m; print(m.version('arize-phoenix'))"]);
  const load = new Load(await recordedCalls(), 1000, Date.now() - 3_600_000);
  const requests: Request[] = [];
  let spans = 0;
  while (spans < SPANS) for (const request of load.next()) spans += requests[requests.push(request) - 1]?.spans ?? 0;
  const turns = turnsFrom(requests.flatMap(({ body }) => decodeProtobuf(body).spans));
  const measured = turns.filter(({ latencyMs }) => latencyMs !== null).length;

  const server = await serve();
  const isBuilt = async (): Promise<boolean> => {
    const summary = await server.get("summary");
    return summary.turns === turns.length && summary.latencyMs.count === measured;
  };
  const ours = await secondsUntil(server.url, requests, isBuilt, 100);
  await server.stop();
  const theirs = await intoPhoenix(requests, spans);
  result(
    `${whole(spans)} spans`,
    `Turnscope ${ours.toFixed(1)} s, Phoenix ${String(version).trim()} ${theirs.toFixed(1)} s: ${(theirs / ours).toFixed(1)} times as long`,
  );
}
