// A framework exports nothing while a turn hangs, so an outage shows only as answers that stop. So does a lull.
// What tells them apart is how the last calls went: in a lull they end, and in an outage they are left hanging.
//
//   ── an hour of earlier calls ──┬─ 30 s ─┬──────── no answer ────────▶ now
//                                 │   last answer
//                                 └─ the last calls: those with a turn since here
import { HOUR_MS, MINUTE_MS } from "../base/duration";
import { STAGE_LABELS } from "../base/wording";
import type { Stage } from "../turns/turn";
import type { Cause } from "./cause";

export const OUTAGE_TIMES = {
  /** An outage is looked for until this long after it could first be told. */
  noticedWithinMs: 10 * MINUTE_MS,
  /** While old answers still arrive, as in an import or a backlog, the calls around the last one only seem to hang. */
  arrivingMs: 15_000,
  earlierMs: HOUR_MS,
  lastCallsMs: 30_000,
  /** Through a quiet night, calls in which nobody speaks must not add up to an outage. */
  evidenceMs: 3 * MINUTE_MS,
  /** A younger call may not have had time for an answer, as when several start together after a lull. */
  judgedAfterMs: 30_000,
  /** A call that went on for this long after its last turn had a caller whom nobody heard. */
  unheardMs: 15_000,
  /** A turn this soon after the last answer may have been under way as the agents died, and says nothing of a stage. */
  underWayMs: 10_000,
};

/** A call was left hanging if it has no end, has an unanswered turn since its last answer, or outlasts its turns. */
export interface CallsAround {
  earlier: number;
  earlierHanging: number;
  /** From the first earlier call to the last answer. */
  busyMs: number;
  last: number;
  lastHanging: number;
  /** Those of the last calls that had been getting answers. */
  lastAnswered: number;
  /** Among the turns since the last answer, less those that were under way then. */
  greetings: number;
  utterances: number;
  withLlmOutput: number;
  stuckStage: Stage | null;
}

const FEWEST_HANGING = 3;
/** A small service has hundreds of lulls a day. */
const LUCK = 1e-4;
/** The share of calls that is taken to hang in health, until earlier calls say otherwise. */
const PRESUMED_HANGING = 0.15;
/** Where calls never show an end, hanging ones are no news. But traffic that runs out does so call by call. */
const ABRUPT = { calls: 10, afterMs: 5 * MINUTE_MS };

export function isOutage({ earlier, earlierHanging, busyMs, last, lastHanging, lastAnswered }: CallsAround): boolean {
  if (lastHanging < Math.max(FEWEST_HANGING, last / 3)) return false;
  if (lastAnswered >= ABRUPT.calls && busyMs >= ABRUPT.afterMs) return true;
  const usualShare = (earlierHanging + PRESUMED_HANGING) / (earlier + 1);
  return usualShare ** lastHanging < LUCK;
}

function suspicion({ greetings, utterances, withLlmOutput, stuckStage }: CallsAround): [Stage | null, string] {
  if (utterances >= 2 && utterances >= greetings / 2) {
    if (stuckStage) return [stuckStage, `Callers are still speaking, but ${STAGE_LABELS[stuckStage]} returns nothing.`];
    return withLlmOutput > utterances / 2
      ? ["tts", "Callers are heard and the LLM replies, but no audio follows: TTS is the likely cause."]
      : ["llm", "Callers are heard, but no reply follows: the LLM is the likely cause."];
  }
  if (greetings >= 2)
    return ["asr", "Calls still start and are greeted, but no caller is heard: ASR is the likely cause."];
  return [
    null,
    "No turns are arriving: the agents are down, their ASR is down, or their spans are not reaching Turnscope.",
  ];
}

export function causeOfOutage(service: string, calls: CallsAround): Cause {
  const [stage, text] = suspicion(calls);
  return { text, stage, dimension: service === "" ? null : { name: "service", value: service } };
}
