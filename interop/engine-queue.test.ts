// Runs the manual's traceparent recipes, with each framework's own OpenAI client. CAPTURE=1 saves the fixtures anew.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it } from "vitest";
import { cleanUp, scratchFolder, serve } from "../testing/command";
import { fixture, readJson } from "../testing/fixtures";
import { runAgent } from "./agents";
import { startEngine } from "./scripted-engine";

afterEach(cleanUp);

it.each(["pipecat", "livekit-python", "livekit-node"])("%s ties each request to its engine span", async (name) => {
  const server = await serve();
  const engine = await startEngine(server.url);
  const truthFile = join(scratchFolder(), "truth.json");
  const call = runAgent(name, "engine", truthFile, { TURNSCOPE_URL: server.url, ENGINE_URL: engine.url });
  await Promise.allSettled([call]);
  const served = await engine.stop();
  await call;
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
  const { version } = readJson(truthFile);
  console.log(`${name} ${version}: network ${splits.map(({ networkMs }) => networkMs).join(", ")} ms`);

  if (!process.env.CAPTURE) return;
  const folder = fixture("engine-queue", name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "spans.otlp.json"), JSON.stringify(await server.get(`conversation/export?${query}`)));
  writeFileSync(join(folder, "truth.json"), `${JSON.stringify({ framework: name, version, requests }, null, 2)}\n`);
});
