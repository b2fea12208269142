import { greatest, isPresent, least, recordOf, sum } from "../base/collections";
import { decidingWaits, firstTtsRequest, gapShares } from "./attribution";
import { answeringWait, readyAt, TOLERANCE_MS, type TimelineTurn } from "./timeline";
import { STAGES, type Turn } from "./turn";

type Latency = Pick<Turn, "gapMs" | "latencyMs" | "latencyBasis" | "stagesMs" | "answerMs" | "warnings">;

export function measureLatency(turn: TimelineTurn): Latency {
  const measured = turn.speechEnd !== null && turn.firstAudio !== null ? turn.firstAudio - turn.speechEnd : null;
  const gapMs = turn.initiator === "user" ? (measured ?? turn.reportedGapMs) : null;
  if (gapMs === null || gapMs < 0) {
    const stagesMs = recordOf(STAGES, () => null);
    return { gapMs, latencyMs: null, latencyBasis: null, stagesMs, answerMs: null, warnings: [] };
  }

  const stagesMs = gapShares(turn, gapMs);
  const delay = answerDelay(turn);
  const total = (latencyMs: number, latencyBasis: Turn["latencyBasis"], warnings: string[] = []): Latency => {
    return { gapMs, latencyMs, latencyBasis, stagesMs, answerMs: delay === null ? null : latencyMs + delay, warnings };
  };
  const { waitMs = gapMs, bufferMs = 0 } = turn.client ?? {};
  const transport = waitMs - bufferMs - gapMs;
  const hasClient = turn.client !== null && transport >= 0;
  if (hasClient) {
    stagesMs.transport = transport;
    stagesMs.playout = bufferMs;
  }
  const heardMs = turn.heard?.gapMs ?? null;
  // A recording that was made at the agent hears less of the wait than the client does.
  if (heardMs !== null && !(hasClient && heardMs < waitMs))
    return { ...total(heardMs, "recording"), stagesMs: sharesOfHeard(turn, stagesMs, heardMs) };
  if (hasClient) return total(waitMs, "client");
  return total(gapMs, "server", turn.client === null ? [] : [CLIENT_IGNORED]);
}

const CLIENT_IGNORED =
  "The client's report was ignored: its wait is shorter than its buffer plus the agent's own gap. " +
  "Measure wait_ms from the end of speech at the microphone to the first sample played.";

/** What the spans cannot see is `other`. Where they read long, their end of speech was too early. */
function sharesOfHeard(turn: TimelineTurn, sharesMs: Turn["stagesMs"], heardMs: number): Turn["stagesMs"] {
  const unseenMs = heardMs - sum(Object.values(sharesMs).filter(isPresent));
  if (unseenMs >= 0) return { ...sharesMs, other: (sharesMs.other ?? 0) + unseenMs };
  return gapShares({ ...turn, speechEnd: (turn.firstAudio ?? 0) - heardMs }, heardMs);
}

/** How long after the first audio the real answer began: 0 unless that audio was a filler before a tool's result. */
function answerDelay(turn: TimelineTurn): number | null {
  // A platform does not say whether its first audio was a filler.
  if (turn.reported) return turn.heard?.answerDelayMs ?? null;
  const [traced, heard] = [tracedAnswerDelay(turn), turn.heard?.answerDelayMs ?? 0];
  // In a recording, a short first sentence and a stall sound like a filler. Spans can tell that there was none.
  return heard === 0 || (traced === 0 && turn.waits.length > 0) ? traced : heard;
}

function tracedAnswerDelay(turn: TimelineTurn): number | null {
  if (turn.awaitsAnswer) return null;
  // A tool that runs once all is said, such as one that ends the call, held nothing up.
  const tools = turn.waits.filter(
    (wait) =>
      wait.stage === "tool" &&
      (wait.from < (turn.lastAudio ?? Infinity) ||
        turn.waits.some((later) => later.from > wait.from && later.stage !== "tool")),
  );
  const toolsDone = greatest(tools.map((wait) => wait.end));
  if (toolsDone === null) return 0;
  if (turn.firstAudio === null) return null;
  const firstTts = firstTtsRequest(turn);
  if (toolsDone <= Math.min(firstTts ?? Infinity, turn.firstAudio) + TOLERANCE_MS) return 0;

  const voice = firstTts === null ? "llm" : "tts";
  const afterTools = turn.waits.filter((wait) => wait.stage === voice && wait.from >= toolsDone - TOLERANCE_MS);
  const made = least(afterTools.map(readyAt));
  if (made === null) return null;
  const heard = turn.silences?.find(({ from, to }) => from <= made && made <= to)?.to ?? made;
  return Math.max(heard - turn.firstAudio, 0);
}

/** What each provider took, whether or not the caller had to wait for all of it. */
export function ownDurations(turn: TimelineTurn): Turn["ownMs"] {
  const positive = (ms: number): number | null => (ms >= 0 ? ms : null);
  const first = (stage: "llm" | "tts"): number | null => {
    const wait = answeringWait(turn.waits, stage);
    return wait && wait.until !== null ? positive(wait.until - wait.from) : null;
  };
  const transcripts = turn.waits.filter((wait) => wait.stage === "asr" && !wait.abandoned);
  const deciding = decidingWaits(turn);
  const final = transcripts.findLast((wait) => deciding.includes(wait)) ?? transcripts[0];
  const asr =
    final && final.until !== null && turn.speechEnd !== null
      ? positive(final.until - Math.max(final.from, turn.speechEnd))
      : null;
  return { asr, llm: first("llm"), tts: first("tts") };
}

export function queueTime(turn: TimelineTurn): number | null {
  const reported = decidingWaits(turn)
    .map((wait) => wait.queueMs)
    .filter(isPresent);
  return reported.length > 0 ? Math.round(sum(reported)) : null;
}
