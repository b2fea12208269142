import { delays, known, sendQuietly, type ClientReport, type NetworkFigures } from "./report.js";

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
