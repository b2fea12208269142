// Calls agents that are written as teams write them, and holds a real server's turns to the recordings.
// The calls stay in interop/.calls, where RECORDED=1 judges them again.
import { rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, it } from "vitest";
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

/** Each agent has a core to itself, as it should in production. */
async function recordAll(plans) {
  const queue = plans.values();
  const recordRest = async () => {
    for (const plan of queue) {
      rmSync(plan.folder, { recursive: true, force: true });
      await recordCall(plan);
    }
  };
  const lines = await Promise.allSettled(Array.from({ length: Math.min(availableParallelism(), 4) }, recordRest));
  expect(lines.filter(({ status }) => status === "rejected")).toEqual([]);
}

describe.each(["pipecat", "livekit-python"])("%s", (agent) => {
  it.each(["framework", "add-on"])(
    "matches the recordings from the %s's spans",
    { timeout: 1_800_000 },
    async (kind) => {
      const plans = ROUNDS.flatMap((round) =>
        Object.entries(SCRIPTS).map(([name, script]) => ({
          ...{ agent, script, addOn: kind === "add-on" },
          folder: join(import.meta.dirname, ".calls", `${agent}-${kind}-${name}-${round}`),
          // Half of the add-on's calls send both kinds of span, and must still give each turn once.
          variables: round === 1 ? { FRAMEWORK_SPANS: "1" } : {},
        })),
      );
      if (!process.env.RECORDED) await recordAll(plans);
      const server = await serve();
      const calls = plans.map(({ folder }) => loadCall(folder));
      expect(calls.filter(({ frameworkSpans }) => frameworkSpans.length > 0)).toHaveLength(
        kind === "add-on" ? calls.length / 2 : calls.length,
      );
      for (const body of calls.flatMap(({ exports }) => exports))
        expect((await server.post(body, PROTOBUF)).status).toBe(200);
      await server.built();

      const turns = await server.allTurns();
      const turnsOf = ({ truth }) => turns.filter(({ conversationId }) => conversationId === truth.conversationId);
      const scorecard = scoreVerdicts(
        calls.flatMap((call) => judgeCall(call, turnsOf(call), kind)),
        kind,
      );
      console.log(formatScorecard(`${agent}, ${kind}`, scorecard));
      expect(scorecard.timed).toBeGreaterThanOrEqual(LEAST_TURNS);
      expect(scorecard.failures).toEqual([]);
    },
  );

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
