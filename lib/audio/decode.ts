import { FLAC, Input, MATROSKA, MP3, MP4, OGG, UnsupportedInputFormatError, WAVE, WEBM, type Source } from "mediabunny";
import { HOUR_MS } from "../base/duration";
import { InputError, messageOf } from "../base/errors";
import { decodeTrack } from "./codecs";
import { FULL_SCALE, LONGEST_RECORDING_MS, SAMPLE_RATE, SAMPLES_PER_MS, type Stereo } from "./samples";

const TWO_CHANNELS =
  "Record the caller and the agent on a channel each: RecordingChannels=dual in Twilio, num_channels=2 in Pipecat's AudioBufferProcessor, or DUAL_CHANNEL_AGENT in a LiveKit egress";
const TOO_LONG = `it is over ${LONGEST_RECORDING_MS / HOUR_MS} hours long. Cut it into parts`;
/** Codecs pad or trim the ends of a file by less than this. */
const MOST_LOST_MS = 200;
/** Channels that are more alike than this hold the same mix. */
const MIX_CORRELATION = 0.95;

/** Brings one channel to `SAMPLE_RATE`. Nothing is filtered out first: a final "s" lies above 4 kHz, and is still speech. */
class Decimator {
  length = 0;
  /** Of the next sample, in the input. -1 is the last sample of the piece before. */
  #position = 0;
  #last = 0;

  constructor(public samples: Int16Array) {}

  push(piece: Float32Array, rate: number): void {
    const step = rate / SAMPLE_RATE;
    const needed = this.length + Math.ceil(piece.length / step) + 1;
    if (needed > LONGEST_RECORDING_MS * SAMPLES_PER_MS + SAMPLE_RATE) throw new InputError(TOO_LONG);
    if (needed > this.samples.length) {
      const grown = new Int16Array(Math.ceil(needed * 1.25));
      grown.set(this.samples);
      this.samples = grown;
    }
    let position = this.#position;
    for (; position < piece.length - 1; position += step) {
      const index = Math.floor(position);
      const before = index < 0 ? this.#last : (piece[index] ?? 0);
      const sample = before + (position - index) * ((piece[index + 1] ?? 0) - before);
      this.samples[this.length++] = Math.max(Math.min(Math.round(sample * FULL_SCALE), FULL_SCALE - 1), -FULL_SCALE);
    }
    this.#position = position - piece.length;
    this.#last = piece.at(-1) ?? this.#last;
  }
}

function isMix([left, right]: Stereo): boolean {
  let [both, ofLeft, ofRight] = [0, 0, 0];
  // Of the changes from sample to sample, since a hum or an offset can be the same on both sides.
  for (let index = 1; index < left.length; index++) {
    const a = (left[index] ?? 0) - (left[index - 1] ?? 0);
    const b = (right[index] ?? 0) - (right[index - 1] ?? 0);
    both += a * b;
    ofLeft += a * a;
    ofRight += b * b;
  }
  // One side that only bleeds into the other is far quieter there.
  return both > MIX_CORRELATION * Math.sqrt(ofLeft * ofRight) && Math.max(ofLeft / ofRight, ofRight / ofLeft) < 4;
}

async function decodeInput(input: Input): Promise<Stereo> {
  const track = await input.getPrimaryAudioTrack();
  if (!track) throw new InputError("it holds no audio that can be read");
  const channels = await track.getNumberOfChannels();
  if (channels !== 2)
    throw new InputError(`it ${channels === 1 ? "is mono" : `has ${channels} channels`}. ${TWO_CHANNELS}`);
  const statedMs = 1000 * ((await track.getDurationFromMetadata()) ?? (await track.computeDuration()));
  if (statedMs > LONGEST_RECORDING_MS) throw new InputError(TOO_LONG);

  const reserve = (): Decimator => new Decimator(new Int16Array(Math.ceil(statedMs * SAMPLES_PER_MS) + SAMPLE_RATE));
  const [left, right] = [reserve(), reserve()];
  for await (const { channelData, sampleRate } of await decodeTrack(track))
    channelData.forEach((piece, channel) => (channel === 0 ? left : right).push(piece, sampleRate));
  if (left.length === 0) throw new InputError("it holds no audio");
  // A wait that lost a part of itself would read short.
  const lostMs = statedMs - left.length / SAMPLES_PER_MS;
  if (lostMs > MOST_LOST_MS)
    throw new InputError(`it is damaged or cut short: ${(lostMs / 1000).toFixed(1)} s of it cannot be read`);
  const stereo: Stereo = [left.samples.subarray(0, left.length), right.samples.subarray(0, right.length)];
  if (isMix(stereo)) throw new InputError(`both its channels hold the same mono mix. ${TWO_CHANNELS}`);
  return stereo;
}

/** A call's two channels. The file is read a piece at a time, and told by its content. */
export async function decodeRecording(source: Source): Promise<Stereo> {
  // The last three are known so that the error can name their codec.
  const input = new Input({ source, formats: [WAVE, OGG, FLAC, MP3, MP4, WEBM, MATROSKA] });
  try {
    return await decodeInput(input);
  } catch (error) {
    if (error instanceof InputError) throw error;
    const isUnknown = error instanceof UnsupportedInputFormatError;
    throw new InputError(
      isUnknown
        ? "it is no WAV, FLAC, MP3 or Ogg Opus file"
        : `its audio cannot be read: ${messageOf(error).replace(/\.$/, "")}`,
    );
  } finally {
    input.dispose();
  }
}
