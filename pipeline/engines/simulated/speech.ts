// Stand-ins for hosted speech services. Their times are drawn around typical values.
import type { Clock } from "@turnscope/kit";
import { Listener } from "../../agent/listener";
import { speakable } from "../../agent/chunker";
import { GREETING } from "../../agent/shop";
import { FRAME_MS, msOf } from "../../audio/pcm";
import type { Random } from "../../random";
import { sleep } from "../../time";
import type { DuplexModel, Recogniser, Synthesiser } from "../engine";
import { FALLBACK_ANSWER, LEAD_IN, NOD, topicOf } from "./script";
import { agentWords, transcribe } from "./toy-voice";

const PROVIDER = "simulated";
/** Seconds of work for each second of audio. */
const REAL_TIME_FACTOR = 0.15;
const CONNECTING_MS = 120;
/** The duplex model knows a finished sentence, so it needs hardly any silence. */
const DUPLEX_ENDPOINTING_MS = 80;
const DUPLEX_BARGE_IN_MS = 200;

export const recogniser = (clock: Clock, random: Random): Recogniser => ({
  about: { provider: PROVIDER, model: "asr-streaming" },
  listen() {
    const frames: Int16Array[] = [];
    return {
      push: (frame) => void frames.push(frame),
      async transcript({ signal, stage }) {
        stage.usage({ audioMs: frames.length * FRAME_MS });
        await sleep(clock, random.around(75, 0.3), signal);
        return transcribe(frames);
      },
    };
  },
});

async function* spoken(text: string, firstMs: number, clock: Clock, signal: AbortSignal): AsyncGenerator<Int16Array> {
  let workMs = firstMs;
  for (const word of agentWords(text)) {
    await sleep(clock, workMs, signal);
    yield word;
    workMs = msOf(word) * REAL_TIME_FACTOR;
  }
}

/** For one call: its first request has to connect. */
export function synthesiser(clock: Clock, random: Random): Synthesiser {
  let isConnected = false;
  return {
    about: { provider: PROVIDER, model: "tts-fast", voice: "hum", codec: "pcm16" },
    speak(text, { signal, stage }) {
      stage.describe({ newConnection: !isConnected });
      const firstMs = random.around(85, 0.22) + (isConnected ? 0 : CONNECTING_MS);
      isConnected = true;
      return spoken(text, firstMs, clock, signal);
    },
  };
}

export const duplexModel = (clock: Clock, random: Random): DuplexModel => ({
  about: { provider: PROVIDER, model: "duplex-7b", voice: "hum", codec: "pcm16" },
  connect(events) {
    let frames: Int16Array[] = [];
    let [isSound, hasGivenWay] = [false, false];
    const say = (text: string): void =>
      events.reply(text, ({ signal }) => spoken(text, random.around(110, 0.2), clock, signal));
    const isUtterance = (words: string): boolean => words !== "" && words !== NOD;

    const listener = new Listener(DUPLEX_ENDPOINTING_MS, {
      started: () => ([frames, isSound, hasGivenWay] = [[], true, false]),
      speaking(forMs) {
        if (hasGivenWay || forMs < DUPLEX_BARGE_IN_MS || !isUtterance(transcribe(frames))) return;
        hasGivenWay = true;
        events.interrupted();
      },
      paused: () => undefined,
      finished() {
        isSound = false;
        const words = transcribe(frames);
        if (isUtterance(words) && words !== LEAD_IN) say(speakable(topicOf(words)?.answer ?? FALLBACK_ANSWER));
      },
    });
    let hasGreeted = false;
    return (frame) => {
      if (!hasGreeted) say(GREETING);
      hasGreeted = true;
      if (isSound) frames.push(frame);
      listener.hear(frame, clock.now());
    };
  },
});
