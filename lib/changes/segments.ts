// Cuts a signal into stretches that are each alike, by circular binary segmentation (Olshen and others, 2004): find
// the stretch that differs most from what is round it, cut there, and go on in each piece. These are only
// proposals, so the bar is low.
import { surprise } from "./exceedance";
import type { Signal } from "./signal";
import type { Rows } from "./turn-table";

const BAR = 5.5;
/** The least. Longer series have larger blocks, and the ends are then placed turn by turn. */
const TURNS_PER_BLOCK = 5;
/** Values are binned in steps of about 3%. */
const BINS = 400;
const binOf = (ms: number): number => Math.min(Math.floor(24 * Math.log2(1 + Math.max(ms, 0) / 20)), BINS - 1);
/** The share of turns above each threshold. */
const SHARES_ABOVE = [0.97, 0.85, 0.65, 0.45, 0.27, 0.15, 0.08, 0.04, 0.02, 0.01, 0.004, 0.0015, 0.0005, 0.00015];
const FEWEST_ABOVE = 8;

interface Level {
  /** For each block's start, the turns above the threshold before it. */
  hitsBefore: Float64Array;
  dispersion: number;
}

/** For each bin, how many of the thresholds it lies above. */
function heightsOfBins(bins: Uint16Array): { heights: Uint8Array; count: number } {
  const histogram = new Uint32Array(BINS);
  for (const bin of bins) histogram[bin] = (histogram[bin] ?? 0) + 1;
  const heights = new Uint8Array(BINS);
  let [above, count, passed] = [bins.length, 0, 0];
  for (const [bin, turns] of histogram.entries()) {
    heights[bin] = count;
    above -= turns;
    const reached = SHARES_ABOVE.filter((share) => above <= share * bins.length).length;
    if (reached > passed && above >= FEWEST_ABOVE) [count, passed] = [count + 1, reached];
  }
  return { heights, count };
}

function levelsOf({ table, values }: Signal, rows: Rows, blockSize: number, blocks: number): Level[] {
  const bins = new Uint16Array(rows.length);
  rows.forEach((row, place) => (bins[place] = binOf(values[row] ?? 0)));
  const { heights, count } = heightsOfBins(bins);
  const width = count + 1;
  const byBlock = new Uint32Array(blocks * width);
  const byCall: number[] = [];
  const slots = new Int32Array(table.callCount).fill(-1);
  rows.forEach((row, place) => {
    const [height, call] = [heights[bins[place] ?? 0] ?? 0, table.calls[row] ?? 0];
    if (slots[call] === -1) {
      slots[call] = byCall.length;
      for (let level = 0; level < width; level++) byCall.push(0);
    }
    const [inBlock, inCall] = [Math.floor(place / blockSize) * width + height, (slots[call] ?? 0) + height];
    byBlock[inBlock] = (byBlock[inBlock] ?? 0) + 1;
    byCall[inCall] = (byCall[inCall] ?? 0) + 1;
  });
  // From turns at each height to turns at it or above.
  for (const counts of [byBlock, byCall])
    for (let cell = counts.length - 1; cell > 0; cell--)
      if (cell % width > 0) counts[cell - 1] = (counts[cell - 1] ?? 0) + (counts[cell] ?? 0);

  return Array.from({ length: count }, (_, level) => {
    const hitsBefore = new Float64Array(blocks + 1);
    for (let block = 0; block < blocks; block++)
      hitsBefore[block + 1] = (hitsBefore[block] ?? 0) + (byBlock[block * width + level + 1] ?? 0);
    const share = (hitsBefore[blocks] ?? 0) / rows.length;
    let squares = 0;
    for (let slot = 0; slot < byCall.length; slot += width)
      squares += ((byCall[slot + level + 1] ?? 0) - share * (byCall[slot] ?? 0)) ** 2;
    return { hitsBefore, dispersion: Math.max(squares / (rows.length * share * (1 - share)), 1) };
  });
}

interface Stretch {
  start: number;
  end: number;
}

/** The stretch within `whole` that passes the bar by most. `placeAt` turns a block into a place in the rows. */
function oddestStretch(levels: Level[], whole: Stretch, placeAt: (block: number) => number): Stretch | null {
  const [allTurns, seriesTurns] = [placeAt(whole.end) - placeAt(whole.start), placeAt(Infinity)];
  const shares = levels.map(({ hitsBefore: hits }) => ((hits[whole.end] ?? 0) - (hits[whole.start] ?? 0)) / allTurns);
  const best = { ...whole, margin: 0 };
  const tryStretch = (start: number, end: number): void => {
    const turns = placeAt(end) - placeAt(start);
    const others = allTurns - turns;
    if (turns <= 0 || others <= 0) return;
    // There are more short stretches than long ones for luck to pick from.
    const bar = BAR + Math.log(seriesTurns / Math.min(turns, others));
    for (let level = 0; level < levels.length; level++) {
      const { hitsBefore, dispersion } = levels[level] as Level;
      const share = shares[level] ?? 0;
      const hits = (hitsBefore[end] ?? 0) - (hitsBefore[start] ?? 0);
      // Pearson's statistic is never below the likelihood ratio, and needs no logarithm.
      const pearson = ((hits - share * turns) ** 2 * allTurns) / (share * (1 - share) * turns * others);
      if (!(pearson > (bar + best.margin) * dispersion)) continue;
      const ratio = surprise(turns, hits, share * turns) + surprise(others, share * allTurns - hits, share * others);
      if (ratio / dispersion - bar > best.margin) Object.assign(best, { start, end, margin: ratio / dispersion - bar });
    }
  };
  for (let length = 1; length < whole.end - whole.start; length = Math.ceil(length * 1.3)) {
    const step = Math.ceil(length / 5);
    for (let start = whole.start; start + length < whole.end; start += step) tryStretch(start, start + length);
    tryStretch(whole.end - length, whole.end);
  }
  if (best.margin === 0) return null;
  const reach = Math.ceil((best.end - best.start) / 4);
  for (let start = Math.max(best.start - reach, whole.start), last = best.start + reach; start <= last; start++)
    tryStretch(start, best.end);
  for (let end = Math.min(best.end + reach, whole.end), last = best.end - reach; end >= last; end--)
    tryStretch(best.start, end);
  return best;
}

/** In order of time. */
export function segmentsOf(signal: Signal, rows: Rows): Rows[] {
  const blockSize = Math.max(Math.ceil(Math.sqrt(rows.length) / 8), TURNS_PER_BLOCK);
  const blocks = Math.ceil(rows.length / blockSize);
  const levels = levelsOf(signal, rows, blockSize, blocks);
  const placeAt = (block: number): number => Math.min(block * blockSize, rows.length);
  const split = (whole: Stretch): Rows[] => {
    const odd = oddestStretch(levels, whole, placeAt);
    if (!odd) return [rows.slice(placeAt(whole.start), placeAt(whole.end))];
    const pieces = [{ ...whole, end: odd.start }, odd, { ...whole, start: odd.end }];
    return pieces.filter(({ start, end }) => end > start).flatMap(({ start, end }) => split({ start, end }));
  };
  return split({ start: 0, end: blocks });
}
