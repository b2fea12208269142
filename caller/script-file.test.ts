import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { cleanUp, scratchFile } from "../testing/command";
import { planCalls, turnsIn } from "./plan";
import { loadScript } from "./script-file";
import { writeWav } from "./wav";

afterAll(cleanUp);

function scriptFile(text: string) {
  const file = scratchFile("script.yaml", text);
  const tone = Int16Array.from({ length: 22_050 }, (_, index) => 9000 * Math.sin(index / 20));
  writeFileSync(join(dirname(file), "mono.wav"), writeWav(44_100, tone));
  writeFileSync(join(dirname(file), "stereo.wav"), writeWav(22_050, new Int16Array(), tone));
  writeFileSync(join(dirname(file), "silent.wav"), writeWav(8000, new Int16Array(800)));
  return file;
}

it("reads utterances at any rate, pauses, barge-ins, backchannels, silence and keys", async () => {
  const { greetingMs, steps } = await loadScript(
    scriptFile(`greeting: 0s
steps:
  - { say: [mono.wav, 400ms, stereo.wav], answers: 2, patience: 15s }
  - { say: "builtin:okay", backchannelAfter: 1s }
  - { say: mono.wav, bargeInAfter: 800ms }
  - silence: 8s
  - press: "12#"`),
    "twilio",
  );
  expect(greetingMs).toBe(0);
  expect(steps[0].say.map((part) => part.length ?? part)).toEqual([
    expect.closeTo(4000, -2),
    400,
    expect.closeTo(8000, -2),
  ]);
  expect(steps).toMatchObject([
    { answers: 2, patienceMs: 15_000 },
    { answers: 0, overAfterMs: 1000 },
    { answers: undefined, overAfterMs: 800 },
    { answers: 0, say: [8000] },
    { press: "12#" },
  ]);
});

it.each([
  ["- say: gone.wav", ":3: steps.1.say: gone.wav: no such file"],
  ["- say: script.yaml", ":3: steps.1.say: script.yaml: it is no WAV"],
  ["- say: silent.wav", "silent.wav: it is silent"],
  ["- say: builtin:nope", "the built-in utterances are help,"],
  ["- { say: mono.wav, bargein: 1s }", ":3: steps.1.bargein: use say, press or silence"],
  ["- silence: 8", ":3: steps.1.silence: use a number and a unit"],
  ["- { say: mono.wav, silence: 1s }", ":3: steps.1: give one of"],
  ['- press: "1"', ":3: steps.1.press: Pipecat's protocol carries no keys"],
  ["- say: [a", "script.yaml:3: "],
])("names the place of the mistake in %s", async (step, message) => {
  await expect(loadScript(scriptFile(`steps:\n- say: mono.wav\n${step}`), "pipecat")).rejects.toThrow(message);
});

it.each([
  { calls: 1, want: [4, 4] },
  { calls: 1, turns: 10, want: [4, 3, 3] },
  { calls: 3, turns: 4, want: [2, 1, 1] },
  { calls: 5, turns: 2, want: [1, 1] },
  { calls: 2, hasScript: true, want: [2, 2] },
  { calls: 1, turns: 5, hasScript: true, want: [2, 2, 1] },
])("plans $want turns for $turns on $calls lines", async ({ hasScript, want, ...size }) => {
  const script = hasScript && scriptFile("steps: [say: mono.wav, silence: 1s, say: mono.wav]");
  expect((await planCalls({ ...size, script }, "twilio")).map(turnsIn)).toEqual(want);
});
