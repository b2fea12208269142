// Calls with Silero and real audio. The right values are from the caller's own record of each.
import { expect, it } from "vitest";
import { spansOf, turnsFrom } from "../../testing/fixtures";
import { within } from "../../testing/truth";

const usersTurns = (name) => turnsFrom(spansOf(`mishaps/${name}`)).filter(({ initiator }) => initiator === "user");

it("counts each of three tries at a recogniser that has died, though the caller then hangs up within 3 s", () => {
  const lost = { noAudio: true, waitMs: within(150, 3000) };
  expect(usersTurns("livekit-dead-recogniser")).toMatchObject([{ noAudio: false }, lost, lost, lost]);
});

it.each([
  ["add-on-late-piece", 40],
  ["livekit-late-piece", 300],
])("%s gives one turn to an utterance that was committed twice, and times its real answer", (name, ms) => {
  const turns = usersTurns(name);
  expect(turns.map(({ unmeasured }) => unmeasured)).toEqual([null, null, null]);
  expect(turns[1].latencyMs).toEqual(within(ms, 2099));
});

it("finds the silence after a filler whose tool hung until the caller spoke again", () => {
  expect(usersTurns("add-on-hung-tool")[1]).toMatchObject({
    outcome: "dead_air",
    longestSilenceMs: within(100, 6700),
    answerMs: null,
  });
});
