// A call's two ends over a WebSocket, in Node.
import { WebSocket, type RawData } from "ws";
import { z } from "zod";
import { END_REASONS, type Dial, type End, type ToAgent, type ToClient } from "./protocol";

/** A client that sends nothing for this long is gone, since even silence comes as frames. */
const GONE_AFTER_MS = 15_000;
/** About half a minute of audio that the client has not taken. */
const MOST_UNSENT_BYTES = 1_000_000;
const INVALID_DATA = 1007;

const fromClient = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ping"), sentAt: z.number() }),
  z.object({ type: z.literal("goodbye"), reason: z.enum(END_REASONS), rating: z.number().min(1).max(5).optional() }),
  z.object({
    type: z.literal("report"),
    report: z.looseObject({ turn: z.string(), playedMs: z.number().min(0).optional() }),
  }),
]);

const encode = (message: ToAgent | ToClient): Int16Array | string =>
  message instanceof Int16Array ? message : JSON.stringify(message);

/** Copies the bytes, since a socket's buffers are not aligned for 16-bit samples. */
const decode = (data: RawData, isBinary: boolean): unknown =>
  isBinary ? new Int16Array(Uint8Array.from(data as Buffer).buffer) : JSON.parse((data as Buffer).toString());

/** Connects a client that has rung to an agent. */
export function answerSocket(socket: WebSocket, dial: Dial): void {
  const agent = dial({
    receive: (message) =>
      socket.bufferedAmount > MOST_UNSENT_BYTES ? socket.terminate() : socket.send(encode(message)),
    close: () => socket.close(),
  });
  const watchdog = setTimeout(() => socket.terminate(), GONE_AFTER_MS);
  socket.on("message", (data, isBinary) => {
    watchdog.refresh();
    let message: ToAgent;
    try {
      const decoded = decode(data, isBinary);
      message = decoded instanceof Int16Array ? decoded : fromClient.parse(decoded);
    } catch {
      const expected = isBinary
        ? "16-bit mono PCM at 16 kHz, in whole samples"
        : "a ping, a report or a goodbye, as JSON";
      return socket.close(INVALID_DATA, `Expected ${expected}`);
    }
    agent.receive(message);
  });
  // A close always follows.
  socket.on("error", () => undefined);
  socket.on("close", () => {
    clearTimeout(watchdog);
    agent.close();
  });
}

/** Rings the reference agent at an address. */
export const socketDial =
  (url: string, onError: (error: Error) => void): Dial =>
  (client): End<ToAgent> => {
    const socket = new WebSocket(url, { perMessageDeflate: false });
    const whenOpen = (send: () => void): void => {
      if (socket.readyState === WebSocket.CONNECTING) early.push(send);
      else send();
    };
    const early: (() => void)[] = [];
    socket.on("open", () => early.splice(0).forEach((send) => send()));
    socket.on("message", (data, isBinary) => client.receive(decode(data, isBinary) as ToClient));
    socket.on("error", onError);
    socket.on("close", () => client.close());
    return {
      receive: (message) => whenOpen(() => socket.send(encode(message))),
      close: () => whenOpen(() => socket.close()),
    };
  };
