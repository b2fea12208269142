// Decodes a WAV file as it arrives, however the network splits it.
import { toSample } from "../../audio/pcm";
import { Resampler } from "../../audio/resample";

const RIFF_HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;
const FORMAT_TAG = { pcm: 1, float: 3, extensible: 0xfffe };
const MIN_RATE = 4000;
const MAX_RATE = 192_000;

interface Format {
  rate: number;
  channels: number;
  isFloat: boolean;
  frameBytes: number;
}

/** Gives the pipeline's audio, in chunks that are never empty. */
export async function* decodeWav(body: AsyncIterable<Uint8Array>): AsyncGenerator<Int16Array> {
  const decoder = new WavDecoder();
  for await (const bytes of body) yield* decoder.push(bytes).filter((audio) => audio.length > 0);
  const tail = decoder.end();
  if (tail.length > 0) yield tail;
}

class WavDecoder {
  #pending = Buffer.alloc(0);
  #isRiff = false;
  #format?: Format;
  #resampler?: Resampler;
  /** What is left of the data chunk. */
  #audioBytes = 0;

  push(bytes: Uint8Array): Int16Array[] {
    this.#pending = Buffer.concat([this.#pending, bytes]);
    const audio: Int16Array[] = [];
    for (let before = Infinity; this.#pending.length < before;) {
      before = this.#pending.length;
      if (this.#format && this.#audioBytes > 0) audio.push(this.#readAudio(this.#format));
      else this.#readHeader();
    }
    return audio;
  }

  end(): Int16Array {
    if (!this.#resampler) throw new Error("it ended before the audio began");
    return this.#resampler.flush();
  }

  #readAudio(format: Format): Int16Array {
    const frames = Math.floor(Math.min(this.#pending.length, this.#audioBytes) / format.frameBytes);
    const bytes = this.#take(frames * format.frameBytes);
    this.#audioBytes -= bytes.length;
    return (this.#resampler ??= new Resampler(format.rate)).push(monoOf(bytes, format));
  }

  /** Takes nothing until a whole header is there. */
  #readHeader(): void {
    if (this.#pending.length < CHUNK_HEADER_BYTES) return;
    const id = this.#pending.toString("latin1", 0, 4);
    const size = this.#pending.readUInt32LE(4);
    // It can come again: some servers send a file for each sentence.
    if (id === "RIFF") {
      if (this.#pending.length < RIFF_HEADER_BYTES) return;
      this.#isRiff = this.#take(RIFF_HEADER_BYTES).toString("latin1", 8) === "WAVE";
    } else if (!this.#isRiff) {
      throw new Error("it is not a WAV file");
    } else if (id === "data") {
      if (!this.#format) throw new Error("its WAV header has no format");
      this.#take(CHUNK_HEADER_BYTES);
      // A streaming server cannot know the length. It writes 0, or a number so large that it is never reached.
      this.#audioBytes = size || Infinity;
    } else if (this.#pending.length >= CHUNK_HEADER_BYTES + size + (size % 2)) {
      const chunk = this.#take(CHUNK_HEADER_BYTES + size + (size % 2)).subarray(CHUNK_HEADER_BYTES);
      if (id !== "fmt ") return;
      const format = formatOf(chunk);
      if (this.#format && this.#format.rate !== format.rate) throw new Error("its sample rate changes");
      this.#format = format;
    }
  }

  #take(length: number): Buffer {
    const taken = this.#pending.subarray(0, length);
    this.#pending = this.#pending.subarray(length);
    return taken;
  }
}

function formatOf(chunk: Buffer): Format {
  const tag = chunk.readUInt16LE(chunk.readUInt16LE(0) === FORMAT_TAG.extensible ? 24 : 0);
  const channels = chunk.readUInt16LE(2);
  const rate = chunk.readUInt32LE(4);
  const bits = chunk.readUInt16LE(14);
  const isFloat = tag === FORMAT_TAG.float && bits === 32;
  if (!isFloat && !(tag === FORMAT_TAG.pcm && bits === 16)) {
    throw new Error(`its audio is ${bits}-bit in format ${tag}, not 16-bit PCM or 32-bit float`);
  }
  if (channels === 0 || rate < MIN_RATE || rate > MAX_RATE) {
    throw new Error(`its WAV header claims ${channels} channels at ${rate} Hz`);
  }
  return { rate, channels, isFloat, frameBytes: (channels * bits) / 8 };
}

function monoOf(bytes: Buffer, { channels, isFloat, frameBytes }: Format): Int16Array {
  return new Int16Array(bytes.length / frameBytes).map((_, frame) => {
    let sum = 0;
    for (let sample = frame * channels; sample < (frame + 1) * channels; sample++) {
      sum += isFloat ? 32_768 * bytes.readFloatLE(4 * sample) : bytes.readInt16LE(2 * sample);
    }
    return toSample(sum / channels);
  });
}
