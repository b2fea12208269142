import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { encodeJson } from "../lib/otlp/encode";
import { cleanUp, scratchFile, scratchFolder, serve, turnscope } from "../testing/command";
import { ORIGIN_MS, request, turn } from "../testing/kit-spans";
import { startMockAgent } from "../testing/mock-agent";

afterAll(cleanUp);

it("pages for a dead line and a slow one, joins the agent's spans, and counts none of it as traffic", async () => {
  const pages = [];
  const pager = createServer(async (incoming, reply) => {
    pages.push(await text(incoming));
    reply.end();
  });
  await once(pager.listen(0, "127.0.0.1"), "listening");
  const sendSpans = (callId, [start, end], audioAt) => {
    const [speech, at] = [[start - ORIGIN_MS, end - ORIGIN_MS], audioAt - ORIGIN_MS];
    const attributes = { "gen_ai.conversation.id": callId };
    const spans = turn({ speech, audio: [at, at + 400], attributes }, request("llm", speech[1], at));
    server.post(encodeJson(spans.map((span) => ({ ...span, traceId: callId.slice(2) })))).catch(() => undefined);
  };
  const quick = { greeting: [], answer: ["okay"] };
  const slow = await startMockAgent({ ...quick, delayMs: 700, onAnswer: sendSpans });
  const [untraced, dead] = [await startMockAgent(quick), await startMockAgent(quick)];
  onTestFinished(() => Promise.all([slow.close(), untraced.close(), pager.close()]));

  const script = scratchFile("script.yaml", '{ greeting: 500ms, steps: [say: "builtin:price", say: "builtin:more"] }');
  const slo = (service) =>
    `{ name: ${service}-line, indicator: { type: latency, thresholdMs: 500 }, objective: 0.99, filter: { testCall: "true", service: ${service} }, channels: [oncall] }`;
  const configuration = scratchFile(
    "turnscope.yaml",
    `probes:
  - { name: dead, url: "${dead.url}", protocol: twilio, every: 1s }
  - { name: slow, url: "${slow.url}", protocol: twilio, every: 1s, script: "${script}", waitForSpans: 1s }
channels: [{ name: oncall, type: webhook, url: "http://127.0.0.1:${pager.address().port}" }]
slos:
  - ${slo("dead")}
  - ${slo("support")}
  - { name: customers, indicator: { type: latency, thresholdMs: 500 }, objective: 0.99, channels: [oncall] }
alerting: { interval: 500ms, minTurns: 2 }`,
  );
  const server = await serve(scratchFolder(), "--config", configuration);
  await dead.close();
  const { stderr } = await turnscope(
    ...["call", untraced.url, "--protocol", "twilio", "--script", script, "--turns", "1"],
    ...["--url", server.url, "--wait-for-spans", "0s"],
  );
  expect(stderr).toContain(`Sent 1 call to ${server.url}, not joined`);

  await expect
    .poll(() => pages.map((page) => /(dead|support)-line/.exec(page)?.[1]).sort())
    .toEqual(["dead", "support"]);
  expect((await server.get("alerts")).alerts.map(({ slo, severity }) => [slo, severity]).sort()).toEqual([
    ["customers", null],
    ["dead-line", "page"],
    ["support-line", "page"],
  ]);
  const turnsOf = async (service) =>
    (await server.allTurns(`testCall=true&service=${service}&sort=oldest`)).slice(0, 2);
  const joined = { latencyBasis: "recording", stagesMs: { llm: expect.toSatisfy((ms) => ms > 0) } };
  await expect.poll(() => turnsOf("support")).toMatchObject([joined, joined]);
  expect(await turnsOf("test-calls")).toMatchObject([{ source: "recording", answered: true }]);
  expect(await server.allTurns()).toEqual([]);
  expect(await (await fetch(`${server.url}/metrics`)).text()).not.toMatch(/^turnscope_turns_total.* [1-9]/m);

  await expect.poll(() => slow.calls.length).toBeGreaterThan(1);
  expect(await server.stop()).toBe(0);
  expect(slow.mostAtOnce()).toBe(1);
});
