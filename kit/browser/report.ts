/** One answer as the client heard it. Hand it to `call.clientReport` in the agent. */
export interface ClientReport extends NetworkFigures {
  /** The agent's `turn.id`. */
  turn: string;
  /** From the end of speech at the microphone to the first sample played. */
  waitMs?: number;
  /** From the first byte received to the first sample played. */
  bufferMs?: number;
  underruns: number;
  playedMs?: number;
}

export interface NetworkFigures {
  rttMs?: number;
  jitterMs?: number;
  /** From 0 to 1. */
  packetLoss?: number;
}

/** Rounded apart, so that rounding alone never leaves less than the agent's own gap between them. */
export const delays = (waitMs: number, bufferMs: number): { waitMs: number; bufferMs: number } => ({
  waitMs: waitMs >= 0 ? Math.ceil(waitMs) : NaN,
  bufferMs: Math.floor(bufferMs),
});

/** Leaves out what is missing, negative or not a number. */
export const known = <Figures extends Record<string, number | undefined>>(figures: Figures): Partial<Figures> =>
  Object.fromEntries(
    Object.entries(figures).filter(([, value]) => Number.isFinite(value) && Number(value) >= 0),
  ) as Partial<Figures>;

export function sendQuietly<Report>(send: (report: Report) => void, report: Report): void {
  try {
    send(report);
  } catch {
    // The connection closes as the call ends, and a lost report must not break the page.
  }
}
