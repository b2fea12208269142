import { expect, it } from "vitest";
import { movedStage } from "./moved-stage";

const row = (metric, value, verdict) => ({ metric, verdict, difference: { value }, candidate: { turns: 2000 } });
const latency = row("latencyP99", 480, "worse");

it.each([
  [1179, "tts"],
  [200, "llm"],
])("blames a tail on the stage that made it: with TTS up by %i ms in a few calls, %s", (ttsMs, stage) => {
  const rows = [latency, row("llmP99", 121, "worse"), row("ttsP99", ttsMs, "too_few_calls")];
  expect(movedStage(rows, latency).stage).toBe(stage);
});
