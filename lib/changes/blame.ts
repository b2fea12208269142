// Whose fault a change is. A value is blamed only if its turns were hit while others of the same time were spared, or
// if the change begins and ends with it.
import { PROVIDER_STAGES, type Stage } from "../turns/turn";
import {
  clusteringOf,
  countHits,
  logLikelihoodRatio,
  passing,
  shareOf,
  usualCorrelation,
  type Threshold,
} from "./exceedance";
import { blamedStage, meanOf, quantile, sortedValues, type Signal } from "./signal";
import { FEWEST_HIT_CALLS, hasEnoughHitCalls, inOrderOfBlame, isSetUp, isSymptom, nameAmongAlike } from "./suspects";
import { StratifiedTurns, valuesOfMost, type Suspect } from "./suspects";
import {
  abandonedStageAt,
  alongside,
  commonest,
  countCalls,
  dimensionReader,
  having,
  placeOf,
  thinByCall,
} from "./turn-table";
import type { DimensionValue, Rows, RowTest, TurnTable } from "./turn-table";

export interface Blame {
  basis: "same_time" | "coincides";
  /** One, or a pair. */
  values: DimensionValue[];
  alike: DimensionValue[];
  /** The logarithm of how many others could have been picked. */
  penalty: number;
}

export interface Scene {
  signal: Signal;
  threshold: Threshold;
  during: Rows;
  usual: Rows;
}

const MOST_TURNS = 8000;
/** Bars for a log-likelihood ratio less its penalty: with calls as alike as they usually are, and as they are here. */
const BARS = { byTurn: 5, byCall: 1.5 };
const TRIED_FIRST = 4;
/** Others were spared if they rose by under this share of the suspect's rise, in time and in proportion. */
const SPARED = 0.4;
const MOST_CAUSES_AT_ONCE = 3;
const CALLS_FOR_OWN_USUAL = 5;

/** A value that is new has no usual of its own, since it may have been slow from its first turn. It is held against the others'. */
export function usualOf(table: TurnTable, usual: Rows, isMember: RowTest): Rows {
  const own = usual.filter(isMember);
  const isEstablished = (own[0] ?? Infinity) <= (usual[usual.length >> 1] ?? 0);
  if (isEstablished && countCalls(table, own.slice(-500)) >= CALLS_FOR_OWN_USUAL) return own;
  return own.length < usual.length ? usual.filter((row) => !isMember(row)) : usual;
}

/** The turns by which the start of a change may be misplaced. */
const LEEWAY = 100;

const isNewIn = ({ usual, during }: Scene, isMember: RowTest): boolean =>
  !usual
    .slice(0, placeOf(usual, during[0] ?? 0))
    .slice(0, -Math.min(LEEWAY, usual.length / 10))
    .some(isMember);

function isWorseByFar({ signal, threshold, during }: Scene, isMember: RowTest): boolean {
  const { table } = signal;
  const own = during.filter(isMember);
  const others = alongside(during, own).filter((row) => !isMember(row));
  const isHit = passing(signal, threshold);
  const isBeside = countCalls(table, others.slice(0, 500)) >= FEWEST_HIT_CALLS;
  return isBeside && shareOf(countHits(own, isHit)) >= 1.5 * shareOf(countHits(others, isHit));
}

/** A difference in differences, so that a value that is always slower is not blamed for what hit everyone. */
function areOthersSpared({ signal, threshold, during, usual }: Scene, isMember: RowTest): boolean {
  const { table, values } = signal;
  const own = during.filter(isMember);
  const others = alongside(during, own).filter((row) => !isMember(row));
  if (countCalls(table, others) < 2) return false;
  const slowerSide = threshold.sign > 0 ? own.filter(passing(signal, threshold)) : usual;
  const capMs = quantile(sortedValues(values, slowerSide), threshold.sign > 0 ? 0.75 : 0.98);
  const riseOf = (rows: Rows, isAlike: RowTest): { ms: number; share: number } => {
    const before = meanOf(values, usualOf(table, usual, isAlike), 0, capMs);
    const ms = threshold.sign * (meanOf(values, rows, 0, capMs) - before);
    return { ms, share: signal.stage === null ? ms : ms / Math.max(before, 1) };
  };
  const [its, theirs] = [riseOf(own, isMember), riseOf(others, (row) => !isMember(row))];
  return its.ms > 0 && theirs.ms < SPARED * its.ms && theirs.share < SPARED * its.share;
}

const narrowed = (scene: Scene, isMember: RowTest): Scene => ({
  ...scene,
  during: scene.during.filter(isMember),
  usual: usualOf(scene.signal.table, scene.usual, isMember),
});

/** Neither value without the other rose by this share of what the two did. Else they are one cause, or two apart. */
const ALONE = 0.3;

function isOnlyTogether(
  { signal, threshold, during, usual }: Scene,
  first: DimensionValue,
  second: DimensionValue,
): boolean {
  const { table, values } = signal;
  const [hasFirst, hasSecond] = [having(table, [first]), having(table, [second])];
  const capMs = quantile(sortedValues(values, [...during, ...usual.slice(-during.length)]), 0.99);
  const riseWith = (one: boolean, other: boolean): number => {
    const isAlike: RowTest = (row) => hasFirst(row) === one && hasSecond(row) === other;
    return (
      threshold.sign *
      (meanOf(values, during.filter(isAlike), 0, capMs) - meanOf(values, usualOf(table, usual, isAlike), 0, capMs))
    );
  };
  const neither = riseWith(false, false) || 0;
  return (
    Math.max(riseWith(true, false) || 0, riseWith(false, true) || 0) - neither <
    ALONE * (riseWith(true, true) - neither)
  );
}

/** The second value of a pair, where only some of a suspect's turns were hit. */
function partnerOf(scene: Scene, first: DimensionValue, correlation: number): Suspect | undefined {
  const { table } = scene.signal;
  const within = narrowed(scene, having(table, [first]));
  return new StratifiedTurns(table, within.during, passing(scene.signal, scene.threshold), correlation)
    .suspects()
    .filter((one) => !isSymptom(one) && one.evidence - one.penalty >= BARS.byTurn)
    .slice(0, 2)
    .find((one) => areOthersSpared(within, having(table, [one])) && isOnlyTogether(scene, first, one));
}

/** For failures, the stage in which most of them were. */
export function stageOf({ signal, threshold, during }: Scene): Stage | null {
  if (signal.stage) return signal.stage;
  const stuck = commonest(during.filter(passing(signal, threshold)), (row) => abandonedStageAt(signal.table, row));
  return stuck && blamedStage(stuck.value);
}

function blameAtOnce(scene: Scene, correlation: number, causesLeft: number): Blame | null {
  const { signal, during } = scene;
  const [{ table }, stage] = [signal, stageOf(scene)];
  const isHit = passing(signal, scene.threshold);
  const byTurn = new StratifiedTurns(table, during, isHit, correlation);
  const here = Math.max(clusteringOf(table, during, isHit).correlation, correlation);
  const byCall = new StratifiedTurns(table, during, isHit, here);
  const suspects = byTurn.suspects();
  const firsts = suspects.filter((one) => !isSymptom(one)).slice(0, TRIED_FIRST);
  const pairs = firsts.flatMap((first) => {
    const second = partnerOf(scene, first, correlation);
    return second ? [[first, second]] : [];
  });
  const weigh = (values: Suspect[]) => {
    const [isMember, penalty] = [having(table, values), values.reduce((total, one) => total + one.penalty, 0)];
    return { values, isMember, penalty, margin: byTurn.evidenceFor(isMember) - penalty };
  };
  const symptoms = suspects.filter(isSymptom).slice(0, 1);
  const clear = [
    ...[...firsts.map((one) => [one]), ...pairs].map(weigh).sort((a, b) => b.margin - a.margin),
    ...symptoms.map((one) => weigh([one])),
  ].filter(
    ({ isMember, penalty, margin }) =>
      margin >= BARS.byTurn &&
      byCall.evidenceFor(isMember) - penalty >= BARS.byCall &&
      hasEnoughHitCalls(table, during.filter(isMember), isHit),
  );
  // A release that overloads an engine slows the turns of the old one too.
  const isNewRelease = ({ values, isMember }: (typeof clear)[number]): boolean =>
    values.length === 1 && values[0]?.name === "version" && isNewIn(scene, isMember) && isWorseByFar(scene, isMember);
  const found = clear.find(({ isMember }) => areOthersSpared(scene, isMember)) ?? clear.find(isNewRelease);
  if (!found) {
    // Two causes at once each spoil the other's comparison, so one is set aside.
    const [best] = clear;
    if (!best || causesLeft <= 1) return null;
    const rest = narrowed(scene, (row) => !best.isMember(row));
    return blameAtOnce(rest, correlation, causesLeft - 1);
  }
  const named = found.values.map((value) => {
    const partners = found.values.filter((other) => other !== value);
    const evidenceFor = (one: DimensionValue): number => byTurn.evidenceFor(having(table, [one, ...partners]));
    return nameAmongAlike(table, during, value, stage, evidenceFor);
  });
  const values = named.map(({ value }) => value);
  return {
    basis: "same_time",
    values: inOrderOfBlame(values, stage),
    alike: named.flatMap(({ alike }) => alike),
    penalty: found.penalty,
  };
}

/** The value or pair whose turns were hit, while others of the same time were spared. */
export function blameSameTime(scene: Scene): Blame | null {
  const { table } = scene.signal;
  const [during, usual] = [thinByCall(table, scene.during, MOST_TURNS), thinByCall(table, scene.usual, MOST_TURNS)];
  const correlation = usualCorrelation(scene.signal, usual, scene.threshold);
  return blameAtOnce({ ...scene, during, usual }, correlation, MOST_CAUSES_AT_ONCE);
}

const FILLS = 0.8;
const FEWEST_BESIDE = 200;
/** How much worse than the best-fitting times a value may fit each end, in log-likelihood. */
const SLACK = { setUp: 3, other: 1 };
const FEWEST_CALLS = { setUp: 3, other: 5 };

/** The value that came with the change and went with it. `after` is null while the change lasts. */
export function blameCoincidence(scene: Scene, after: Rows | null, history: Rows): Blame | null {
  const { signal, threshold, during, usual } = scene;
  const { table } = signal;
  const isHit = passing(signal, threshold);
  const besideTurns = Math.max(Math.min(during.length, MOST_TURNS / 2), FEWEST_BESIDE);
  const before = usual.slice(0, placeOf(usual, during[0] ?? 0)).slice(-besideTurns);
  const beside = [...before, ...(after ?? []).slice(0, besideTurns)];
  const scale = Math.min(clusteringOf(table, beside, isHit).dispersion, 3);
  const ends =
    during.length > MOST_TURNS ? [...during.slice(0, MOST_TURNS / 2), ...during.slice(-MOST_TURNS / 2)] : during;
  // Other changes are no part of `usual`, but a value that was there during them did not come with this one.
  const [first, end] = [placeOf(history, during[0] ?? 0), placeOf(history, (during.at(-1) ?? 0) + 1)];
  const sides = [
    history.slice(Math.max(first - besideTurns, 0), first),
    after ? history.slice(end, end + besideTurns) : [],
  ];
  const fits = (value: DimensionValue): boolean => {
    const [isMember, kind] = [having(table, [value]), isSetUp(value.name) ? ("setUp" as const) : ("other" as const)];
    // Later releases keep a fault that one brought in.
    const isInherited = after === null && value.name === "version";
    const inside = isInherited ? ends.slice(0, ends.findLastIndex(isMember) + 1) : ends;
    const all = [...beside, ...inside];
    const [own, others] = [all.filter(isMember), all.filter((row) => !isMember(row))];
    const byValue = logLikelihoodRatio(countHits(own, isHit), countHits(others, isHit));
    const byTime = logLikelihoodRatio(countHits(inside, isHit), countHits(beside, isHit));
    return (
      sides.every((side) => countHits(side, isMember).hits <= (1 - FILLS) * side.length) &&
      inside.filter(isMember).length >= FILLS * inside.length &&
      hasEnoughHitCalls(table, own, isHit, FEWEST_CALLS[kind]) &&
      byValue >= Math.max(byTime - scale * SLACK[kind] * (after === null && threshold.sign > 0 ? 1 : 2), byTime / 2)
    );
  };
  const opening = ends.slice(0, Math.max(Math.ceil(ends.length / 10), 30));
  const candidates = [
    ...valuesOfMost(table, thinByCall(table, during, MOST_TURNS), FILLS).filter(({ name }) => name !== "version"),
    ...valuesOfMost(table, opening, 0.3).filter(({ name }) => name === "version"),
  ];
  // A canary that came with the change and is hit far more often needs no further proof, though it fills none of it.
  const isCanary = (one: DimensionValue, isMember = having(table, [one])): boolean =>
    one.name === "version" &&
    isNewIn(scene, isMember) &&
    isWorseByFar(scene, isMember) &&
    hasEnoughHitCalls(table, ends.filter(isMember), isHit);
  const [value, ...alike] = inOrderOfBlame(
    candidates.filter((one) => fits(one) || isCanary(one)),
    stageOf(scene),
  );
  return value && before.length > 0 ? { basis: "coincides", values: [value], alike, penalty: 0 } : null;
}

const CALLS_FOR_ALL_ALIKE = 4;
const MOST_SERVED = 0.85;

/** Who served the stage, where no value sets the hit turns apart. With few calls, they must nearly all be hit. */
export function providerOf({ signal, threshold, during }: Scene, stage: Stage | null): DimensionValue | null {
  const { table } = signal;
  const name = stage === "tool" ? "tool" : PROVIDER_STAGES.some((one) => one === stage) ? `${stage}Provider` : null;
  const rows = thinByCall(table, during, MOST_TURNS);
  const hits = rows.filter(passing(signal, threshold));
  const hitCalls = countCalls(table, hits);
  if (name === null || hitCalls < CALLS_FOR_ALL_ALIKE) return null;
  if (hitCalls < 3 * CALLS_FOR_ALL_ALIKE && hitCalls < countCalls(table, rows) / 2) return null;
  const [providerAt, fellBackAt] = [dimensionReader(table, name), dimensionReader(table, "fallbackFrom")];
  const served = commonest(hits, (row) => (signal.stage === null && fellBackAt(row)) || providerAt(row) || null);
  return served && served.share >= MOST_SERVED ? { name, value: served.value } : null;
}
