// What some turns' wait was made of.
import { z } from "zod";
import { recordOf, sum } from "../base/collections";
import { scaledCalls, scaledTurns } from "../changes/describe";
import { blamedStage } from "../changes/signal";
import { abandonedStageAt, commonest, dimensionReader, hasFlag, outcomeAt } from "../changes/turn-table";
import type { Column, Rows, RowTest, TurnTable } from "../changes/turn-table";
import { STAGES, type Stage } from "../turns/turn";

/** A turn with no audio has no stages. What such turns add to the mean wait is `noAudio`. */
export const WAIT_PARTS = [...STAGES, "noAudio"] as const;
export type WaitPart = (typeof WAIT_PARTS)[number];

const figure = z.number().nullable();

export const profileSchema = z.object({
  turns: z.number().describe("Turns with a known wait: a latency, or a wait for audio that never came."),
  calls: z.number(),
  selectedTurns: z.number(),
  noAudioTurns: z.number(),
  unansweredTurns: z.number().describe("Those with no audio whose outcome is unanswered."),
  stuckStage: z.enum(STAGES).nullable().describe("The stage that the turns with no audio most often waited for."),
  failedTurns: z.number(),
  asrIncludesSilence: z.boolean(),
  fallbackFrom: z.string().nullable().describe("The provider that those most often fell back from."),
  waitMs: figure.describe("The mean. A turn with no audio counts for as long as its caller waited."),
  partsMs: z
    .record(z.enum(WAIT_PARTS), figure)
    .describe("Means, which add up to waitMs. The stages' are over the turns with audio. Null is not reported."),
  queueMs: figure.describe("The mean time in an engine's queue, which is part of the stages' time."),
});
export type Profile = z.infer<typeof profileSchema>;

type Parts = Profile["partsMs"];

/** What is not reported counts as 0. Null if no turn reports it. */
function weightedTotal({ weights }: TurnTable, column: Column, rows: Rows): number | null {
  let total: number | null = null;
  for (const row of rows) {
    const value = column[row];
    if (typeof value === "number") total = (total ?? 0) + value * (weights[row] ?? 1);
  }
  return total;
}

/** The rows must have a wait. */
export function profileOf(table: TurnTable, rows: Rows, isSelected: RowTest = () => false): Profile {
  const turns = scaledTurns(table, rows);
  const silent = rows.filter((row) => hasFlag(table, row, "noAudio"));
  const failed = rows.filter((row) => hasFlag(table, row, "failed"));
  const meanOf = (column: Column, some = rows, count = turns): number | null => {
    const total = weightedTotal(table, column, some);
    return total === null ? null : total / count;
  };
  // An engine sends no span for a request that was given up, and such a turn must not thin the mean as if it never queued.
  const unqueued = silent.filter((row) => table.queueMs[row] === null);
  // Nor must it thin the stages, which would then seem to have got faster.
  const stagesMs = recordOf(STAGES, (stage) => meanOf(table.stagesMs[stage], rows, turns - scaledTurns(table, silent)));
  const waitMs = meanOf(table.waitMs);
  return {
    turns,
    calls: scaledCalls(table, rows),
    selectedTurns: scaledTurns(table, rows.filter(isSelected)),
    noAudioTurns: scaledTurns(table, silent),
    unansweredTurns: scaledTurns(
      table,
      silent.filter((row) => outcomeAt(table, row) === "unanswered"),
    ),
    stuckStage: commonest(silent, (row) => abandonedStageAt(table, row))?.value ?? null,
    failedTurns: scaledTurns(table, failed),
    asrIncludesSilence: rows.some((row) => hasFlag(table, row, "asrIncludesSilence")),
    fallbackFrom: commonest(failed, dimensionReader(table, "fallbackFrom"))?.value || null,
    waitMs,
    partsMs: {
      ...stagesMs,
      noAudio:
        waitMs === null ? null : silent.length === 0 ? 0 : waitMs - sum(Object.values(stagesMs).map((ms) => ms ?? 0)),
    },
    queueMs: meanOf(table.queueMs, rows, turns - scaledTurns(table, unqueued)),
  };
}

/** The time that a part answers for: the LLM's has its first sentence. */
export const blamedMs = (parts: Partial<Parts>, part: WaitPart): number =>
  sum(WAIT_PARTS.filter((one) => (one === "noAudio" ? one : blamedStage(one)) === part).map((one) => parts[one] ?? 0));

export function grownPart(parts: Partial<Parts>, before: Partial<Parts>): WaitPart | null {
  const growth = (part: WaitPart): number => blamedMs(parts, part) - blamedMs(before, part);
  return WAIT_PARTS.filter((part) => growth(part) > 0).sort((a, b) => growth(b) - growth(a))[0] ?? null;
}

/** The rise of the parts that rose. Trouble in another stage, at another time, must not cancel it. */
export const riseMs = (parts: Parts, before: Parts): number =>
  sum(WAIT_PARTS.map((part) => Math.max((parts[part] ?? 0) - (before[part] ?? 0), 0)));

/** Turns with no audio have no stages, so the one that they waited for stands in. */
export const stageOfPart = (part: WaitPart | null, { stuckStage }: Profile): Stage | null =>
  part === "noAudio" ? stuckStage && blamedStage(stuckStage) : part;

/** Only some turns have the client's report, and the network and playout in that are most of their extra wait. */
export function isOnlyMeasuredApart({ its, others }: { its: Profile; others: Profile }): boolean {
  const { transport, playout } = its.partsMs;
  if (transport === null || others.partsMs.transport !== null) return false;
  return transport + (playout ?? 0) > ((its.waitMs ?? 0) - (others.waitMs ?? 0)) / 2;
}
