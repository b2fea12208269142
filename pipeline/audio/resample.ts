import { SAMPLE_RATE, toSample } from "./pcm";

/** Zero crossings of the sinc on each side. More make the filter steeper, and hold back more audio: these, about 2 ms. */
const ZERO_CROSSINGS = 28;
/** The cut-off as a share of the lower Nyquist frequency, which leaves the filter room to fall before it. */
const CUTOFF = 0.9;

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
const sinc = (x: number): number => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));
const blackman = (x: number): number => 0.42 + 0.5 * Math.cos(Math.PI * x) + 0.08 * Math.cos(2 * Math.PI * x);

/**
 * Brings a stream to the pipeline's rate with a windowed sinc filter. Plain interpolation would fold everything above
 * 8 kHz, where "s" and "f" have much of their energy, back into the voice.
 */
export class Resampler {
  /** Output sample n lies at input sample n × step / phases. */
  readonly #step: number;
  readonly #phases: number;
  /** The filter's cut-off as a share of the input's Nyquist frequency. */
  readonly #band: number;
  /** How many input samples the filter sees on each side. */
  readonly #reach: number;
  readonly #kernels = new Map<number, Float32Array>();
  #pending: Float32Array;
  /** Where the next output's window starts in #pending, in 1 / phases of a sample. */
  #position = 0;

  constructor(private readonly inputRate: number) {
    const divisor = gcd(inputRate, SAMPLE_RATE);
    this.#step = inputRate / divisor;
    this.#phases = SAMPLE_RATE / divisor;
    this.#band = CUTOFF * Math.min(1, SAMPLE_RATE / inputRate);
    this.#reach = Math.ceil(ZERO_CROSSINGS / this.#band);
    this.#pending = new Float32Array(this.#reach - 1);
  }

  push(samples: Int16Array): Int16Array {
    if (this.inputRate === SAMPLE_RATE) return samples;
    const input = new Float32Array(this.#pending.length + samples.length);
    input.set(this.#pending);
    input.set(samples, this.#pending.length);

    const windowStarts = input.length - 2 * this.#reach + 1;
    const output = new Int16Array(Math.max(0, Math.ceil((windowStarts * this.#phases - this.#position) / this.#step)));
    for (let index = 0; index < output.length; index++, this.#position += this.#step) {
      const start = Math.floor(this.#position / this.#phases);
      const kernel = this.#kernel(this.#position % this.#phases);
      let sum = 0;
      for (let tap = 0; tap < kernel.length; tap++) sum += (kernel[tap] ?? 0) * (input[start + tap] ?? 0);
      // The filter overshoots on loud audio.
      output[index] = toSample(sum);
    }
    this.#pending = input.slice(Math.floor(this.#position / this.#phases));
    this.#position %= this.#phases;
    return output;
  }

  /** The audio that the filter still holds when the stream ends. */
  flush(): Int16Array {
    return this.inputRate === SAMPLE_RATE ? new Int16Array() : this.push(new Int16Array(this.#reach));
  }

  #kernel(phase: number): Float32Array {
    let kernel = this.#kernels.get(phase);
    if (!kernel) {
      kernel = new Float32Array(2 * this.#reach).map((_, tap) => {
        const distance = tap - (this.#reach - 1) - phase / this.#phases;
        return this.#band * sinc(this.#band * distance) * blackman(distance / this.#reach);
      });
      this.#kernels.set(phase, kernel);
    }
    return kernel;
  }
}
