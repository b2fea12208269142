import { expect, it } from "vitest";
import { recordOf } from "../base/collections";
import { STAGES } from "../turns/turn";
import { growthCause } from "./causes";

const runWith = (stagesMs) => [
  { conversationId: "a", latencyMs: 500, queueMs: null, stagesMs: { ...recordOf(STAGES, () => null), ...stagesMs } },
];

it.each([
  [{ llm: 300, tts: 100 }, "none got slower on average"],
  [{ llm: 300, tts: 100, asr: 400 }, "the runs do not report the same stages"],
])("gives the reason that it names no stage for %o", (after, reason) => {
  const cause = growthCause(runWith({ llm: 300, tts: 100 }), runWith(after), "all turns", false);
  expect(cause).toMatchObject({ stage: null, text: `The stage responsible is unknown: ${reason}.` });
});

it("blames no stage where neither run reports any, as with recordings", () => {
  const [before, after] = [500, 800].map((ms) => [{ ...runWith({ other: ms })[0], latencyMs: ms }]);
  expect(growthCause(before, after, "all turns", false)).toMatchObject({
    stage: null,
    text: "These turns report no stages.",
  });
});
