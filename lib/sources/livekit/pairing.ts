// No id links a user_turn to its agent_turn, so speeches are paired with utterances by time.
import { between, countBefore, greatest } from "../../base/collections";
import { endMs, startMs, type Span } from "../../spans/span";
import { blankTurn, TOLERANCE_MS, type TimelineTurn } from "../../turns/timeline";
import { firstAudioOf, ranTool, realtimeRequests, anyWasHeard, type Speech } from "./speeches";
import { WARNING } from "./warnings";

export interface Pairing {
  turn: TimelineTurn;
  /** The answer: tool steps, a filler and the speech of an agent that took over all count. */
  speeches: Speech[];
}

/** Speech that starts later than this after an answer is over is the agent's own idea. */
const FOLLOW_ON_MS = 250;
/** Speech that starts after the agent has done nothing for this long is "are you still there?", not a slow answer. */
const IDLE_PROMPT_MS = 5000;
/** A reply is begun within this time of the speech that it answers. */
const LONGEST_WAIT_FOR_REPLY_MS = 30_000;

export function pairSpeeches(utterances: TimelineTurn[], speeches: Speech[], sounds: Span[]): Pairing[] {
  const committed = utterances.toSorted((a, b) => a.start - b.start).map((turn): Pairing => ({ turn, speeches: [] }));
  const pairings = [...committed];
  let unlisted: Pairing | undefined;

  speeches.forEach((speech, position) => {
    const listed = committed[countBefore(committed, ({ turn }) => turn.start, speech.start + 1) - 1];
    const current = unlisted && (!listed || unlisted.turn.start > listed.turn.start) ? unlisted : listed;
    const turn = unlistedUtterance(speech, current, speeches[position - 1], sounds);
    if (!turn && current && isPartOfAnswer(speech, current)) {
      current.speeches.push(speech);
    } else if (turn || speech.wasHeard) {
      const pairing = { turn: turn ?? { ...blankTurn(speech.first, "agent"), key: speech.key }, speeches: [speech] };
      pairings.push(pairing);
      // Talking over an utterance does not take the place of the answer to it.
      if (turn || !current || speech.start > (current.turn.committed ?? -Infinity)) unlisted = pairing;
    }
  });
  for (const pairing of pairings) pairing.speeches = withoutDiscarded(pairing);
  return pairings.sort((a, b) => a.turn.start - b.turn.start);
}

function isPartOfAnswer(speech: Speech, { turn, speeches }: Pairing): boolean {
  // LiveKit plays no reply before the commit, so this is the app speaking.
  if ((firstAudioOf(speech) ?? Infinity) < (turn.committed ?? -Infinity) - TOLERANCE_MS) return false;
  const idleMs = speech.start - (greatest([turn.committed, ...speeches.map(({ end }) => end)]) ?? speech.start);
  if (anyWasHeard(speeches)) return idleMs <= FOLLOW_ON_MS;
  // After a handoff tool, the next agent may take a while to start.
  const limitMs = speeches.some(ranTool) ? LONGEST_WAIT_FOR_REPLY_MS : IDLE_PROMPT_MS;
  return idleMs <= limitMs || speech.reportedGapMs !== null || speeches.some(({ isOpen }) => isOpen);
}

/** An utterance that has no committed user_turn here: a provider's server ended it, or its span is in another trace. */
function unlistedUtterance(
  speech: Speech,
  current: Pairing | undefined,
  previous: Speech | undefined,
  sounds: Span[],
): TimelineTurn | null {
  const lastKnown = current ? (current.turn.committed ?? current.turn.speechEnd ?? current.turn.start) : -Infinity;
  if (realtimeRequests(speech).length > 0) {
    const since = Math.max(lastKnown + 1, previous?.start ?? -Infinity, speech.start - 2 * LONGEST_WAIT_FOR_REPLY_MS);
    const sound = between(sounds, startMs, since, speech.start).at(-1);
    if (sound)
      return {
        ...blankTurn(sound, "user"),
        unmeasured: WARNING.providerSpeechEnd,
        warnings: [WARNING.providerSpeechEnd],
      };
  }

  const gapMs = speech.reportedGapMs;
  if (gapMs === null) return null;
  const firstAudio = firstAudioOf(speech);
  const impliedEnd = firstAudio === null ? null : Math.round(firstAudio - gapMs);
  const answersCurrent =
    impliedEnd === null
      ? current !== undefined && !anyWasHeard(current.speeches)
      : impliedEnd <= lastKnown + FOLLOW_ON_MS;
  if (answersCurrent) return null;

  const turn = {
    ...blankTurn(speech.first, "user"),
    key: speech.key,
    unmeasured: WARNING.splitTrace,
    warnings: [WARNING.splitTrace],
  };
  if (gapMs - ((firstAudio ?? speech.end) - speech.start) > LONGEST_WAIT_FOR_REPLY_MS) {
    return { ...turn, warnings: [WARNING.splitTrace, WARNING.absurdDelay] };
  }
  if (impliedEnd === null) return { ...turn, reportedGapMs: Math.round(gapMs) };
  const sound = sounds[countBefore(sounds, startMs, impliedEnd) - 1];
  const speechStart = sound && Math.abs(endMs(sound) - impliedEnd) <= TOLERANCE_MS ? startMs(sound) : null;
  return { ...turn, start: speechStart ?? Math.min(impliedEnd, speech.start), speechStart, speechEnd: impliedEnd };
}

/** A preemptive attempt that was thrown away says nothing about how long the real reply took. */
function withoutDiscarded({ turn, speeches }: Pairing): Speech[] {
  const committed = turn.committed ?? -Infinity;
  return speeches.filter((speech, position) => {
    const successor = speeches[position + 1];
    const wasReplaced =
      (speech.end <= committed && !speech.isOpen) ||
      (successor !== undefined && speech.end <= successor.start + FOLLOW_ON_MS);
    return speech.wasHeard || ranTool(speech) || speech.start >= committed || !wasReplaced;
  });
}
