// How often `turnscope check --baseline` fails two runs of one system, and how often it catches a real regression.
// `npx tsx testing/bench/check.ts [SIMULATED_RUNS]`, an even number of 22 or more.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { PRESETS } from "../../lib/budget/budget";
import { checkRun } from "../../lib/check/check";
import { DEFAULT_RULES } from "../../lib/check/rules";
import type { Run as Turns } from "../../lib/check/run";
import { requestsInFile } from "../../lib/otlp/file";
import type { Span } from "../../lib/spans/span";
import type { Stage } from "../../lib/turns/turn";
import { Run } from "../../pipeline/simulation/run";
import { SCENARIOS, type ScenarioName } from "../../pipeline/simulation/scenarios";
import { VirtualClock } from "../../pipeline/time";
import { turnsFrom } from "../fixtures";
import { madeUpRun, type System } from "../made-up-runs";

const PAIRS = 200;
const SIMULATED_RUNS = Number(process.argv[2] ?? 40);
const SIMULATED_MS = 150_000;

function tally(title: string, pairs: [baseline: Turns, run: Turns][], stage?: Stage): void {
  const verdicts = pairs.map(([baseline, run]) =>
    checkRun(run, { ...DEFAULT_RULES, baseline, budget: PRESETS.cascade }),
  );
  const failed = verdicts.filter(({ status }) => status === "fail");
  const named = failed.filter(({ checks }) => checks.find(({ cause }) => cause)?.cause?.stage === stage);
  const untold = verdicts.filter(({ status }) => status === "too_few");
  const mean = (counts: number[]): number => Math.round(counts.reduce((a, b) => a + b) / counts.length);
  const size = `${mean(verdicts.map(({ run }) => run.userTurns))} turns in ${mean(verdicts.map(({ run }) => run.calls))} calls`;
  const naming = stage ? `, ${named.length} naming ${stage}` : "";
  console.log(`${title} (${size}): ${failed.length} of ${pairs.length} failed${naming}; ${untold.length} too few`);
}

const madeUp = (before: Partial<System>, change: Partial<System> = {}): [Turns, Turns][] =>
  Array.from({ length: PAIRS }, (_, pair) => [
    madeUpRun(2 * pair, before),
    madeUpRun(2 * pair + 1, { ...before, ...change }),
  ]);

for (const calls of [12, 30, 200]) tally("Made up, the same", madeUp({ calls }));
tally("Made up, the same, calls differing widely", madeUp({ callSpread: 0.8 }));
tally("Made up, the same, 3% of calls unanswered", madeUp({ calls: 60, outages: 0.03 }));
tally("Made up, the same, a baseline of 300 calls", madeUp({ calls: 300 }, { calls: 15 }));
for (const calls of [12, 30]) tally("Made up, LLM +100 ms", madeUp({ calls }, { moreMs: { llm: 100 } }), "llm");
tally("Made up, TTS +60 ms", madeUp({ calls: 60 }, { moreMs: { tts: 60 } }), "tts");
tally("Made up, stalls in 10% of turns, not 2%", madeUp({ calls: 60 }, { stalls: 0.1 }), "llm");

let received: Span[] = [];
const sink = createServer((request, response) => {
  void buffer(request).then((body) => {
    const bytes = request.headers["content-encoding"] === "gzip" ? gunzipSync(body) : body;
    for (const { spans } of requestsInFile(bytes)) received.push(...spans);
    response.end("{}");
  });
});
await once(sink.listen(0, "127.0.0.1"), "listening");

/** Calls through the reference pipeline, which queue for one simulated GPU. */
async function simulated(name: ScenarioName, seed: number): Promise<Turns> {
  received = [];
  const clock = new VirtualClock(Date.parse("2026-12-01T09:00:00Z"));
  const run = new Run({
    ...{ url: `http://127.0.0.1:${(sink.address() as AddressInfo).port}`, clock, seed, durationMs: SIMULATED_MS },
    ...{ scenario: SCENARIOS[name], calls: SCENARIOS[name].calls },
    modes: ["streaming"],
    strategies: ["stop"],
    serviceOf: (mode) => mode,
  });
  const played = run.play();
  await clock.runUntil(Infinity);
  await played;
  await run.fleet.flush();
  await run.fleet.shutdown();
  return turnsFrom(received);
}

const slowerLlm = (turns: Turns): Turns =>
  turns.map((turn) => {
    const { latencyMs, answerMs, stagesMs } = turn;
    if (latencyMs === null || stagesMs.llm === null) return turn;
    const slower = { latencyMs: latencyMs + 100, answerMs: answerMs === null ? null : answerMs + 100 };
    return { ...turn, ...slower, stagesMs: { ...stagesMs, llm: stagesMs.llm + 100 } };
  });

const healthy: Turns[] = [];
for (let seed = 0; seed < SIMULATED_RUNS; seed++) healthy.push(await simulated("healthy", seed));
// With fewer than 400 runs, each is in several pairs.
const pairs = Array.from({ length: PAIRS }, (_, pair): [Turns, Turns] => {
  const [first, step] = [(2 * pair) % SIMULATED_RUNS, 1 + Math.floor((2 * pair) / SIMULATED_RUNS)];
  return [healthy[first] ?? [], healthy[(first + step) % SIMULATED_RUNS] ?? []];
});
tally("Simulated, the same", pairs);
tally(
  "Simulated, 100 ms added to each turn's LLM share",
  pairs.map(([baseline, run]) => [baseline, slowerLlm(run)]),
  "llm",
);
for (const [name, stage] of [
  ["bad-release", "llm"],
  ["slow-tool", "tool"],
] as const) {
  const broken: [Turns, Turns][] = [];
  for (const [place, baseline] of healthy.slice(0, 10).entries())
    broken.push([baseline, await simulated(name, 1000 + place)]);
  tally(`Simulated, ${name}`, broken, stage);
}
sink.close().closeAllConnections();
