import { PlaybackMeter, type ClientReport } from "@turnscope/kit/browser";
import { FRAME_MS } from "../audio/pcm";
import type { Dial, End, Farewell, ToAgent, ToClient } from "../protocol";
import { JitterBuffer } from "./jitter-buffer";
import { MicrophoneClock } from "./microphone-clock";

const PING_EVERY_MS = 2000;

/** The browser, or a simulated telephone. All its times are on its own clock. */
export interface Device {
  now(): number;
  /** Returns when the frame will be heard, which is after `at` by the sound card's own delay. */
  play(frame: Int16Array, at: number): number;
  /** Drops what has not played yet. */
  silence(): void;
  show(message: Exclude<ToClient, Int16Array> | { type: "report"; report: ClientReport } | { type: "closed" }): void;
}

/** The caller's end of a call: sends the microphone, plays the answers, and measures the wait with the kit. */
export class Client {
  readonly #agent: End<ToAgent>;
  readonly #buffer = new JitterBuffer();
  readonly #meter: PlaybackMeter;
  readonly #microphone = new MicrophoneClock();
  /** Undefined between answers. */
  #receivedMs: number | undefined;
  #firstHeardAt = 0;
  #hasHungUp = false;
  #rttMs: number | undefined;

  constructor(
    dial: Dial,
    private readonly device: Device,
  ) {
    this.#meter = new PlaybackMeter({
      now: () => device.now(),
      send: (report) => {
        this.#agent.receive({ type: "report", report });
        device.show({ type: "report", report });
      },
    });
    this.#agent = dial({ receive: (message) => this.#receive(message), close: () => device.show({ type: "closed" }) });
  }

  /** `endedAt` is when the frame's last sample was at the microphone. */
  send(frame: Int16Array, endedAt: number): void {
    this.#agent.receive(frame);
    if (this.#microphone.positionMs % PING_EVERY_MS === 0)
      this.#agent.receive({ type: "ping", sentAt: this.device.now() });
    this.#microphone.add(endedAt);
  }

  hangUp(farewell?: Farewell): void {
    this.#flush();
    this.#hasHungUp = true;
    if (farewell) this.#agent.receive({ type: "goodbye", ...farewell });
    else this.#agent.close();
  }

  #receive(message: ToClient): void {
    if (this.#hasHungUp) return;
    if (message instanceof Int16Array) return this.#play(message);
    this.device.show(message);
    if (message.type === "answer") {
      const speechEnd = this.#microphone.timeOf(message.speechEndMs);
      if (speechEnd !== undefined) this.#meter.speechEnded(speechEnd);
      this.#meter.answerReceived(message.turn);
      this.#receivedMs = 0;
    } else if (message.type === "pause") this.#buffer.endRun();
    else if (message.type === "end" && message.how === "flushed") this.#flush();
    else if (message.type === "end") this.#finish(0);
    else if (message.type === "pong") this.#rttMs = this.device.now() - message.sentAt;
  }

  #play(frame: Int16Array): void {
    if (this.#receivedMs === undefined) return;
    const { playAt, isUnderrun } = this.#buffer.schedule(this.device.now());
    const heardAt = this.device.play(frame, playAt);
    if (this.#receivedMs === 0) this.#firstHeardAt = heardAt;
    if (isUnderrun) this.#meter.underrun();
    this.#receivedMs += FRAME_MS;
  }

  #flush(): void {
    this.device.silence();
    this.#finish(this.#buffer.flush(this.device.now()));
  }

  #finish(droppedMs: number): void {
    this.#buffer.endRun();
    if (this.#receivedMs === undefined) return;
    this.#meter.network({ rttMs: this.#rttMs, jitterMs: this.#buffer.jitterMs });
    const playedMs = Math.max(this.#receivedMs - droppedMs, 0);
    // Only now is it certain that the first frame was not flushed.
    if (playedMs > 0) this.#meter.played(this.#firstHeardAt);
    this.#meter.answerFinished({ playedMs });
    this.#receivedMs = undefined;
  }
}
