// Sorts a call's sounds into utterances and their answers. Times are the file's.
//
//   caller   ▇▇▇ ▇▇▇▇        ▇▇▇▇▇           ▇▇▇       ▇▇▇▇▇▇
//   agent             ▇▇ ▇▇▇       ▇▇   ▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇       ▇▇▇▇
//              pause          filler ^       ^ backchannel ^ barge-in
import { countBefore } from "../../base/collections";
import { groupNear, lengthOf, type Group, type Interval } from "../../base/intervals";
import type { Thresholds } from "../../settings";
import { SHORTEST_UTTERANCE_MS } from "../../turns/timeline";
import type { HeardCall } from "./heard-call";

/** A shorter silence of the agent's lies between two sentences. */
export const SHORTEST_STALL_MS = 600;
const PHRASE_GAP_MS = 300;
/** "One moment, please" is no longer than this. */
export const LONGEST_FILLER_MS = 2000;
/** After so long a silence, the agent speaks of its own accord, as in "Are you still there?". */
const LONGEST_STALL_MS = { afterFiller: 20_000, afterAnswer: 5000 };
/** An agent that goes on for longer did not stop for that sound, unless it is cut off while the caller still speaks. */
const SLOWEST_STOP_MS = { any: 1500, cutOff: 4000 };
/** An agent can take this long to react to a sound that is over already. */
const REACTION_MS = 700;
/** No agent reacts sooner, so what it does by then it would have done anyway. */
const FASTEST_REACTION_MS = 150;
/** A caller who is talked over often breaks off for as long as this, and tries again. */
const RETRY_MS = 1000;
/** An agent that ends its word this soon after the second try was giving way to the first. */
const SLOW_YIELD_MS = 250;

export interface SoundOver extends Interval {
  isSpeech: boolean;
  /** Where the agent's speech that it fell on ends. */
  audioEnd: number;
  stoppedAgent: boolean;
}

export interface Exchange {
  /** The caller's speech, parted at its pauses. Empty if the agent spoke first. */
  speech: Interval[];
  /** The agent's speech, parted at its stalls. */
  answer: Interval[];
  overlaps: SoundOver[];
}

type Sound = Group & { kind: "agent" | "speech" | "noise" };

function stopsFor(sound: Sound, audio: Interval, isCutOff: boolean): boolean {
  const stopMs = audio.to - sound.from;
  if (isCutOff) return stopMs <= SLOWEST_STOP_MS.cutOff && audio.to <= sound.to + REACTION_MS;
  // With no cut to show it, the agent gave way only if the caller has really taken over.
  const takesOver = sound.kind === "speech" && sound.to > audio.to && lengthOf(sound) >= SHORTEST_UTTERANCE_MS;
  return takesOver && stopMs > FASTEST_REACTION_MS && stopMs <= SLOWEST_STOP_MS.any;
}

/** Joins a phrase over the agent's speech to the next, where that one takes over from the agent. */
function callerPhrases({ caller, agent }: HeardCall, audio: Interval[]): Group[] {
  const phrases: Group[] = [];
  for (const phrase of groupNear(caller.speech, PHRASE_GAP_MS)) {
    const last = phrases.at(-1);
    const place = countBefore(audio, ({ from }) => from, phrase.from);
    const [before, after] = [audio[place - 1], audio[place]];
    const isRetry = last && before && last.from > before.from && phrase.from - last.to < RETRY_MS;
    const takesOver = before && phrase.from < before.to && phrase.to > before.to + SHORTEST_UTTERANCE_MS;
    // An "mm-hm" between two of the agent's sentences neither overlaps them nor asks anything.
    const isAside =
      before &&
      after &&
      phrase.from >= before.to &&
      lengthOf(phrase) < SHORTEST_UTTERANCE_MS &&
      after.from - before.to < RETRY_MS &&
      after.from - phrase.to < FASTEST_REACTION_MS;
    const wasYielding = before && before.to - phrase.from < SLOW_YIELD_MS && !agent.cutOffs.includes(before.to);
    if (isRetry && takesOver && wasYielding)
      Object.assign(last, { to: phrase.to, parts: [...last.parts, ...phrase.parts] });
    else if (!isAside) phrases.push(phrase);
  }
  return phrases;
}

export function exchangesIn(call: HeardCall, { unansweredMs }: Thresholds): Exchange[] {
  const { caller, agent } = call;
  const soundsOf = (kind: Sound["kind"], groups: Group[]): Sound[] => groups.map((group) => ({ ...group, kind }));
  const spoken = groupNear(agent.speech, SHORTEST_STALL_MS);
  const sounds = [
    ...soundsOf("agent", spoken),
    ...soundsOf("speech", callerPhrases(call, spoken)),
    ...soundsOf("noise", groupNear(caller.noises, PHRASE_GAP_MS)),
  ].sort((a, b) => a.from - b.from);
  const cutOffs = new Set(agent.cutOffs);
  const exchanges: Exchange[] = [];
  const begin = (speech: Interval[]): Exchange => {
    const exchange = { speech, answer: [], overlaps: [] };
    exchanges.push(exchange);
    return exchange;
  };

  function hearAgent(audio: Interval): void {
    const last = exchanges.at(-1);
    const before = last?.answer.at(-1);
    const mostMs =
      before &&
      LONGEST_STALL_MS[lengthOf(before) <= LONGEST_FILLER_MS && last?.speech.length ? "afterFiller" : "afterAnswer"];
    const exchange = last && (!before || audio.from - before.to <= (mostMs ?? 0)) ? last : begin([]);
    exchange.answer.push({ from: audio.from, to: audio.to });
    // The agent broke in and fell silent again. What the caller goes on to say needs an answer of its own.
    const { speech } = exchange;
    if ((speech.at(-1)?.to ?? 0) < audio.to + PHRASE_GAP_MS) return;
    exchange.speech = speech
      .filter(({ from }) => from < audio.to)
      .map(({ from, to }) => ({ from, to: Math.min(to, audio.to) }));
    begin(speech.filter(({ to }) => to > audio.to).map(({ from, to }) => ({ from: Math.max(from, audio.to), to })));
  }

  function hearCaller(sound: Sound): void {
    const last = exchanges.at(-1);
    const audio = last?.answer.at(-1);
    const isSpeech = sound.kind === "speech";
    if (last && audio && sound.from < audio.to) {
      const hasStopped = last.overlaps.some(({ stoppedAgent, audioEnd }) => stoppedAgent && audioEnd === audio.to);
      const stoppedAgent = !hasStopped && stopsFor(sound, audio, cutOffs.has(audio.to));
      if (isSpeech || stoppedAgent)
        last.overlaps.push({ from: sound.from, to: sound.to, isSpeech, audioEnd: audio.to, stoppedAgent });
      if (isSpeech && (stoppedAgent || sound.to > audio.to)) begin(sound.parts);
    } else if (isSpeech) {
      const goesOn = last && !audio && sound.from - (last.speech.at(-1)?.to ?? 0) <= unansweredMs;
      if (goesOn) last.speech.push(...sound.parts);
      else begin(sound.parts);
    }
  }

  for (const sound of sounds) (sound.kind === "agent" ? hearAgent : hearCaller)(sound);
  return exchanges;
}
