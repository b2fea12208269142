// Finds the stretches in which one signal left its usual level. docs/methods/changes.md gives the method.
//
// Segments are examined in order of time, each against the turns before it. The turns of an episode are then taken
// out, so that they are no part of the next one's usual, and searched by themselves for episodes within.
import { HOUR_MS } from "../base/duration";
import { pause } from "../base/pause";
import { blameCoincidence, blameSameTime, usualOf, type Scene } from "./blame";
import { haveSameCause, type Episode } from "./episode";
import { bestThreshold, clusteringOf, effectiveCounts, logLikelihoodRatio } from "./exceedance";
import { passing, usualCorrelation } from "./exceedance";
import { extentAround, onsetOf, type Extent, type Onset } from "./extent";
import { isMixOfCallers, recursDaily } from "./routine";
import { segmentsOf } from "./segments";
import { meanOf, reporting, type Signal } from "./signal";
import { LEAST_SIZE, relativeSize, withoutWorstCalls } from "./size";
import { hasEnoughHitCalls } from "./suspects";
import { tidied } from "./tidy";
import { alongside, countCalls, having, placeOf, thinByCall, thinEvenly, timeAt } from "./turn-table";
import { without, type Rows } from "./turn-table";

/** The turns that are searched, and those that a cause is sought among. */
interface Search {
  signal: Signal;
  rows: Rows;
  peers: Rows;
  history: Rows;
  within: Episode | null;
}

/** No day's rhythm moves this quickly. */
const QUICK_MS = HOUR_MS;
/** Bars for the log-likelihood ratio: with calls as alike as they usually are, and as they are with the episode. */
const BARS = { byTurn: 11.5, byCall: 6.5 };
/** Added to both where no value is blamed, since a few odd calls that happen to meet look just like that. */
const UNBLAMED = 2.5;
const FEWEST_CALLS = { hit: 4, usual: 5 };
const FEWEST_TURNS = 30;
const MOST_TURNS = 12_000;
const MOST_PASSES = 3;
const MOST_DEPTH = 3;
/** A value is gone once this many of its calls would have come. */
const MISSED_CALLS = 5;

export function isBeyondLuck(scene: Scene, seriesTurns: number, penalty: number): boolean {
  const { signal, threshold } = scene;
  const { table } = signal;
  const isHit = passing(signal, threshold);
  const [during, usual] = [thinByCall(table, scene.during, MOST_TURNS), thinByCall(table, scene.usual, MOST_TURNS)];
  if (!hasEnoughHitCalls(table, during, isHit, FEWEST_CALLS.hit)) return false;
  if (countCalls(table, usual) < FEWEST_CALLS.usual) return false;
  const luck = penalty + Math.log(seriesTurns / Math.min(scene.during.length, scene.usual.length));
  const ratioAt = (correlation: number): number =>
    logLikelihoodRatio(
      effectiveCounts(table, during, isHit, correlation),
      effectiveCounts(table, usual, isHit, correlation),
    );
  const usually = usualCorrelation(signal, 2 * usual.length >= during.length ? usual : during, threshold);
  const together = Math.max(clusteringOf(table, [...usual, ...during], isHit).correlation, usually);
  return ratioAt(usually) - luck >= BARS.byTurn && ratioAt(together) - luck >= BARS.byCall;
}

const rowsBefore = (rows: Rows, some: Rows): Rows => rows.slice(0, placeOf(rows, some[0] ?? 0));
const rowsAfter = (rows: Rows, some: Rows): Rows => rows.slice(placeOf(rows, (some.at(-1) ?? 0) + 1));

/** Failures are rare whenever all is well, so for them later turns show the usual too. */
const usualFor = ({ stage }: Signal, rows: Rows, some: Rows): Rows =>
  stage === null ? [...rowsBefore(rows, some), ...rowsAfter(rows, some)] : rowsBefore(rows, some);

/** From some turns that are known to differ, to all that do. */
function grow(signal: Signal, rows: Rows, core: Rows, usual: Rows, sign: number, isBridging = false): Extent {
  const threshold = bestThreshold(signal, core, usual, sign);
  const sampled = thinByCall(signal.table, usual, MOST_TURNS);
  return extentAround(signal, rows, { core, usual: sampled, threshold, isBridging });
}

type Traced = Pick<Episode, keyof Scene | "blame" | "lasts"> & { members: Rows; whole: Scene };

/**
 * The extent and the cause of whatever makes `core` differ. `whole` is its time with everyone's turns, and `members`
 * are the rows of any time that have the blamed values. Null if no turn comes before it.
 */
function trace(search: Search, core: Rows, sign: number): Traced | null {
  const { signal, rows, peers, history } = search;
  const { table } = signal;
  const sceneOf = (during: Rows, usual: Rows): Scene => ({
    ...{ signal, during, usual },
    threshold: bestThreshold(signal, during, usual, sign),
  });
  const extent = grow(signal, rows, core, usualFor(signal, rows, core), sign);
  const usual = usualFor(signal, rows, extent.rows);
  if (usual.length === 0) return null;
  const whole = sceneOf(extent.rows, usual);
  const among = peers === rows ? whole : sceneOf(alongside(peers, extent.rows), usualFor(signal, peers, extent.rows));
  const blame = blameSameTime(among);
  const isMember = having(table, blame?.values ?? []);
  const ownCore = extent.rows.filter(isMember);
  if (!blame || ownCore.length === 0) {
    const after = extent.reachesEnd || sign < 0 ? null : rowsAfter(peers, extent.rows);
    return { ...whole, whole, members: rows, lasts: extent.reachesEnd, blame: blameCoincidence(among, after, history) };
  }
  const members = rows.filter(isMember);
  const own = grow(signal, members, ownCore, usualOf(table, usual, isMember), sign);
  const share = own.rows.length / alongside(rows, own.rows).length;
  const isGone = share * countCalls(table, rowsAfter(rows, own.rows).slice(0, MOST_TURNS)) > MISSED_CALLS;
  const earlier = usualFor(signal, rows, own.rows);
  const scene = sceneOf(own.rows, usualOf(table, earlier.length > 0 ? earlier : usual, isMember));
  return { ...scene, whole, members, blame, lasts: own.reachesEnd && !isGone };
}

function shapeOf({ signal, members, during, lasts }: Traced): { onset: Onset; leastSize: number } {
  const isSudden = ({ shape, fromRow, toRow }: Onset): boolean =>
    shape === "step" ||
    (shape === "ramp" && Math.abs(timeAt(signal.table, toRow) - timeAt(signal.table, fromRow)) < QUICK_MS);
  const onset = onsetOf(signal, rowsBefore(members, during), during);
  if (isSudden(onset)) return { onset, leastSize: LEAST_SIZE.step };
  if (lasts) return { onset, leastSize: LEAST_SIZE[onset.shape] };
  const ending = onsetOf(signal, rowsAfter(members, during).toReversed(), during.toReversed());
  if (isSudden(ending)) return { onset, leastSize: LEAST_SIZE[onset.shape === "ramp" ? "unclear" : "step"] };
  const isWave = onset.shape === "ramp" || ending.shape === "ramp";
  return { onset, leastSize: isWave ? LEAST_SIZE.wave : LEAST_SIZE.unclear };
}

function examine(search: Search, core: Rows): Episode | null {
  const { signal, rows, history, within } = search;
  const { table, values, stage } = signal;
  const glimpse = stage === null ? thinEvenly(rows, 3000) : thinEvenly(rows, 3000, placeOf(rows, core[0] ?? 0));
  if (glimpse.length < FEWEST_TURNS || core.length === rows.length) return null;
  const shiftMs = meanOf(values, thinEvenly(core, 3000)) - meanOf(values, glimpse);
  const sign = stage === null ? 1 : Math.sign(shiftMs);
  if (stage !== null && Math.abs(shiftMs) < meanOf(table.waitMs, glimpse) / 100) return null;
  const coreSize = relativeSize(signal, core, stage === null ? usualFor(signal, rows, core) : glimpse, sign);
  if (coreSize < LEAST_SIZE.whenBlamed) return null;

  const traced = trace(search, core, sign);
  if (!traced || traced.whole.usual.length < FEWEST_TURNS) return null;
  // What reaches back to the first turns was always there.
  if (stage !== null && placeOf(history, traced.during[0] ?? 0) < FEWEST_TURNS) return null;
  const { whole, members } = traced;
  const withLater = (scene: Scene, some: Rows): Scene => ({ ...scene, usual: without(table, some, scene.during) });
  const doubt = traced.blame ? 0 : UNBLAMED;
  const isClear =
    isBeyondLuck(whole, rows.length, doubt) ||
    isBeyondLuck(withLater(whole, rows), rows.length, doubt) ||
    (traced.blame?.basis === "same_time" && isBeyondLuck(traced, rows.length, traced.blame.penalty));
  if (!isClear) return null;
  const { onset, leastSize } = shapeOf(traced);
  const broad = stage !== null && sign > 0 ? withoutWorstCalls(signal, whole.during, whole.usual) : whole.during;
  const isFeltByAll = Math.min(coreSize, relativeSize(signal, broad, whole.usual, sign)) >= leastSize;
  const isFeltByItsOwn =
    traced.blame?.basis === "same_time" &&
    relativeSize(signal, traced.during, traced.usual, sign) >= LEAST_SIZE.ofItsOwn &&
    isBeyondLuck(traced, rows.length, traced.blame.penalty);
  if (!isFeltByAll && !isFeltByItsOwn) return null;

  const isGradual = onset.shape === "ramp";
  // A drift has no moment for a value to share, and any stretch of one is slower than the stretch before.
  const isDrifting = isGradual || (onset.shape !== "step" && within?.isGradual === true);
  const blame = isDrifting && traced.blame?.basis === "coincides" ? null : traced.blame;
  const isRoutine = isMixOfCallers(whole) || recursDaily(whole, history, onset.shape === "step" ? 2 : 1);
  // An improvement is the new usual, so trouble after it is an episode within it and not its end.
  const bridged = sign < 0 && !isRoutine ? grow(signal, members, traced.during, traced.usual, sign, true) : null;
  const last = (bridged?.rows ?? traced.during).at(-1) ?? 0;
  const during = alongside(members, [isGradual ? onset.fromRow : (traced.during[0] ?? 0), last]);
  const earlier = traced.usual.filter((row) => row < (during[0] ?? 0) || row > last);
  return {
    ...{ signal, during, blame, isGradual, isRoutine, within },
    threshold: traced.threshold,
    usual: earlier.length >= FEWEST_TURNS ? earlier : traced.usual,
    lasts: (traced.lasts || (last === rows.at(-1) && bridged !== null)) && (within?.lasts ?? true),
  };
}

const isBrief = ({ signal: { table }, during }: Episode): boolean =>
  timeAt(table, during.at(-1)) - timeAt(table, during[0]) < 3 * HOUR_MS;

/** An episode has its own ups and downs, which are no further changes. */
function isPartOf(inner: Episode, outer: Episode): boolean {
  if (inner.blame && !haveSameCause(inner.blame, outer.blame)) return inner.threshold.sign < 0 && !outer.lasts;
  if (outer.isGradual && (inner.isGradual || inner.during.at(-1) === outer.during.at(-1))) return true;
  if (outer.isRoutine || outer.lasts || outer.threshold.sign < 0) return false;
  return inner.threshold.sign < 0 || isBrief(outer) || 4 * inner.during.length > outer.during.length;
}

async function search(first: Search, depth: number): Promise<Episode[]> {
  const { signal, within } = first;
  const { table } = signal;
  const episodes: Episode[] = [];
  let { rows, peers } = first;
  for (let pass = 0, known = -1; pass < MOST_PASSES && episodes.length > known; pass++) {
    known = episodes.length;
    if (rows.length < 2 * FEWEST_TURNS) break;
    for (const segment of segmentsOf(signal, rows)) {
      await pause();
      const core = alongside(rows, segment);
      const episode = core.length > 0 ? examine({ ...first, rows, peers }, core) : null;
      if (!episode) continue;
      const isPart = within !== null && isPartOf(episode, within);
      episode.isRoutine ||= isPart;
      const inside = {
        ...first,
        rows: episode.during,
        peers: alongside(peers, episode.during),
        within: isPart ? within : episode,
      };
      episodes.push(episode, ...(depth < MOST_DEPTH ? await search(inside, depth + (isPart ? 2 : 1)) : []));
      const left = without(table, rows, episode.during);
      [rows, peers] = [left, peers === rows ? left : without(table, peers, episode.during)];
    }
  }
  return episodes;
}

export async function findEpisodes(signal: Signal, ofService: Rows): Promise<Episode[]> {
  const rows = reporting(signal.values, ofService);
  const episodes = await search({ signal, rows, peers: rows, history: rows, within: null }, 0);
  return tidied(
    episodes.filter(({ isRoutine }) => !isRoutine),
    rows,
  );
}
