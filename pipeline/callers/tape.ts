import type { Clock } from "@turnscope/kit";
import { FRAME_MS, SAMPLES_PER_MS } from "../audio/pcm";
import { wavOf } from "../audio/wav";
import type { Dial } from "../protocol";

/** One channel of a recording. */
class Track {
  #clips: { from: number; samples: Int16Array }[] = [];

  constructor(private readonly startedAt: number) {}

  add(samples: Int16Array, at: number): void {
    this.#clips.push({ from: Math.max(this.#positionOf(at), 0), samples });
  }

  /** Takes back what was to sound after this moment. */
  cut(at: number): void {
    const end = this.#positionOf(at);
    this.#clips = this.#clips.flatMap(({ from, samples }) =>
      from < end ? [{ from, samples: samples.subarray(0, end - from) }] : [],
    );
  }

  /** Where frames came in a burst and fall on each other, the louder sample is kept. */
  render(): Int16Array {
    const track = new Int16Array(this.#clips.reduce((end, clip) => Math.max(end, clip.from + clip.samples.length), 0));
    for (const { from, samples } of this.#clips) {
      for (let index = 0; index < samples.length; index++) {
        const sample = samples[index] ?? 0;
        if (Math.abs(sample) > Math.abs(track[from + index] ?? 0)) track[from + index] = sample;
      }
    }
    return track;
  }

  #positionOf(at: number): number {
    return Math.round((at - this.startedAt) * SAMPLES_PER_MS);
  }
}

/** A stereo recording: the caller on the left, the agent on the right. */
export class Tape {
  readonly caller: Track;
  readonly agent: Track;

  constructor(startedAt: number) {
    [this.caller, this.agent] = [new Track(startedAt), new Track(startedAt)];
  }

  wav(): Buffer {
    return wavOf(this.caller.render(), this.agent.render());
  }
}

/** Records the frames that pass this point of the line: the caller's end there, and the agent's start there. */
export const tapped =
  (tape: Tape, clock: Clock, dial: Dial): Dial =>
  (client) => {
    const agent = dial({
      receive(message) {
        if (message instanceof Int16Array) tape.agent.add(message, clock.now());
        client.receive(message);
      },
      close: () => client.close(),
    });
    return {
      receive(message) {
        if (message instanceof Int16Array) tape.caller.add(message, clock.now() - FRAME_MS);
        agent.receive(message);
      },
      close: () => agent.close(),
    };
  };
