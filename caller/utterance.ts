// An utterance from an audio file, as the line carries it.
import { fileURLToPath } from "node:url";
import { ALL_FORMATS, FilePathSource, Input } from "mediabunny";
import wavefile from "wavefile";
import { decodeTrack } from "../lib/audio/codecs";
import { InputError } from "../lib/base/errors";
import { isAudible, SAMPLE_RATE, trimSilence } from "./audio";

const LONGEST_SECONDS = 60;

/** The questions that ship with the package, in the order of the plain conversation. */
export const QUESTIONS = ["help", "abilities", "hours", "price", "more", "repeat"];
export const BUILT_IN_UTTERANCES = [...QUESTIONS, "wait", "okay"];

/** The build copies the folder, so that it lies beside the bundle too. */
export const builtInPath = (name: string): string => fileURLToPath(new URL(`utterances/${name}.wav`, import.meta.url));

async function mixDown(input: Input): Promise<{ samples: number[]; rate: number }> {
  const track = (await input.canRead()) ? await input.getPrimaryAudioTrack() : null;
  if (!track) throw new InputError("it is no WAV, FLAC, MP3 or Ogg Opus file");
  const mixed = { samples: [] as number[], rate: SAMPLE_RATE };
  for await (const { channelData, sampleRate } of await decodeTrack(track)) {
    mixed.rate = sampleRate;
    channelData[0]?.forEach((_, index) => {
      mixed.samples.push(channelData.reduce((total, channel) => total + (channel[index] ?? 0), 0) / channelData.length);
    });
    if (mixed.samples.length > LONGEST_SECONDS * sampleRate)
      throw new InputError(`it is over ${LONGEST_SECONDS} s long`);
  }
  return mixed;
}

export async function readUtterance(path: string): Promise<Int16Array> {
  const input = new Input({ source: new FilePathSource(path), formats: ALL_FORMATS });
  const { samples, rate } = await mixDown(input).finally(() => input.dispose());
  const file = new wavefile.WaveFile();
  file.fromScratch(
    1,
    rate,
    "16",
    samples.map((sample) => Math.round(Math.min(Math.max(sample, -1), 1) * 32_767)),
  );
  if (rate !== SAMPLE_RATE) file.toSampleRate(SAMPLE_RATE);
  const utterance = Int16Array.from(file.getSamples());
  if (!utterance.some(isAudible)) throw new InputError("it is silent");
  return trimSilence(utterance);
}
