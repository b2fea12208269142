// When an answer ran dry, and when it ended. The spans give each piece's first audio and its number of characters, and
// now and then the moment that the bot fell silent. The rest is estimated from how fast voices speak.
import { between, sum } from "../../base/collections";
import { endMs, startMs, type Span } from "../../spans/span";
import type { Interval, TimelineTurn } from "../../turns/timeline";
import { BOUNDARY_SLACK_MS, wasInterrupted, type PipecatCall } from "./call";
import type { Exchange } from "./exchanges";
import { sentenceLengths } from "./facts";
import { audioReadyAt, MS_PER_CHARACTER, spokenCharacters } from "./stage-spans";

/** A gap counts only if it is this long even for a slow voice. */
const SHORTEST_STALL_MS = 500;

interface Piece {
  readyAt: number;
  characters: number | null;
  /** Pipecat holds the bot to be speaking until then, which after a stall is 3 s too long. */
  openUntil: number;
}

/** Pieces that play without a break. */
interface Stretch {
  from: number;
  usualEnd: number;
  slowEnd: number;
  openUntil: number;
}

export interface Playout extends Pick<TimelineTurn, "lastAudio" | "playedOut" | "silences"> {
  /** About when the answer would end if nobody stopped it. */
  dueToEnd: number | null;
  isEstimated: boolean;
}

/** One span may hold several sentences. The LLM finished the first as it began, and the last with its own end. */
function splitIntoPieces(tts: Span, llms: readonly Span[]): Piece[] {
  const readyAt = audioReadyAt(tts);
  if (readyAt === null) return [];
  const openUntil = endMs(tts);
  const [first, ...rest] = sentenceLengths(tts);
  const writer = llms.findLast((llm) => startMs(llm) <= startMs(tts));
  if (first === undefined || !writer || endMs(writer) > openUntil || endMs(writer) <= startMs(tts))
    return [{ readyAt, characters: spokenCharacters(tts), openUntil }];
  const msPerCharacter = (endMs(writer) - startMs(tts)) / Math.max(sum(rest), 1);
  return [first, ...rest].map((characters, position) => ({
    readyAt: readyAt + Math.round(sum(rest.slice(0, position)) * msPerCharacter),
    characters,
    openUntil,
  }));
}

/** `until` is when the next exchange began. */
export function estimatePlayout(
  { llms, ttses }: Exchange,
  firstAudio: number | null,
  turnSpan: Span | undefined,
  until: number,
  call: PipecatCall,
): Playout {
  const pieces = ttses.flatMap((tts) => splitIntoPieces(tts, llms));
  const silentAt = (from: number, to: number): number | undefined =>
    between(call.fellSilentAt, (ms) => ms, from, to)[0];
  const outputDelayMs = Math.max((firstAudio ?? 0) - (pieces[0]?.readyAt ?? Infinity), 0);
  const silences: Interval[] = [];
  let isEstimated = false;
  let playing = null as Stretch | null;

  for (const { readyAt, characters, openUntil } of pieces) {
    const due = readyAt + outputDelayMs;
    if (playing) {
      const shown = silentAt(playing.from, due);
      const isLate = shown === undefined || (shown > playing.slowEnd && shown <= playing.openUntil + SHORTEST_STALL_MS);
      if (shown !== undefined || due - playing.slowEnd >= SHORTEST_STALL_MS) {
        silences.push({ from: isLate ? playing.usualEnd : shown, to: due });
        isEstimated ||= isLate;
        playing = null;
      }
    }
    const length = characters ?? Infinity;
    playing = {
      from: playing?.from ?? due,
      usualEnd: Math.max(playing?.usualEnd ?? due, due) + length * MS_PER_CHARACTER.usual,
      slowEnd: Math.max(playing?.slowEnd ?? due, due) + length * MS_PER_CHARACTER.slow,
      openUntil,
    };
  }

  const lastBegan = pieces.at(-1)?.readyAt ?? firstAudio ?? (ttses[0] ? startMs(ttses[0]) : Infinity);
  const holdsTheEnd = turnSpan !== undefined && lastBegan <= endMs(turnSpan) + BOUNDARY_SLACK_MS;
  const lastAudio =
    holdsTheEnd && call.wasBargedInto(turnSpan) ? endMs(turnSpan) : (silentAt(lastBegan, until) ?? null);
  return {
    lastAudio,
    playedOut: holdsTheEnd && !wasInterrupted(turnSpan),
    silences: silences.length > 0 ? silences : null,
    dueToEnd: playing && Number.isFinite(playing.usualEnd) ? playing.usualEnd : null,
    isEstimated,
  };
}
