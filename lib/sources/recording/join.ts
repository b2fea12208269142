// Puts what was heard into the turns that the spans give. Both are on the call's clock.
import { countBefore } from "../../base/collections";
import type { Overlap, TimelineTurn } from "../../turns/timeline";
import { OVERLAP_KINDS } from "../../turns/turn";

/** A voice detector and a recording agree on an end of speech to within this. */
const SAME_MOMENT_MS = 800;
/** Audio that the agent sent has reached the caller by then. */
const LONGEST_DELIVERY_MS = 2000;

const MOST_MISPLACED_MS = 3000;

const isGuessed = ({ reported }: TimelineTurn): boolean => reported?.isApproximate === true;

const ONLY_HEARD = "Only the recording has this utterance: the agent reported no turn for it.";
const NEVER_HEARD = "The spans show an answer, but the recording has no speech after this utterance.";

/** When the caller had finished, or else the agent began. */
export const momentOf = (turn: Pick<TimelineTurn, "speechEnd" | "committed" | "firstAudio" | "start">): number =>
  turn.speechEnd ?? turn.committed ?? turn.firstAudio ?? turn.start;

function distance(traced: TimelineTurn, heard: TimelineTurn): number {
  if (traced.initiator === "agent" && heard.initiator === "agent")
    return Math.abs(momentOf(traced) - momentOf(heard)) / 2;
  if (traced.initiator !== heard.initiator) return Infinity;
  if (traced.speechEnd !== null) return Math.abs(traced.speechEnd - momentOf(heard));
  // With no end of speech in the spans, any later moment of the turn must lie in the wait that was heard.
  const waitEnd = heard.firstAudio ?? heard.closedAt ?? Infinity;
  return Math.max(momentOf(heard) - momentOf(traced), momentOf(traced) - waitEnd, SAME_MOMENT_MS / 2);
}

/** A platform's turn, moved to where it was heard. */
function placedAt(turn: TimelineTurn, heard: TimelineTurn): TimelineTurn {
  if (!turn.reported?.isApproximate) return turn;
  const moved = (ms: number | null): number | null => (ms === null ? null : ms + momentOf(heard) - momentOf(turn));
  return {
    ...turn,
    ...{ start: heard.start, speechStart: heard.speechStart, closedAt: heard.closedAt },
    ...{ speechEnd: moved(turn.speechEnd), committed: moved(turn.committed), firstAudio: moved(turn.firstAudio) },
    waits: turn.waits.map((wait) => ({
      ...wait,
      from: moved(wait.from) ?? 0,
      until: moved(wait.until),
      end: moved(wait.end) ?? 0,
    })),
    reported: { ...turn.reported, isApproximate: false, nextSound: null },
  };
}

function combine(traced: TimelineTurn, heard: TimelineTurn): TimelineTurn {
  const turn = {
    ...traced,
    heard: heard.heard,
    pausesMs: heard.pausesMs,
    warnings: [...traced.warnings, ...heard.warnings],
  };
  turn.speechStart ??= heard.speechStart;
  turn.speechEnd ??= heard.speechEnd;
  if (heard.firstAudio === null) {
    const wasLost = traced.firstAudio !== null && (heard.closedAt ?? 0) > traced.firstAudio + LONGEST_DELIVERY_MS;
    if (!wasLost) return turn;
    const silent = {
      answered: false,
      firstAudio: null,
      lastAudio: null,
      silences: null,
      overlaps: [],
      closedAt: heard.closedAt,
    };
    return { ...turn, ...silent, warnings: [...turn.warnings, NEVER_HEARD] };
  }

  // The spans keep their own first audio, unless they have none or put it on the wrong side of the end of speech.
  const heardGapMs = heard.heard?.gapMs ?? null;
  const tracedGapMs = turn.speechEnd === null || turn.firstAudio === null ? null : turn.firstAudio - turn.speechEnd;
  if (heardGapMs !== null && (tracedGapMs === null || tracedGapMs < 0 || heardGapMs < 0))
    turn.firstAudio = (turn.speechEnd ?? 0) + heardGapMs;
  turn.firstAudio ??= heard.firstAudio;
  const shiftMs = turn.firstAudio - heard.firstAudio;
  const shifted = (ms: number | null): number | null => (ms === null ? null : ms + shiftMs);
  const shiftedOverlap = (one: Overlap): Overlap => ({
    ...one,
    ...{ start: shifted(one.start), end: shifted(one.end), audioEnd: shifted(one.audioEnd) },
    ...{ stopped: shifted(one.stopped), resumed: shifted(one.resumed) },
  });
  // A source that sees every kind of overlap also knows which had words in them.
  const knowsOverlaps = traced.observes.length === OVERLAP_KINDS.length;
  return {
    ...turn,
    ...{
      answered: true,
      noReplyMeant: false,
      unmeasured: null,
      lastAudio: shifted(heard.lastAudio),
      observes: OVERLAP_KINDS,
    },
    silences: heard.silences?.map(({ from, to }) => ({ from: from + shiftMs, to: to + shiftMs })) ?? null,
    overlaps: knowsOverlaps ? traced.overlaps : heard.overlaps.map(shiftedOverlap),
  };
}

export function joinHeard(traced: readonly TimelineTurn[], heard: readonly TimelineTurn[]): TimelineTurn[] {
  if (traced.length === 0) return [...heard];
  const turns = traced.toSorted((a, b) => a.start - b.start);
  const nearby = ({ start }: TimelineTurn): TimelineTurn[] => {
    const place = countBefore(turns, (turn) => turn.start, start);
    return turns.slice(Math.max(place - 3, 0), place + 8);
  };
  const pairs = heard
    .flatMap((one) => nearby(one).map((turn) => ({ turn, one, apartMs: distance(turn, one) })))
    .filter(({ turn, apartMs }) => apartMs <= (isGuessed(turn) ? MOST_MISPLACED_MS : SAME_MOMENT_MS))
    .sort((a, b) => a.apartMs - b.apartMs);
  const [partners, taken] = [new Map<TimelineTurn, TimelineTurn>(), new Set<TimelineTurn>()];
  for (const { turn, one } of pairs) {
    if (partners.has(turn) || taken.has(one)) continue;
    partners.set(turn, one);
    taken.add(one);
  }

  const added = heard.flatMap((one): TimelineTurn[] => {
    const near = nearby(one);
    const { speechEnd, firstAudio } = one;
    // It may be the first part of what the spans take for one utterance, or have the audio of a turn of theirs.
    const isPartOf = (turn: TimelineTurn): boolean =>
      (speechEnd !== null && (turn.speechStart ?? Infinity) < speechEnd && speechEnd < (turn.speechEnd ?? 0)) ||
      (!partners.has(turn) &&
        turn.initiator === "user" &&
        Math.abs((firstAudio ?? Infinity) - (turn.firstAudio ?? 0)) <= SAME_MOMENT_MS);
    if (taken.has(one) || one.initiator === "agent" || near.some((turn) => !isGuessed(turn) && isPartOf(turn)))
      return [];
    const before = near.findLast(({ start }) => start <= one.start) ?? near[0];
    const { resource = one.resource, index = null, reported, dimensions } = before ?? {};
    return [{ ...one, resource, index, ...(reported && { dimensions }), warnings: [...one.warnings, ONLY_HEARD] }];
  });
  const [from, to] = [heard[0]?.start ?? Infinity, heard.at(-1)?.closedAt ?? -Infinity];
  const joined = turns.flatMap((turn) => {
    const partner = partners.get(turn);
    if (partner) return [combine(placedAt(turn, partner), partner)];
    // Its utterance was heard somewhere else, and must not count twice.
    return isGuessed(turn) && turn.start >= from && turn.start <= to ? [] : [turn];
  });
  return [...joined, ...added];
}
