import type { Clock } from "@turnscope/kit";
import { intern } from "../audio/intern";
import { FRAME_MS, SAMPLES_PER_MS } from "../audio/pcm";
import type { Dial } from "../protocol";
import { renderTrack, renderWav, type TapeScript, type TrackScript } from "./tape-script";

/** One channel of a recording. */
class Track {
  readonly #clips: { from: number; samples: Int16Array }[] = [];
  #background: TrackScript["background"];

  constructor(private readonly startedAt: number) {}

  add(samples: Int16Array, at: number): void {
    this.#clips.push({ from: Math.max(this.#positionOf(at), 0), samples: intern(samples) });
  }

  /** Takes back what was to sound after this moment. Clips must have been added in order of time. */
  cut(at: number): void {
    const end = this.#positionOf(at);
    this.#clips.length = this.#clips.findLastIndex(({ from }) => from < end) + 1;
    const last = this.#clips.at(-1);
    if (last) last.samples = intern(last.samples.subarray(0, end - last.from));
  }

  /** Loops a sound in the silences up to this moment. */
  fillSilence(sound: Int16Array, until: number): void {
    this.#background = { sound, length: this.#positionOf(until) };
  }

  script(): TrackScript {
    const indexes = new Map<Int16Array, number>();
    const soundIndexes = new Uint32Array(this.#clips.length);
    const starts = new Uint32Array(this.#clips.length);
    this.#clips.forEach(({ from, samples }, clip) => {
      const index = indexes.get(samples) ?? indexes.size;
      indexes.set(samples, index);
      soundIndexes[clip] = index;
      starts[clip] = from;
    });
    return { sounds: [...indexes.keys()], soundIndexes, starts, background: this.#background };
  }

  render(): Int16Array {
    return renderTrack(this.script());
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

  script(): TapeScript {
    return { caller: this.caller.script(), agent: this.agent.script() };
  }

  wav(): Buffer {
    return renderWav(this.script());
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
