import { countOf, formatMs, STAGE_LABELS, stageLabel, stagePlace } from "../base/wording";
import { causesLabel, changeSentences, NO_CAUSE, whatHappened } from "../changes/wording";
import { serviceLabel } from "../overview/now";
import { poolLabel } from "../queueing/pools";
import type { Verdict } from "../queueing/verdict";
import { causeClause, engineSentences, requestsWaiting } from "../queueing/verdict-wording";
import { FEWEST_CALLS } from "./by-call";
import { blamedMs, isOnlyMeasuredApart, type Profile, type WaitPart } from "./profile";
import { yardstickOf, type Finding, type WhySlow } from "./why-slow";

export const partLabel = (part: WaitPart, profile: Profile): string =>
  part === "noAudio" ? "No audio" : stageLabel(part, profile);

export const findingLabel = ({ name, value, and }: Finding): string =>
  causesLabel([{ name, value }, ...(and ? [and] : [])]);

/** An estimate, so in whole percent. */
export const formatExplained = (share: number): string => `${Math.round(100 * share)}%`;

export const SLOWNESS_LABELS: Record<WhySlow["selection"], string> = {
  over_budget: "the time over budget",
  time: "the extra wait",
  band: "the selected turns",
};

const placeOf = (part: WaitPart, profile: Profile): string =>
  part === "noAudio" ? "turns that got no audio" : stagePlace(part, profile);

function causeSentences(finding: Finding, { selection, findings }: WhySlow): string[] {
  const { its, others, part, explains } = finding;
  const further = findings.filter((other) => other.isCause && other !== finding);
  return [
    `The ${explains < 0.5 ? "largest" : "likely"} cause is “${findingLabel(finding)}”.`,
    `Its turns wait ${formatMs(its.waitMs)} on average, compared with ${formatMs(others.waitMs)}${part ? `, with the largest rise in ${placeOf(part, its)}` : ""}.`,
    `It accounts for ${formatExplained(explains)} of ${SLOWNESS_LABELS[selection]}.`,
    selection === "time"
      ? "It is always slower, and had a larger share of the calls at that time."
      : "This is not new: it is true of the whole time range.",
    ...further.map((other) => `“${findingLabel(other)}” accounts for another ${formatExplained(other.explains)}.`),
  ];
}

/** What an engine's own figures add. */
export function fromEngine(engine: Verdict): string[] {
  const clause = causeClause(engine);
  const depth = `${requestsWaiting(engine.slow.pool?.waiting ?? 0)} at each replica`;
  return [
    ...(clause ? [`The engine's metrics show that ${clause}.`] : []),
    ...(engine.isQueueing ? [`At those moments ${poolLabel(engine)} had ${depth}.`] : []),
    ...engineSentences(engine),
  ];
}

function stageSentences(why: WhySlow, engine: Verdict | null): string[] {
  const { selected, part, findings, conclusion, yardstick } = why;
  const usual = yardstickOf(why);
  const against = yardstick === "budget" ? "allowed" : "in other turns";
  const stage = part
    ? `in ${placeOf(part, selected)}: ${formatMs(blamedMs(selected.partsMs, part))} per turn, against ${formatMs(blamedMs(usual.partsMs, part))} ${against}`
    : "spread over the stages";
  const cause = findings.find(({ isCause }) => isCause);
  const noCause =
    selected.calls < FEWEST_CALLS
      ? `With only ${countOf(selected.calls, "call")}, any apparent cause could be chance.`
      : NO_CAUSE;
  const minor = findings.length > 0 ? ["Some values are slower, but by too little to be the cause."] : [];
  const said = engine ? fromEngine(engine) : [];
  // Turns that report no queue time can still be seen to have met a queue.
  if (conclusion === "stage" && engine?.isQueueing)
    return [`Requests are queueing at ${poolLabel(engine)}.`, `The largest rise is ${stage}.`, ...said, noCause];
  if (conclusion === "stage" && why.selection === "over_budget")
    return [
      "Nothing got worse in this range.",
      `The slow turns lose the most time ${stage}.`,
      ...said,
      noCause,
      ...minor,
    ];
  if (conclusion === "stage") return [noCause, `The largest rise is ${stage}.`, ...said, ...minor];
  const usualQueue = usual.queueMs === null ? "" : `, against ${formatMs(usual.queueMs)} in other turns`;
  return [
    `Requests are queueing: ${formatMs(selected.queueMs)} per turn${usualQueue}.`,
    `The largest rise is ${stage}.`,
    ...(engine ? said : ["That points to an overloaded inference server."]),
    cause ? `It affects the turns with “${findingLabel(cause)}”.` : noCause,
  ];
}

function findingSentences(why: WhySlow, engine: Verdict | null): string[] {
  const { conclusion, selection, selected, rest, usual, budget, findings } = why;
  const noneOver = `No turn is over ${why.budgetsDiffer ? "its service's budget" : formatMs(budget.totalMs)}.`;
  const [change, ...more] = why.changes.filter(({ kind }) => kind !== "faster");
  if (change && conclusion !== "nothing_else") {
    // Turns that report no queue time can still be seen to have met a queue.
    const isQueue = engine?.isQueueing && change.kind === "slower" && (change.basis ?? "provider") === "provider";
    const [first = "", ...backing] = isQueue
      ? [`Requests are queueing at ${poolLabel(engine)}.`, whatHappened(change)]
      : changeSentences(change);
    const said = engine && change.kind !== "failing" ? fromEngine(engine) : [];
    if (conclusion === "nothing_selected" && selection === "over_budget") backing.push(noneOver);
    if (more.length === 0) return [first, ...backing, ...said];
    const lead = `${countOf(more.length + 1, "change")} made ${selection === "over_budget" ? "turns in this range" : "these turns"} worse.`;
    return [
      lead,
      `The largest is in ${serviceLabel(change.service)}.`,
      first,
      ...backing,
      ...(selection === "over_budget" ? [] : said),
    ];
  }
  if (conclusion === "nothing_selected")
    return selection === "over_budget" && rest.turns > 0
      ? [noneOver, "Select part of the chart to analyse it."]
      : ["No turn here has a measured wait."];
  if (conclusion === "nothing_else")
    return [
      "The selection includes every turn.",
      "Select less, or widen the range, so that there are other turns to compare with.",
    ];
  if (conclusion === "not_slower")
    return [
      "These turns are not significantly slower than the rest.",
      `They wait ${formatMs(selected.waitMs)} on average, compared with ${formatMs(usual.waitMs)}.`,
    ];
  if (conclusion !== "cause" || !findings[0]) return stageSentences(why, engine);
  return [...causeSentences(findings[0], why), ...(engine ? fromEngine(engine) : [])];
}

/** The answer in a sentence, then what backs it. `engine` is the verdict on one that is to blame. */
export function whySentences(why: WhySlow, engine: Verdict | null = null): string[] {
  const { noAudioTurns, stuckStage, failedTurns, fallbackFrom } = why.selected;
  // Beside a list of changes, these would read as a part of the first.
  if (why.changes.length > 1) return findingSentences(why, engine);
  const fallback = fallbackFrom ? `, and most fell back from “${fallbackFrom}”` : "";
  const stuck = stuckStage ? `, most often while waiting for ${STAGE_LABELS[stuckStage]}` : "";
  return [
    ...findingSentences(why, engine),
    ...why.findings
      .filter(isOnlyMeasuredApart)
      .map(
        (one) => `Only the turns with “${findingLabel(one)}” are measured at the client, which makes them look slower.`,
      ),
    ...(failedTurns > 0 ? [`${countOf(failedTurns, "turn")} had a failed request${fallback}.`] : []),
    ...(noAudioTurns > 0 ? [`${countOf(noAudioTurns, "turn")} got no audio${stuck}.`] : []),
  ];
}
