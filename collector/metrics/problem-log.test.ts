import { Registry } from "prom-client";
import { afterEach, expect, it, vi } from "vitest";
import { ProblemLog } from "./problem-log";

afterEach(() => vi.useRealTimers());

it("keeps what it cannot store in view, logs it once, and stores it when it can", async () => {
  vi.useFakeTimers();
  const [insert, warn] = [vi.fn().mockRejectedValue(new Error("disk full")), vi.fn()];
  const problems = new ProblemLog({ insert }, { warn }, new Registry());
  problems.count("storage_failed", 3, "first");
  problems.count("storage_failed", 4, "second");
  await vi.advanceTimersByTimeAsync(5000);
  expect(problems.unsaved).toEqual([{ reason: "storage_failed", times: 2, spans: 7, example: "second" }]);
  expect(warn).toHaveBeenCalledOnce();

  insert.mockReset().mockResolvedValue(undefined);
  await vi.advanceTimersByTimeAsync(5000);
  expect(problems.unsaved).toEqual([]);
  expect(insert.mock.calls.map(([, , rows]) => rows)).toEqual([
    [[expect.any(Number), "storage_failed", 2, 7, "second"]],
  ]);
});
