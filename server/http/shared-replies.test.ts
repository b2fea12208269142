import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, expect, it, vi } from "vitest";
import { cleanUp, serve } from "../../testing/command";
import { fixture } from "../../testing/fixtures";
import { SharedReplies } from "./shared-replies";

afterEach(() => vi.restoreAllMocks());
afterAll(cleanUp);

it("answers once for all who ask meanwhile, and keeps no failure", async () => {
  const [shared, answer] = [new SharedReplies(), vi.fn().mockRejectedValueOnce(new Error("busy")).mockResolvedValue(7)];
  await expect(shared.get("route", "a", answer)).rejects.toThrow("busy");
  expect(await Promise.all(["a", "a", "b"].map((key) => shared.get("route", key, answer)))).toEqual([7, 7, 7]);
  expect(answer).toHaveBeenCalledTimes(3);
});

it("keeps a reply for longer only once its route has been slow twice running", async () => {
  const [shared, now] = [new SharedReplies(), vi.spyOn(performance, "now")];
  let [clockMs, runs] = [1, 0];
  now.mockImplementation(() => clockMs);
  const askAfter = async (restMs) => {
    clockMs += restMs;
    // The cache reads its clock at most once a millisecond.
    await sleep(5);
    return shared.get("route", "a", async () => ((clockMs += 500), ++runs));
  };
  expect([await askAfter(0), await askAfter(1200), await askAfter(1200), await askAfter(10_000)]).toEqual([1, 2, 2, 3]);
});

it("shares a reply only with those who accept an old one, and not past an edit", async () => {
  const server = await serve();
  const refresh = async (path) =>
    (await fetch(`${server.url}/api/v1/${path}`, { headers: { "cache-control": "max-stale" } })).json();
  const [first, second] = await Promise.all([refresh("builder"), refresh("builder")]);
  expect(second.now).toBe(first.now);

  expect((await refresh("summary")).turns).toBe(0);
  await server.postFile(fixture("kit/conversation.otlp.json"));
  await server.built();
  expect((await server.get("summary")).turns).toBe(20);

  const heldTo = async () => (await refresh("budgets?service=support")).services[0].heldToMs;
  expect(await heldTo()).toBe(500);
  const body = JSON.stringify({ budget: { totalMs: 1234 } });
  const headers = { "content-type": "application/json" };
  await fetch(`${server.url}/api/v1/budgets?service=support`, { method: "PUT", headers, body });
  expect(await heldTo()).toBe(1234);
});
