import type { Clock } from "@turnscope/kit";
import { FRAME_MS, FRAME_SAMPLES, msOf, SAMPLES_PER_MS } from "../audio/pcm";
import { Client } from "../client/client";
import type { Dial, Farewell } from "../protocol";
import { Random } from "../random";
import type { Tape } from "./tape";

const hisses = new Map<number, Int16Array>();

/** One frame of it is enough, since nothing listens to its pattern. */
function hissAt(level: number): Int16Array {
  const known = hisses.get(level);
  if (known) return known;
  const random = new Random(level);
  const hiss = Int16Array.from({ length: FRAME_SAMPLES }, () => level * Math.sqrt(3) * random.between(-1, 1));
  hisses.set(level, hiss);
  return hiss;
}

export interface PhoneParts {
  dial: Dial;
  clock: Clock;
  noise: number;
  /** Takes what the microphone and the earpiece really carried. */
  tape?: Tape;
  /** The agent has begun to answer something that the caller said. */
  onAnswer?: () => void;
}

/** A simulated sound card around the real client. Its samples keep their times even when a timer is late. */
export class Phone {
  /** The agent has begun an answer and not yet come to its end. */
  isAnswerOpen = false;
  /** When an answer broke off. A waveform does not show that, but a listener can tell. */
  readonly cuts: number[] = [];
  isConnected = true;
  readonly disconnected: Promise<void>;
  /** The latest unbroken stretch of the agent's audio, which may lie partly ahead. */
  #heard = { from: Infinity, until: -Infinity };
  readonly #client: Client;
  readonly #hiss: Int16Array;
  #speech: { samples: Int16Array; from: number } | undefined;
  #frameFrom: number;
  #cancelTick: () => void;
  #afterTick: (() => void) | undefined;

  constructor(private readonly parts: PhoneParts) {
    const { dial, clock, noise, tape, onAnswer } = parts;
    this.#hiss = hissAt(noise);
    let onDisconnected: () => void;
    this.disconnected = new Promise((resolve) => (onDisconnected = resolve));
    this.#client = new Client(dial, {
      now: () => clock.now(),
      play: (frame, at) => {
        if (at > this.#heard.until) this.#heard.from = at;
        this.#heard.until = at + FRAME_MS;
        tape?.agent.add(frame, at);
        return at;
      },
      silence: () => {
        this.#heard.until = Math.min(this.#heard.until, clock.now());
        tape?.agent.cut(clock.now());
      },
      show: (message) => {
        const { type } = message;
        if (type === "answer" || type === "end") this.isAnswerOpen = type === "answer";
        if (type === "answer" && message.speechEndMs !== undefined) onAnswer?.();
        if (type === "end" && message.how !== "complete") this.cuts.push(clock.now());
        if (type !== "closed") return;
        this.isConnected = false;
        onDisconnected();
      },
    });
    this.#frameFrom = clock.now();
    this.#cancelTick = clock.after(FRAME_MS, this.#tick);
  }

  get isHearing(): boolean {
    const now = this.parts.clock.now();
    return this.#heard.from <= now && now < this.#heard.until;
  }

  /** How long the agent has been silent. It is negative while audio is still to play. */
  get silenceMs(): number {
    return this.parts.clock.now() - this.#heard.until;
  }

  /** Starts at `from`, which need not be a frame's edge. Returns when the sound will end. */
  makeSound(samples: Int16Array, from: number): number {
    this.#speech = { samples, from };
    this.parts.tape?.caller.add(samples, from);
    return from + msOf(samples);
  }

  /** Resolves after the first frame at which the condition holds. */
  until(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      this.#afterTick = () => {
        if (!condition()) return;
        this.#afterTick = undefined;
        resolve();
      };
    });
  }

  hangUp(farewell?: Farewell): void {
    this.#cancelTick();
    this.parts.tape?.caller.cut(this.#frameFrom);
    this.parts.tape?.caller.fillSilence(this.#hiss, this.#frameFrom);
    this.#client.hangUp(farewell);
  }

  readonly #tick = (): void => {
    const { clock } = this.parts;
    const frame = this.#microphoneFrame();
    this.#frameFrom += FRAME_MS;
    this.#client.send(frame, this.#frameFrom);
    this.#cancelTick = clock.after(this.#frameFrom + FRAME_MS - clock.now(), this.#tick);
    this.#afterTick?.();
  };

  #microphoneFrame(): Int16Array {
    if (!this.#speech) return this.#hiss;
    const { samples, from } = this.#speech;
    const offset = Math.round((this.#frameFrom - from) * SAMPLES_PER_MS);
    if (offset <= -FRAME_SAMPLES || offset >= samples.length) return this.#hiss;
    const part = samples.subarray(Math.max(offset, 0), offset + FRAME_SAMPLES);
    if (part.length === FRAME_SAMPLES) return part;
    const frame = this.#hiss.slice();
    frame.set(part, Math.max(-offset, 0));
    return frame;
  }
}
