// LiveKit commits nothing until it has a transcript, so speech that the recogniser lost leaves only user_speaking spans.
import { between, countBefore } from "../../base/collections";
import { clampedEndMs, startMs, type Span } from "../../spans/span";
import { PAUSE_MS } from "../../turns/no-audio";
import { blankTurn, SHORTEST_UTTERANCE_MS, type TimelineTurn } from "../../turns/timeline";
import { waitFor } from "../requests";
import { COMMIT_SLACK_MS, LONGEST_PAUSE_MS, type Listening } from "./utterances";
import { WARNING } from "./warnings";

/** After a longer silence that got no answer, the caller is trying again. */
const LONGEST_GAP_MS = 1500;

/** A turn for each run of sounds that was long enough to be speech, and that nothing followed. */
export function findUntranscribed(listening: Listening, turns: TimelineTurn[], endedAt: number | null): TimelineTurn[] {
  const utterances = turns.filter(({ initiator }) => initiator === "user").sort((a, b) => a.start - b.start);
  const startOf = ({ start }: TimelineTurn): number => start;
  const isTakenUp = (sound: Span): boolean => {
    const turn = utterances[countBefore(utterances, startOf, startMs(sound) + COMMIT_SLACK_MS) - 1];
    // Alone in its trace, a user_turn shows nothing of what the agent did.
    if (listening.tree.get(sound.parentId)?.parentId === null) return true;
    return turn !== undefined && startMs(sound) <= (turn.committed ?? turn.speechEnd ?? turn.start);
  };
  const runs: Span[][] = [];
  for (const sound of listening.sounds.filter((candidate) => !isTakenUp(candidate))) {
    const last = runs.at(-1)?.at(-1);
    if (last && startMs(sound) - clampedEndMs(last) <= LONGEST_GAP_MS) runs.at(-1)?.push(sound);
    else runs.push([sound]);
  }

  // An answer's spans come late, so nothing is lost until a later utterance or the end of the call shows it.
  const knownUntil = endedAt ?? utterances.at(-1)?.start ?? -Infinity;
  return runs.flatMap(([first, ...rest]) => {
    if (!first) return [];
    const end = clampedEndMs(rest.at(-1) ?? first);
    const hasHungUp = endedAt !== null && endedAt > end + PAUSE_MS;
    const waitedUntil = Math.min(end + LONGEST_PAUSE_MS, hasHungUp ? endedAt : Infinity);
    const wasIgnored =
      waitedUntil <= knownUntil &&
      between(utterances, startOf, startMs(first), waitedUntil).length === 0 &&
      !listening.agentSpoke(end - SHORTEST_UTTERANCE_MS, waitedUntil);
    const isSpeech = [first, ...rest].some((sound) => clampedEndMs(sound) - startMs(sound) >= SHORTEST_UTTERANCE_MS);
    if (!wasIgnored || !isSpeech) return [];

    const inferred = { spanId: null, from: end, until: end, end, abandoned: true, failed: false };
    return {
      ...blankTurn(first, "user"),
      speechStart: startMs(first),
      speechEnd: end,
      closedAt: endedAt,
      answered: false,
      waits: [waitFor("asr", listening.tree.get(first.parentId) ?? first, listening.tree, inferred)],
      warnings: [WARNING.lostUtterance],
    };
  });
}
