import { expect, it } from "vitest";
import { microphone, RATES } from "../../testing/call-audio";
import { decode, PCMA, PCMU } from "./audio-format";
import { Hearing } from "./hearing";

function soundsIn({ encoding = "pcm16", speech, noiseAt = undefined, chunkMs = 20, endMs = 3000, alter = (x) => x }) {
  const format = { ulaw: PCMU, alaw: PCMA }[encoding] ?? { codec: "pcm16", sampleRate: RATES[encoding] };
  const hearing = new Hearing();
  for (let ms = chunkMs; ms <= endMs; ms += chunkMs)
    hearing.audio(alter(microphone(encoding, speech, ms - chunkMs, ms, noiseAt)), format, ms);
  return hearing.sounds.map(({ from, to }) => [from, to]);
}

const SPEECH = [[500, 1230]];

function withOffset(base64) {
  const samples = new Int16Array(Uint8Array.from(Buffer.from(base64, "base64")).buffer);
  return Buffer.from(samples.map((sample) => sample + 12_000).buffer).toString("base64");
}

it.each([
  { name: "in mu-law", encoding: "ulaw", speech: SPEECH },
  { name: "in A-law", encoding: "alaw", speech: SPEECH },
  { name: "in chunks that are no multiple of a frame", encoding: "pcm24", chunkMs: 256, speech: SPEECH },
  { name: "over loud noise", noiseAt: () => 0.03, speech: SPEECH },
  { name: "that is quiet, on a quiet line", noiseAt: () => 0, speech: [[500, 1230, 0.012]] },
  { name: "on a microphone with a DC offset", alter: withOffset, speech: SPEECH },
])("finds speech $name", (call) => {
  expect(soundsIn(call)).toEqual(SPEECH);
});

it("joins speech across a short pause but not a long one, and ignores a click", () => {
  const speech = [
    [200, 230],
    [500, 900],
    [1000, 1300],
    [1600, 2000],
  ];
  expect(soundsIn({ speech })).toEqual([
    [500, 1300],
    [1600, 2000],
  ]);
});

it("measures an utterance's pauses in the audio, through a stalled network, and not with the app's detector", () => {
  const speech = [
    [500, 900],
    [1030, 1400],
    [1800, 2400],
  ];
  const hearing = new Hearing();
  for (let ms = 20; ms <= 3000; ms += 20)
    hearing.audio(microphone("ulaw", speech, ms - 20, ms), PCMU, ms > 2000 && ms < 2300 ? 2300 : ms);
  expect(hearing.find({ until: 3000 }).pausesMs.filter((ms) => ms > 0)).toEqual([130, 400]);

  hearing.speechStarted(4000);
  hearing.speechEnded(5000);
  expect(hearing.find({ until: 5300 })).toEqual({ start: 4000, end: 5000, pausesMs: undefined });
});

it("takes a noise that sets in for the new floor, and finds speech above it", () => {
  const noiseAt = (ms) => (ms < 1000 ? 0.001 : 0.02);
  expect(soundsIn({ speech: [[8000, 8700]], noiseAt, endMs: 9000 })).toEqual([[8000, 8700]]);
});

it("expands G.711's extremes", () => {
  const expand = (bytes, format) => [...decode(Buffer.from(bytes).toString("base64"), format)];
  expect(expand([0xff, 0x80, 0x00], PCMU)).toEqual([0, 32_124, -32_124]);
  expect(expand([0xd5, 0x55, 0xaa, 0x2a], PCMA)).toEqual([8, -8, 32_256, -32_256]);
});
