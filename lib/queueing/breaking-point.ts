// The load at which the P99 passes the budget, which is the load at which 1% of turns are over it.
//
// A ramp leaves a few dozen turns at each load, far too few for a P99 of each. So one curve is fitted to them all:
//
//   share over budget = base + (1 - base) × logistic(steepness × (load / onset - 1) + logit(1%))
//
// `base` is what goes over at any load, and `onset` is where load adds 1% of its own. Each curve of a grid is
// weighed by how likely it makes the counts, and the answer is the weighted median of where they cross 1%.
import { sum } from "../collections";

export interface LoadCount {
  load: number;
  turns: number;
  overBudget: number;
}

/** A 90% interval and its middle. 0 is over budget at any load, and Infinity at none. */
export interface Crossing {
  low: number;
  middle: number;
  high: number;
}

const ALLOWED = 0.01;
/** Deep in overload the share rises faster than it does near 1%, and would pull the crossing late. */
const DEEP_SHARE = 0.35;
const FEWEST_FITTED_TURNS = 50;
/** Before any data, half the weight is on a service that never misses when idle. */
const BASES = [0, 0.001, 0.003, 0.006, 0.009, 0.012, 0.02, 0.04, 0.08, 0.16, 0.35, 0.7, 0.95];
const STEEPNESSES = Array.from({ length: 14 }, (_, step) => 1.4 ** step);
const ONSETS = 120;

const logit = (share: number): number => Math.log(share / (1 - share));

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

function beforeDeepOverload(counts: readonly LoadCount[]): readonly LoadCount[] {
  let turns = 0;
  for (const block of risingBlocks(counts)) {
    turns += block.turns;
    if (block.overBudget / block.turns > DEEP_SHARE && turns >= FEWEST_FITTED_TURNS)
      return counts.filter(({ load }) => load <= block.load);
  }
  return counts;
}

/** `counts` are in order of load, and none is empty. */
export function crossingOf(counts: readonly LoadCount[]): Crossing {
  const fitted = beforeDeepOverload(counts);
  const heaviest = fitted.at(-1)?.load ?? 1;
  const curves: { crossing: number; logWeight: number }[] = [];
  for (let step = 1; step <= ONSETS; step++) {
    // Closer together at light loads. The last stands for a load that adds nothing.
    const onset = step === ONSETS ? Infinity : 1.5 * heaviest * (step / ONSETS) ** 1.5;
    const logPrior = step === ONSETS ? Math.log(ONSETS / 2) : Math.log(step / ONSETS) / 2;
    for (const steepness of STEEPNESSES) {
      const added = fitted.map(({ load }) =>
        onset === Infinity ? 0 : 1 / (1 + Math.exp(-steepness * (load / onset - 1) - logit(ALLOWED))),
      );
      for (const base of BASES) {
        let logWeight = logPrior + (base === 0 ? Math.log(BASES.length - 1) : 0);
        fitted.forEach(({ turns, overBudget }, index) => {
          const share = Math.min(Math.max(base + (1 - base) * (added[index] ?? 0), 1e-12), 1 - 1e-12);
          logWeight += (overBudget && overBudget * Math.log(share)) + (turns - overBudget) * Math.log1p(-share);
        });
        const shift = (logit((ALLOWED - base) / (1 - base)) - logit(ALLOWED)) / steepness;
        const crossing = base >= ALLOWED ? 0 : onset === Infinity ? onset : Math.max(onset * (1 + shift), 0);
        curves.push({ crossing, logWeight });
      }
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
  return { low: at(0.05), middle: at(0.5), high: at(0.95) };
}
