// Kills the server under live calls, starts it again later, and counts the turns that arrive.
// Usage: npx tsx testing/bench/kit-outage.ts [CALLS SECONDS]
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanUp, scratchFolder, serve, start } from "../command";
import { startTurnscope } from "../../kit/dist/index.js";

const [CALLS = 200, SECONDS = 60] = process.argv.slice(2).map(Number);
const TURN_EVERY_MS = 5000;

const directory = scratchFolder();
const first = await serve(directory);
const turnscope = startTurnscope({ url: first.url, service: "outage" });
const calls = Array.from({ length: CALLS }, () => turnscope.conversation());

let [turns, mostQueued] = [0, 0];
function playTurn() {
  const turn = calls[turns++ % CALLS].userTurn();
  turn.speechEnded();
  turn.committed();
  for (const stage of ["asr", "llm", "tts"]) turn[stage]({ model: stage }).end();
  turn.audioSent();
  turn.end();
  turn.playback({ waitMs: 100, bufferMs: 40, underruns: 0 });
  mostQueued = Math.max(mostQueued, turnscope.stats().queuedSpans);
}
const startedAt = performance.now();
const traffic = setInterval(() => {
  while (turns < ((performance.now() - startedAt) * CALLS) / TURN_EVERY_MS) playTurn();
}, 20);

await sleep(3000);
const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();
await first.stop("SIGKILL");
await sleep(SECONDS * 1000);
delay.disable();
const ports = ["--port", new URL(first.url).port, "--otlp-http-port", "0", "--otlp-grpc-port", "0"];
const second = await start(["serve", "--data-dir", directory, ...ports]);
const backAt = performance.now();
while (turnscope.stats().queuedSpans > 512 && performance.now() - backAt < 60_000) await sleep(50);
const catchUpSeconds = (performance.now() - backAt) / 1000;
clearInterval(traffic);
await turnscope.shutdown();

const stored = (await (await fetch(`${second.url}/api/v1/rebuild`, { method: "POST" })).json()).turns;
console.log(`${CALLS} calls, server away for ${SECONDS} s: ${stored} of ${turns} turns arrived`);
console.log(`Spans queued at most: ${mostQueued}, dropped: ${turnscope.stats().droppedSpans}`);
console.log(`Caught up in ${catchUpSeconds.toFixed(1)} s`);
console.log(
  `Event loop delay in the outage: P99 ${(delay.percentile(99) / 1e6).toFixed(1)} ms, longest ${(delay.max / 1e6).toFixed(0)} ms`,
);
if (stored !== turns) process.exitCode = 1;
await cleanUp();
