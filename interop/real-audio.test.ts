// Calls agents that are written as teams write them, and holds a real server's turns to the recordings.
// The calls stay in interop/.calls, where RECORDED=1 judges them again.
import { rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, it } from "vitest";
import { encodeJson } from "../lib/otlp/encode";
import { cleanUp, scratchFolder, serve } from "../testing/command";
import { judgeCall } from "./calls/judge";
import { recordCall } from "./calls/record";
import { loadCall } from "./calls/saved-call";
import { formatScorecard, scoreVerdicts } from "./calls/scorecard";
import { SCRIPTS } from "./calls/scripts";

const ROUNDS = [1, 2];
const LEAST_TURNS = 100;
const PROTOBUF = { "content-type": "application/x-protobuf" };

afterEach(cleanUp);

describe.each(["pipecat", "livekit-python"])("%s", (agent) => {
  const plans = ROUNDS.flatMap((round) =>
    Object.entries(SCRIPTS).map(([name, script]) => ({
      script,
      folder: join(import.meta.dirname, ".calls", `${agent}-${name}-${round}`),
    })),
  );

  beforeAll(async () => {
    if (process.env.RECORDED) return;
    // Each agent has a core to itself, as it should in production.
    const queue = plans.values();
    const recordRest = async () => {
      for (const { script, folder } of queue) {
        rmSync(folder, { recursive: true, force: true });
        await recordCall({ agent, script, addOn: true, folder });
      }
    };
    const lines = await Promise.allSettled(Array.from({ length: Math.min(availableParallelism(), 4) }, recordRest));
    expect(lines.filter(({ status }) => status === "rejected")).toEqual([]);
  }, 1_800_000);

  it.each(["framework", "add-on"])("matches the recordings from the %s's spans", async (kind) => {
    const server = await serve();
    const calls = plans.map(({ folder }) => loadCall(folder));
    for (const { exports, frameworkSpans } of calls) {
      if (kind === "framework") expect((await server.post(encodeJson(frameworkSpans))).status).toBe(200);
      else for (const body of exports) expect((await server.post(body, PROTOBUF)).status).toBe(200);
    }
    await server.built();

    const turns = await server.allTurns();
    const turnsOf = ({ truth }) => turns.filter(({ conversationId }) => conversationId === truth.conversationId);
    const scorecard = scoreVerdicts(
      calls.flatMap((call) => judgeCall(call, turnsOf(call), kind)),
      kind,
    );
    console.log(formatScorecard(`${agent}, ${kind}`, scorecard));
    expect(scorecard.owed).toBeGreaterThanOrEqual(LEAST_TURNS);
    expect(scorecard.failures).toEqual([]);
  });

  // The user's own backend gets every trace in one case and none in the other. Turnscope must get them all in both.
  it.each([0, 1])("sends its own spans by the manual's snippet, keeping a backend at a ratio of %i", async (ratio) => {
    const [server, backend] = [await serve(), await serve()];
    const folder = join(scratchFolder(), agent);
    const variables = { EXISTING_BACKEND_URL: backend.otlpUrl, EXISTING_BACKEND_RATIO: String(ratio) };
    await recordCall({ agent, script: SCRIPTS.short, addOn: false, folder, variables });
    const call = loadCall(folder);
    for (const body of call.exports) await server.post(body, PROTOBUF);
    await Promise.all([server.built(), backend.built()]);

    const turns = await server.allTurns();
    expect(scoreVerdicts(judgeCall(call, turns, "framework"), "framework")).toMatchObject({ owed: 2, failures: [] });
    expect(turns.filter((turn) => !turn.dimensions.version || turn.warnings.length > 0)).toEqual([]);
    expect((await backend.get("summary")).turns).toBe(ratio * turns.length);
  });
});
