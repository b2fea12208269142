import { z } from "zod";
import { recordOf, sum } from "../base/collections";
import { spreadOf, type Spread } from "../base/percentile";
import { OUTCOMES, OVERLAP_KINDS, STAGES, type Outcome, type OverlapKind, type Stage, type Turn } from "../turns/turn";
import { countCoverage, coverageSchema, type Coverage } from "./coverage";

const figure = z.number().nullable();

export const spreadSchema = z.object({ count: z.number(), p50: figure, p95: figure, p99: figure, max: figure });
export const summarySchema = z.object({
  turns: z.number(),
  coverage: coverageSchema,
  latencyMs: spreadSchema,
  stagesMs: z.record(z.enum(STAGES), spreadSchema),
  turnTaking: z.object({ judged: z.number(), accuracy: figure, outcomes: z.record(z.enum(OUTCOMES), z.number()) }),
  overlaps: z.object({
    answers: z.number().describe("Answers with audio, from sources that can tell a barge-in."),
    bargeInRate: figure,
    kinds: z.record(z.enum(OVERLAP_KINDS), figure).describe("Null where no source can tell that kind."),
  }),
});
export type Summary = z.infer<typeof summarySchema>;

/** The counts behind a summary, which come from turns in memory or from a query. */
export interface SummaryCounts {
  turns: number;
  coverage: Coverage;
  latencyMs: Spread;
  stagesMs: Record<Stage, Spread>;
  outcomes: Record<Outcome, number>;
  answers: number;
  answersBargedInto: number;
  kinds: Record<OverlapKind, number | null>;
}

export const ratio = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);

export function summaryFrom({
  turns,
  coverage,
  latencyMs,
  stagesMs,
  outcomes,
  answers,
  answersBargedInto,
  kinds,
}: SummaryCounts): Summary {
  const judged = sum(Object.values(outcomes));
  return {
    turns,
    coverage,
    latencyMs,
    stagesMs,
    turnTaking: { judged, accuracy: ratio(outcomes.clean, judged), outcomes },
    overlaps: { answers, bargeInRate: ratio(answersBargedInto, answers), kinds },
  };
}

export function summarise(turns: readonly Turn[]): Summary {
  const answers = turns.filter((turn) => turn.answered && turn.observes.includes("barge_in"));
  const countOf = (kind: OverlapKind, turn: Turn): number =>
    turn.overlaps.filter((overlap) => overlap.kind === kind).length;
  return summaryFrom({
    turns: turns.length,
    coverage: countCoverage(turns),
    latencyMs: spreadOf(turns.map((turn) => turn.latencyMs)),
    stagesMs: recordOf(STAGES, (stage) => spreadOf(turns.map((turn) => turn.stagesMs[stage]))),
    outcomes: recordOf(OUTCOMES, (outcome) => turns.filter((turn) => turn.outcome === outcome).length),
    answers: answers.length,
    answersBargedInto: answers.filter((turn) => countOf("barge_in", turn) > 0).length,
    kinds: recordOf(OVERLAP_KINDS, (kind) => {
      const observing = turns.filter((turn) => turn.observes.includes(kind));
      return observing.length > 0 ? sum(observing.map((turn) => countOf(kind, turn))) : null;
    }),
  });
}
