// Runs the manual's traceparent recipes, with each framework's own OpenAI client. CAPTURE=1 saves the fixtures anew.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it } from "vitest";
import { cleanUp, scratchFolder, serve } from "../testing/command";
import { fixture, readJson } from "../testing/fixtures";
import { runAgent } from "./agents";
import { findPython } from "./calls/agent-process";
import { recordCall } from "./calls/record";
import { QUESTIONS, startEngine } from "./scripted-engine";

afterEach(cleanUp);

const PACKAGES = { pipecat: "pipecat-ai", "livekit-python": "livekit-agents" };

/** Asks the engine's questions, gives the agent's spans to the server, and returns the framework's version. */
async function callAgent(name, addOn, server, engineUrl) {
  const folder = scratchFolder();
  if (name === "livekit-node") {
    const truthFile = join(folder, "truth.json");
    await runAgent(name, "engine", truthFile, { TURNSCOPE_URL: server.url, ENGINE_URL: engineUrl });
    return readJson(truthFile).version;
  }
  const steps = QUESTIONS.map((say) => ({ name: "question", say }));
  await recordCall({ agent: name, script: { steps }, addOn, folder, variables: { ENGINE_URL: engineUrl } });
  await server.postFile(join(folder, "spans.otlp.pb"));
  const program = `import importlib.metadata as m; print(m.version("${PACKAGES[name]}"))`;
  return execFileSync(findPython(name), ["-c", program], { encoding: "utf8" }).trim();
}

it.each([
  ["pipecat", "framework"],
  ["pipecat", "add-on"],
  ["livekit-python", "framework"],
  ["livekit-python", "add-on"],
  ["livekit-node", "framework"],
])("%s ties each request to its engine span, from the %s's spans", async (name, kind) => {
  const server = await serve();
  const engine = await startEngine(server.url);
  const call = callAgent(name, kind === "add-on", server, engine.url);
  await Promise.allSettled([call]);
  const served = await engine.stop();
  const version = await call;
  await fetch(`${server.url}/api/v1/rebuild`, { method: "POST" });

  const turns = (await server.allTurns("initiator=user")).sort((a, b) => a.index - b.index);
  const requests = served.filter(({ question }) => question !== "");
  const [idle, queued, toolCall, afterTool] = requests.map(({ queueMs }) => queueMs);
  expect(turns.map((turn) => turn.queueMs)).toEqual([idle, queued, toolCall + afterTool]);
  expect(turns.filter((turn) => turn.dimensions.service === "vllm" || turn.warnings.length > 0)).toEqual([]);

  const query = `conversationId=${turns[0].conversationId}`;
  const splits = (await server.get(`conversation?${query}`)).turns
    .filter(({ turn }) => turn.initiator === "user")
    .flatMap(({ waterfall }) => waterfall.requests.filter(({ stage }) => stage === "llm").map(({ split }) => split));
  expect(splits).toMatchObject(requests.map(({ queueMs, prefillMs, decodeMs }) => ({ queueMs, prefillMs, decodeMs })));
  expect(splits.map(({ networkMs }) => networkMs)).not.toContain(null);
  console.log(`${name} ${version}, ${kind}: network ${splits.map(({ networkMs }) => networkMs).join(", ")} ms`);

  if (!process.env.CAPTURE || kind === "add-on") return;
  const folder = fixture("engine-queue", name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "spans.otlp.json"), JSON.stringify(await server.get(`conversation/export?${query}`)));
  writeFileSync(join(folder, "truth.json"), `${JSON.stringify({ framework: name, version, requests }, null, 2)}\n`);
});
