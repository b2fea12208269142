// What the server's benchmarks do alike.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, request, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Connections } from "../../db/clickhouse/connections";
import { openEmbedded } from "../../db/clickhouse/embedded";
import type { Server } from "../command";
import type { Request } from "./load";

export const MOST_CONNECTIONS = 180;
const agent = new Agent({ keepAlive: true, maxSockets: MOST_CONNECTIONS, timeout: 4000 });

export const whole = (value: number): string => Math.round(value).toLocaleString("en-US");
export const result = (measure: string, figure: string): void => console.log(`  ${measure}: ${figure}`);

/** With node:http, since fetch would take more of the cores that the server is measured on. */
export async function post(url: string, { body }: Request): Promise<number> {
  const sent = request(`${url}/v1/traces`, {
    agent,
    method: "POST",
    headers: { "content-type": "application/x-protobuf" },
  });
  const [reply] = (await once(sent.end(body), "response")) as [IncomingMessage];
  const answer = await text(reply);
  // A full success has an empty body.
  if (reply.statusCode === 200 && answer !== "") throw new Error(`Some spans were rejected: ${answer}`);
  return reply.statusCode ?? 0;
}

/** Sends a request until it is taken, as an exporter with a queue would. */
export async function deliver(url: string, request: Request): Promise<void> {
  for (let status = await post(url, request); status !== 200; status = await post(url, request)) {
    if (status !== 503 && status !== 429) throw new Error(`${url} replied ${status}`);
    await sleep(500);
  }
}

export async function backlogOf(server: Server): Promise<number> {
  const page = await (await fetch(`${server.url}/metrics`)).text();
  return Number(/^turnscope_builder_backlog_spans (\d+)/m.exec(page)?.[1]);
}

/** Linux only. */
export function usageOf(pid: number): { megabytes: number; cpuMs: number } {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  const kilobytes = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  return { megabytes: (kilobytes * 1024) / 1e6, cpuMs: (Number(fields[11]) + Number(fields[12])) * 10 };
}

/** Works on the storage of a server that has stopped. */
export async function inStorage<Result>(directory: string, use: (db: Connections) => Promise<Result>): Promise<Result> {
  const backend = await openEmbedded(directory);
  const db = new Connections(backend, { size: 2, timeoutMs: 600_000 });
  try {
    return await use(db);
  } finally {
    await db.close();
    await backend.close();
  }
}
