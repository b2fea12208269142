// Vapi and Retell list a call's latencies apart from its transcript. This finds the utterance that each belongs to.
import { greatest } from "../base/collections";
import type { Interval } from "../base/intervals";
import type { ReportedTurn } from "./call-report";

/** One of a transcript's entries. */
export interface Spoken extends Interval {
  isUsers: boolean;
  /** Entries of the agent's that share one are one reply. */
  replyId?: number | null;
}

export type Wait = { latencyMs: number } & Partial<ReportedTurn>;

/** What the user said since the reply before, and the reply to it. */
interface Exchange {
  said: Interval[];
  reply: Interval | undefined;
  /** When the agent had last fallen silent. */
  quietFrom: number;
}

/** A caller who hears nothing for this long has not merely paused. */
const UNANSWERED_MS = 4000;
/** As differences from a reported latency. A reply that a hang-up cut off has a latency, and no entry. */
const COST_MS = { noReply: 1000, most: 3000, unplaced: 10_000 };

function exchangesIn(transcript: readonly Spoken[]): Exchange[] {
  const exchanges: Exchange[] = [];
  let [said, last]: [Interval[], Spoken | undefined] = [[], undefined];
  for (const entry of transcript) {
    if (entry.isUsers) said.push(entry);
    else if (last && typeof entry.replyId === "number" && entry.replyId === last.replyId)
      last.to = Math.max(last.to, entry.to);
    else {
      exchanges.push({ said, quietFrom: last?.to ?? -Infinity, reply: (last = { ...entry }) });
      said = [];
    }
  }
  return [...exchanges, { said, quietFrom: last?.to ?? -Infinity, reply: undefined }];
}

/** For each wait, its exchange or undefined: in order on both sides, with the least difference in all. */
function pair(waits: readonly Wait[], exchanges: readonly Exchange[]): (Exchange | undefined)[] {
  const spoken = exchanges.filter(({ said }) => said.length > 0);
  const costOf = (wait: number, place: number): number => {
    const { said = [], reply } = spoken[place] ?? {};
    if (!reply) return COST_MS.noReply;
    const gapMs = reply.from - (said.at(-1)?.to ?? 0);
    return gapMs < 0 ? COST_MS.most + 1 : Math.min(Math.abs(gapMs - (waits[wait]?.latencyMs ?? 0)), COST_MS.most);
  };
  // least[w][e] is the cost of placing the waits from w on among the exchanges from e on.
  const least = Array.from({ length: waits.length + 1 }, () => new Int32Array(spoken.length + 1));
  const at = (wait: number, place: number): number => least[wait]?.[place] ?? Infinity;
  const ifPaired = (wait: number, place: number): number => costOf(wait, place) + at(wait + 1, place + 1);
  for (const [wait, row] of [...least.entries()].slice(0, -1).reverse())
    for (let place = spoken.length; place >= 0; place--)
      row[place] = Math.min(ifPaired(wait, place), at(wait, place + 1), COST_MS.unplaced + at(wait + 1, place));
  let place = 0;
  return waits.map((_, wait) => {
    while (at(wait, place) !== ifPaired(wait, place) && at(wait, place) === at(wait, place + 1)) place++;
    return at(wait, place) === ifPaired(wait, place) ? spoken[place++] : undefined;
  });
}

export interface Placing {
  /** The transcript's times can be trusted to a few hundred milliseconds. */
  isExact: boolean;
  lengthMs: number;
  /** The last utterance needed no answer, as when the agent hangs up on "Bye". */
  agentEndedCall: boolean;
  failed: boolean;
}

function turnsOf({ said, reply, quietFrom }: Exchange, wait: Wait | undefined, placing: Placing): ReportedTurn[] {
  const isApproximate = !placing.isExact;
  const answer = { isApproximate, isAnswered: true, lastAudio: reply?.to };
  // What lies wholly under the agent's speech asked for nothing.
  const own = said.filter(({ to }, place) => to > quietFrom || (wait && place === said.length - 1));
  const turns: ReportedTurn[] = [];
  let start = own[0]?.from ?? 0;
  for (const [place, { to }] of own.entries()) {
    const nextSound = own[place + 1]?.from ?? (reply || wait || placing.agentEndedCall ? to : placing.lengthMs);
    const wasFatal = placing.failed && !reply && !wait && place === own.length - 1;
    if (nextSound - to < UNANSWERED_MS && !wasFatal) continue;
    turns.push({
      start,
      speechStart: start,
      speechEnd: to,
      nextSound,
      isUsers: true,
      isAnswered: false,
      isApproximate,
    });
    start = nextSound;
  }
  const speechEnd = own.at(-1)?.to;
  const utterance = { ...answer, isUsers: true, start, speechStart: start, speechEnd };
  if (wait && speechEnd !== undefined) {
    const { latencyMs, ...stages } = wait;
    // The platform's clock starts at its own end of speech, which is a little after the last word.
    const firstAudio = reply && reply.from - latencyMs > start && placing.isExact ? reply.from : speechEnd + latencyMs;
    const lastAudio = reply && Math.max(reply.to, firstAudio);
    return [...turns, { ...utterance, ...stages, speechEnd: firstAudio - latencyMs, firstAudio, lastAudio }];
  }
  if (!reply) return turns;
  if (speechEnd === undefined) return [{ ...answer, isUsers: false, start: reply.from, firstAudio: reply.from }];
  if (reply.from >= speechEnd) return [...turns, utterance];
  return [
    ...turns,
    placing.isExact
      ? { ...utterance, firstAudio: reply.from }
      : { ...answer, isUsers: false, start: reply.from, firstAudio: reply.from },
  ];
}

/** Every wait becomes a turn. One that fits no utterance is put evenly between its neighbours. */
export function placeWaits(transcript: readonly Spoken[], waits: readonly Wait[], placing: Placing): ReportedTurn[] {
  const exchanges = exchangesIn(transcript);
  const partners = pair(waits, exchanges);
  const placed = exchanges.flatMap((exchange) => turnsOf(exchange, waits[partners.indexOf(exchange)], placing));
  const starts = transcript.filter(({ isUsers }) => isUsers).map(({ from }) => from);
  for (const turn of placed) turn.nextSound ??= starts.find((from) => from >= (turn.speechEnd ?? Infinity));

  const ends = partners.map((exchange) => exchange?.said.at(-1)?.to);
  const unplaced = waits.flatMap(({ latencyMs, ...stages }, place): ReportedTurn[] => {
    if (partners[place]) return [];
    const before = ends.findLastIndex((ms, other) => other < place && ms !== undefined);
    const after = ends.findIndex((ms, other) => other > place && ms !== undefined);
    const [from, to] = [ends[before] ?? 0, greatest([ends[after] ?? placing.lengthMs, ends[before]]) ?? 0];
    const speechEnd = from + ((to - from) * (place - before)) / ((after < 0 ? waits.length : after) - before);
    const moments = {
      start: Math.round(speechEnd),
      speechEnd: Math.round(speechEnd),
      firstAudio: Math.round(speechEnd) + latencyMs,
    };
    return [{ ...stages, ...moments, isUsers: true, isAnswered: true, isApproximate: true }];
  });
  return [...placed, ...unplaced].sort((a, b) => a.start - b.start);
}
