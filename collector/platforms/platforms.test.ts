import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { TOKEN, TOKENS } from "../../testing/access";
import { cleanUp, scratchFile, scratchFolder, serve, turnscope } from "../../testing/command";
import { fixture } from "../../testing/fixtures";
import {
  CALLER,
  elevenLabsCall,
  postWebhook,
  retellCall,
  SECRET,
  startPlatformApi,
  vapiCall,
  vapiEvent,
  WEBHOOKS,
} from "../../testing/platforms";
import { trueLatencies, truthOf } from "../../testing/recordings";
import { within } from "../../testing/truth";

const TYPES = Object.keys(WEBHOOKS);
const MINUTE = 60_000;
const configOf = (settings) => scratchFile("turnscope.json", JSON.stringify(settings));
const ago = (minutes) => Math.floor(Date.now() / 1000) * 1000 - minutes * MINUTE;

let server, api;
const RECORDED = "livekit/recorded-l-basic";
const latenciesOf = async (query) =>
  (await server.allTurns(query))
    .filter(({ initiator }) => initiator === "user")
    .sort((a, b) => a.at.localeCompare(b.at))
    .map(({ latencyMs }) => latencyMs);

beforeAll(async () => {
  const waiting = [
    vapiCall("lost", ago(30), [700]),
    { ...vapiCall("live", ago(2), [1]), status: "in-progress", endedAt: null },
  ];
  api = await startPlatformApi({ vapi: waiting }, ({ pathname }, response) => {
    if (pathname === "/audio") return response.end(readFileSync(fixture(RECORDED, "audio.ogg")));
    const host = { "/call/heard/stereo-recording": "127.0.0.1", "/call/elsewhere/stereo-recording": "localhost" }[
      pathname
    ];
    return host && response.writeHead(302, { location: `${api.url.replace("127.0.0.1", host)}/audio` }).end();
  });
  const platforms = TYPES.map((type) => ({ name: `${type}-line`, type, secret: SECRET }));
  Object.assign(platforms[0], { apiKey: "the-key", url: api.url, recordingHosts: ["127.0.0.1"] });
  server = await serve(scratchFolder(), "--config", configOf({ platforms }));
});
afterAll(cleanUp);

describe.each(TYPES)("a webhook of %s", (type) => {
  const { event, ignored, headers } = WEBHOOKS[type];

  it("is taken once, however often it comes, and is found by the caller's number", async () => {
    const report = event(`${type}-call`, ago(10), [900, 1400]);
    for (const body of [report, ignored, report, { something: "new" }])
      expect((await postWebhook(server.url, type, body)).status).toBe(200);
    await server.built();
    expect(await latenciesOf(`conversationId=${type}-call&service=${type}-line`)).toEqual([900, 1400]);
    const { conversations } = await server.get(`conversations?search=${encodeURIComponent(CALLER)}`);
    expect(conversations.map(({ id }) => id)).toContain(`${type}-call`);
  });

  it("is refused with no signature, a wrong one, another body's or a stale one", async () => {
    const report = event("forged", ago(10), [900]);
    const body = JSON.stringify(report, null, 3);
    const proofs = [
      {},
      await headers(body, "another-secret"),
      await headers(`${body} `),
      await headers(body, SECRET, ago(31)),
    ];
    for (const proof of proofs) expect((await postWebhook(server.url, type, report, proof)).status).toBe(401);
    await server.built();
    expect(await latenciesOf("conversationId=forged")).toEqual([]);
  });
});

it("takes Vapi's secret in either header, on a server with tokens and under any host name", async () => {
  const settings = { tokens: TOKENS, platforms: [{ name: "vapi-line", type: "vapi", secret: SECRET }] };
  const { url } = await serve(scratchFolder(), "--config", configOf(settings));
  const statusWith = async (proof) =>
    (await postWebhook(url, "vapi", WEBHOOKS.vapi.ignored, { origin: "https://elsewhere.example", ...proof })).status;
  const proofs = [
    { "x-vapi-secret": SECRET },
    { authorization: `Bearer ${SECRET}` },
    { authorization: `Bearer ${TOKEN.admin}` },
    { "x-vapi-secret": "" },
  ];
  expect(await Promise.all(proofs.map(statusWith))).toEqual([200, 200, 401, 401]);
  expect((await postWebhook(url, "retell", {})).status).toBe(404);
});

it("counts Retell's stage values under Providers, and its price under Cost", async () => {
  const { providers } = await server.get("providers?service=retell-line");
  const llm = providers.find(({ stage }) => stage === "llm");
  expect(llm).toMatchObject({
    provider: "retell",
    model: "gpt_4_1",
    reportsErrors: false,
    ownMs: { count: 3, p50: 600, p99: 900 },
  });
  expect(llm.points.flatMap(({ ownMs }) => ownMs.p50 ?? [])).toEqual([600]);
  expect((await server.get("cost?service=retell-line")).billed).toEqual([
    { service: "retell-line", calls: 1, usd: 0.238 },
  ]);
});

it("counts a Vapi caller who gave up as a hang-up", async () => {
  const call = vapiCall("gave-up", ago(10), [900, 900]);
  for (const list of [call.artifact.messages, call.artifact.performanceMetrics.turnLatencies]) list.pop();
  await postWebhook(server.url, "vapi", vapiEvent(call));
  await server.built();
  const { tiers } = await server.get("turn-taking/tiers?conversationId=gave-up");
  expect(tiers.filter(({ calls }) => calls > 0)).toMatchObject([{ hangUps: 1, endingsKnown: 1 }]);
});

it("fetches a call whose webhook was lost, and none that is still going on", async () => {
  await expect.poll(() => latenciesOf("conversationId=lost")).toEqual([700]);
  expect(await latenciesOf("conversationId=live")).toEqual([]);
});

it("does not take a busy line's late reports for data that has stopped", async () => {
  for (let call = 0; call < 40; call++)
    await postWebhook(server.url, "elevenlabs", WEBHOOKS.elevenlabs.event(`busy-${call}`, ago(6 + call / 10), [500]));
  await server.built();
  expect((await server.get("overview/now?service=elevenlabs-line")).findings).toEqual([]);
});

it("measures a recording from an allowed host, and sends it no key", async () => {
  const { recordingStart, utterances } = truthOf(RECORDED);
  const startMs = ago(20);
  const reportOf = (id) => {
    const call = vapiCall(
      id,
      startMs,
      trueLatencies(RECORDED).map((ms) => ms - 500),
    );
    const at = (ms, place) => startMs + ms - recordingStart + [700, -400, 900][place % 3];
    call.artifact.messages = utterances.flatMap(({ start, end, heardAfterMs: [ms] }, place) => [
      { role: "user", time: at(start, place), endTime: at(end, place) },
      { role: "bot", time: at(end + ms, place), endTime: at(end + ms + 1900, place) },
    ]);
    call.artifact.stereoRecordingUrl = "https://storage.invalid/private.wav";
    return vapiEvent(call);
  };
  for (const id of ["elsewhere", "heard"]) await postWebhook(server.url, "vapi", reportOf(id));
  await expect
    .poll(() => latenciesOf("conversationId=heard"))
    .toEqual(trueLatencies(RECORDED).map((ms) => within(50, ms)));
  const { turns } = await server.get("conversation?conversationId=heard");
  expect(turns.at(-1)).toMatchObject({
    turn: {
      latencyBasis: "recording",
      outcome: "dead_air",
      stagesMs: { tts: 200, other: within(50, 520) },
      billedUsd: 0.25,
    },
    waterfall: { isApproximate: false },
  });
  expect(api.asked.filter(({ path }) => path === "/audio")).toEqual([{ path: "/audio", key: undefined }]);
  expect(await latenciesOf("conversationId=elsewhere")).toEqual(trueLatencies(RECORDED).map((ms) => ms - 500));
  expect(JSON.stringify((await server.get("status")).problems)).toContain("which recordingHosts does not list");
});

describe("import --platform", () => {
  process.env.XDG_CACHE_HOME = scratchFolder();
  const run = (name, type, url, apiKey = "the-key") =>
    turnscope(
      "import",
      "--platform",
      name,
      "--last",
      "7d",
      "--url",
      server.url,
      "--config",
      configOf({ platforms: [{ name, type, apiKey, url }] }),
    );
  // The last is too old.
  const callsOf = (callOf, name) =>
    [100, 200, 200, 300, 400, 20_000].map((minutes, place) => callOf(`${name}-${place}`, ago(minutes), [1000 + place]));

  it.each([
    ["vapi", vapiCall],
    ["retell", retellCall],
    ["elevenlabs", elevenLabsCall],
  ])("pages through %s, and waits when it is asked to", async (type, callOf) => {
    const times = [];
    const { url } = await startPlatformApi({ [type]: callsOf(callOf, `past-${type}`) }, (_, response) => {
      return times.push(performance.now()) === 2 && response.writeHead(429, { "retry-after": "0.3" }).end();
    });
    expect((await run(`past-${type}`, type, url)).stdout).toContain("Imported 5 calls");
    expect(times[2] - times[1]).toBeGreaterThan(290);
    await server.built();
    expect((await latenciesOf(`service=past-${type}`)).sort()).toEqual([1000, 1001, 1002, 1003, 1004]);
  });

  it("resumes where it was stopped", async () => {
    let isBroken = true;
    const { url, asked } = await startPlatformApi(
      { retell: callsOf(retellCall, "resumed") },
      ({ pathname }, response) => {
        return isBroken && pathname.endsWith("resumed-3") && response.writeHead(403).end();
      },
    );
    expect(await run("resumed", "retell", url)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("again to resume"),
    });
    [isBroken, asked.length] = [false, 0];
    expect((await run("resumed", "retell", url)).status).toBe(0);
    expect(asked.map(({ path }) => path)).not.toContain("/v2/get-call/resumed-0");
    await server.built();
    expect((await latenciesOf("service=resumed")).sort()).toEqual([1000, 1001, 1002, 1003, 1004]);
  });

  it("names a wrong key without repeating it", async () => {
    const { status, stderr } = await run("wrong", "vapi", api.url, "not-the-key");
    expect([status, stderr]).toEqual([2, expect.stringMatching(/^(?!.*not-the-key).*401.*Check the apiKey/)]);
  });
});
