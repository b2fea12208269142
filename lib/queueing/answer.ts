// What the GPU queueing view says first.
import type { ReplyOf } from "../api/routes";
import { countOf } from "../base/wording";
import { poolLabel } from "./pools";
import { verdictSentences } from "./verdict-wording";

type Queueing = ReplyOf<"queueing">;

function turnSentences({ serving, servings, verdict, capacity, points }: Queueing): string[] {
  if (capacity.turns === 0)
    return [
      serving
        ? `No turn here was served by ${poolLabel(serving)}.`
        : "There are no turns here to compare with an engine's metrics.",
    ];
  const isBlind = servings.length === 0 && points.every(({ queueMs }) => queueMs.count === 0);
  return isBlind && verdict.cause === null
    ? [
        "Nothing here reports a queue, so it is unknown whether requests are queueing.",
        "A hosted API does not report one. Your own inference server can: the steps are below.",
      ]
    : verdictSentences(verdict);
}

/** An engine that is down comes first: the verdict is about turns from before that. */
export function answerSentences(queueing: Queueing): string[] {
  const { serving, replicas, verdict, noAudioTurns } = queueing;
  const states = replicas.filter(({ pool }) => serving?.pools.includes(pool)).map(({ state }) => state);
  const down =
    serving && states.includes("down") && !states.includes("ready")
      ? [`${poolLabel(serving)} is down at the end of this range, so its queue is not known.`]
      : [];
  const silent = noAudioTurns > 0 ? [`${countOf(noAudioTurns, "turn")} got no audio.`] : [];
  const said = turnSentences(queueing);
  if (verdict.isQueueing || verdict.cause === "prefix_cache_misses") return [...down, ...said, ...silent];
  return verdict.slow.turns === 0 ? [...down, ...silent, ...said] : [...down, ...said, ...silent];
}
