// `turnscope call` against agents on real frameworks, as a team would gate a release with it.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterEach, expect, it, onTestFinished } from "vitest";
import { BIN, cleanEnvironment, cleanUp, scratchFile, scratchFolder, serve, turnscope } from "../testing/command";
import { startAgent } from "./calls/agent-process";
import { listen } from "./calls/listen";
import type { PlannedStep } from "./calls/plan";
import { Vendor } from "./calls/vendor";

const PLAIN = { name: "plain", transcript: "Are you open?" };
const LLM_MS = 350;
const REGRESSION_MS = 300;

afterEach(cleanUp);

/** The vendor answers every request as `plan` says at that moment. */
async function start(agent: string, plan: PlannedStep, turnscopeUrl: string) {
  const vendor = new Vendor([plan]);
  vendor.beginStep(0);
  const server = await listen((request, response) => vendor.handle(request, response));
  const variables = { VENDOR_URL: server.url, TURNSCOPE_URL: turnscopeUrl };
  const { url, stop } = await startAgent(agent, variables, join(scratchFolder(), "agent.log"));
  onTestFinished(() => stop().finally(server.close));
  return url;
}

async function call(...args: string[]) {
  const { stdout, stderr } = await promisify(execFile)(BIN, ["call", "--json", ...args], { env: cleanEnvironment() });
  const { summary, turns } = JSON.parse(stdout);
  console.log(summary.latencyMs, summary.coverage, stderr.replace(/^.* going on\n/gm, ""));
  return { summary, turns, stderr, file: scratchFile("run.json", stdout) };
}

it.each([
  ["pipecat", "twilio", "/ws"],
  ["pipecat", "pipecat", "/ws-client"],
  ["livekit-python", "twilio", "/ws"],
])("joins the spans of the %s agent, called by %s", async (agent, protocol, path) => {
  const server = await serve();
  const url = (await start(agent, PLAIN, server.url)).replace("/ws", path);
  const { summary, turns, stderr } = await call(url, "--protocol", protocol, "--turns", "8", "--url", server.url);
  expect(summary.coverage).toMatchObject({ utterances: 8, measured: 8 });
  expect(turns.filter(({ initiator }) => initiator === "agent")).toHaveLength(2);
  expect(stderr).toContain(`Sent 2 calls to ${server.url}, joined`);

  await server.built();
  expect(await server.allTurns()).toEqual([]);
  const stored = await server.allTurns("testCall=true&initiator=user");
  expect(stored.map(({ latencyBasis }) => latencyBasis)).toEqual(Array(8).fill("recording"));
  for (const { stagesMs } of stored) expect(stagesMs.llm).toBeGreaterThan(0);
});

it.each(["pipecat", "livekit-python"])(
  "fails check for a regression of the %s agent, and passes without it",
  { timeout: 1_200_000 },
  async (agent) => {
    const plan = { ...PLAIN, llm: { delayMs: LLM_MS } };
    const sink = await listen((request, response) =>
      Promise.resolve(void request.resume().on("end", () => response.end())),
    );
    onTestFinished(sink.close);
    const url = await start(agent, plan, sink.url);
    const run = async () => (await call(url, "--protocol", "twilio", "--turns", "56", "--calls", "3")).file;
    const [baseline, same] = [await run(), await run()];
    plan.llm.delayMs += REGRESSION_MS;
    const slower = await run();

    const [passed, failed] = [
      await turnscope("check", same, "--baseline", baseline),
      await turnscope("check", slower, "--baseline", baseline),
    ];
    console.log(passed.stdout, failed.stdout);
    expect([passed.status, failed.status]).toEqual([0, 1]);
  },
);
