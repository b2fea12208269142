import { describe, expect, it } from "vitest";
import { byEnd, spansOf, turnsFrom } from "../../../testing/fixtures";
import { follow } from "../../../testing/live-call";
import { add, audioOf, hear, slice, trueLatencies, truthOf } from "../../../testing/recordings";
import { warningOf, within } from "../../../testing/truth";
import { DEFAULT_SETTINGS } from "../../settings";
import { contentFilter } from "../../spans/content";
import { deriveTurns } from "../../turns/derive";
import { waterfallOf } from "../../turns/waterfall";
import { fitRecording } from "./fit";

const CALLS = ["livekit/recorded-l-basic", "livekit/recorded-l-fail", "pipecat/recorded-a-tools"];
const [CALL] = CALLS;
const { thresholds } = DEFAULT_SETTINGS;
const audio = Object.fromEntries(await Promise.all(CALLS.map(async (name) => [name, await audioOf(name)])));
const heard = Object.fromEntries(await Promise.all(CALLS.map(async (name) => [name, await hear(audio[name])])));

const stored = (name) => spansOf(name).map(contentFilter(DEFAULT_SETTINGS));
function fit(name, call, madeAtMs = 1) {
  const traced = deriveTurns(stored(name), DEFAULT_SETTINGS).map((one) => ({
    turn: one.turn,
    waterfall: waterfallOf(one, thresholds),
  }));
  return fitRecording(call, traced, thresholds, { madeAtMs });
}
const joined = (name, call) =>
  turnsFrom([...stored(name), ...fit(name, call).spans]).filter(({ initiator }) => initiator === "user");
const truly = (name) => trueLatencies(name).map((ms) => ms && within(50, ms));
const without = (fromMs, toMs) =>
  audio[CALL].map((track) => Int16Array.from([...slice(track, 0, fromMs), ...track.subarray(8 * toMs)]));

describe.each(CALLS)("the recording of %s", (name) => {
  it("is placed on the call's clock, and gives its turns what was heard", () => {
    expect(fit(name, heard[name]).startedAtMs).toEqual(within(300, truthOf(name).recordingStart));
    const turns = joined(name, heard[name]);
    expect(turns.map(({ latencyMs }) => latencyMs)).toEqual(truly(name));
    expect(turns.map(({ id }) => id)).toEqual(
      turnsFrom(stored(name)).flatMap(({ initiator, id }) => (initiator === "user" ? [id] : [])),
    );
    for (const { latencyMs, latencyBasis, stagesMs } of turns.filter((turn) => turn.latencyMs !== null)) {
      expect(latencyBasis).toBe("recording");
      expect(Object.values(stagesMs).reduce((total, ms) => total + ms, 0)).toBe(latencyMs);
    }
  });

  it.each(
    [...CALLS, "pipecat/recorded-a-basic", "pipecat/recorded-a-reset", "pipecat/recorded-b-stall"].filter(
      (other) => other !== name,
    ),
  )("does not fit %s", (other) => {
    expect(fit(other, heard[name])).toEqual({ misfit: expect.stringContaining("not line up") });
  });

  it("gives the same turns, whenever it arrives", () => {
    const [spans, recording] = [byEnd(stored(name)), fit(name, heard[name]).spans];
    const whole = turnsFrom([...spans, ...recording]);
    const batches = spans.map((span) => [span]);
    for (const place of [0, batches.length >> 1, batches.length])
      expect(follow(batches.toSpliced(place, 0, recording), DEFAULT_SETTINGS).turns).toEqual(whole);
  });
});

it("allows for a recorder whose clock ran slow", async () => {
  const stretched = audio[CALL].map((track) =>
    Int16Array.from({ length: track.length * 1.03 }, (_, at) => track[Math.floor(at / 1.03)]),
  );
  expect(joined(CALL, await hear(stretched)).map(({ latencyMs }) => latencyMs)).toEqual(truly(CALL));
});

it("allows for silence that was cut before an utterance", async () => {
  expect(joined(CALL, await hear(without(22_200, 24_000))).map(({ latencyMs }) => latencyMs)).toEqual(truly(CALL));
});

it("keeps the spans' figure for a wait that was cut", async () => {
  const turns = joined(CALL, await hear(without(11_800, 14_000)));
  expect(turns[1]).toMatchObject({
    latencyBasis: "server",
    latencyMs: within(300, 3058),
    warnings: warningOf("Silence was cut"),
  });
  expect(turns.toSpliced(1, 1).map(({ latencyMs }) => latencyMs)).toEqual(truly(CALL).toSpliced(1, 1));
});

it("makes a turn of an utterance that the agent never noticed", async () => {
  const [caller, agent] = audio[CALL].map((track) =>
    Int16Array.from({ length: track.length + 8 * 12_000 }, (_, at) => track[at] ?? 0),
  );
  add(caller, slice(caller, 3180, 5061), 47_000);
  const turns = joined(CALL, await hear([caller, agent]));
  expect(turns.slice(6)).toMatchObject([
    { outcome: "unanswered", noAudio: true, warnings: warningOf("Only the recording") },
  ]);
});

it("counts only the latest of a call's recordings", async () => {
  const [earlier, later] = [fit(CALL, await hear(without(11_800, 14_000)), 1), fit(CALL, heard[CALL], 2)];
  expect(turnsFrom([...later.spans, ...stored(CALL), ...earlier.spans])).toEqual(
    turnsFrom([...stored(CALL), ...later.spans]),
  );
});

it("does not guess where two turns of a longer call belong", async () => {
  expect(fit(CALL, await hear(audio[CALL].map((track) => slice(track, 0, 17_000))))).toHaveProperty("misfit");
});
