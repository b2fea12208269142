import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { once } from "node:events";
import { join } from "node:path";
import { afterAll, describe, it } from "vitest";
import { cleanUp, reportOf, scratchFile, scratchFolder, turnscope } from "../../testing/command";
import { startMockAgent } from "../../testing/mock-agent";

const SECRET = "hunter2";

afterAll(cleanUp);

const usersTurns = (turns) => turns.filter(({ initiator }) => initiator === "user");

// Calls take real time and little else.
describe.concurrent("turnscope call", () => {
  it("ramps up, counts a dropped call, and feeds check from its JSON and its recordings", async ({
    expect,
    onTestFinished,
  }) => {
    const agent = await startMockAgent({ drops: (call) => call === 2 });
    onTestFinished(agent.close);
    const folder = join(scratchFolder(), "new");
    const { status, stdout, stderr } = await turnscope(
      ...["call", `${agent.url}?key=${SECRET}`, "--protocol", "twilio", "--turns", "3", "--calls", "3", "--ramp", "1s"],
      ...["--header", `Authorization: Bearer ${SECRET}`, "--parameter", "id={callId}", "--record", folder, "--json"],
    );
    expect(status, stderr).toBe(0);
    expect(stderr).toContain("1 of 3 calls failed");
    expect(agent.mostAtOnce()).toBe(3);
    const [{ request, opening }] = agent.calls;
    expect([request.url, request.headers.authorization]).toEqual([`/ws?key=${SECRET}`, `Bearer ${SECRET}`]);
    expect(opening.customParameters).toEqual({ id: expect.stringMatching(/^CA[\da-f]{32}$/) });
    const kept = readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"));
    expect([stdout, stderr, ...kept].join()).not.toContain(SECRET);

    const { summary, turns } = JSON.parse(stdout);
    expect(summary.coverage).toMatchObject({ measured: 2, noAudio: 1 });
    expect(summary.latencyMs.p50).toBeGreaterThan(350);
    expect(turns.every(({ dimensions }) => dimensions.testCall === "true")).toBe(true);
    const [ofFolder, ...checks] = await Promise.all([
      reportOf(folder),
      ...[scratchFile("run.json", stdout), folder].map((path) => turnscope("check", path, "--p99", "100", "--json")),
    ]);
    expect(ofFolder.summary).toMatchObject({ latencyMs: summary.latencyMs, coverage: summary.coverage });
    for (const check of checks)
      expect(usersTurns(JSON.parse(check.stdout).turns)).toHaveLength(usersTurns(turns).length);
  });

  it("plays a script over Pipecat's protocol to an agent that does not greet", async ({ expect, onTestFinished }) => {
    const agent = await startMockAgent({ protocol: "pipecat", greeting: [], answer: ["help", "repeat"] });
    onTestFinished(agent.close);
    const script = scratchFile(
      "script.yaml",
      `greeting: 500ms
steps:
  - say: "builtin:price"
  - { say: "builtin:okay", backchannelAfter: 400ms }
  - { say: "builtin:hours", bargeInAfter: 600ms }`,
    );
    const { stdout } = await turnscope(
      "call",
      agent.url,
      "--protocol",
      "pipecat",
      "--script",
      script,
      "--parameter",
      "a=b c",
      "--json",
    );
    expect(agent.calls).toMatchObject([
      { request: { url: "/ws?a=b+c" }, opening: { label: "rtvi-ai", type: "client-ready" }, frameSamples: 320 },
    ]);
    const { turns } = JSON.parse(stdout);
    expect(turns).toMatchObject([
      { initiator: "user", answered: true, overlaps: [{ kind: "backchannel" }, { kind: "barge_in" }] },
      { initiator: "user", answered: true, overlaps: [] },
    ]);
  });

  it("says what is wrong, and never a secret", async ({ expect }) => {
    const server = createServer((_request, reply) => reply.writeHead(403).end());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const address = `//user:${SECRET}@127.0.0.1:${server.address().port}/${SECRET}`;
    const refusal = async (url, ...more) => {
      const { status, stdout, stderr } = await turnscope("call", url, "--protocol", "twilio", ...more);
      expect([status, stdout, stderr.includes(SECRET)]).toEqual([2, "", false]);
      return stderr;
    };
    expect(await refusal(`ws:${address}`)).toContain("HTTP status 403");
    expect(await refusal(`http:${address}`)).toContain("use a ws or wss address");
    expect(await refusal(`ws:${address}`, "--header", `Bearer ${SECRET}`)).toContain('"Name: value"');
    await new Promise((resolve) => server.close(resolve));
    expect(await refusal(`ws:${address}`, "--calls", "2")).toContain("ECONNREFUSED");
  });
});
