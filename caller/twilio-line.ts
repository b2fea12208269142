// Twilio's side of a Media Streams WebSocket: https://www.twilio.com/docs/voice/media-streams/websocket-messages
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import alawmulaw from "alawmulaw";
import { WebSocket } from "ws";
import { z } from "zod";
import { type Recording, SAMPLE_RATE, toMs, toSamples, Track } from "./audio";
import { Playback } from "./playback";

const FRAME_SAMPLES = toSamples(20);
const CONNECT_TIMEOUT_MS = 10_000;

const agentMessageSchema = z.object({
  event: z.string(),
  media: z.object({ payload: z.base64() }).optional(),
  mark: z.object({ name: z.string() }).optional(),
});

export interface LineOptions {
  url: string;
  callSid: string;
  customParameters?: Record<string, string>;
}

/** A frame that left this process late, because the machine was busy. The agent heard it that much later. */
export interface LateFrame {
  atMs: number;
  lateMs: number;
}

const makeSid = (prefix: string): string => prefix + randomBytes(16).toString("hex");

export class TwilioLine {
  readonly lateFrames: LateFrame[] = [];
  readonly startedAt = Date.now();
  readonly #origin = performance.now();
  readonly #socket: WebSocket;
  readonly #call: { accountSid: string; callSid: string };
  readonly #streamSid = makeSid("MZ");
  readonly #microphone = new Track();
  readonly #playback = new Playback();
  #sequenceNumber = 0;
  #sentSamples = 0;
  #failure: Error | undefined;

  static async connect(options: LineOptions): Promise<TwilioLine> {
    const socket = new WebSocket(options.url, { handshakeTimeout: CONNECT_TIMEOUT_MS, perMessageDeflate: false });
    await once(socket, "open");
    return new TwilioLine(socket, options);
  }

  private constructor(socket: WebSocket, { callSid, customParameters = {} }: LineOptions) {
    this.#socket = socket;
    this.#call = { accountSid: makeSid("AC"), callSid };
    socket.on("error", (error) => (this.#failure = error));
    socket.on("message", (data: Buffer) => {
      try {
        this.#receive(agentMessageSchema.parse(JSON.parse(data.toString())));
      } catch (cause) {
        this.#failure = new Error("The agent sent a message that is not of Twilio's Media Streams.", { cause });
      }
    });
    socket.send(JSON.stringify({ event: "connected", protocol: "Call", version: "1.0.0" }));
    this.#send("start", {
      ...this.#call,
      streamSid: this.#streamSid,
      tracks: ["inbound"],
      mediaFormat: { encoding: "audio/x-mulaw", sampleRate: SAMPLE_RATE, channels: 1 },
      customParameters,
    });
  }

  get isOpen(): boolean {
    return this.#socket.readyState === WebSocket.OPEN;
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
    this.#send("dtmf", { track: "inbound_track", digit });
  }

  /** Sends the next frame once its last sample has been spoken, as a microphone would, and returns what was heard in it. */
  async exchangeFrame(): Promise<Int16Array> {
    const [from, to] = [this.#sentSamples, this.#sentSamples + FRAME_SAMPLES];
    while (this.#now() < to) await sleep(toMs(to - this.#now()));
    if (this.#failure) throw this.#failure;
    const lateSamples = this.#now() - to;
    if (lateSamples > FRAME_SAMPLES) this.lateFrames.push({ atMs: toMs(to), lateMs: toMs(lateSamples) });
    this.#send("media", {
      track: "inbound",
      chunk: String(to / FRAME_SAMPLES),
      timestamp: String(toMs(from)),
      payload: Buffer.from(alawmulaw.mulaw.encode(this.#microphone.read(from, to))).toString("base64"),
    });
    this.#sentSamples = to;
    this.#echoMarks();
    return this.#playback.track.read(from, to);
  }

  hangUp(): Recording {
    this.#send("stop", this.#call);
    this.#socket.close();
    return {
      startedAt: this.startedAt,
      said: this.#microphone.read(0, this.#sentSamples),
      heard: this.#playback.track.read(0, this.#sentSamples),
    };
  }

  #now(): number {
    return toSamples(performance.now() - this.#origin);
  }

  #receive({ event, media, mark }: z.infer<typeof agentMessageSchema>): void {
    if (event === "clear") this.#playback.clear(this.#now());
    if (mark) this.#playback.mark(mark.name);
    if (media) this.#playback.play(alawmulaw.mulaw.decode(Buffer.from(media.payload, "base64")), this.#now());
    this.#echoMarks();
  }

  #echoMarks(): void {
    for (const name of this.#playback.takeDueMarks(this.#now())) this.#send("mark", { name });
  }

  #send(event: string, body: object): void {
    const sequenceNumber = String(++this.#sequenceNumber);
    if (this.isOpen)
      this.#socket.send(JSON.stringify({ event, sequenceNumber, streamSid: this.#streamSid, [event]: body }));
  }
}
