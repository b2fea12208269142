// Scrapes a real llama-server with one slot, while callers of the reference agent load it until requests wait.
// Usage: tsx testing/bench/llama-server/run.ts MODEL.gguf, with llama-server on PATH or in LLAMA_SERVER.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ATTRIBUTE, startTurnscope } from "@turnscope/kit";
import { NETWORKS } from "../../../pipeline/callers/network";
import { chatModel } from "../../../pipeline/engines/openai/chat";
import { EndpointClient } from "../../../pipeline/engines/openai/client";
import { recogniser, synthesiser } from "../../../pipeline/engines/simulated/speech";
import { Random } from "../../../pipeline/random";
import { realDesk } from "../../../pipeline/real-desk";
import { playCall } from "../../../pipeline/simulation/call";
import { realClock as clock } from "../../../pipeline/time";
import { cleanUp, scratchFile, serve } from "../../command";
import { servePage } from "../../engine-pages";

const LOADS = [1, 6];
const PHASE_MS = 35_000;
const KEY = "bench-key";

const [model] = process.argv.slice(2);
if (!model) throw new Error("Give the path of a GGUF chat model.");
const { port, url: metricsUrl, close: freePort } = await servePage(() => undefined);
freePort();
const flags = `--port ${port} --parallel 1 --threads 1 --ctx-size 2048 --n-predict 16 --metrics --api-key ${KEY}`;
const llama = spawn(process.env.LLAMA_SERVER ?? "llama-server", ["--model", model, ...flags.split(" ")], {
  stdio: "ignore",
});
await once(llama, "spawn");

try {
  const config = `engines: [{ name: llama, url: "${metricsUrl}", interval: 500ms, timeout: 10s, token: ${KEY} }]`;
  const server = await serve(undefined, "--config", scratchFile("turnscope.yaml", config));
  const state = async () => (await server.get("engines")).engines[0];
  async function waitUntilUp(up: boolean) {
    for (let tries = 0; (await state()).up !== up; tries += 1) {
      if (tries > 120) throw new Error(`The engine stayed as it was: ${JSON.stringify(await state())}`);
      await sleep(500);
    }
  }
  await waitUntilUp(true);
  console.log("Idle:", JSON.stringify(await state()));

  // The callers hum, so only the chat model is real. The agent's open requests are what the engine should report.
  const chat = chatModel(
    new EndpointClient("chat", { url: `http://127.0.0.1:${port}/v1`, model: "llama", apiKey: KEY }),
  );
  let open = 0;
  const llm: typeof chat = {
    about: chat.about,
    async *generate(prompt, request) {
      open += 1;
      try {
        yield* chat.generate({ ...prompt, tools: [] }, request);
      } finally {
        open -= 1;
      }
    },
  };

  let mostWaiting = 0;
  for (const calls of LOADS) {
    const service = `calls-${calls}`;
    const turnscope = startTurnscope({ url: server.url, service, resource: { [ATTRIBUTE.simulated]: true } });
    const random = new Random(calls);
    const endMs = Date.now() + PHASE_MS;
    const mustLeave = () => Date.now() >= endMs;
    const callers = Array.from({ length: calls }, async (_, seat) => {
      await sleep(seat * 300);
      while (!mustLeave()) {
        const engines = { asr: recogniser(clock, random.fork()), llm, tts: synthesiser(clock, random.fork()) };
        const turnscopes = { streaming: turnscope, sequential: turnscope };
        const desk = realDesk({ engines, endpointingMs: 240, dashboardUrl: server.url, turnscopes });
        const dial = desk.agentFor({ mode: "streaming", strategy: "stop" });
        await playCall({ dial, network: NETWORKS.wired, clock, random: random.fork(), mustLeave, isRecorded: false });
      }
    });
    const seen: { up: boolean; waiting: number; running: number; open: number; ageMs: number }[] = [];
    for (; !mustLeave(); await sleep(250)) {
      const engine = await state();
      seen.push({ ...engine, open, ageMs: Date.now() - Date.parse(engine.at) });
    }
    await Promise.all(callers);
    await turnscope.shutdown();
    await sleep(2500);

    const of = (figure: "waiting" | "running" | "open" | "ageMs") => {
      const values = seen.filter(({ up }) => up).map((moment) => moment[figure]);
      return `mean ${(values.reduce((a, b) => a + b, 0) / values.length).toFixed(2)}, most ${Math.max(...values)}`;
    };
    const { latencyMs } = await server.get(`summary?service=${service}`);
    console.log(`${calls} calls: waiting ${of("waiting")}; running ${of("running")}; open at the agent ${of("open")}`);
    console.log(
      `  down in ${seen.filter(({ up }) => !up).length} of ${seen.length} looks; sample age in ms ${of("ageMs")}`,
    );
    console.log("  latency in ms", latencyMs);
    mostWaiting = Math.max(...seen.map(({ waiting }) => waiting));
  }

  const page = await fetch(metricsUrl, { headers: { authorization: `Bearer ${KEY}` } });
  console.log((await page.text()).replace(/^#.*\n/gm, ""));
  llama.kill();
  await waitUntilUp(false);
  console.log("Stopped:", JSON.stringify(await state()));
  if (mostWaiting === 0) throw new Error("No request was seen waiting.");
} finally {
  llama.kill("SIGKILL");
  await cleanUp();
}
