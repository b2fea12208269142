// From an episode in one signal to a change, with its kind and its figures.
import { sum } from "../base/collections";
import { QUEUE_SHARE } from "../queueing/verdict";
import { PROVIDER_STAGES, type Stage } from "../turns/turn";
import { providerOf, stageOf } from "./blame";
import type { Change, ChangeFigures } from "./change";
import type { Episode } from "./episode";
import { countHits, passing, shareOf } from "./exceedance";
import { isFailure, meanOf, quantile, reporting, sortedValues, stageSignal } from "./signal";
import { abandonedStageAt, alongside, dimensionReader, hasFlag, having, placeOf, thinEvenly } from "./turn-table";
import { timeAt, type Column, type Rows, type TurnTable } from "./turn-table";

export interface Found {
  change: Change;
  /** The turns that it fell on, and those that they were held against. */
  rows: Rows;
  usual: Rows;
  /** A turn that shows it well. */
  exampleRow: number;
  /** The callers' time that it cost or saved, for the order of a list. */
  impactMs: number;
  /** How much of one of its turns' wait it made. */
  excessMs: (row: number) => number;
}

const MOST_TURNS = 20_000;
/** What a failed turn counts as, beside slow ones. */
const FAILURE_MS = 3000;
const LOAD_RATIO = { sudden: 1.5, withQueue: 1.2 };

/** Each stands for as many as its sample says. */
export const scaledTurns = (table: TurnTable, rows: Rows): number =>
  Math.round(rows.reduce((turns, row) => turns + (table.weights[row] ?? 1), 0));

export function scaledCalls(table: TurnTable, rows: Rows): number {
  const isSeen = new Uint8Array(table.callCount);
  const firsts = rows.filter((row) => !isSeen[table.calls[row] ?? 0] && (isSeen[table.calls[row] ?? 0] = 1));
  return scaledTurns(table, firsts);
}

function figuresOf({ table, stage }: Episode["signal"], stageMs: Column, all: Rows): ChangeFigures {
  const rows = thinEvenly(all, MOST_TURNS);
  const percentiles = (column: Column): (number | null)[] => {
    const sorted = sortedValues(column, reporting(column, rows), Infinity);
    return [0.5, 0.95].map((share) => (sorted.length > 0 ? quantile(sorted, share) : null));
  };
  const [stageP50Ms = null, stageP95Ms = null] = percentiles(stageMs);
  const [waitP50Ms = null, waitP95Ms = null] = percentiles(table.waitMs);
  const queued = reporting(table.queueMs, rows);
  return {
    ...{ stageP50Ms, stageP95Ms, waitP50Ms, waitP95Ms },
    queueMs: queued.length > 0 ? Math.round(meanOf(table.queueMs, queued)) : null,
    // A stage's change has only the turns that got through that stage.
    failingShare: stage ? null : shareOf(countHits(rows, (row) => isFailure(table, row))),
  };
}

/** Turns report one queue time. It belongs to the stage whose time goes with it. */
function queueingStage(table: TurnTable, all: Rows): Stage {
  const rows = thinEvenly(reporting(table.queueMs, all), 3000);
  const meanQueueMs = meanOf(table.queueMs, rows);
  const covariance = (stage: Stage): number =>
    sum(rows.map((row) => ((table.queueMs[row] ?? 0) - meanQueueMs) * (table.stagesMs[stage][row] ?? 0)));
  return PROVIDER_STAGES.reduce<Stage>((best, stage) => (covariance(stage) > covariance(best) ? stage : best), "llm");
}

/** How many times as fast turns came as just before and after. A median gap is not fooled by closed hours. */
function loadRatioOf(table: TurnTable, ofService: Rows, during: Rows): number {
  const inside = alongside(ofService, during);
  const [start, length] = [placeOf(ofService, inside[0] ?? 0), inside.length];
  const sides = [
    ofService.slice(Math.max(start - length, 0), start),
    ofService.slice(start + length, start + 2 * length),
  ];
  const SPAN = 10;
  const gapMs = (rows: Rows): number => {
    const gaps = rows.slice(SPAN).map((row, place) => timeAt(table, row) - timeAt(table, rows[place]));
    return quantile(new Float64Array(gaps).sort(), 0.5) / meanOf(table.weights, rows);
  };
  const known = sides.filter((rows) => rows.length > 2 * SPAN).map(gapMs);
  return known.length > 0 && length > 2 * SPAN ? Math.min(...known) / Math.max(gapMs(inside), 1) : 1;
}

/** Every turn that fell back had failed, so those are counted among all that the provider was asked for. */
function withAllOfProvider(
  { signal, blame, during, usual }: Omit<Episode, "isRoutine" | "within">,
  ofService: Rows,
): Pick<Episode, "during" | "usual"> {
  const [cause] = blame?.values ?? [];
  if (cause?.name !== "fallbackFrom" || signal.stage !== null) return { during, usual };
  const names = [cause.name, ...PROVIDER_STAGES.map((stage) => `${stage}Provider`)];
  const tests = names.map((name) => having(signal.table, [{ name, value: cause.value }]));
  const isIts = (row: number): boolean => signal.values[row] !== null && tests.some((test) => test(row));
  return { during: alongside(ofService, during).filter(isIts), usual: usual.some(isIts) ? usual.filter(isIts) : usual };
}

export function describeEpisode(episode: Omit<Episode, "isRoutine" | "within">, ofService: Rows): Found {
  const { signal, threshold, blame, lasts, isGradual } = episode;
  const { during, usual } = withAllOfProvider(episode, ofService);
  const { table, values } = signal;
  const isHit = passing(signal, threshold);
  const hits = during.filter(isHit);
  const stage = stageOf(episode);
  const stageMs = signal.stage ? values : stage ? stageSignal(table, stage).values : [];
  const [now, before] = [figuresOf(signal, stageMs, during), figuresOf(signal, stageMs, usual)];
  const shiftMs = meanOf(stageMs, reporting(stageMs, during)) - meanOf(stageMs, reporting(stageMs, usual)) || 0;
  const isQueueing =
    threshold.sign > 0 &&
    now.queueMs !== null &&
    now.queueMs - (before.queueMs ?? 0) >= QUEUE_SHARE * shiftMs &&
    queueingStage(table, during) === stage;
  const kind = signal.stage === null ? "failing" : threshold.sign < 0 ? "faster" : isQueueing ? "queueing" : "slower";

  const usualShare = shareOf(countHits(usual, isHit));
  const affectedShare = Math.max((hits.length / during.length - usualShare) / (1 - usualShare) || 0, 0);
  const medianShiftMs = (now.stageP50Ms ?? 0) - (before.stageP50Ms ?? 0);
  const isMiddle = affectedShare >= 0.5 || (kind !== "failing" && medianShiftMs / shiftMs >= 0.5);
  const loadRatio = blame || kind === "faster" ? 1 : loadRatioOf(table, ofService, during);
  const provider = blame ? null : providerOf(episode, stage);
  const turns = scaledTurns(table, during);
  const usualOf = (column: Column): number => meanOf(column, reporting(column, thinEvenly(usual, MOST_TURNS))) || 0;
  const usualMs = { stage: usualOf(values), wait: usualOf(table.waitMs) };
  // A turn that never got its answer has no stage's time, and may be the worst of the change.
  const silent = alongside(signal.stage && threshold.sign > 0 ? ofService : [], during)
    .filter(
      (row) =>
        values[row] === null && hasFlag(table, row, "noAudio") && (abandonedStageAt(table, row) ?? stage) === stage,
    )
    .filter(having(table, blame?.values ?? []));
  const typical = thinEvenly(hits, 1000).toSorted((a, b) => (values[a] ?? 0) - (values[b] ?? 0));
  return {
    change: {
      service: dimensionReader(table, "service")(during[0] ?? 0),
      from: new Date(timeAt(table, during[0])).toISOString(),
      to: lasts ? null : new Date(timeAt(table, during.at(-1)) + 1).toISOString(),
      ...{ kind, stage, turns, affectedShare },
      causes: blame?.values ?? (provider ? [provider] : []),
      basis: blame?.basis ?? (provider && "provider"),
      alike: blame?.alike ?? [],
      alsoIn: [],
      onset: isGradual ? "gradual" : "sudden",
      moved: isMiddle ? "middle" : "tail",
      calls: scaledCalls(table, isMiddle ? during : hits),
      meanShiftMs: Math.round(shiftMs),
      loadRatio: loadRatio >= LOAD_RATIO[isQueueing ? "withQueue" : "sudden"] ? Number(loadRatio.toPrecision(2)) : null,
      during: now,
      usual: before,
      exampleTurnId: null,
    },
    rows: silent.length > 0 ? [...during, ...silent].sort((a, b) => a - b) : during,
    excessMs(row) {
      if (signal.stage && values[row] !== null) return (values[row] ?? 0) - usualMs.stage;
      return isFailure(table, row) ? (table.waitMs[row] ?? usualMs.wait) - usualMs.wait : 0;
    },
    usual,
    exampleRow: typical[typical.length >> 1] ?? during[0] ?? 0,
    impactMs: turns * (kind === "failing" ? affectedShare * FAILURE_MS : Math.abs(shiftMs)),
  };
}
