// Twice the traffic that the server can take, then kill -9: whether it answers, and how soon it is back.
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { spreadOf } from "../../lib/base/percentile";
import { serve } from "../command";
import { sustain } from "./ingest";
import type { Request } from "./load";
import { awaitNewCall } from "./probe";
import { backlogOf, MOST_CONNECTIONS, post, result, usageOf, whole } from "./stage";

const SECONDS = 60;
const ASK_EVERY_MS = 200;

/** On a new connection, as a probe or a browser's first request comes. */
async function timeRequest(url: string): Promise<number> {
  const askedAt = performance.now();
  const [reply] = (await once(get(url, { agent: false }), "response")) as [IncomingMessage];
  await reply.toArray();
  if (reply.statusCode !== 200) throw new Error(`${url} replied ${reply.statusCode}`);
  return Math.round(performance.now() - askedAt);
}

export async function overload(): Promise<void> {
  const server = await serve();
  const { load, rate } = await sustain(server, "pipecat", 30);
  const startedAt = performance.now();
  const elapsed = (): number => (performance.now() - startedAt) / 1000;
  const asking = ["healthz", "api/v1/slos"].map(async (path) => {
    const times: number[] = [];
    for (; elapsed() < SECONDS; await sleep(ASK_EVERY_MS)) times.push(await timeRequest(`${server.url}/${path}`));
    const { p50, p99, count } = spreadOf(times);
    result(`/${path}`, `P50 ${p50} ms, P99 ${p99} ms, of ${count}`);
  });

  const [ready, open, replies] = [[] as Request[], new Set<Promise<void>>(), new Map<number, number>()];
  let [offered, megabytes] = [0, 0];
  for (; elapsed() < SECONDS; await sleep(10)) {
    megabytes = Math.max(megabytes, usageOf(server.pid).megabytes);
    while (offered < 2 * rate * elapsed() && open.size < MOST_CONNECTIONS) {
      while (ready.length === 0) ready.push(...load.next());
      const request = ready.shift() as Request;
      offered += request.spans;
      const sent = post(server.url, request)
        .catch(() => 0)
        .then((status) => void (replies.set(status, (replies.get(status) ?? 0) + 1), open.delete(sent)));
      open.add(sent);
    }
  }
  await Promise.all([...asking, ...open]);
  result(
    "Offered",
    `${whole(offered / SECONDS)} spans/s, where it sustains ${whole(rate)}; at most ${whole(megabytes)} MB`,
  );
  result("Replies", [...replies].map(([status, count]) => `${status || "none"}: ${whole(count)}`).join(", "));

  await server.stop("SIGKILL");
  const again = await serve(server.directory);
  const restartedAt = performance.now();
  const since = (): number => (performance.now() - restartedAt) / 1000;
  const shown = awaitNewCall(again).then(since);
  let backlog = 0;
  for (; backlog === 0 && since() < 5; await sleep(20)) backlog = await backlogOf(again);
  await again.built();
  const seconds = since();
  result("After kill -9", `${whole(backlog)} spans in ${seconds.toFixed(1)} s, ${whole(backlog / seconds)} a second`);
  result("A new call shows after", `${(await shown).toFixed(1)} s`);
  await again.stop();
}
