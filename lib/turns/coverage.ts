// Each utterance that was owed an answer is measured, got no audio, or is unmeasured with a reason.
import { PAUSE_MS } from "./no-audio";
import type { TimelineTurn } from "./timeline";
import type { Turn } from "./turn";

type Coverage = Pick<Turn, "noAudio" | "waitMs" | "unmeasured">;
type Figures = Pick<Turn, "gapMs" | "latencyMs" | "waitedMs" | "outcome" | "failed">;

const NOT_OWED: Coverage = { noAudio: false, waitMs: null, unmeasured: null };

const NO_SPEECH_END = "The spans do not say when the caller stopped speaking. Record the end of speech for every turn.";
const NO_FIRST_AUDIO = "The spans do not say when the agent's audio began. Record the first audio of every answer.";
const SPANS_MISSING =
  "Some of this turn's spans never arrived. Flush the exporter when the agent stops, and do not sample within a call.";

const MAY_HAVE_PAUSED =
  "The caller went on before any answer, and the spans do not say after how long. Upgrade the framework, or make its VAD more sensitive.";

/** Room for a pause and a short phrase after it. */
const SOON_MS = 3000;

export function classifyCoverage(
  turn: TimelineTurn,
  nextUserTurn: TimelineTurn | undefined,
  figures: Figures,
  hasCallEnded: boolean,
): Coverage {
  const { gapMs, latencyMs, waitedMs, outcome, failed } = figures;
  if (turn.initiator === "agent") return NOT_OWED;
  if (latencyMs !== null) return { noAudio: false, waitMs: latencyMs, unmeasured: null };
  const wasCutOff = gapMs !== null;
  if (wasCutOff || turn.noReplyMeant) return NOT_OWED;

  if (turn.answered === false) {
    const onlyPaused = waitedMs !== null && waitedMs <= PAUSE_MS && !failed && outcome !== "unanswered";
    if (onlyPaused) return NOT_OWED;
    const waitedAtMostMs = (nextUserTurn?.start ?? Infinity) - (turn.speechEnd ?? turn.committed ?? turn.start);
    if (waitedMs === null && !failed && waitedAtMostMs <= SOON_MS)
      return { ...NOT_OWED, unmeasured: waitedAtMostMs <= PAUSE_MS ? null : MAY_HAVE_PAUSED };
    return { noAudio: true, waitMs: waitedMs, unmeasured: null };
  }
  const isOver = hasCallEnded || (nextUserTurn?.closedAt ?? null) !== null;
  return { noAudio: false, waitMs: null, unmeasured: turn.unmeasured ?? defaultReason(turn, isOver) };
}

function defaultReason({ answered, speechEnd }: TimelineTurn, isOver: boolean): string | null {
  if (answered) return speechEnd === null ? NO_SPEECH_END : NO_FIRST_AUDIO;
  return isOver ? SPANS_MISSING : null;
}
