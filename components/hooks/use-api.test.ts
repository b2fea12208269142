import { environmentManager, QueryClient, QueryObserver } from "@tanstack/react-query";
import { afterEach, expect, it, vi } from "vitest";
import { ROUTES } from "../../lib/api/routes";
import { apiQuery } from "./use-api";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

it("refreshes a panel on time, though another route's reply changed the pace during its rest", async () => {
  vi.useFakeTimers();
  environmentManager.setIsServer(() => false);
  const askedAt = { overview: [], status: [] };
  vi.stubGlobal("fetch", async (url) => {
    askedAt[/(\w+)\?/.exec(url)[1]].push(performance.now());
    await new Promise((resolve) => setTimeout(resolve, 600));
    return new Response("{}");
  });
  for (const name of Object.keys(askedAt)) vi.spyOn(ROUTES[name].reply, "parse").mockImplementation((body) => body);
  const client = new QueryClient();
  const panel = new QueryObserver(client, apiQuery("overview"));

  panel.subscribe(() => null);
  await vi.advanceTimersByTimeAsync(3500);
  await Promise.all([client.fetchQuery(apiQuery("status")), vi.advanceTimersByTimeAsync(600)]);
  // What a render does.
  panel.setOptions(apiQuery("overview"));
  await vi.advanceTimersByTimeAsync(10_000);

  // Each reply earns 8 × 500 ms of rest: the first rest counts one route, and the second both.
  expect(askedAt.overview).toEqual([0, 600 + 4000, 4600 + 600 + 8000]);
});
