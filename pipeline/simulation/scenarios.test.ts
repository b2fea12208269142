import { afterAll, beforeAll, expect, it } from "vitest";
import { cleanUp, scratchFolder, serve } from "../../testing/command";
import { agreement, prove } from "../../testing/proof";
import { playScenario } from "../../testing/simulation";

let [server, healthy] = [];
beforeAll(async () => {
  server = await serve();
  healthy = await playScenario(server, "healthy");
});
afterAll(cleanUp);

const worstStage = async (run, filter) => (await run.get("breakdown", `budget=cascade&${filter}`)).breakdown.worstStage;
const median = async (run, filter, stage) => {
  const summary = await run.get("summary", filter);
  return (stage ? summary.stagesMs[stage] : summary.latencyMs).p50;
};
const count = (run, fits) => run.turns.filter(fits).length;

it("gives the same calls for the same seed, and others for another", async () => {
  const latencies = async (seed) =>
    (await playScenario(server, "healthy", { minutes: 0.5, seed })).turns.map((turn) => turn.latencyMs).sort();
  const first = await latencies(7);
  expect(await latencies(7)).toEqual(first);
  expect(await latencies(8)).not.toEqual(first);
});

it("queues only as the load grows, and the engine's spans and metrics both say so", async () => {
  const run = await playScenario(server, "gpu-saturation", { minutes: 2 });
  const queues = run.turns.map((turn) => turn.queueMs).filter((ms) => ms !== null);
  expect(Math.max(...queues.slice(0, 20))).toBeLessThan(100);
  expect(queues.slice(-100).filter((ms) => ms > 300).length).toBeGreaterThan(50);
  expect(await worstStage(run, "")).toBe("llm");
  const queuedMs = 1000 * Number(/^vllm:request_queue_time_seconds_sum\S* (\S+)/m.exec(run.metrics)[1]);
  // The turns leave out requests that did not hold up their first audio.
  expect(queues.reduce((a, b) => a + b) / queuedMs).toSatisfy((share) => share > 0.8 && share <= 1.001);
});

it("makes a release slow by spoiling the prefix cache", async () => {
  const run = await playScenario(server, "bad-release", { minutes: 2 });
  expect(await median(run, "version=1.5.0", "llm")).toBeGreaterThan((await median(run, "version=1.4.0", "llm")) + 300);
});

it("blames a far region on transport", async () => {
  const run = await playScenario(server, "far-region", { minutes: 2, network: "wired" });
  expect(await worstStage(run, "region=ap-south")).toBe("transport");
  const [far, near] = [
    await median(run, "region=ap-south", "transport"),
    await median(run, "region=eu-west", "transport"),
  ];
  expect(far - near).toSatisfy((ms) => Math.abs(ms - 2 * 140) < 10);
});

it("buys speed with cut-offs when endpointing is eager", async () => {
  const run = await playScenario(server, "eager-endpointing");
  const isCutOff = (turn) => turn.outcome === "cut_off";
  expect(await median(run, "")).toBeLessThan((await median(healthy, "")) - 80);
  expect(count(run, isCutOff)).toBeGreaterThan(count(healthy, isCutOff));
});

it("stalls in mid-answer when tokens come too slowly", async () => {
  const run = await playScenario(server, "token-starvation", { minutes: 2 });
  const stalls = (turn) => turn.longestSilenceMs > 200 && !turn.dimensions.tool;
  expect([count(healthy, stalls), count(run, stalls) > 30]).toEqual([0, true]);
});

it("blames a slow tool on the tool, and not on the queue", async () => {
  const run = await playScenario(server, "slow-tool", { minutes: 2 });
  expect(await worstStage(run, "")).toBe("tool");
  expect(count(run, (turn) => turn.queueMs > 300)).toBe(0);
});

it("falls back during an outage, and finds the turns that callers found dead or unanswered", async () => {
  const record = scratchFolder();
  const run = await playScenario(server, "provider-outage", { record });
  const fellBack = run.turns.filter(
    ({ dimensions }) => dimensions.llmProvider === "simulated-hosted" && !dimensions.tool,
  );
  expect(fellBack.length).toBeGreaterThan(20);
  expect(new Set(fellBack.map((turn) => [turn.failed, turn.queueMs].join()))).toEqual(new Set(["true,"]));
  const { outcomes } = prove(record, run.turns);
  const bad = outcomes.filter(([truth]) => ["dead_air", "unanswered", "collision"].includes(truth));
  expect(bad.length).toBeGreaterThan(20);
  expect(agreement(bad)).toBeGreaterThan(0.9);
});
