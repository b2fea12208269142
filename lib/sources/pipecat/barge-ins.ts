import { between, groupBy } from "../../base/collections";
import { endMs, startMs, type Span } from "../../spans/span";
import type { Overlap, TimelineTurn } from "../../turns/timeline";
import { BOUNDARY_SLACK_MS, closedEarly, type PipecatCall } from "./call";
import type { Reading } from "./exchange-turn";
import type { Exchange } from "./exchanges";
import { WARNING } from "./warnings";

/** Gives each answer that the user cut short its barge-in. */
export function addBargeIns(readings: readonly Reading[], restarted: readonly Exchange[], call: PipecatCall): void {
  const cutByTranscript = new Set(restarted.map((exchange) => turnCutByTranscript(exchange, call)));
  const bySpan = groupBy(readings, ({ span }) => span);
  const utterances = readings
    .map(({ turn }) => turn)
    .filter((turn) => turn.initiator === "user")
    .sort((a, b) => a.start - b.start);
  const add = (answer: TimelineTurn, stoppedAt: number, nextSpan: Span | undefined): void => {
    const [spokenOver] = between(utterances, (turn) => turn.start, answer.start + 1, stoppedAt + 1);
    const utterance =
      spokenOver ?? (nextSpan && bySpan.get(nextSpan)?.find(({ turn }) => turn.initiator === "user")?.turn);
    const isWordless = utterance
      ? (utterance.speechStart ?? stoppedAt) > stoppedAt + UNSURE_MS
      : nextSpan !== undefined;
    if (!isWordless) answer.overlaps.push(bargeIn(stoppedAt, utterance));
    else answer.warnings.push(WARNING.wordlessStop);
  };

  for (const span of call.turns) {
    const answer = bySpan.get(span)?.at(-1)?.turn;
    if (answer && call.wasBargedInto(span) && !cutByTranscript.has(span))
      add(answer, endMs(span), call.turnAfter(span));
  }
  // Speech after an answer that played outside a turn is closed early by the leftover timer, unless it cut that answer.
  for (const { turn, requests, dueToEnd = null } of readings) {
    const voice = requests.findLast((request) => request.name === "tts");
    if (!voice || call.isInTurn(voice) || turn.lastAudio !== null || dueToEnd === null) continue;
    const nextSpan = call.turnFrom(startMs(voice));
    if (!nextSpan || closedEarly(nextSpan) || startMs(nextSpan) > dueToEnd + UNSURE_MS) continue;
    turn.lastAudio = startMs(nextSpan);
    add(turn, startMs(nextSpan), nextSpan);
  }
}

/** Half of the closing timer: the estimate of an answer's end may be off by this much either way. */
const UNSURE_MS = 1250;

function turnCutByTranscript({ stts }: Exchange, call: PipecatCall): Span | undefined {
  const late = stts.at(-1);
  const span = late && call.turnOf(late);
  return span && Math.abs(endMs(span) - endMs(late)) <= BOUNDARY_SLACK_MS ? span : undefined;
}

/** The spans backdate the speech from the stop by the VAD's `start_secs`, so a stop time would only repeat that setting. */
function bargeIn(audioEnd: number, utterance: TimelineTurn | undefined): Overlap {
  const [start, end] = [utterance?.speechStart ?? null, utterance?.speechEnd ?? null];
  return { start, end, words: null, detected: null, stoppedAgent: true, stopped: null, resumed: null, audioEnd };
}
