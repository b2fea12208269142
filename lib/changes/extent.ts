// When a change began and ended, and whether it came at once or by degrees.
import { sum } from "../base/collections";
import { clusteringOf, countHits, passing, type Threshold } from "./exceedance";
import { meanOf, quantile, sortedValues, type Signal } from "./signal";
import { placeOf, thinByCall, type Rows, type RowTest } from "./turn-table";

/** In log-likelihood: the change is over once the turns since its best end are this much likelier to be usual. */
const GIVE_UP = 10;
/** With less than this against it at the last turn, it still lasts. */
const STILL_ON = 4;
const MOST_TURNS = 10_000;

export interface Extent {
  rows: Rows;
  /** Nothing shows that it ended before the last of the rows. */
  reachesEnd: boolean;
}

interface Search {
  /** Turns that are known to be in the change. */
  core: Rows;
  usual: Rows;
  threshold: Threshold;
  /** It may go on past a break. */
  isBridging?: boolean;
}

const smoothedShare = (rows: Rows, isHit: RowTest): number => (countHits(rows, isHit).hits + 0.5) / (rows.length + 1);

/** The likeliest first and last turn among `rows`, by a cumulative sum (Page's CUSUM) outwards from the core. */
export function extentAround(signal: Signal, rows: Rows, { core, usual, threshold, isBridging }: Search): Extent {
  const { table } = signal;
  const isHit = passing(signal, threshold);
  const [during, otherwise] = [Math.min(smoothedShare(core, isHit), 0.97), smoothedShare(usual, isHit)];
  if (during <= otherwise) return { rows: core, reachesEnd: core.at(-1) === rows.at(-1) };
  const [ofHit, ofMiss] = [Math.log(during / otherwise), Math.log((1 - during) / (1 - otherwise))];
  // One call that was spared, or one odd call beside the change, must not move its ends.
  const dispersionOf = (some: Rows): number =>
    clusteringOf(table, thinByCall(table, some, MOST_TURNS), isHit).dispersion;
  const scale = Math.max(dispersionOf(core), dispersionOf([...usual, ...core]) / 2);
  const [first, last] = [placeOf(rows, core[0] ?? 0), placeOf(rows, core.at(-1) ?? 0)];
  const middle = (first + last) >> 1;

  const walk = (step: number): { edge: number; drop: number } => {
    let [edge, total, best] = [middle, 0, 0];
    for (let place = middle + step; place >= 0 && place < rows.length; place += step) {
      total += (isHit(rows[place] ?? 0) ? ofHit : ofMiss) / scale;
      if (total > best) [edge, best] = [place, total];
      if (best - total > GIVE_UP && !isBridging && (place < first || place > last)) break;
    }
    return { edge, drop: best - total };
  };
  const { edge, drop } = walk(1);
  const reachesEnd = drop < STILL_ON;
  return { rows: rows.slice(walk(-1).edge, reachesEnd ? rows.length : edge + 1), reachesEnd };
}

export interface Onset {
  /** `unclear` where the turns are too few to tell. */
  shape: "step" | "ramp" | "unclear";
  /** For a ramp, where it leaves the one level and reaches the other. */
  fromRow: number;
  toRow: number;
}

const BLOCKS = 24;
/** In log-likelihood, by how much a ramp must fit better than a step, or a step than any ramp. */
const CLEARLY = { ramp: 4, step: 2 };

/**
 * Fits a step at the edge of a change, and ramps across it, by least squares. `outside` runs up to the edge and `inside`
 * on from it, so both are reversed for the change's end.
 */
export function onsetOf({ values }: Signal, outside: Rows, inside: Rows): Onset {
  const lead = outside.slice(-3 * inside.length);
  const rows = [...lead, ...inside];
  const edge = inside[0] ?? 0;
  if (Math.min(lead.length, inside.length) < BLOCKS) return { shape: "unclear", fromRow: edge, toRow: edge };
  const sides = [sortedValues(values, lead), sortedValues(values, inside)];
  const low = Math.min(...sides.map((sorted) => quantile(sorted, 0.05)));
  const high = Math.max(...sides.map((sorted) => quantile(sorted, 0.97)));
  const edges = Array.from({ length: 2 * BLOCKS + 1 }, (_, block) =>
    Math.round(block <= BLOCKS ? (block * lead.length) / BLOCKS : lead.length + (block / BLOCKS - 1) * inside.length),
  );
  const blocks = edges.slice(1).map((end, block) => {
    const start = edges[block] ?? 0;
    return { turns: end - start, middle: (start + end) / 2, mean: meanOf(values, rows.slice(start, end), low, high) };
  });
  // Differences of neighbours hold the scatter between calls, and little of the change itself.
  const scatters = blocks.slice(1).flatMap(({ mean, turns }, place) => {
    const before = blocks[place];
    return before && place + 1 !== BLOCKS ? (mean - before.mean) ** 2 / (1 / turns + 1 / before.turns) : [];
  });
  const variance = Math.max(sum(scatters) / scatters.length, 1e-9);

  const fit = (from: number, to: number): number => {
    const heights = blocks.map(({ middle }) => Math.min(Math.max((middle - from) / Math.max(to - from, 1e-9), 0), 1));
    const meanHeight = sum(blocks.map(({ turns }, place) => turns * (heights[place] ?? 0))) / rows.length;
    let [covariance, squares] = [0, 0];
    blocks.forEach(({ turns, mean }, place) => {
      const height = (heights[place] ?? 0) - meanHeight;
      covariance += turns * height * mean;
      squares += turns * height ** 2;
    });
    return covariance ** 2 / squares / (2 * variance);
  };
  let best = { from: 0, to: 0, fit: -Infinity };
  for (const from of edges.slice(0, BLOCKS + 1)) {
    for (const to of edges.slice(BLOCKS).filter((end) => end - from >= inside.length / 3)) {
      const ramp = { from, to, fit: fit(from, to) };
      if (ramp.fit > best.fit) best = ramp;
    }
  }
  const gain = best.fit - fit(lead.length, lead.length);
  // Two changes, one after the other, are no ramp either.
  const pull = (start: number, end: number): number => {
    const some = blocks.slice(start, end);
    return sum(some.map(({ turns, mean }) => turns * mean)) ** 2 / sum(some.map(({ turns }) => turns));
  };
  const twoSteps = blocks.flatMap((_, cut) => {
    const [a, b] = [Math.min(cut, BLOCKS), Math.max(cut, BLOCKS)];
    return a > 0 && a < b ? (pull(0, a) + pull(a, b) + pull(b, 2 * BLOCKS) - pull(0, 2 * BLOCKS)) / (2 * variance) : [];
  });
  if (Math.max(...twoSteps) - best.fit > CLEARLY.ramp) return { shape: "step", fromRow: edge, toRow: edge };
  if (gain < CLEARLY.ramp) return { shape: gain < -CLEARLY.step ? "step" : "unclear", fromRow: edge, toRow: edge };
  return { shape: "ramp", fromRow: rows[best.from] ?? edge, toRow: rows[best.to - 1] ?? edge };
}
