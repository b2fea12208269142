import type { Clock } from "@turnscope/kit";
import type { Dial, End } from "../protocol";
import type { Random } from "../random";

export interface Network {
  /** One way. */
  delayMs: number;
  /** The mean of the further delay that each packet draws. */
  jitterMs: number;
  /** WebSockets lose nothing: a lost packet is sent again, and holds up those behind it. */
  lossRate: number;
  /** The level of the hiss at the caller's microphone. */
  noise: number;
}

export const NETWORKS = {
  wired: { delayMs: 4, jitterMs: 0.5, lossRate: 0, noise: 10 },
  broadband: { delayMs: 12, jitterMs: 2, lossRate: 0.0002, noise: 25 },
  mobile: { delayMs: 32, jitterMs: 9, lossRate: 0.003, noise: 70 },
  telephone: { delayMs: 70, jitterMs: 2, lossRate: 0.0005, noise: 90 },
} satisfies Record<string, Network>;
export type NetworkName = keyof typeof NETWORKS;
export const NETWORK_NAMES = Object.keys(NETWORKS) as NetworkName[];

const RESEND_AFTER_MS = 60;

/** Puts a network between the client and whatever `dial` leads to. */
export const through =
  (network: Network, clock: Clock, random: Random, dial: Dial): Dial =>
  (client) =>
    delayed(dial(delayed(client, network, clock, random)), network, clock, random);

function delayed<Message>(end: End<Message>, network: Network, clock: Clock, random: Random): End<Message> {
  const { delayMs, jitterMs, lossRate } = network;
  /** Null is the hang-up. */
  const inFlight: (Message | null)[] = [];
  let lastDueAt = 0;
  // Each timer delivers the oldest message, so the order holds however timers fire.
  const deliver = (): void => {
    const message = inFlight.shift();
    if (message === null) end.close();
    else if (message !== undefined) end.receive(message);
  };
  const send = (message: Message | null): void => {
    const now = clock.now();
    const resendMs = random.chance(lossRate) ? RESEND_AFTER_MS + 2 * delayMs : 0;
    lastDueAt = Math.max(lastDueAt, now + delayMs + random.exponential(jitterMs) + resendMs);
    inFlight.push(message);
    clock.after(lastDueAt - now, deliver);
  };
  return { receive: send, close: () => send(null) };
}
