import { afterAll, beforeAll, expect, it } from "vitest";
import { parseSettings } from "../../../cli/config/config";
import { sum } from "../../../lib/base/collections";
import { formatMoney, linesToAdd } from "../../../lib/cost/wording";
import { DEFAULT_SETTINGS, settingsSchema } from "../../../lib/settings";
import { cleanUp, scratchFolder } from "../../../testing/command";
import { spansOf, turnsFrom } from "../../../testing/fixtures";
import { request, turn } from "../../../testing/kit-spans";
import { PRICED_CALLS, PRICES } from "../../../testing/priced-calls";
import { newBuilder, store } from "../../../testing/storage";
import { openDatabase } from "../../clickhouse/database";
import { costGroups, costOf, costSeries, dearestTurns, modelCosts } from "./figures";
import { unheardOf } from "./unheard";

const settings = settingsSchema.parse({ prices: PRICES });
const only = (name, ...values) => ({ dimensions: [[name, values]] as [string, string[]][] });
const [SHOP, KIOSK, BOTH] = [only("service", "shop"), only("service", "kiosk"), only("service", "shop", "kiosk")];
const near = (amount) => expect.closeTo(amount, 9);

const neverPlayed = turn(
  { attributes: { "voice.output.heard_ms": 0, "voice.output.unheard_tokens": 20 } },
  request("llm", 0, 100, {
    "gen_ai.request.model": "brain",
    "gen_ai.usage.input_tokens": 80,
    "gen_ai.usage.output_tokens": 20,
  }),
);
const captures = ["pipecat/A", "pipecat/edge", "pipecat/openai-realtime", "livekit/A", "livekit/D"].flatMap(spansOf);

let db;
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
  await store(db, [...PRICED_CALLS, ...neverPlayed, ...captures]);
  await newBuilder(db).catchUp();
});
afterAll(async () => {
  await db.close();
  await cleanUp();
});

it("gives the unit costs worked out by hand, at the provider's own price", async () => {
  expect(await costOf(db.read, settings, SHOP)).toMatchObject({
    ...{ turns: 3, pricedTurns: 3, cleanTurns: 2, callMinutes: 0.5 },
    cost: {
      total: near(0.06),
      perTurn: near(0.02),
      perCallMinute: near(0.12),
      perCleanTurn: near(0.03),
      isLowerBound: false,
    },
    stages: { asr: { total: near(0.006) }, llm: { total: near(0.024) }, tts: { total: near(0.03) } },
  });
  const cleanOnly = await costOf(db.read, settings, { ...SHOP, outcomes: ["clean"] });
  expect(cleanOnly.cost.perCallMinute).toEqual(near(0.12));
});

it("never takes an unpriced model, or usage that was not reported, for free", async () => {
  const figures = await costOf(db.read, settings, KIOSK);
  expect(figures).toMatchObject({
    pricedTurns: 1,
    cost: { total: near(0.037), isLowerBound: true },
    stages: { llm: { isLowerBound: true }, tts: { isLowerBound: false } },
  });
  const models = (await modelCosts(db.read, settings, KIOSK, figures)).filter(({ stage }) => stage === "llm");
  expect(models).toMatchObject([
    { model: "brain", price: { provider: "acme" }, cost: { total: null }, usage: { inputTokens: { total: null } } },
    { model: "new-brain", price: null, cost: { total: null }, usage: { inputTokens: { total: 1000, requests: 1 } } },
    { model: "own-brain", gpuHours: near(0.1 / 3600), cost: { total: near(0.001), isLowerBound: false } },
  ]);
  expect(await dearestTurns(db.read, settings.prices, KIOSK, 2)).toMatchObject([
    { cost: near(0.013), isLowerBound: false },
    { cost: near(0.012), isLowerBound: true },
  ]);
});

it("scales totals by the sample rate, but not unit costs", async () => {
  const sampled = { ...settings, services: { shop: { sampleRate: 0.1 } } };
  expect(await costGroups(db.read, sampled, BOTH, "service", 5)).toMatchObject([
    { value: "shop", isScaled: true, cost: { total: near(0.6), perTurn: near(0.02) } },
    { value: "kiosk", isScaled: false, cost: { total: near(0.037) } },
  ]);
  expect((await unheardOf(db.read, sampled, SHOP)).waste.audioMs).toBe(20_000);
});

it("agrees with a plain recomputation from Pipecat's and LiveKit's turns, in total, by model and over time", async () => {
  const tokenPrices = { perMillionInputTokens: 3, perMillionOutputTokens: 7 };
  const audioPrices = { ...tokenPrices, perMillionAudioInputTokens: 30, perMillionAudioOutputTokens: 70 };
  const models = [
    { model: "scripted-llm-1", ...tokenPrices },
    { model: "scripted-realtime-1", ...audioPrices },
    { model: "scripted-s2s-1", ...audioPrices },
    { model: "scripted-tts-1", perMillionCharacters: 11 },
    { model: "scripted-stt-1", perAudioSecond: 0.0001 },
  ];
  const lineCost = (line) =>
    (3 * (line.inputTokens - line.audioInputTokens) + 30 * line.audioInputTokens) / 1e6 +
    (7 * (line.outputTokens - line.audioOutputTokens) + 70 * line.audioOutputTokens) / 1e6 +
    (11 * line.characters) / 1e6 +
    (line.stage === "asr" ? (0.0001 * line.audioMs) / 1000 : 0);
  const costOfTurns = (some) => sum(some.flatMap(({ usage }) => usage.map(lineCost)));
  const turns = turnsFrom(captures);
  const judged = turns.filter((one) => one.outcome || one.initiator === "agent" || one.answered === false);
  const [priced, filter] = [settingsSchema.parse({ prices: { models } }), only("source", "pipecat", "livekit")];

  const figures = await costOf(db.read, priced, filter);
  expect(judged.length).toBeLessThan(turns.length);
  expect(figures.cost).toEqual({
    total: near(costOfTurns(turns)),
    perTurn: near(costOfTurns(turns) / turns.length),
    perCallMinute: near((60_000 * costOfTurns(turns)) / sum(turns.map(({ callMs }) => callMs))),
    perCleanTurn: near(costOfTurns(judged) / turns.filter(({ outcome }) => outcome === "clean").length),
    isLowerBound: true,
  });
  for (const parts of [
    await modelCosts(db.read, priced, filter, figures),
    await costSeries(db.read, priced, filter, 30_000),
  ])
    expect(sum(parts.map(({ cost }) => cost.total ?? 0))).toEqual(near(costOfTurns(turns)));
});

it("estimates unheard speech from the audio, and counts the prompt only of an answer that never began", async () => {
  const filter = only("service", "shop", "support");
  expect(await unheardOf(db.read, settings, filter)).toMatchObject({
    ...{ answers: 4, reportingAnswers: 4, generatedMs: 24_000, countedTokens: 20, longest: [{ unheardMs: 2000 }] },
    waste: { answers: 2, audioMs: 2000, tokens: 32.5, characters: 25, cost: near(0.013125), isLowerBound: false },
    causes: [
      { cause: "barge_in", tokens: 12.5, cost: near(0.25 * 0.0125) },
      { cause: "never_played", tokens: 20, audioMs: null, cost: near(0.01) },
    ],
  });
  expect((await unheardOf(db.read, DEFAULT_SETTINGS, filter)).waste).toMatchObject({ cost: null, audioMs: 2000 });
  expect(await unheardOf(db.read, settings, only("source", "pipecat", "livekit"))).toMatchObject({
    reportingAnswers: 0,
    waste: { audioMs: null, tokens: null, characters: null, cost: null },
  });
});

it("copes with a long price list", async () => {
  const others = Array.from({ length: 200 }, (_, at) => ({
    ...PRICES.models[2],
    model: `a-rather-long-model-name-${at}`,
  }));
  const long = settingsSchema.parse({ prices: { models: [...others, ...PRICES.models] } });
  expect((await costOf(db.read, long, SHOP)).cost.total).toEqual(near(0.06));
  expect((await unheardOf(db.read, long, SHOP)).waste.cost).toEqual(near(0.003125));
});

it("offers lines that load once their prices are filled in, and not before", async () => {
  const figures = await costOf(db.read, DEFAULT_SETTINGS, SHOP);
  expect(figures.cost.total).toBeNull();
  const lines = linesToAdd(await modelCosts(db.read, DEFAULT_SETTINGS, SHOP, figures), false);
  expect(() => parseSettings(lines, "turnscope.yaml", {})).toThrow();
  const filled = parseSettings(lines.replaceAll("PRICE", "1"), "turnscope.yaml", {});
  expect((await costOf(db.read, filled, SHOP)).pricedTurns).toBe(3);
});

it.each([
  [[{ model: "m" }], "at least one"],
  [[{ model: "m", perMillionInputTokens: 1 }], "give both"],
  [[{ model: "m", perAudioSecond: 1, requestsPerGpu: 2 }], "give perGpuHour"],
  [[PRICES.models[0], PRICES.models[0]], "once"],
])("refuses the price list %j", (models, reason) => {
  expect(settingsSchema.safeParse({ prices: { models } }).error.message).toContain(reason);
});

it("rounds no amount to 0", () => {
  expect([0.000000123456, 0.02, 12.345, 1234.5, 0].map((amount) => formatMoney(amount, "USD"))).toEqual([
    "$0.000000123",
    "$0.0200",
    "$12.35",
    "$1,235",
    "$0",
  ]);
});
