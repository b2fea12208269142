// The load at which the P99 passes the budget, which is the load at which 1% of turns are over it.
//
// A ramp leaves a few dozen turns at each load, far too few for a P99 of each. So one curve is fitted to them all:
//
//   odds that load puts a turn over budget = 1/99 × ((load - start) / (onset - start))^power
//
// Load adds nothing up to `start`, and 1% at `onset`. A late start is a cliff, and an early one a slow rise. `base` is
// what goes over at any load. Each curve of a grid is weighed by how likely it makes the counts, with no shape
// preferred, and the answer is the weighted median of where they cross 1%.
import { sum } from "../base/collections";

export interface LoadCount {
  load: number;
  turns: number;
  overBudget: number;
}

/** An 80% interval and its middle. 0 is over budget at any load, and Infinity at none. */
export interface Crossing {
  low: number;
  middle: number;
  high: number;
}

const ALLOWED = 0.01;
/** Deep in overload the share rises faster than it does near 1%, and would pull the crossing late. */
const DEEP_SHARE = 0.3;
/** Short of these, the first loads of deep overload are fitted too. */
const FEWEST_FITTED = { turns: 50, over: 8 };
/** Turns that meet one burst are all slow together, so each counts as this much of an independent one. */
const EVIDENCE_PER_TURN = 0.5;
/** Before any data, half the weight is on a service that never misses when idle. */
const BASES = [0, 0.002, 0.006, 0.015, 0.04, 0.15, 0.5, 0.9];
/** Where a curve starts, as a share of its onset. */
const STARTS = [0, 0.4, 0.65, 0.8, 0.9, 0.97];
const SHAPES = STARTS.flatMap((start) => [1, 2, 3, 5, 8].map((power) => ({ start, power }))).filter(
  ({ start, power }) => start > 0 || power > 1,
);
const ONSETS = 60;

const oddsOf = (share: number): number => share / (1 - share);

/** Pools neighbours until the share never falls as the load rises. */
function risingBlocks(counts: readonly LoadCount[]): LoadCount[] {
  const blocks: LoadCount[] = [];
  const shareOf = ({ overBudget, turns }: LoadCount): number => overBudget / turns;
  for (const count of counts) {
    const block = { ...count };
    for (let last = blocks.at(-1); last && shareOf(last) > shareOf(block); last = blocks.at(-1)) {
      block.turns += last.turns;
      block.overBudget += last.overBudget;
      blocks.pop();
    }
    blocks.push(block);
  }
  return blocks;
}

/** Where the P99 of each load, as it is drawn, passes the budget for good. One stray turn is not that. */
export function drawnCrossingOf(counts: readonly LoadCount[]): number | null {
  const blocks = risingBlocks(counts);
  const first = blocks.findIndex(({ overBudget, turns }) => overBudget > Math.max(ALLOWED * turns, 1));
  const held = blocks[first - 1]?.load;
  const missed = counts.find(({ load }) => load > (held ?? Infinity))?.load;
  return held === undefined || missed === undefined ? null : (held + missed) / 2;
}

function beforeDeepOverload(counts: readonly LoadCount[]): readonly LoadCount[] {
  let [turns, over, held] = [0, 0, 0];
  for (const block of risingBlocks(counts)) {
    turns += block.turns;
    if (block.overBudget / block.turns > DEEP_SHARE && turns >= FEWEST_FITTED.turns)
      return counts.filter(({ load }) => load <= (over >= FEWEST_FITTED.over ? held : block.load));
    [over, held] = [over + (block.overBudget > ALLOWED * block.turns ? block.overBudget : 0), block.load];
  }
  return counts;
}

/** With very many turns, no round figure fits what goes over at the lightest loads. */
function lightShare(counts: readonly LoadCount[]): number {
  const wanted = sum(counts.map(({ turns }) => turns)) / 10;
  let [turns, over] = [0, 0];
  for (const count of counts) if (turns < wanted) [turns, over] = [turns + count.turns, over + count.overBudget];
  return Math.min(over / turns, 0.999);
}

/** `counts` are in order of load, and none is empty. */
export function crossingOf(counts: readonly LoadCount[]): Crossing {
  const fitted = beforeDeepOverload(counts);
  // Only the lighter loads can show misses that are not load's. Else those could stand in for a long, low rise.
  const lighter = fitted.filter(({ load }, place) => place === 0 || load <= (fitted.at(-1)?.load ?? 0) / 2);
  const isMissedWhenLight = lighter.some(({ overBudget }) => overBudget > 0);
  const bases = [...BASES.filter((base) => base < ALLOWED || isMissedWhenLight), lightShare(fitted)];
  const step = (1.25 * (fitted.at(-1)?.load ?? 1)) / ONSETS;
  // The last stands for a load that adds nothing.
  const onsets = [...Array.from({ length: ONSETS }, (_, index) => (index + 1) * step), Infinity];
  const curves: { crossing: number; logWeight: number }[] = [];
  for (const onset of onsets) {
    for (const { start, power } of SHAPES) {
      const isFlat = onset === Infinity;
      const logPrior = isFlat ? Math.log(ONSETS / 2) : 0;
      const added = fitted.map(({ load }) => {
        const odds = oddsOf(ALLOWED) * (Math.max(load / onset - start, 0) / (1 - start)) ** power;
        return odds / (1 + odds);
      });
      bases.forEach((base, place) => {
        let logLikelihood = 0;
        fitted.forEach(({ turns, overBudget }, index) => {
          const share = Math.min(Math.max(base + (1 - base) * (added[index] ?? 0), 1e-12), 1 - 1e-12);
          logLikelihood += (overBudget && overBudget * Math.log(share)) + (turns - overBudget) * Math.log1p(-share);
        });
        const left = (oddsOf((ALLOWED - base) / (1 - base)) / oddsOf(ALLOWED)) ** (1 / power);
        curves.push({
          crossing: base >= ALLOWED ? 0 : isFlat ? Infinity : onset * (start + (1 - start) * left),
          logWeight: EVIDENCE_PER_TURN * logLikelihood + logPrior + (place === 0 ? Math.log(BASES.length) : 0),
        });
      });
    }
  }
  const best = curves.reduce((most, { logWeight }) => Math.max(most, logWeight), -Infinity);
  const weighed = curves
    .map(({ crossing, logWeight }) => ({ crossing, weight: Math.exp(logWeight - best) }))
    .filter(({ weight }) => weight > 1e-9)
    .sort((a, b) => a.crossing - b.crossing || 0);
  const whole = sum(weighed.map(({ weight }) => weight));
  const at = (share: number): number => {
    let left = share * whole;
    return weighed.find(({ weight }) => (left -= weight) <= 0)?.crossing ?? Infinity;
  };
  return { low: at(0.1), middle: at(0.5), high: at(0.9) };
}
