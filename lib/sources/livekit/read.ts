import { countBefore, greatest, isPresent, least } from "../../base/collections";
import type { Settings } from "../../settings";
import { endMs, startMs } from "../../spans/span";
import type { SpanTree } from "../../spans/span-tree";
import type { TimelineTurn } from "../../turns/timeline";
import { OVERLAP_KINDS } from "../../turns/turn";
import { joinRecommits } from "../recommits";
import { spanWarnings } from "../requests";
import { chargeTo } from "../usage";
import { pairSpeeches, type Pairing } from "./pairing";
import { readPlayout } from "./playout";
import { firstAudioOf, ranTool, readSpeeches, realtimeRequests, anyWasHeard, wasInterrupted } from "./speeches";
import { findUntranscribed } from "./untranscribed";
import { liveKitCharges } from "./usage";
import { readUtterances } from "./utterances";
import { speechWaits } from "./waits";
import { WARNING } from "./warnings";

/** How far lk.e2e_latency may lie from the gap between the speech spans. */
const GAP_AGREEMENT_MS = 100;

interface Session {
  tree: SpanTree;
  closings: number[];
  /** When the call ended, once a span shows that it has. */
  endedAt: number | null;
  /** The session span, which is the last, has arrived. */
  isComplete: boolean;
}

export function readLiveKit(tree: SpanTree, settings: Settings): TimelineTurn[] {
  const sounds = tree.named("user_speaking");
  const audio = tree.named("agent_speaking");
  const agentSpoke = (from: number, to: number): boolean => {
    const latest = audio[countBefore(audio, startMs, to) - 1];
    return latest !== undefined && from < to && endMs(latest) > from;
  };
  const listening = { tree, sounds, agentSpoke };
  const session = readSession(tree);
  const pairings = pairSpeeches(readUtterances(listening, settings), readSpeeches(tree, sounds), sounds).filter(
    (pairing) => !isClosingFlush(pairing, session),
  );

  let next: Pairing | undefined;
  const lastFirst = pairings.toReversed();
  const turns = lastFirst.map((pairing) => {
    const turn = withAnswer(pairing, next, session);
    const playout = readPlayout(pairing.speeches, {
      sounds,
      closings: session.closings,
      endedAt: session.endedAt,
      nextUtterance: next?.turn,
    });
    if (turn.initiator === "user") next = pairing;
    return { ...turn, ...playout };
  });
  const all = [...turns, ...findUntranscribed(listening, turns, session.endedAt)];
  chargeTo(all, liveKitCharges(tree, lastFirst, turns));
  return joinRecommits(all, ({ speechStart }) => speechStart !== null);
}

function readSession(tree: SpanTree): Session {
  const closings = tree.named("session_close", "drain_agent_activity").map(startMs);
  const [close] = tree.named("session_close");
  const [session] = tree.named("agent_session");
  // The session span ends well after the hang-up. A drain that no new agent follows is the hang-up itself.
  const lastAgentStart =
    greatest(tree.named("start_agent_activity", "resume_agent_activity").map(startMs)) ?? -Infinity;
  const finalDrain = closings.find((closing) => closing > lastAgentStart);
  return {
    tree,
    closings,
    isComplete: session !== undefined,
    endedAt: close ? startMs(close) : session ? (finalDrain ?? endMs(session)) : null,
  };
}

/** Closing a session commits one last user_turn, even if nobody spoke. */
const isClosingFlush = ({ turn, speeches }: Pairing, { closings, endedAt }: Session): boolean =>
  speeches.length === 0 &&
  turn.speechStart === null &&
  ((turn.committed ?? 0) - turn.start < GAP_AGREEMENT_MS ||
    (endedAt !== null && turn.start >= (closings.at(-1) ?? Infinity)));

function withAnswer(pairing: Pairing, next: Pairing | undefined, session: Session): TimelineTurn {
  const { turn, speeches } = pairing;
  const warnings = [
    ...turn.warnings,
    ...spanWarnings(speeches.flatMap((speech) => [...speech.steps, ...speech.parts])),
  ];
  const waits = [...turn.waits, ...speeches.flatMap((speech) => speechWaits(speech, session.tree, warnings))];

  let firstAudio = least(speeches.map(firstAudioOf));
  const reportedGap = speeches.map((speech) => speech.reportedGapMs).find(isPresent) ?? null;
  const answered = anyWasHeard(speeches) || (cannotBeAnswered(pairing, next, session) ? false : null);
  const lostItsAudio = answered === true && firstAudio === null;
  if (lostItsAudio || speeches.some((speech) => speech.first.parentId === null)) warnings.push(WARNING.splitTrace);

  if (turn.speechEnd !== null && reportedGap !== null) {
    const reportedAudio = Math.round(turn.speechEnd + reportedGap);
    const isDuringAnswer = speeches.some(
      ({ start, end }) => reportedAudio >= start && reportedAudio <= end + GAP_AGREEMENT_MS,
    );
    if (firstAudio === null && isDuringAnswer) firstAudio = reportedAudio;
    // After a filler it times the reply proper, which is no disagreement.
    else if (!isDuringAnswer || reportedAudio < (firstAudio ?? 0) - GAP_AGREEMENT_MS)
      warnings.push(WARNING.latencyDisagrees);
  }

  const isRealtime = speeches.some((speech) => realtimeRequests(speech).length > 0);
  return {
    ...turn,
    closedAt: session.endedAt,
    answered,
    noReplyMeant: turn.noReplyMeant && speeches.length === 0,
    unmeasured:
      answered === true
        ? (turn.unmeasured ?? (lostItsAudio ? WARNING.splitTrace : null))
        : session.isComplete
          ? turn.unmeasured
          : null,
    firstAudio,
    waits,
    observes: lostItsAudio ? [] : isRealtime ? ["barge_in"] : OVERLAP_KINDS,
    dimensions: { architecture: isRealtime ? "speech_to_speech" : "cascade" },
    warnings,
  };
}

/** An answer's spans are sent after it has played, so silence in the trace proves nothing until the call moves on. */
function cannotBeAnswered({ speeches }: Pairing, next: Pairing | undefined, session: Session): boolean {
  // A step with no children at all lost them to other traces, perhaps its audio among them.
  if (speeches.some((speech) => speech.isOpen || (speech.parts.length === 0 && !wasInterrupted(speech)))) return false;
  if (!next) return session.endedAt !== null;
  if (session.isComplete) return true;
  const last = speeches.at(-1);
  const wasCancelledByNext = last !== undefined && wasInterrupted(last) && last.end >= next.turn.start;
  // A tool's result is still spoken after the user has gone on, and its step begins as the tool's ends.
  const freeAt = last && ranTool(last) ? last.end : -Infinity;
  return (
    wasCancelledByNext ||
    next.speeches.some((speech) => speech.steps.length > 0 && speech.start > freeAt + GAP_AGREEMENT_MS)
  );
}
