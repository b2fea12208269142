import { afterEach, expect, it, vi } from "vitest";
import { roleFor } from "../../../lib/api/route";
import { ROUTES } from "../../../lib/api/routes";
import { dataHandlers } from "./handlers";

vi.mock("node:timers/promises", () => ({
  setTimeout: (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value)),
}));
afterEach(() => vi.useRealTimers());

it("erases again, rather than report an erasure that nobody waited for", async () => {
  vi.useFakeTimers();
  let erasures = 0;
  const erase = () => new Promise((resolve) => setTimeout(resolve, 30_000, { turns: ++erasures }));
  const handlers = dataHandlers({ data: { erase } });
  async function askFor(ms) {
    const reply = handlers.erase({}, { conversationId: "a" });
    await vi.advanceTimersByTimeAsync(ms);
    return (await reply).erased;
  }
  expect(await askFor(3_600_000)).toBeNull();
  expect([await askFor(31_000), await askFor(21_000)]).toEqual([null, { turns: 2 }]);
});

it("lets viewers change nothing, and keeps the backup from them", () => {
  const exceptions = Object.values(ROUTES)
    .filter((route) => roleFor(route) !== (route.method === "GET" ? "viewer" : "admin"))
    .map((route) => `${route.method} ${route.path} ${roleFor(route)}`);
  expect(exceptions.sort()).toEqual([
    "DELETE /api/v1/session anyone",
    "GET /api/v1/backup admin",
    "GET /api/v1/session anyone",
    "POST /api/v1/session anyone",
    "POST /api/v1/slo-preview viewer",
    "POST /api/v1/slo-proposal viewer",
  ]);
});
