import { describe, expect, it } from "vitest";
import { readUtterance } from "../../caller/utterance";
import { fixture } from "../../testing/fixtures";
import { add, audioOf, hiss, slice, tone, trueLatencies, truthOf, turnsHeard } from "../../testing/recordings";
import { within } from "../../testing/truth";
import { findAgentChannel } from "./agent-channel";
import { listen } from "./listen";

const CALL = "livekit/recorded-l-basic";
const clean = await audioOf(CALL);
const usersTurns = async (stereo) => (await turnsHeard(stereo)).filter(({ initiator }) => initiator === "user");
const latenciesIn = async (stereo) => (await usersTurns(stereo)).map(({ latencyMs }) => latencyMs);
const truly = (name) => trueLatencies(name).map((ms) => ms && within(50, ms));

describe.each([CALL, "livekit/recorded-l-fail", "pipecat/recorded-a-tools"])("%s", (name) => {
  it("has each latency, and the agent on whichever side it is", async () => {
    const [left, right] = await audioOf(name);
    expect(await latenciesIn([left, right])).toEqual(truly(name));
    expect(findAgentChannel(await listen([left, right]))).toBe("right");
    expect(findAgentChannel(await listen([right, left]))).toBe("left");
  });
});

it("has the wait for the real answer, and for none", async () => {
  const [behindFiller] = await usersTurns(await audioOf("pipecat/recorded-a-tools"));
  expect(behindFiller).toMatchObject({ answerMs: within(50, 6168), outcome: "dead_air" });
  const [, unanswered, next] = truthOf("livekit/recorded-l-fail").utterances;
  expect((await usersTurns(await audioOf("livekit/recorded-l-fail")))[1]).toMatchObject({
    outcome: "unanswered",
    waitMs: within(50, next.start - unanswered.end),
  });
});

// The second utterance ends at 11,421 ms, and is answered at 14,479 ms.
const CHORDS = [
  [262, 330, 392],
  [294, 370, 440],
  [330, 415, 494],
  [349, 440, 523],
];
it.each([
  ["hiss", (tracks) => tracks.forEach((track, side) => add(track, hiss(track.length, 250, side + 1), 0))],
  ["mains hum", (tracks) => tracks.forEach((track) => add(track, tone(track.length / 8, 50, 150), 0, 0.2))],
  ["bleed", ([caller, agent]) => [add(caller, clean[1], 5, 0.12), add(agent, clean[0], 5, 0.12)]],
  ["a line's echo", ([caller]) => add(caller, clean[1], 240, 0.15)],
  [
    "a key and a beep",
    ([caller, agent]) => [add(caller, tone(120, 770, 1336), 11_900), add(agent, tone(400, 1400), 12_500)],
  ],
  ["ringing", ([, agent]) => add(agent, tone(2000, 440, 480), 11_800)],
  [
    "hold music",
    ([, agent]) => CHORDS.forEach((chord, place) => add(agent, tone(550, ...chord), 11_700 + 550 * place)),
  ],
  ["a rush of noise", ([caller]) => add(caller, hiss(8 * 300, 6000, 1), 12_300)],
  ["a quiet caller", ([caller]) => add(caller, clean[0], 0, -0.93)],
])("is not misled by %s", async (_, spoil) => {
  const tracks = clean.map((track) => track.slice());
  spoil(tracks);
  expect(await latenciesIn(tracks)).toEqual(truly(CALL));
});

it("counts the dropouts and clicks of each answer", async () => {
  const [caller, agent] = clean.map((track) => track.slice());
  const loudestFrom = (ms) =>
    ms +
    Math.round(
      slice(agent, ms, ms + 400).findIndex((sample, at, all) => at > 240 && sample === Math.max(...all.subarray(240))) /
        8,
    );
  for (const ms of [6750, 7500].map(loudestFrom)) {
    agent.copyWithin(8 * (ms + 40), 8 * ms, 8 * 9000);
    agent.fill(0, 8 * ms, 8 * (ms + 40));
  }
  agent[8 * 15_000] = 32_000;
  expect((await usersTurns([caller, agent])).map(({ dropouts, clicks }) => [dropouts, clicks])).toEqual([
    [2, 0],
    [0, 1],
    [0, 0],
    [0, 0],
    [0, 0],
    [0, 0],
  ]);
});

describe("an overlap", () => {
  const [question, answer] = [slice(clean[0], 3180, 5061), slice(clean[1], 6720, 8630)];
  /** The agent answers for 5.7 s from 3,500 ms, and the caller makes a sound at 4,500 ms. */
  async function overlapped(soundMs, { stopsAfterMs = 9000, resumes = false } = {}) {
    const [caller, agent] = [new Int16Array(8 * 14_000), new Int16Array(8 * 14_000)];
    add(caller, question, 500);
    add(caller, slice(question, 0, soundMs), 4500);
    for (const round of [0, 1, 2]) add(agent, answer, 3500 + 1910 * round);
    agent.fill(0, 8 * (4500 + stopsAfterMs));
    if (resumes) add(agent, answer, 7000);
    return (await usersTurns([caller, agent]))[0].overlaps;
  }

  it.each([
    ["barge_in", 1881, { stopsAfterMs: 450 }, within(40, 450)],
    ["false_barge_in", 350, { stopsAfterMs: 450, resumes: true }, within(40, 450)],
    ["missed", 1881, {}, null],
    ["backchannel", 350, {}, null],
  ])("can be a %s", async (kind, soundMs, reaction, stopMs) => {
    expect(await overlapped(soundMs, reaction)).toMatchObject([{ kind, stopMs }]);
  });
});

it("measures a pause within an utterance", async () => {
  const [caller, agent] = clean.map((track) => slice(track, 0, 9000));
  add(caller, slice(clean[0], 9540, 10_000), 2300);
  expect((await usersTurns([caller, agent]))[0].pausesMs).toContainEqual(within(40, 3180 - 2760));
});

it("does not take a level voice for music", async () => {
  const answer = await readUtterance(fixture("voices/level-voice.wav"));
  const [caller, agent] = [slice(clean[0], 0, 9500), new Int16Array(8 * 9500)];
  add(agent, answer, 5500);
  const [turn] = await usersTurns([caller, agent]);
  expect(turn).toMatchObject({
    latencyMs: within(50, 5500 - 5061),
    endsMs: within(80, 5500 - 5061 + answer.length / 8),
  });
});
