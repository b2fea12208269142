// The turns of one run, as far as a check needs them.
import { z } from "zod";
import { isPresent } from "../collections";
import { spreadOf } from "../figures/percentile";
import { PAUSE_MS } from "../no-audio";
import { compareText } from "../span";
import { turnSchema } from "../turn";

/** A part of `Turn`, so that what `report --json` prints reads as a baseline too. */
export const checkedTurnSchema = turnSchema.pick({
  ...{ id: true, conversationId: true, source: true, initiator: true, at: true, dimensions: true },
  ...{ latencyMs: true, latencyBasis: true, stagesMs: true, queueMs: true, answerMs: true },
  ...{ answered: true, waitedMs: true, failed: true, abandonedStage: true, outcome: true },
} as const);
export type CheckedTurn = z.infer<typeof checkedTurnSchema>;
export type Run = readonly CheckedTurn[];

/** As for a latency SLO: no audio came, and a stage failed or the caller waited for longer than the limit. */
export const gotNoAudio = ({ answered, failed, waitedMs }: CheckedTurn, limitMs = 0): boolean =>
  answered === false && (failed || (waitedMs ?? 0) > Math.max(limitMs, PAUSE_MS));

/** The spans stop before they show what became of the turn, as when an agent hangs or is killed. */
export const isUntold = ({ answered, failed, waitedMs }: CheckedTurn): boolean =>
  answered === null || (!answered && !failed && waitedMs === null);

/** A turn that was owed an answer: not one in which the caller only paused. */
export const wasOwedAudio = (turn: CheckedTurn): boolean =>
  turn.answered === true || gotNoAudio(turn) || isUntold(turn);

export const callsIn = (run: Run): number => new Set(run.map((turn) => turn.conversationId)).size;

export interface RunFacts {
  userTurns: number;
  calls: number;
  services: string[];
  simulated: boolean;
  latencyMs: ReturnType<typeof spreadOf>;
}

export const factsOf = (run: Run): RunFacts => ({
  userTurns: run.length,
  calls: callsIn(run),
  services: [...new Set(run.map((turn) => turn.dimensions.service).filter(isPresent))].sort(compareText),
  simulated: run.some((turn) => turn.dimensions.simulated === "true"),
  latencyMs: spreadOf(run.map((turn) => turn.latencyMs)),
});
