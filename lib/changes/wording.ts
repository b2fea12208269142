import { conditionLabel, countOf, formatMs, formatShare, listOf, STAGE_LABELS, stagePlace } from "../base/wording";
import type { Change } from "./change";
import type { DimensionValue } from "./turn-table";

export const NO_CAUSE = "No version, region, model or other dimension stands out as the cause.";

export const valueLabel = ({ name, value }: DimensionValue): string => conditionLabel(name, [value]);
export const causesLabel = (causes: readonly DimensionValue[]): string => causes.map(valueLabel).join(" with ");

/** As in "TTS slower". */
export function changeTitle({ kind, stage }: Pick<Change, "kind" | "stage">): string {
  return `${stage === null ? "Turns" : stage === "other" ? "Unreported time" : STAGE_LABELS[stage]} ${kind}`;
}

/** The figure that shows it best, during the change and usually. */
export function changeFigure({ kind, moved, during, usual }: Change): { label: string; during: string; usual: string } {
  if (kind === "failing")
    return {
      label: "Failed or no audio",
      during: formatShare(during.failingShare),
      usual: formatShare(usual.failingShare),
    };
  if (kind === "queueing")
    return { label: "Mean queue time", during: formatMs(during.queueMs), usual: formatMs(usual.queueMs) };
  const [label, name] = moved === "middle" ? (["P50", "stageP50Ms"] as const) : (["P95", "stageP95Ms"] as const);
  return { label: `Stage ${label}`, during: formatMs(during[name]), usual: formatMs(usual[name]) };
}

export const BASIS_LABELS: Record<NonNullable<Change["basis"]>, string> = {
  same_time: "Other turns at the same time were not affected",
  coincides: "It first appeared just as the change began",
  provider: "All the turns it served were affected alike",
};

export const loadLabel = ({ loadRatio }: Change): string | null =>
  loadRatio === null ? null : `Traffic was ${loadRatio} times as high`;

/** A provider that queues under more load than usual has done nothing wrong. */
export const isLoad = ({ loadRatio, basis, kind }: Change): boolean =>
  loadRatio !== null && (basis === null || kind === "queueing");

/** A sentence with no text from spans. */
export function whatHappened(change: Change): string {
  const { kind, stage, moved, onset, affectedShare, during, usual } = change;
  const figure = changeFigure(change);
  const place = stage === null ? "" : stagePlace(stage);
  if (kind === "failing")
    return `${figure.during} of turns had a failed request or no audio, against the usual ${figure.usual}${place && `, mostly in ${place}`}.`;
  if (kind === "queueing")
    return `Requests queued in ${place}: ${figure.during} per turn${usual.queueMs === null ? "" : `, against the usual ${figure.usual}`}.`;
  const [subject, rank] = [
    stage === "other" ? "Time in no reported stage" : `T${place.slice(1)}`,
    moved === "middle" ? "P50" : "P95",
  ];
  const how = `${onset === "gradual" ? "gradually " : ""}got ${kind}`;
  const some = moved === "tail" ? ` for about ${Math.max(Math.round(100 * affectedShare), 1)}% of turns` : "";
  const isShown = moved === "middle" || Math.abs((during.stageP95Ms ?? 0) / (usual.stageP95Ms ?? 1) - 1) > 0.1;
  return `${subject} ${how}${some}${isShown ? `: its ${rank} is ${figure.during}, against the usual ${figure.usual}` : ""}.`;
}

/** The cause first, if there is one, then what backs it. They name no time, since that depends on the reader's zone. */
export function changeSentences(change: Change): string[] {
  const { causes, basis, calls, alsoIn, kind } = change;
  const load = loadLabel(change);
  const named = `“${causesLabel(causes)}”`;
  const facts = [
    whatHappened(change),
    ...(alsoIn.length > 0 ? [`It shows in ${listOf(alsoIn.map((stage) => stagePlace(stage)))} too.`] : []),
    `That ${kind === "faster" ? "reached" : "affected"} ${countOf(calls, "call")}.`,
  ];
  if (isLoad(change))
    return [`The likely cause is load${basis ? ` on ${named}` : ""}.`, ...facts, `${load} as before.`];
  // A queue may be the team's own engine, short of room.
  if (kind === "queueing" && basis === "provider")
    return [`Requests ${change.to === null ? "are queueing" : "queued"} at ${named}.`, ...facts];
  if (basis === null) return [...facts, NO_CAUSE];
  return [
    `The likely cause is ${named}.`,
    ...facts,
    `${BASIS_LABELS[basis]}.`,
    ...(load ? [`${load} as before.`] : []),
  ];
}
