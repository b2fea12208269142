import { afterEach, expect, it, vi } from "vitest";
import { CachedRead } from "./cached-read";

afterEach(() => vi.useRealTimers());

it("shares one read between scrapes, drops its value when a read fails, and does not wait for one that hangs", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const read = vi
    .fn<() => Promise<string>>()
    .mockResolvedValueOnce("ok")
    .mockRejectedValueOnce(new Error("down"))
    .mockReturnValue(new Promise(() => undefined));
  const cached = new CachedRead(read, 15_000, () => undefined);
  expect(await Promise.all([cached.value(), cached.value()])).toEqual(["ok", "ok"]);
  for (const reads of [2, 3, 3]) {
    vi.advanceTimersByTime(15_000);
    expect(await cached.value()).toBeUndefined();
    expect(read).toHaveBeenCalledTimes(reads);
  }
});
