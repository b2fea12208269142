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

/**
 * The root mean square, on the samples' own scale of 0 to 32,768. A level above `ceiling` may be given as Infinity,
 * which in speech takes only the first few samples.
 */
export function levelOf(samples: Int16Array, ceiling = Infinity): number {
  const mostEnergy = (ceiling + 1) ** 2 * samples.length;
  let energy = 0;
  for (let index = 0; index < samples.length; index++) {
    const sample = samples[index] ?? 0;
    energy += sample * sample;
    if (energy > mostEnergy) return Infinity;
  }
  return Math.sqrt(energy / samples.length);
}

/** Cuts audio of any length into frames. */
export class Framer {
  #rest: Int16Array = new Int16Array(0);

  push(samples: Int16Array): Int16Array[] {
    const rest = this.#rest;
    if (rest.length === 0 && samples.length === FRAME_SAMPLES) return [samples];
    if (rest.length + samples.length < FRAME_SAMPLES) {
      this.#rest = joined([rest, samples]);
      return [];
    }
    // Only the frame that spans two pushes is copied. The others are views of `samples`.
    let from = rest.length > 0 ? FRAME_SAMPLES - rest.length : 0;
    const frames = from > 0 ? [joined([rest, samples.subarray(0, from)])] : [];
    for (; from + FRAME_SAMPLES <= samples.length; from += FRAME_SAMPLES)
      frames.push(samples.subarray(from, from + FRAME_SAMPLES));
    this.#rest = samples.subarray(from);
    return frames;
  }

  /** Fills the last frame with silence. */
  flush(): Int16Array[] {
    return this.#rest.length > 0 ? this.push(new Int16Array(FRAME_SAMPLES - this.#rest.length)) : [];
  }
}
