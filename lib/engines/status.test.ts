import { expect, it } from "vitest";
import { settingsSchema } from "../settings";
import { downSample } from "./samples-from";
import { engineStatuses } from "./status";

const NOW = Date.parse("2026-12-01T09:00:00Z");
const { engines } = settingsSchema.parse({ engines: [{ name: "llm", url: "http://127.0.0.1:8000/metrics" }] });
const sample = (replica, ageS, more = {}) => ({
  ...downSample({ pool: "llm", replica, intervalMs: 5000 }, NOW - ageS * 1000, "vllm", null),
  ...more,
});
const DOWN = { up: false, waiting: null, running: null, kvCacheUsage: null };

it("adds the queues of the replicas that answer, and takes the fullest cache", () => {
  const samples = [
    sample("a", 1, { model: "x", waiting: 1, kvCacheUsage: 0.2 }),
    sample("a", 1, { model: "y", waiting: 2 }),
    sample("b", 9, { waiting: 4, kvCacheUsage: 0.9 }),
    sample("failing", 1, { downReason: "Refused." }),
    sample("left", 1, { gone: true }),
    sample("silent", 31, { waiting: 100 }),
  ];
  const [status] = engineStatuses(engines, samples, NOW);
  expect(status).toMatchObject({ up: true, downReason: null, waiting: 7, running: null, kvCacheUsage: 0.9 });
  expect(status.replicas.map(({ name, up }) => [name, up])).toEqual([
    ["a", true],
    ["b", true],
    ["failing", false],
  ]);
});

it.each([
  [[], "not been scraped"],
  [[sample("a", 31, { waiting: 0 })], "No sample since 2026-12-01T08:59:29"],
  [[sample("a", 1, { downReason: "Refused." })], "Refused."],
  [[sample("a", 1, { gone: true })], "Every replica has left"],
])("is down with a reason, and never an empty queue: %#", (samples, reason) => {
  expect(engineStatuses(engines, samples, NOW)).toMatchObject([
    { ...DOWN, downReason: expect.stringContaining(reason) },
  ]);
});

it("lists a pushed engine that fell silent, but not one that left or was taken out of the configuration", () => {
  const samples = [
    sample("a", 60, { pool: "silent", waiting: 1, isPushed: true }),
    sample("a", 1, { pool: "left", gone: true, isPushed: true }),
    sample("a", 60, { pool: "removed", waiting: 1 }),
  ];
  expect(engineStatuses([], samples, NOW)).toMatchObject([{ name: "silent", ...DOWN }]);
});

it.each([
  [[{ name: "a", url: "127.0.0.1:8000" }], "http or https"],
  [[{ name: "a" }, { name: "a", job: "b" }], "a name of its own"],
  [[{ name: "a" }, { name: "b", job: "a" }], "a job of its own"],
  [[{ name: "a", discover: "dns" }], "add the url"],
  [[{ name: "a", url: "http://a/", token: "Bearer x" }], "without the word Bearer"],
])("refuses the settings %j", (wrong, advice) => {
  expect(settingsSchema.safeParse({ engines: wrong }).error.issues).toMatchObject([
    { message: expect.stringContaining(advice) },
  ]);
});
