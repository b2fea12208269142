// A call over real sockets on a virtual clock. Time moves only when every socket is quiet, so figures are exact.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { startTurnscope } from "@turnscope/kit";
import { WebSocket, WebSocketServer } from "ws";
import { sleep, VirtualClock } from "../pipeline/time";
import { microphone, RATES, type Encoding, type Speech } from "./call-audio";
import type { Server } from "./command";
import { ORIGIN_MS } from "./kit-spans";

export const START = ORIGIN_MS;
const FRAME_MS = 20;
let calls = 0;

/** All times in a script are milliseconds into the call, and multiples of 20. */
export class ScriptedCall {
  readonly clock = new VirtualClock(START);
  readonly options = { id: `call-${++calls}`, clock: this.clock };
  /** Every span that has ended, for what the API does not show. */
  readonly spans = [];
  readonly turnscope;
  readonly #listeners: WebSocketServer[] = [];
  readonly #sockets: WebSocket[] = [];
  readonly #everyFrame: (() => void)[] = [];

  constructor(private readonly server: Server) {
    const done = () => Promise.resolve();
    const keep = { onStart() {}, onEnd: (span) => this.spans.push(span), forceFlush: done, shutdown: done };
    this.turnscope = startTurnscope({ url: server.url, clock: this.clock, spanProcessors: [keep] });
  }

  get now() {
    return this.clock.now() - START;
  }

  at(ms: number, action: () => unknown) {
    this.clock.after(ms - this.now, action);
  }

  wait(ms: number) {
    return sleep(this.clock, ms);
  }

  /** Hands over each chunk of the caller's audio as its last sample is spoken. */
  speak(encoding: Encoding, speech: Speech[], deliver: (audio: string) => void, chunkMs = FRAME_MS) {
    this.#everyFrame.push(() => {
      if (this.now % chunkMs === 0) deliver(microphone(encoding, speech, this.now - chunkMs, this.now));
    });
  }

  /** The `App` of the examples. Its tools take 600 ms. */
  app(encoding: Encoding, speech: Speech[]) {
    let [startedAt, playsUntil] = [0, 0];
    return {
      onMicrophone: (listener) => this.speak(encoding, speech, listener),
      play: (audio: string) => {
        if (playsUntil <= this.now) startedAt = playsUntil = this.now;
        playsUntil += Buffer.from(audio, "base64").length / (RATES.pcm24 / 500);
      },
      stopPlaying: () => {
        const wasPlaying = playsUntil > this.now;
        playsUntil = 0;
        return wasPlaying ? this.now - startedAt : undefined;
      },
      runTool: () => this.wait(600).then(() => "shipped"),
    };
  }

  /** Listens on loopback for one connection. */
  async listen() {
    const listener = new WebSocketServer({ host: "127.0.0.1", port: 0 });
    this.#listeners.push(listener);
    await once(listener, "listening");
    const connected = once(listener, "connection").then(([socket]): WebSocket => {
      this.#sockets.push(socket);
      return socket;
    });
    return { port: (listener.address() as AddressInfo).port, connected };
  }

  async runUntil(endMs: number) {
    await this.#settle();
    while (this.now < endMs) {
      await this.clock.runUntil(this.clock.now() + FRAME_MS);
      for (const action of this.#everyFrame) action();
      await this.#settle();
    }
  }

  /** Sends the spans, and returns a function that reads the turns back, each with its waterfall. */
  async finish(id = this.options.id) {
    for (const socket of this.#sockets) socket.terminate();
    for (const listener of this.#listeners) listener.close();
    if (!(await this.turnscope.flush())) throw new Error("The spans were not sent.");
    return async () => {
      const turns = await this.server.allTurns(`conversationId=${id}`);
      const detailed = await Promise.all(turns.map((turn) => this.server.get(`turns/${turn.id}`)));
      return detailed.map(({ turn, waterfall }) => ({ ...turn, ...waterfall, overlaps: turn.overlaps }));
    };
  }

  /** Waits for the adapter to have seen the end of the call, which a closing socket reports in its own time. */
  async ended() {
    while (!this.spans.some(({ name }) => name === "voice.conversation")) await new Promise(setImmediate);
  }

  /** The attributes of the spans with this name, in the order of their starts. */
  attributesOf(name: string) {
    const startOf = ({ startTime }) => startTime[0] + startTime[1] / 1e9;
    const named = this.spans.filter((span) => span.name === name && !span.attributes["voice.turn.noise"]);
    return named.sort((a, b) => startOf(a) - startOf(b)).map(({ attributes }) => attributes);
  }

  /** A pong comes after all that was sent before the ping. The second round is for what that set off. */
  async #settle() {
    for (let round = 0; round < 2; round++) {
      for (const socket of this.#sockets.filter(({ readyState }) => readyState === WebSocket.OPEN)) {
        await new Promise((resolve) => {
          const done = () => resolve(socket.off("pong", done).off("close", done));
          socket.on("pong", done).on("close", done).ping();
        });
      }
    }
  }
}
