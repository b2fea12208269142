// The cause that an alert tells of.
import { formatMs, formatShare, OUTCOME_LABELS, STAGE_LABELS, stageLabel } from "../base/wording";
import type { Change } from "../changes/change";
import type { Diagnosis } from "../changes/current";
import { blamedStage } from "../changes/signal";
import { causesLabel, changeSentences, NO_CAUSE } from "../changes/wording";
import type { Notification } from "../notify/notification";
import { QUEUE_SHARE } from "../queueing/verdict";
import type { Indicator } from "../slo/slo";
import type { Stage } from "../turns/turn";

export type Cause = NonNullable<Notification["cause"]>;

export interface Finding {
  cause: Cause;
  /** It rests on a change that was found, and so may overturn what was said before. */
  isFirm: boolean;
}

/** Whether a change in the waits could make turns bad by this indicator. */
export function fitsIndicator(indicator: Indicator, { kind, stage }: Change): boolean {
  switch (indicator.type) {
    case "latency":
    case "answer":
      return true;
    case "stage":
      return stage === blamedStage(indicator.stage);
    case "queue":
      return kind === "queueing";
    case "errors":
      return kind === "failing";
    case "accuracy":
    case "barge_in_stop":
      return false;
  }
}

export const causeOfChange = (change: Change): Cause => ({
  text: changeSentences(change).join(" "),
  stage: change.stage,
  dimension: change.causes[0] ?? null,
});

function waitSentences(diagnosis: Diagnosis): string[] {
  const { stage, stageMs, isAgainstBudget, queueMs } = diagnosis;
  if (stage === null) return [];
  const [badMs, usualMs] = stageMs;
  const against = `${formatMs(usualMs)} ${isAgainstBudget ? "allowed" : "in a good one"}`;
  return [
    `The stage most to blame is ${stageLabel(stage, diagnosis)}: ${formatMs(badMs)} in a bad turn, against ${against}.`,
    ...(queueMs && queueMs >= QUEUE_SHARE * (badMs - usualMs)
      ? [`Requests are queueing: ${formatMs(queueMs)} per bad turn.`]
      : []),
  ];
}

function stageOfIndicator(indicator: Indicator, diagnosis: Diagnosis): [stage: Stage | null, sentences: string[]] {
  const { outcome, stuckStage, stage } = diagnosis;
  if (indicator.type === "latency") return [stage, waitSentences(diagnosis)];
  if (indicator.type === "stage") return [blamedStage(indicator.stage), []];
  if (indicator.type === "accuracy" && outcome) {
    const behind = outcome === "cut_off" ? "endpointing" : outcome === "unanswered" ? stuckStage : null;
    return [behind, [`The most common bad outcome is “${OUTCOME_LABELS[outcome]}”.`]];
  }
  return indicator.type === "errors" && stuckStage
    ? [stuckStage, [`The stage that most often failed or returned nothing is ${STAGE_LABELS[stuckStage]}.`]]
    : [null, []];
}

export function findingOf(indicator: Indicator, diagnosis: Diagnosis): Finding {
  const { change, causes, badShares, isNew } = diagnosis;
  if (change) return { cause: causeOfChange(change), isFirm: true };
  const [stage, sentences] = stageOfIndicator(indicator, diagnosis);
  const [dimension = null] = causes;
  const accusation = `The likely cause is “${causesLabel(causes)}”: ${formatShare(badShares[0])} of its turns are bad, against ${formatShare(badShares[1])} ${isNew ? "usually" : "of the others"}.`;
  const text = (dimension ? [accusation, ...sentences] : [...sentences, NO_CAUSE]).join(" ");
  return { cause: { text, stage, dimension }, isFirm: isNew && dimension !== null };
}

const isSameDimension = (a: Cause, b: Cause): boolean => JSON.stringify(a.dimension) === JSON.stringify(b.dimension);

/** Whether the later cause takes back something that the known one named. Naming more does not. */
export const overturns = (known: Cause | null, later: Cause | null): boolean =>
  known !== null &&
  later !== null &&
  ((known.stage !== null && later.stage !== known.stage) ||
    (known.dimension !== null && !isSameDimension(known, later)));

/** A later cause rests on more turns. It replaces the known one if it names more, or is firm and names something else. */
export function betterCause(known: Cause | null, later: Finding | null): Cause | null {
  if (!known || !later) return known ?? later?.cause ?? null;
  if (overturns(known, later.cause)) return later.isFirm ? later.cause : known;
  return later.cause.stage === known.stage && isSameDimension(known, later.cause) ? known : later.cause;
}
