// Runs the scripted agents, which have no audio, against a real server, through the snippets that the docs show.
import { join } from "node:path";
import { startTurnscope } from "@turnscope/kit";
import { afterEach, expect, it } from "vitest";
import { cleanUp, scratchFolder, serve } from "../testing/command";
import { readJson } from "../testing/fixtures";
import { expectTruth, readTruth } from "../testing/truth";
import { runAgent } from "./agents";
import { keepBackend } from "./kit/keep-backend";

afterEach(cleanUp);

// The user's own backend gets every trace in one scenario and none in the other. Turnscope must get them all in both.
it.each([
  ["kit", "call", undefined],
  ["python", "call", undefined],
  ["livekit-node", "call", 1],
  ["livekit-node", "trouble", 0],
])("%s, %s", async (name, scenario, backendRatio) => {
  const [server, backend] = [await serve(), await serve()];
  const truthFile = join(scratchFolder(), "truth.json");
  const env = {
    TURNSCOPE_URL: server.url,
    EXISTING_BACKEND_URL: backend.otlpUrl,
    EXISTING_BACKEND_RATIO: String(backendRatio),
  };

  const shownUnanswered = new Set();
  const watching = setInterval(
    () =>
      void server
        .allTurns()
        .then((turns) => turns.forEach((turn) => turn.answered === false && shownUnanswered.add(turn.id))),
    500,
  );
  await runAgent(name, scenario, truthFile, env).finally(() => clearInterval(watching));

  await expect.poll(async () => (await server.allTurns()).at(-1)?.answered ?? null).not.toBeNull();
  await Promise.all([server.built(), backend.built()]);
  const turns = (await server.allTurns()).sort((a, b) => a.index - b.index);
  const truth = readTruth(truthFile);
  const errors = turns.map((turn, position) => Math.abs((turn.latencyMs ?? 0) - (truth[position]?.latencyMs ?? 0)));
  console.log(
    `${name} ${readJson(truthFile).version}, ${scenario}: ${turns.length} turns, latency within ${Math.max(...errors).toFixed(1)} ms`,
  );

  expectTruth(turns, truth);
  expect(turns.filter((turn) => turn.answered && shownUnanswered.has(turn.id))).toEqual([]);
  expect(turns.filter((turn) => !turn.dimensions.version || turn.warnings.length > 0)).toEqual([]);
  expect((await backend.get("summary")).turns).toBe(backendRatio ? turns.length : 0);
});

it.each([0, 1])("kit, keeping a backend at a ratio of %i", async (ratio) => {
  const [server, backend] = [await serve(), await serve()];
  const turnscope = startTurnscope({ url: server.url, spanProcessors: [keepBackend(backend.otlpUrl, ratio)] });
  turnscope.conversation().agentTurn().end();
  await turnscope.shutdown();
  const turnsIn = async ({ url }) => (await (await fetch(`${url}/api/v1/rebuild`, { method: "POST" })).json()).turns;
  expect([await turnsIn(server), await turnsIn(backend)]).toEqual([1, ratio]);
});
