// Each utterance that was owed an answer is measured, got no audio, or is unmeasured with a reason.
import { PAUSE_MS } from "../no-audio";
import type { TimelineTurn } from "../timeline";
import type { Turn } from "../turn";

type Coverage = Pick<Turn, "noAudio" | "waitMs" | "unmeasured">;
type Figures = Pick<Turn, "gapMs" | "latencyMs" | "waitedMs" | "outcome" | "failed">;

const NOT_OWED: Coverage = { noAudio: false, waitMs: null, unmeasured: null };

const NO_SPEECH_END = "The spans do not say when the caller stopped speaking. Record the end of speech for every turn.";
const NO_FIRST_AUDIO = "The spans do not say when the agent's audio began. Record the first audio of every answer.";
const SPANS_MISSING =
  "Some of this turn's spans never arrived. Flush the exporter when the agent stops, and do not sample within a call.";

/** `isOver`: no more of the turn's spans are to be expected. */
export function classifyCoverage(turn: TimelineTurn, figures: Figures, isOver: boolean): Coverage {
  const { gapMs, latencyMs, waitedMs, outcome, failed } = figures;
  if (turn.initiator === "agent") return NOT_OWED;
  if (latencyMs !== null) return { noAudio: false, waitMs: latencyMs, unmeasured: null };
  const wasCutOff = gapMs !== null;
  if (wasCutOff || turn.noReplyMeant) return NOT_OWED;

  if (turn.answered === false) {
    const onlyPaused = waitedMs !== null && waitedMs <= PAUSE_MS && !failed && outcome !== "unanswered";
    return onlyPaused ? NOT_OWED : { noAudio: true, waitMs: waitedMs, unmeasured: null };
  }
  return { noAudio: false, waitMs: null, unmeasured: turn.unmeasured ?? defaultReason(turn, isOver) };
}

function defaultReason({ answered, speechEnd }: TimelineTurn, isOver: boolean): string | null {
  if (answered) return speechEnd === null ? NO_SPEECH_END : NO_FIRST_AUDIO;
  return isOver ? SPANS_MISSING : null;
}
