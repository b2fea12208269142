import { expect, it } from "vitest";
import { otherTrouble } from "./other-trouble";

// A load of 10 for 100 s, but for a rush of 40 from 80 to 90.
const TICKS = { fromMs: 0, stepMs: 1000, count: 100 };
const LOADS = Array.from({ length: 100 }, (_, tick) => (tick >= 80 && tick < 90 ? 40 : 10));

it.each([
  ["a rush", 80, "queueing", "llm", "llmProvider", false],
  ["failures in a rush", 80, "failing", "llm", "llmProvider", false],
  ["an outage at the usual load", 20, "failing", "llm", "llmProvider", true],
  ["a queue at the usual load", 20, "queueing", "llm", "llmProvider", true],
  ["a slow tool in a rush", 80, "slower", "tool", "tool", true],
  ["a release in a rush", 80, "slower", "llm", "version", true],
])("knows whether load caused %s", (_, second, kind, stage, name, isLeftOut) => {
  const [from, to] = [second, second + 10].map((at) => new Date(at * 1000).toISOString());
  const change = { from, to, kind, stage, causes: [{ name, value: "x" }] };
  expect(otherTrouble([change], TICKS, LOADS, ["llm"])).toEqual(isLeftOut ? [change] : []);
});
