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

export interface PlaybackMeterOptions {
  send: (report: ClientReport) => void;
  /** The clock of every `at`. Default: performance.now. */
  now?: () => number;
}

interface Answer {
  turn: string;
  speechEnd: number | undefined;
  receivedAt: number;
  playedAt?: number;
  underruns: number;
}

/** Measures each answer in a client that plays the audio itself. It needs no DOM. */
export class PlaybackMeter {
  readonly #send: (report: ClientReport) => void;
  readonly #now: () => number;
  #speechEnd: number | undefined;
  #answer: Answer | undefined;
  #lastTurn: string | undefined;
  #network: NetworkFigures = {};

  constructor({ send, now = () => performance.now() }: PlaybackMeterOptions) {
    this.#send = send;
    this.#now = now;
  }

  /** The end of the speech that the next answer answers. The last call counts. */
  speechEnded(at = this.#now()): void {
    this.#speechEnd = at;
  }

  /** The answer's first byte. It finishes any earlier answer, and is safe to call for every chunk. */
  answerReceived(turnId: string, at = this.#now()): void {
    if (turnId === this.#lastTurn) return;
    this.answerFinished();
    this.#answer = { turn: turnId, speechEnd: this.#speechEnd, receivedAt: at, underruns: 0 };
    this.#lastTurn = turnId;
    this.#speechEnd = undefined;
  }

  /** The first sample is played, or is scheduled for `at`. The first call for each answer counts. */
  played(at = this.#now()): void {
    if (this.#answer) this.#answer.playedAt ??= at;
  }

  /** The audio ran out before the answer was over. */
  underrun(): void {
    if (this.#answer) this.#answer.underruns++;
  }

  /** The latest figures go with the next report. */
  network(figures: NetworkFigures): void {
    this.#network = { ...this.#network, ...known({ ...figures }) };
  }

  /** Sends the answer's report. */
  answerFinished(answer?: { playedMs?: number }): void {
    if (!this.#answer) return;
    const { turn, speechEnd = NaN, receivedAt, playedAt = NaN, underruns } = this.#answer;
    const { rttMs, jitterMs, packetLoss } = this.#network;
    [this.#answer, this.#network] = [undefined, {}];
    const figures = {
      ...delays(speechEnd <= receivedAt ? playedAt - speechEnd : NaN, playedAt - receivedAt),
      playedMs: answer?.playedMs,
      rttMs,
      jitterMs,
      packetLoss,
    };
    sendQuietly(this.#send, { turn, underruns, ...known(figures) });
  }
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
