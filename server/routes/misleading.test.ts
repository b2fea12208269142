// Traffic whose trouble is easily made to look like health, or the other way round.
import { afterAll, beforeAll, expect, it } from "vitest";
import { comparisonSentences } from "../../lib/analysis/comparison-wording";
import { whySentences } from "../../lib/analysis/why-wording";
import { providerCosts } from "../../lib/cost/cost";
import { storyOf } from "../../lib/detail/story";
import { encodeJson } from "../../lib/otlp/encode";
import { bargeInVerdict } from "../../lib/turn-taking/wording";
import { cleanUp, scratchFile, scratchFolder, serve } from "../../testing/command";
import { ORIGIN_MS, request, span, turn } from "../../testing/kit-spans";

const CONFIG = `
services: { phone: { budget: telephony } }
prices: { models: [{ model: free, perAudioSecond: 0 }, { model: voice, perMillionCharacters: 1000 }] }`;
const NOW = Date.now() - ORIGIN_MS - 120_000;

const answered = (end, ms, ...parts) => turn({ speech: [end - 500, end], audio: [end + ms, end + ms + 900] }, ...parts);
const silent = (end) =>
  turn({ speech: [end - 500, end], end: end + 1700 }, request("llm", end, end + 1700, { "voice.cancelled": true }));
const atClient = (end) =>
  span("voice.playback", end, end, { attributes: { "voice.client.wait_ms": 640, "voice.client.buffer_ms": 40 } });

let callCount = 0;
const call = (service, spans, version = "1") => {
  const traceId = (++callCount).toString(16).padStart(32, "0");
  return spans.map((one) => ({ ...one, traceId, resource: { "service.name": service, "service.version": version } }));
};
const calls = (count, make) => Array.from({ length: count }, (_, n) => make(NOW + n * 1000, n)).flat();
const used = (stage, model, provider, usage) =>
  request(stage, NOW, NOW + 100, { "gen_ai.request.model": model, "gen_ai.provider.name": provider, ...usage });

let server;
beforeAll(async () => {
  server = await serve(scratchFolder(), "--config", scratchFile("turnscope.yaml", CONFIG));
  const ended = (at) =>
    span("voice.conversation", at, at + 5000, { attributes: { "voice.score.x": Number.MAX_VALUE } });
  const spoken = (attributes, ...parts) =>
    turn({ speech: [NOW - 500, NOW], audio: [NOW + 400, NOW + 7000], attributes }, ...parts);
  const spans = [
    ...calls(30, (at, n) => call("hung", n < 3 ? answered(at, 400) : silent(at))),
    ...calls(30, (at, n) => [...call("phone", answered(at, 1000 + n)), ...call("web", answered(at, 400 + n))]),
    ...calls(60, (at, n) => call("mixed", answered(at, 400 + (n % 7), ...(n % 2 ? [atClient(at)] : [])), `v${n % 2}`)),
    ...calls(60, (at, n) => [
      ...call("release", answered(at, 700 + n), "old"),
      ...call("release", n % 5 < 2 ? silent(at) : answered(at, 500 + n), "new"),
    ]),
    ...calls(2, (at) => call("scored", [...answered(at, 400), ended(at)])),
    ...call("stubborn", spoken({ "voice.tag.note": "x;=1+1" }, span("voice.overlap", NOW + 1000, NOW + 4000))),
    ...call(
      "filler",
      spoken(
        {},
        request("tts", NOW + 200, NOW + 400),
        request("tool", NOW + 300, NOW + 6000, { "gen_ai.tool.name": "crm" }),
        request("tts", NOW + 6000, NOW + 6200),
      ),
    ),
    ...call(
      "unpriced",
      spoken({}, used("asr", "free", "a", { "voice.usage.audio_seconds": 1 }), used("llm", "dear", "a")),
    ),
    ...call(
      "billed",
      spoken(
        {},
        used("llm", "dear", "a"),
        used("tts", "voice", "a", { "voice.usage.characters": 20 }),
        used("tts", "voice", "b", { "voice.usage.characters": 50 }),
      ),
    ),
    ...call(
      "cut",
      spoken({ "voice.output.generated_ms": 6600 }, used("llm", "dear", "a", { "gen_ai.usage.output_tokens": 9 })),
    ),
    ...call(
      "cut",
      spoken(
        { "voice.output.generated_ms": 9000, "voice.output.heard_ms": 3000, "voice.output.unheard_ms": 6000 },
        used("llm", "dear", "a"),
      ),
    ),
  ];
  await server.post(encodeJson(spans));
  await server.built();
});
afterAll(cleanUp);

it("sees an outage in which every caller gives up before the turn counts as unanswered, and lists its turns", async () => {
  expect(await server.get("overview/now?service=hung")).toMatchObject({
    sentence: expect.stringContaining("no answer to 27 of 30"),
  });
  const counts = ["noAudio=true", "minWaitMs=501", "maxWaitMs=501"].map((filter) =>
    server.allTurns(`service=hung&${filter}`),
  );
  expect((await Promise.all(counts)).map(({ length }) => length)).toEqual([27, 27, 3]);
});

it("holds each turn to its own service's budget when it asks why", async () => {
  expect(await server.get("why-slow?service=phone&service=web")).toMatchObject({ conclusion: "nothing_selected" });
});

it("does not blame a version for being the only one that is measured at the client", async () => {
  const why = await server.get("why-slow?service=mixed");
  expect(why.findings.filter(({ isCause }) => isCause)).toEqual([]);
  expect(whySentences(why).join(" ")).toContain("“Version: v1” are measured at the client");
});

it("calls a release worse that is quicker only because it drops turns", async () => {
  const comparison = await server.get(
    "comparison?service=release&compareBy=version&baselineValue=old&candidateValue=new",
  );
  expect(comparison.rows.find(({ metric }) => metric === "noAudio")).toMatchObject({
    candidate: { value: 0.4 },
    verdict: "worse",
  });
  expect(comparisonSentences(comparison, "old", "new")[0]).toMatch(
    /^new is worse than old.*no answer, though .* quicker/,
  );
});

it("says so when the agent never stops for the user", async () => {
  const { rates, reactions } = await server.get("barge-ins?service=stubborn");
  expect(bargeInVerdict(rates, reactions)).toContain("kept talking over the user in 1 answer");
});

it("does not let a filler hide the real answer in a turn's sentence", async () => {
  const [{ id }] = await server.allTurns("service=filler");
  expect(storyOf(await server.get(`turns/${id}`))).toContain("the real answer took 6,200 ms, after crm");
});

it("shows neither unpriced traffic nor unreported waste as 0, and adds up each provider's own requests", async () => {
  expect((await server.get("cost?service=unpriced")).cost).toMatchObject({ total: null, perTurn: null });
  expect((await server.get("cost/unheard?service=cut")).waste).toMatchObject({ audioMs: 6000, tokens: null });
  expect(providerCosts((await server.get("cost?service=billed")).models)).toMatchObject([
    { provider: "b", cost: { total: expect.closeTo(0.05, 9), isLowerBound: false } },
    { provider: "a", cost: { total: expect.closeTo(0.02, 9), isLowerBound: true } },
  ]);
});

it("leaves out a sentinel score, and a formula that a semicolon would set free", async () => {
  expect((await server.get("turn-taking/tiers?service=scored")).tiers).toMatchObject([{ calls: 2, scores: [] }]);
  expect(await (await fetch(`${server.url}/api/v1/turns.csv?service=stubborn`)).text()).toContain(`"x;'=1+1"`);
});
