import { answeredSpeechEnd, answerStart } from "./matching.js";
import { delays, known, sendQuietly, type ClientReport } from "./report.js";
import { listenTo } from "./sounds.js";
import { readWebRtc, webRtcFigures, type WebRtcSnapshot } from "./webrtc-stats.js";

/** What the agent's `turn.cue()` returns. */
export interface Cue {
  turn: string;
  /** The agent's own gap. Without it, as in a greeting, no wait is reported. */
  gapMs?: number;
}

/** Underruns cannot be told from pauses without WebRTC's statistics. */
export type StreamReport = Omit<ClientReport, "underruns"> & { underruns?: number };

export interface StreamMeterOptions {
  microphone: MediaStream;
  /** The agent's audio, as it is played. */
  remote: MediaStream;
  /** The connection that `remote` comes over, if it is WebRTC. */
  connection?: RTCPeerConnection;
  send: (report: StreamReport) => void;
  /** Default: a new one, which a browser runs only after a click or once the microphone is open. */
  context?: AudioContext;
  /** The level in dBFS above which there is sound. Default: -45. */
  thresholdDb?: number;
}

export interface StreamMeter {
  /** The agent began an answer. It finishes any earlier one. */
  answerStarted(cue: Cue): void;
  /** Sends the answer's report. It never rejects. */
  answerFinished(): Promise<void>;
  /** Also finishes the last answer. */
  stop(): Promise<void>;
}

/** The jitter buffer adapts, so only the answer's beginning tells what its first sample waited. */
const BEGINNING_MS = 500;
/** Codecs, packets and silence at the start of an answer add this much at most to the network's own delay. */
const MOST_OTHER_DELAY_MS = 400;
const RTT_IF_UNKNOWN_MS = 300;

/** Measures each answer from the sound in two streams. Rejects if the browser cannot run an audio worklet. */
export async function measureStreams(options: StreamMeterOptions): Promise<StreamMeter> {
  const { microphone, remote, connection, send, context = new AudioContext(), thresholdDb = -45 } = options;
  const listener = await listenTo(context, [microphone, remote], thresholdDb);
  const [spoken = [], played = []] = listener.sounds;
  const snapshot = async (): Promise<WebRtcSnapshot> =>
    connection ? readWebRtc(connection, remote.getAudioTracks()[0]) : {};
  let lastTurn: string | undefined;
  let finish: (() => Promise<void>) | undefined;

  function begin({ turn, gapMs = NaN }: Cue): () => Promise<void> {
    const cueAt = context.currentTime * 1000;
    const atCue = snapshot();
    let afterBeginning: Promise<WebRtcSnapshot> | undefined;
    const timer = setTimeout(() => void (afterBeginning = snapshot()), BEGINNING_MS);
    return async () => {
      clearTimeout(timer);
      const start = answerStart(played, cueAt);
      const [before, after] = await Promise.all([atCue, snapshot()]);
      const network = webRtcFigures(before, after);
      // Without WebRTC, the cue comes with the first byte.
      const bufferMs = connection
        ? (webRtcFigures(before, (await afterBeginning) ?? after).bufferMs ?? NaN)
        : start - cueAt;
      const mostDelayMs = (network.rttMs ?? RTT_IF_UNKNOWN_MS) + MOST_OTHER_DELAY_MS;
      const speechEnd = answeredSpeechEnd(spoken, start - gapMs - bufferMs, mostDelayMs);
      const figures = known({ ...network, ...delays(bufferMs >= 0 ? start - speechEnd : NaN, bufferMs) });
      if (Object.keys(figures).length > 0) sendQuietly(send, { turn, ...figures });
    };
  }

  async function answerFinished(): Promise<void> {
    const report = finish;
    finish = undefined;
    await report?.();
  }

  return {
    answerStarted(cue) {
      if (cue.turn === lastTurn) return;
      lastTurn = cue.turn;
      void answerFinished();
      finish = begin(cue);
    },
    answerFinished,
    async stop() {
      await answerFinished();
      listener.stop();
      if (!options.context) await context.close().catch(() => undefined);
    },
  };
}
