// How long a turn takes from being accepted to being listed by the API.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { encodeJson } from "../../lib/otlp/encode";
import type { Server } from "../command";
import { ORIGIN_MS, request, turn } from "../kit-spans";

/** Not a multiple of the builder's pace, so that probes meet every phase of it. */
const EVERY_MS = 1370;
const FIRST_POLL_MS = 500;
const POLL_MS = 250;

interface Probe {
  query: string;
  acceptedAt: number;
}

/** Sends a new call's only turn. Null if it was refused. */
async function send(server: Server): Promise<Probe | null> {
  const [traceId, end] = [randomBytes(16).toString("hex"), Date.now() - ORIGIN_MS - 3000];
  const spans = turn({ speech: [end - 1000, end], audio: [end + 500, end + 3000] }, request("llm", end, end + 380));
  if (!(await server.post(encodeJson(spans.map((span) => ({ ...span, traceId }))))).ok) return null;
  const query = `dimensions?conversationId=${traceId}&from=${new Date(ORIGIN_MS + end).toISOString()}`;
  return { query, acceptedAt: performance.now() };
}

async function awaitTurn(server: Server, { query, acceptedAt }: Probe): Promise<void> {
  // Each look is a query, which the server pays for.
  await sleep(Math.max(acceptedAt + FIRST_POLL_MS - performance.now(), 0));
  while (!(await server.get(query)).dimensions?.length) await sleep(POLL_MS);
}

/** Sends a new call until it is taken, and resolves when its turn shows. */
export async function awaitNewCall(server: Server): Promise<void> {
  let probe = await send(server);
  for (; !probe; probe = await send(server)) await sleep(POLL_MS);
  await awaitTurn(server, probe);
}

/**
 * Probes go out at a fixed rate: if each waited for the last, a slow spell would count only once.
 * Turns are built in order, so only the oldest is polled for.
 */
export async function probeWhile(isOn: () => boolean, server: Server, onDelay: (ms: number) => void): Promise<void> {
  let found = Promise.resolve();
  for (; isOn(); await sleep(EVERY_MS)) {
    const sent = send(server);
    found = found.then(async () => {
      const probe = await sent;
      if (!probe) return;
      await awaitTurn(server, probe);
      onDelay(Math.round(performance.now() - probe.acceptedAt));
    });
  }
  await found;
}
