import { greatest, isPresent, least, recordOf, sum } from "../base/collections";
import { readyAt, TOLERANCE_MS, type Interval, type TimelineTurn, type Wait } from "./timeline";
import { STAGES, type Stage } from "./turn";

/** ASR comes first because frameworks hold the commit for the transcript: a slow recogniser is not endpointing. */
const PRECEDENCE = ["asr", "endpointing", "llm", "tool", "chunking", "tts"] as const;

export interface Segment extends Interval {
  stage: Stage;
}

export const firstTtsRequest = (turn: TimelineTurn): number | null =>
  least(turn.waits.filter((wait) => wait.stage === "tts").map((wait) => wait.from));

/** The waits that held up the first audio: not a later sentence, nor a tool behind "one moment, please". */
export function decidingWaits(turn: TimelineTurn): Wait[] {
  const firstTts = firstTtsRequest(turn) ?? Infinity;
  return turn.waits.filter((wait) => {
    const isUpstreamOfTts = wait.stage === "llm" || wait.stage === "tool";
    const deadline = Math.min(turn.firstAudio ?? Infinity, isUpstreamOfTts ? firstTts : Infinity);
    return (wait.until ?? wait.from) <= deadline + TOLERANCE_MS;
  });
}

/** When each stage was waiting, or null for a stage that the source did not report. */
function waitingTimes(turn: TimelineTurn): Record<(typeof PRECEDENCE)[number], Interval[] | null> {
  const deciding = decidingWaits(turn);
  const of = (stage: Wait["stage"]): Interval[] | null => {
    const waits = deciding.filter((wait) => wait.stage === stage);
    // With one deciding request untimed, the others' total would pass for the whole stage.
    if (!turn.waits.some((wait) => wait.stage === stage) || waits.some((wait) => wait.until === null)) return null;
    return waits.map((wait) => ({ from: wait.from, to: wait.until ?? wait.from }));
  };
  const { speechEnd, committed } = turn;
  const llm = of("llm");
  const times = {
    asr: of("asr"),
    endpointing: speechEnd === null || committed === null ? null : [{ from: speechEnd, to: committed }],
    llm,
    tool: of("tool"),
    chunking: llm && chunkingTime(turn),
    tts: of("tts"),
  };
  const stages = turn.reported?.stages;
  return stages ? recordOf(PRECEDENCE, (stage) => (stages.includes(stage) ? times[stage] : null)) : times;
}

function chunkingTime(turn: TimelineTurn): Interval[] | null {
  const firstTts = firstTtsRequest(turn);
  if (firstTts === null) return null;
  const outputs = turn.waits.filter((wait) => wait.stage === "llm").map(readyAt);
  const from = greatest(outputs.filter((ready) => ready !== null && ready <= firstTts));
  return from === null ? [] : [{ from, to: firstTts }];
}

/** Cuts the gap into pieces, giving each instant to the first stage that was waiting then. */
export function gapSegments(turn: TimelineTurn, waiting = waitingTimes(turn)): Segment[] {
  const { speechEnd, firstAudio } = turn;
  if (speechEnd === null || firstAudio === null) return [];
  const cuts = new Set([firstAudio]);
  for (const stage of PRECEDENCE) for (const { from, to } of waiting[stage] ?? []) cuts.add(from).add(to);

  const segments: Segment[] = [];
  for (const to of [...cuts].filter((cut) => cut > speechEnd && cut <= firstAudio).sort((a, b) => a - b)) {
    const previous = segments.at(-1);
    const from = previous?.to ?? speechEnd;
    const stage =
      PRECEDENCE.find((name) => waiting[name]?.some((time) => time.from <= from && time.to >= to)) ?? "other";
    if (previous?.stage === stage) previous.to = to;
    else segments.push({ stage, from, to });
  }
  return segments;
}

/** Each stage's share of the gap. They add up to it exactly. */
export function gapShares(turn: TimelineTurn, gapMs: number): Record<Stage, number | null> {
  const shares = recordOf<Stage, number | null>(STAGES, () => null);
  if (turn.speechEnd !== null && turn.firstAudio !== null) {
    const waiting = waitingTimes(turn);
    const segments = gapSegments(turn, waiting);
    for (const stage of PRECEDENCE) {
      if (waiting[stage]) shares[stage] = sum(segments.map((part) => (part.stage === stage ? part.to - part.from : 0)));
    }
  }
  shares.other = gapMs - sum(Object.values(shares).filter(isPresent));
  return shares;
}
