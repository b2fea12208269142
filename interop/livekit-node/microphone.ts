import { ReadableStream } from "node:stream/web";
import { voice } from "@livekit/agents";
import { AudioFrame } from "@livekit/rtc-node";
import type { Call, Sound } from "./call.js";
import { sleep } from "./clock.js";

export const FRAME_MS = 25;
const SAMPLE_RATE = 16_000;
const SAMPLES = (SAMPLE_RATE * FRAME_MS) / 1000;

/** A real-time microphone that is silent until it is told to make a sound. */
export class Microphone extends voice.AudioInput {
  private readonly voicedFrames: ((handedOver: number) => void)[] = [];
  private due?: number;

  constructor(private readonly call: Call) {
    super();
    this.multiStream.addInputStream(
      new ReadableStream<AudioFrame>({ pull: async (stream) => stream.enqueue(await this.nextFrame()) }),
    );
  }

  async makeSound(lengthMs: number, { hasWords }: { hasWords: boolean }): Promise<Sound> {
    const frame = () => new Promise<number>((resolve) => this.voicedFrames.push(resolve));
    const times = await Promise.all(Array.from({ length: lengthMs / FRAME_MS }, frame));
    // A frame is handed over once its last sample has been recorded.
    const sound = { start: Math.min(...times) - FRAME_MS, end: Math.max(...times), hasWords };
    this.call.sounds.push(sound);
    return sound;
  }

  private async nextFrame(): Promise<AudioFrame> {
    this.due = (this.due ?? Date.now()) + FRAME_MS;
    await sleep(this.due - Date.now());
    const voiced = this.voicedFrames.shift();
    voiced?.(Date.now());
    return new AudioFrame(new Int16Array(SAMPLES).fill(voiced ? 4096 : 0), SAMPLE_RATE, 1, SAMPLES);
  }
}
