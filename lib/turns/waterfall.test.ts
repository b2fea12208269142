import { expect, it } from "vitest";
import { fixture, readJson, spansOf } from "../../testing/fixtures";
import { near } from "../../testing/truth";
import { DEFAULT_SETTINGS as settings } from "../settings";
import { contentFilter } from "../spans/content";
import { deriveTurns } from "./derive";
import { waterfallOf } from "./waterfall";

it("runs from arrival to last audio, with a hole where a false barge-in held the answer", () => {
  const truth = readJson(fixture("livekit/A/truth.json")).turns[8];
  const at = (unixMs) => near(unixMs - truth.userSpeechEndUnixMs);
  const derived = deriveTurns(spansOf("livekit/A").map(contentFilter(settings)), settings);
  expect(waterfallOf(derived[8], settings.thresholds)).toMatchObject({
    start: at(truth.userSpeechStartUnixMs),
    firstAudio: at(truth.firstAgentAudioUnixMs),
    pauses: [{ from: at(truth.falseInterruption.pausedUnixMs), to: at(truth.falseInterruption.resumedUnixMs) }],
    end: at(truth.lastAgentAudioUnixMs),
  });
});
