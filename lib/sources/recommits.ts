// A transcript that comes in pieces can make a framework commit one utterance twice. The late piece cuts the first
// answer short, and opens a turn with no speech of its own:
//
//   caller   "I'd like to book … a repair"
//   agent                                  ▪ ─ cut ─ "Certainly"
import type { TimelineTurn } from "../turns/timeline";

/** No recogniser holds the rest of an utterance for longer. */
const LATEST_PIECE_MS = 3000;
/** Less audio than this is no word. */
const BLIP_MS = 200;
const SLACK_MS = 100;

type HasSound = (turn: TimelineTurn) => boolean;

function isRecommit(first: TimelineTurn, again: TimelineTurn, hasSound: HasSound): boolean {
  const { speechEnd, committed, lastAudio } = first;
  if (speechEnd === null || committed === null || again.speechEnd !== null || again.committed === null) return false;
  const isSoon = again.start >= (lastAudio ?? committed) - SLACK_MS && again.start - speechEnd <= LATEST_PIECE_MS;
  return isSoon && !hasSound(again);
}

/** Gives such an utterance one turn, whose answer is the first that the caller could make out. */
export function joinRecommits(turns: readonly TimelineTurn[], hasSound: HasSound): TimelineTurn[] {
  const joined: TimelineTurn[] = [];
  for (const turn of turns.toSorted((a, b) => a.start - b.start)) {
    const first = joined.at(-1);
    if (!first || !isRecommit(first, turn, hasSound)) joined.push(turn);
    else if ((first.lastAudio ?? 0) - (first.firstAudio ?? 0) >= BLIP_MS)
      joined.push({ ...turn, initiator: "agent", speechStart: null, warnings: [] });
    else
      joined[joined.length - 1] = {
        ...turn,
        ...{ key: first.key, index: first.index, start: first.start, warnings: first.warnings },
        ...{ speechStart: first.speechStart, speechEnd: first.speechEnd, unmeasured: first.unmeasured },
        pausesMs: first.pausesMs,
        asrIncludesSilence: first.asrIncludesSilence,
        waits: [
          ...first.waits.filter(({ stage }) => stage === "asr"),
          ...turn.waits.filter(({ stage, until }) => stage !== "asr" || until !== null),
        ],
        usage: [...first.usage, ...turn.usage],
      };
  }
  return joined;
}
