import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import wavefile from "wavefile";
import { SAMPLE_RATE, toSamples, trimSilence } from "./audio";

export const ESPEAK_SAMPLE_RATE = 22_050;
const WAV_HEADER_BYTES = 44;

/** Speaks the text at espeak-ng's own sample rate, with no silence before or after. */
export async function runEspeak(text: string, voice: string): Promise<Int16Array> {
  const running = promisify(execFile)("espeak-ng", ["-v", voice, "--stdout", "--", text], {
    encoding: "buffer",
    maxBuffer: 2 ** 26,
  });
  const { stdout } = await running.catch((cause: unknown) => {
    throw new Error("Speech is synthesised with espeak-ng, which could not be run. Is it installed?", { cause });
  });
  // The header of a piped WAV holds no true length, so WAV readers refuse it.
  return trimSilence(new Int16Array(new Uint8Array(stdout.subarray(WAV_HEADER_BYTES)).buffer));
}

/** The caller's voice, at the line's sample rate. */
export async function synthesise(text: string): Promise<Int16Array> {
  const file = new wavefile.WaveFile();
  file.fromScratch(1, ESPEAK_SAMPLE_RATE, "16", await runEspeak(text, "en-us"));
  file.toSampleRate(SAMPLE_RATE);
  return trimSilence(Int16Array.from(file.getSamples()));
}

/** A burst of white noise about as loud as speech, the same each time. */
export function makeNoise(ms: number): Int16Array {
  const random = xoroshiro128plus(1);
  return Int16Array.from({ length: toSamples(ms) }, () => uniformInt(random, -5000, 5000));
}
