// Calls that `npm run test:interop` recorded with the add-on.
import { describe, expect, it } from "vitest";
import { ADD_ON_CAPTURES, byEnd, fixture, spansOf, turnsFrom } from "../../testing/fixtures";
import { warningOf } from "../../testing/truth";
import { judgeCall } from "./judge";
import { loadCall } from "./saved-call";
import { scoreVerdicts } from "./scorecard";

it.each(ADD_ON_CAPTURES)("%s matches its recording, and gives each turn once", (name) => {
  const call = loadCall(fixture(name));
  const verdicts = judgeCall(call, turnsFrom(spansOf(name)), "add-on");
  expect(call.frameworkSpans.length > 0).toBe(name.endsWith("both-kinds"));
  expect(scoreVerdicts(verdicts, "add-on")).toMatchObject({ misses: [], failures: [] });
  expect(verdicts.filter(({ isOwed }) => isOwed).length).toBeGreaterThan(1);
});

describe.each(["pipecat", "livekit"])("on %s", (framework) => {
  const name = `add-on/${framework}-failures`;
  const { utterances } = loadCall(fixture(name)).truth;

  it("shows a turn that hangs while it hangs", () => {
    const { end } = utterances.find(({ step }) => step.name === "LLM down");
    const soFar = byEnd(spansOf(name)).filter(({ endUs }) => endUs / 1000 < end + 5000);
    const hanging = turnsFrom(soFar).at(-1);
    expect(hanging).toMatchObject({ noAudio: true, latencyMs: null, endsCall: false });
    expect(Math.abs(Date.parse(hanging.at) - end)).toBeLessThan(40);
    expect(hanging.waitMs).toBeGreaterThanOrEqual(2000);
  });

  it.each([
    ["voice.agent.loop_lag_ms", "event loop was blocked"],
    ["voice.agent.input_lag_ms", "voice detector over 250 ms late"],
  ])("warns of %s only past 250", (key, warning) => {
    const warningsAt = (lagMs) => {
      const lags = { "voice.agent.loop_lag_ms": 0, "voice.agent.input_lag_ms": 0, [key]: lagMs };
      const spans = spansOf(name).map((span) => ({ ...span, attributes: { ...span.attributes, ...lags } }));
      return turnsFrom(spans)[1].warnings;
    };
    expect([warningsAt(250), warningsAt(251)]).toEqual([[], warningOf(warning)]);
  });
});
