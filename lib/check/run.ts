// The turns of one run, as far as a check needs them.
import { z } from "zod";
import { isPresent } from "../base/collections";
import { spreadOf } from "../base/percentile";
import { countCoverage, type Coverage } from "../overview/coverage";
import { compareText } from "../spans/span";
import { turnSchema } from "../turns/turn";

/** A part of `Turn`, so that what `report --json` prints reads as a baseline too. */
export const checkedTurnSchema = turnSchema
  .pick({
    ...{ id: true, conversationId: true, source: true, initiator: true, at: true, dimensions: true },
    ...{ latencyMs: true, latencyBasis: true, stagesMs: true, queueMs: true, answerMs: true },
    ...{ answered: true, waitedMs: true, failed: true, abandonedStage: true, outcome: true },
    ...{ noAudio: true, waitMs: true, unmeasured: true, asrIncludesSilence: true },
  } as const)
  .extend({ index: turnSchema.shape.index.optional() });
export type CheckedTurn = z.infer<typeof checkedTurnSchema>;
export type Run = readonly CheckedTurn[];

/** The turn is still going on, or its spans stop before they show what became of it. */
export const isUntold = ({ answered }: CheckedTurn): boolean => answered === null;

/** Not one in which the caller only paused, or which was meant to go unanswered. */
export const wasOwedAudio = (turn: CheckedTurn): boolean => turn.answered === true || turn.noAudio || isUntold(turn);

export const callsIn = (run: Run): number => new Set(run.map((turn) => turn.conversationId)).size;

export interface RunFacts {
  userTurns: number;
  calls: number;
  coverage: Coverage;
  services: string[];
  simulated: boolean;
  latencyMs: ReturnType<typeof spreadOf>;
}

export const factsOf = (run: Run): RunFacts => ({
  userTurns: run.length,
  calls: callsIn(run),
  coverage: countCoverage(run),
  services: [...new Set(run.map((turn) => turn.dimensions.service).filter(isPresent))].sort(compareText),
  simulated: run.some((turn) => turn.dimensions.simulated === "true"),
  latencyMs: spreadOf(run.map((turn) => turn.latencyMs)),
});
