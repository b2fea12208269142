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
  if (turn.client === null) return total(gapMs, "server");

  const { waitMs, bufferMs } = turn.client;
  const transport = waitMs - bufferMs - gapMs;
  if (transport < 0) {
    const warning =
      "The client's report was ignored: its wait is shorter than its buffer plus the agent's own gap. " +
      "Measure wait_ms from the end of speech at the microphone to the first sample played.";
    return total(gapMs, "server", [warning]);
  }
  stagesMs.transport = transport;
  stagesMs.playout = bufferMs;
  return total(waitMs, "client");
}

/** How long after the first audio the real answer began: 0 unless that audio was a filler before a tool's result. */
function answerDelay(turn: TimelineTurn): number | null {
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
