// Runs on the audio thread, and posts the microphone to the page in frames.
import { Framer } from "../audio/pcm";

declare const AudioWorkletProcessor: new () => { port: MessagePort };
declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;

registerProcessor(
  "microphone",
  class extends AudioWorkletProcessor {
    readonly #framer = new Framer();

    process(inputs: Float32Array[][]): boolean {
      const samples = Int16Array.from(inputs[0]?.[0] ?? [], (sample) => 32_767 * Math.min(Math.max(sample, -1), 1));
      for (const frame of this.#framer.push(samples)) this.port.postMessage(frame.slice());
      return true;
    }
  },
);
