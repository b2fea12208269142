// All audio in the pipeline is 16-bit mono PCM at 16 kHz, and crosses the line in 20 ms frames.

export const SAMPLE_RATE = 16_000;
export const SAMPLES_PER_MS = SAMPLE_RATE / 1000;
export const FRAME_MS = 20;
export const FRAME_SAMPLES = FRAME_MS * SAMPLES_PER_MS;

export const msOf = (samples: Int16Array): number => samples.length / SAMPLES_PER_MS;

/** Rounds and clips, since an Int16Array would wrap a loud value round. */
export const toSample = (value: number): number => Math.max(-32_768, Math.min(32_767, Math.round(value)));

export function joined(parts: readonly Int16Array[]): Int16Array {
  const whole = new Int16Array(parts.reduce((length, part) => length + part.length, 0));
  parts.reduce((offset, part) => (whole.set(part, offset), offset + part.length), 0);
  return whole;
}

/** The root mean square, on the samples' own scale of 0 to 32,768. */
export function levelOf(samples: Int16Array): number {
  let energy = 0;
  for (let index = 0; index < samples.length; index++) {
    const sample = samples[index] ?? 0;
    energy += sample * sample;
  }
  return Math.sqrt(energy / samples.length);
}

/** Cuts audio of any length into frames. */
export class Framer {
  #rest: Int16Array = new Int16Array(0);

  push(samples: Int16Array): Int16Array[] {
    const audio = this.#rest.length > 0 ? joined([this.#rest, samples]) : samples;
    const frames: Int16Array[] = [];
    let end = FRAME_SAMPLES;
    for (; end <= audio.length; end += FRAME_SAMPLES) frames.push(audio.subarray(end - FRAME_SAMPLES, end));
    this.#rest = audio.subarray(end - FRAME_SAMPLES);
    return frames;
  }

  /** Fills the last frame with silence. */
  flush(): Int16Array[] {
    return this.#rest.length > 0 ? this.push(new Int16Array(FRAME_SAMPLES - this.#rest.length)) : [];
  }
}
