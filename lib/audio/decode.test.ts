import { readFileSync } from "node:fs";
import { BufferSource } from "mediabunny";
import { expect, it } from "vitest";
import { fixture } from "../../testing/fixtures";
import { audioOf, slice, turnsHeard, wavOf } from "../../testing/recordings";
import { within } from "../../testing/truth";
import { decodeRecording } from "./decode";

const CALL = "pipecat/recorded-b-stall";
const stereo = await audioOf(CALL, "audio.flac");
const decode = (bytes) => decodeRecording(new BufferSource(bytes));
const latenciesIn = async (audio) => (await turnsHeard(audio)).map(({ latencyMs }) => latencyMs);
const TRUTH = [null, within(15, 2358), within(15, 1468)];

it.each(["audio.flac", "audio.mp3"])("times the turns of %s", async (file) => {
  expect(await latenciesIn(await audioOf(CALL, file))).toEqual(TRUTH);
});

it.each([
  ["pcm16", 16_000],
  ["pcm24", 48_000],
  ["float", 44_100],
  ["alaw", 8000],
  ["mulaw", 8000],
])("times the turns of a %s WAV at %d Hz", async (form, rate) => {
  expect(await latenciesIn(await decode(wavOf(stereo, form, rate)))).toEqual(TRUTH);
});

it.each([0, 0xffff_ffff])("reads a WAV whose recorder left its length at %d", async (length) => {
  const wav = wavOf(stereo);
  for (const at of [4, 40]) wav.writeUInt32LE(length, at);
  expect(await latenciesIn(await decode(wav))).toEqual(TRUTH);
});

it("reads as much as there is of a WAV that was cut short", async () => {
  expect(await latenciesIn(await decode(wavOf(stereo).subarray(0, 44 + 32 * 13_500 + 1)))).toEqual(TRUTH.slice(0, 2));
});

it.each([
  ["is mono. Record the caller and the agent on a channel each", wavOf([stereo[0]])],
  ["the same mono mix", wavOf([stereo[0], stereo[0]])],
  ["has 3 channels", wavOf([...stereo, stereo[0]])],
  ["no WAV, FLAC, MP3 or Ogg Opus", Buffer.from("<html>Access denied</html>")],
  ["holds no audio", wavOf(stereo.map((samples) => slice(samples, 0, 0)))],
  [
    "over 2 hours long",
    wavOf([new Int16Array(8000), new Int16Array(8000)], "mulaw")
      .fill(0, 25, 28)
      .fill(1, 24, 25),
  ],
])("refuses a file: %s", async (reason, bytes) => {
  await expect(decode(bytes)).rejects.toThrow(reason);
});

it.each(["pipecat/recorded-a-tools/audio.ogg", `${CALL}/audio.mp3`])("refuses %s with a hole in it", async (file) => {
  await expect(decode(readFileSync(fixture(file)).fill(0, 12_000, 15_000))).rejects.toThrow("damaged");
});
