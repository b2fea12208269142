import { expect, it } from "vitest";
import { decodeWav } from "./wav-stream";

const bytesOf = (array) => Buffer.from(array.buffer);
const pcm = (...samples) => bytesOf(Int16Array.from(samples));
const chunk = (id, body, size = body.length) => Buffer.concat([Buffer.from(id), bytesOf(Uint32Array.of(size)), body]);
const format = ({ tag = 1, channels = 1, rate = 16_000, bits = 16, extra = [] } = {}) =>
  chunk("fmt ", bytesOf(Uint16Array.of(tag, channels, rate, 0, 0, 0, (channels * bits) / 8, bits, ...extra)));
const riff = (...chunks) => chunk("RIFF", Buffer.concat([Buffer.from("WAVE"), ...chunks]));
const oddNote = chunk("LIST", Buffer.from("abc\0"), 3);

async function decode(file, pieceBytes = file.length) {
  async function* pieces() {
    for (let at = 0; at < file.length; at += pieceBytes) yield file.subarray(at, at + pieceBytes);
  }
  const samples = [];
  for await (const audio of decodeWav(pieces())) samples.push(...audio);
  return samples;
}

it.each([
  ["a known length", riff(format(), chunk("data", pcm(1, -2, 300)))],
  ["a length of 0", riff(format(), chunk("data", pcm(1, -2, 300), 0))],
  ["a length of 2³² − 1", riff(format(), chunk("data", pcm(1, -2, 300), 0xffff_ffff))],
  ["notes before and after the audio", riff(format(), oddNote, chunk("data", pcm(1, -2, 300)), oddNote)],
  [
    "a file for each sentence",
    Buffer.concat([riff(format(), chunk("data", pcm(1))), riff(format(), chunk("data", pcm(-2, 300)))]),
  ],
  ["stereo", riff(format({ channels: 2 }), chunk("data", pcm(0, 2, -2, -2, 600, 0)))],
  ["an extensible format", riff(format({ tag: 0xfffe, extra: [22, 16, 4, 0, 1, 0] }), chunk("data", pcm(1, -2, 300)))],
  [
    "floats",
    riff(format({ tag: 3, bits: 32 }), chunk("data", bytesOf(Float32Array.of(1, -2, 300).map((x) => x / 32_768)))),
  ],
])("reads %s, split anywhere", async (_, file) => {
  for (const pieceBytes of [1, 3, file.length]) expect(await decode(file, pieceBytes)).toEqual([1, -2, 300]);
});

it.each([
  ["MP3", Buffer.from("ID3\x04\0\0\0\0\0\0\0\0"), "not a WAV file"],
  ["µ-law", riff(format({ tag: 7, bits: 8 }), chunk("data", pcm(1))), "8-bit in format 7"],
  ["a rate of 0", riff(format({ rate: 0 }), chunk("data", pcm(1))), "at 0 Hz"],
  ["half a header", riff(format()).subarray(0, 20), "ended before the audio began"],
  ["audio without a format", riff(chunk("data", pcm(1))), "has no format"],
  ["a change of rate", riff(format(), chunk("data", pcm(1)), format({ rate: 8000 })), "rate changes"],
])("refuses %s", async (_, file, message) => {
  await expect(decode(file)).rejects.toThrow(message);
});
