import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, it } from "vitest";
import { deliver } from "../bench/stage";
import { cleanUp, serve } from "../command";
import { newLoad, peakMegabytes, send, storedSpans } from "../traffic";

afterEach(cleanUp);

const load = await newLoad(2000);
const ready = [];
const nextRequest = () => ready.shift() ?? (ready.push(...load.next(512, 4096)), ready.shift());

const SENDERS = 8;
/** With few, the rate is set by the wait for each reply, and not by what the server can take. */
const MEASURING_SENDERS = 48;
const MOST_OPEN = 190;

it("sends back what is too much, in bounded memory, while the API answers", async () => {
  const server = await serve();
  let taken = 0;
  const measuredAt = performance.now();
  await Promise.all(
    Array.from({ length: MEASURING_SENDERS }, async () => {
      while (performance.now() - measuredAt < 10_000) {
        const request = nextRequest();
        await deliver(server.url, request);
        taken += request.spans;
      }
    }),
  );
  const spansPerMs = taken / (performance.now() - measuredAt);

  const [replies, open, asked] = [new Map(), new Set(), []];
  const startedAt = performance.now();
  const refusals = () => replies.get("503, retry after 2") ?? 0;
  // A slower machine takes longer to fill the server's queues.
  const goesOn = () => performance.now() - startedAt < (refusals() < 50 ? 60_000 : 20_000);
  const asking = (async () => {
    for (; goesOn(); await sleep(250)) {
      const askedAt = performance.now();
      const reply = await fetch(`${server.url}/api/v1/summary`);
      await reply.json();
      asked.push({ status: reply.status, ms: Math.round(performance.now() - askedAt) });
    }
  })();
  let offered = 0;
  for (; goesOn(); await sleep(20)) {
    while (offered < 2 * spansPerMs * (performance.now() - startedAt) && open.size < MOST_OPEN) {
      const { body, spans } = nextRequest();
      offered += spans;
      const sending = send(server.url, body).then(({ status, retryAfter }) => {
        const reply = retryAfter ? `${status}, retry after ${retryAfter}` : String(status);
        replies.set(reply, (replies.get(reply) ?? 0) + 1);
        if (status === 200) taken += spans;
        open.delete(sending);
      });
      open.add(sending);
    }
  }
  const offeredPerMs = offered / (performance.now() - startedAt);
  await Promise.all([asking, ...open]);
  const [megabytes, slowestMs] = [peakMegabytes(server.pid), Math.max(...asked.map(({ ms }) => ms))];
  console.log({ spansPerMs, offeredPerMs, replies, megabytes, answers: asked.length, slowestMs });

  expect([...replies.keys()].sort()).toEqual(["200", "503, retry after 2"]);
  expect(new Set(asked.map(({ status }) => status))).toEqual(new Set([200]));
  expect(megabytes).toBeLessThan(2000);
  await expect
    .poll(() => server.get("status"))
    .toMatchObject({ problems: expect.arrayContaining([expect.objectContaining({ reason: "overloaded" })]) });
  await server.stop("SIGKILL");
  expect(await storedSpans(server.directory)).toBe(taken);
});

it("finishes the requests under way at SIGTERM, and stores just those that it acknowledged", async () => {
  const server = await serve();
  let [taken, requests, afterSignal] = [0, 0, 0];
  let stopped;
  await Promise.all(
    Array.from({ length: SENDERS }, async () => {
      for (;;) {
        const { body, spans } = nextRequest();
        if ((await send(server.url, body)).status !== 200) return;
        taken += spans;
        if (stopped) afterSignal++;
        if (++requests === 60) stopped = server.stop();
      }
    }),
  );
  // Kubernetes waits this long.
  expect(await Promise.race([stopped, sleep(30_000, "still running", { ref: false })])).toBe(0);
  expect(afterSignal).toBeGreaterThan(0);
  expect(await storedSpans(server.directory)).toBe(taken);
});
