import { expect, it } from "vitest";
import { request, turn } from "../../testing/kit-spans";
import { PRESETS } from "../budget/budget";
import { DEFAULT_SETTINGS } from "../settings";
import { waterfallOf } from "../turns/waterfall";
import { callsIn } from "./calls";
import { storyOf } from "./story";

// The request is sent at -100, and has the gap from the commit at 200 until 700.
it.each([
  [700, "; it queued for about 400 ms of that time (700 ms in all, as it was sent early)."],
  [300, "."],
])("counts only the part of a speculative request's %d ms queue that held the answer up", (queueMs, ending) => {
  const spans = turn(
    { commit: 200, audio: [800, 2000] },
    request("llm", -100, 700, { "voice.queue_ms": queueMs }),
    request("tts", 700, 800),
  );
  const [derived] = callsIn(spans, DEFAULT_SETTINGS)[0].turns;
  const waterfall = waterfallOf(derived, DEFAULT_SETTINGS.thresholds);
  expect(storyOf({ turn: derived.turn, waterfall, spans: [], budget: PRESETS.default })).toBe(
    `The answer took 800 ms, over the 500 ms budget: LLM took 500 ms of that, against 150 ms allowed${ending}`,
  );
});
