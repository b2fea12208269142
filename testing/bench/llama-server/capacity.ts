// The breaking point of a real llama-server: what the view reads off a ramp, against fixed loads.
// Usage: tsx testing/bench/llama-server/capacity.ts MODEL.gguf, with llama-server on PATH or in LLAMA_SERVER.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { encodeJson } from "../../../lib/otlp/encode";
import { Random } from "../../../pipeline/random";
import { cleanUp, serve } from "../../command";
import { servePage } from "../../engine-pages";
import { breakingPointOf, measureFixedLoad } from "../../fixed-loads";
import { ORIGIN_MS, request, turn } from "../../kit-spans";

/** In requests' own time, so that the knee is at the same load on any machine. */
const [PAUSE, BUDGETS] = [14, [6, 8]];
const LOADS = [7, 10, 13, 16];
const TURNS_AT_A_LOAD = 500;
const RAMP = { calls: 22, turns: 1300 };

const [model] = process.argv.slice(2);
if (!model) throw new Error("Give the path of a GGUF chat model.");
const { port, close: freePort } = await servePage(() => undefined);
freePort();
const flags = `--port ${port} --parallel 1 --threads 1 --ctx-size 512`;
const llama = spawn(process.env.LLAMA_SERVER ?? "llama-server", ["--model", model, ...flags.split(" ")], {
  stdio: "ignore",
});
const random = new Random(1);

async function ask() {
  const startedAt = performance.now();
  const body = JSON.stringify({ prompt: `Order ${Math.floor(random.between(0, 100))} is`, n_predict: 1 });
  const reply = await fetch(`http://127.0.0.1:${port}/completion`, { method: "POST", body });
  if (!(await reply.json()).timings) throw new Error(`llama-server replied ${reply.status}`);
  return Math.round(performance.now() - startedAt);
}

try {
  const server = await serve();
  for (let tries = 0; (await ask().catch(() => null)) === null && tries < 60; tries++) await sleep(500);
  const idle = [];
  while (idle.length < 400) idle.push(await ask());
  // The first ones are slow while it warms up.
  const ownMs = idle.slice(200).sort((a, b) => a - b)[100];
  console.log(`A request alone takes ${ownMs} ms.`);

  /** Each caller pauses for a random time between answers. They join one by one over `joinMs`. */
  async function play(service: string, calls: number, lengthMs: number, joinMs: number) {
    const endMs = Date.now() + lengthMs;
    const callers = Array.from({ length: calls }, async (_, seat) => {
      await sleep((seat / calls) * joinMs);
      const [traceId, spans] = [randomBytes(16).toString("hex"), []];
      while (Date.now() < endMs) {
        const fromMs = Date.now() - ORIGIN_MS;
        await sleep(random.exponential(PAUSE * ownMs));
        const atMs = Date.now() - ORIGIN_MS;
        const doneMs = atMs + (await ask());
        spans.push(...turn({ speech: [fromMs, atMs], audio: [doneMs, doneMs + 1] }, request("llm", atMs, doneMs)));
      }
      return spans.map((span) => ({ ...span, traceId, resource: { "service.name": service } }));
    });
    await server.post(encodeJson((await Promise.all(callers)).flat()));
    await server.built();
  }

  const lengthMs = (turns: number, calls: number) => (turns * (PAUSE + 2) * ownMs) / calls;
  const fixed = [];
  for (const calls of LOADS) {
    await play(`fixed-${calls}`, calls, 10_000 + lengthMs(TURNS_AT_A_LOAD, calls), 0);
    fixed.push(measureFixedLoad(calls, await server.allTurns(`service=fixed-${calls}`)));
  }
  console.table(fixed);
  const rampMs = lengthMs(RAMP.turns, RAMP.calls / 2);
  await play("ramp", RAMP.calls, rampMs, rampMs);
  for (const budgetMs of BUDGETS.map((times) => times * ownMs)) {
    const { state, low, breakingPoint, high } = (await server.get(`queueing?service=ramp&budgetMs=${budgetMs}`))
      .capacity;
    console.log({ budgetMs, fixedLoads: breakingPointOf(fixed, budgetMs), state, low, breakingPoint, high });
  }
} finally {
  llama.kill("SIGKILL");
  await cleanUp();
}
