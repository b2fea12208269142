// The caller's end of a call: a microphone and a speaker on one clock, both recorded.
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import type { Target } from "../lib/test-calls/target";
import { FRAME_MS, type Recording, toMs, toSamples, Track } from "./audio";
import { openPipecat } from "./pipecat";
import { Playback } from "./playback";
import type { CallIds, Protocol, Speaker } from "./protocol";
import { connectionError, LineError, openSocket, withCallId } from "./socket";
import { openTwilio } from "./twilio";

const PROTOCOLS = { twilio: openTwilio, pipecat: openPipecat };
const FRAME_SAMPLES = toSamples(FRAME_MS);
const MOST_BUFFERED_MINUTES = 5;
const CLOSE_TIMEOUT_MS = 2000;

export interface LineOptions extends Target, CallIds {
  /** Drops the line. */
  signal?: AbortSignal;
}

/** A frame that left this process late, because the machine was busy. The agent heard it that much later. */
export interface LateFrame {
  atMs: number;
  lateMs: number;
}

export class Line {
  readonly lateFrames: LateFrame[] = [];
  /** When each key was pressed. */
  readonly keysMs: number[] = [];
  readonly startedAt = Date.now();
  readonly #origin = performance.now();
  readonly #socket: WebSocket;
  readonly #protocol: Protocol;
  readonly #microphone = new Track();
  readonly #playback = new Playback();
  #sentSamples = 0;
  #closeCode: number | undefined;
  #failure: LineError | undefined;

  static connect({ signal, ...options }: LineOptions): Promise<Line> {
    signal?.throwIfAborted();
    const call = { ...options, ...withCallId(options, options.callSid) };
    const socket = openSocket(call);
    const drop = (): void => socket.terminate();
    signal?.addEventListener("abort", drop);
    socket.on("close", () => signal?.removeEventListener("abort", drop));
    return new Promise((resolve, reject) => {
      socket.on("error", (error) => reject(connectionError(error)));
      // At once, since a message can come with the handshake.
      socket.on("open", () => resolve(new Line(socket, call)));
    });
  }

  private constructor(socket: WebSocket, call: Target & CallIds) {
    this.#socket = socket;
    this.#protocol = PROTOCOLS[call.protocol]((data) => this.isOpen && socket.send(data), call);
    socket.on("message", (data: Buffer) => this.#receive(data));
    socket.on("close", (code) => (this.#closeCode = code));
    this.#protocol.start();
  }

  get isOpen(): boolean {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  /** The agent closed the line on purpose. */
  get wasHungUp(): boolean {
    return this.#closeCode === 1000 || this.#closeCode === 1005;
  }

  /** Set once the agent has sent something that cannot be played. */
  get failure(): LineError | undefined {
    return this.#failure;
  }

  /** How much of the call has been sent, which is the caller's clock. */
  get elapsedMs(): number {
    return toMs(this.#sentSamples);
  }

  /** Starts the sound with the next frame. */
  say(samples: Int16Array): void {
    this.#microphone.write(this.#sentSamples, samples);
  }

  press(digit: string): void {
    this.#protocol.press?.(digit);
    this.keysMs.push(this.elapsedMs);
  }

  /** Sends the next frame once its last sample has been spoken, as a microphone would, and returns what was heard in it. */
  async exchangeFrame(): Promise<Int16Array> {
    const [from, to] = [this.#sentSamples, this.#sentSamples + FRAME_SAMPLES];
    while (this.#now() < to) await sleep(toMs(to - this.#now()));
    const lateSamples = this.#now() - to;
    if (lateSamples > FRAME_SAMPLES) this.lateFrames.push({ atMs: toMs(to), lateMs: toMs(lateSamples) });
    this.#protocol.sendAudio(this.#microphone.read(from, to), from);
    this.#sentSamples = to;
    this.#echoMarks();
    return this.#playback.track.read(from, to);
  }

  hangUp(): Recording {
    this.#protocol.stop?.();
    this.#socket.close(1000);
    setTimeout(() => this.#socket.terminate(), CLOSE_TIMEOUT_MS).unref();
    return {
      startedAt: this.startedAt,
      said: this.#microphone.read(0, this.#sentSamples),
      heard: this.#playback.track.read(0, this.#sentSamples),
    };
  }

  #now(): number {
    return toSamples(performance.now() - this.#origin);
  }

  readonly #speaker: Speaker = {
    play: (samples) => this.#playback.play(samples, this.#now()),
    mark: (name) => this.#playback.mark(name),
    clear: () => this.#playback.clear(this.#now()),
  };

  #receive(data: Buffer): void {
    if (this.#failure) return;
    try {
      this.#protocol.receive(data, this.#speaker);
    } catch {
      this.#fail("wrong_protocol", `The agent sent a message that is not of ${this.#protocol.name}.`);
    }
    if (toMs(this.#playback.bufferedUntil - this.#now()) > MOST_BUFFERED_MINUTES * 60_000)
      this.#fail("too_much_audio", `The agent sent over ${MOST_BUFFERED_MINUTES} minutes of audio ahead of playback.`);
    this.#echoMarks();
  }

  #fail(type: string, message: string): void {
    this.#failure = new LineError(type, message);
    this.#socket.terminate();
  }

  #echoMarks(): void {
    for (const name of this.#playback.takeDueMarks(this.#now())) this.#protocol.echoMark?.(name);
  }
}
