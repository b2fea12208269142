// Turns of one call share a caller, a network and a prompt. If two runs are of one system, though, any call could as
// well have been in the other run. So whole calls are dealt out again, to see how often luck does as much.
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import type { CallGroup } from "../analysis/by-call";
import { sum } from "../base/collections";

const DEALS = 10_000;
/** Fixed, so that the same runs always get the same verdict. */
const SEED = 1;

/** Whether the mean of `after` lies above that of `before` by more than luck gives with this chance. A group is a call. */
export function exceedsByMoreThanLuck(
  before: readonly CallGroup[],
  after: readonly CallGroup[],
  chance: number,
): boolean {
  if (before.length === 0 || after.length === 0) return false;
  // Only the smaller run is drawn: the other is what is left.
  const [drawn, sign] = after.length <= before.length ? [after, 1] : [before, -1];
  const calls = drawn === after ? [...after, ...before] : [...before, ...after];
  const [allTurns, allTotal] = [sum(calls.map((call) => call.turns)), sum(calls.map((call) => call.total))];
  const random = xoroshiro128plus(SEED);

  const excessOfDeal = (pick: (place: number) => number): number => {
    let [turns, total] = [0, 0];
    for (let place = 0; place < drawn.length; place++) {
      const other = pick(place);
      const call = calls[other] as CallGroup;
      calls[other] = calls[place] as CallGroup;
      calls[place] = call;
      turns += call.turns;
      total += call.total;
    }
    return sign * (total / turns - (allTotal - total) / (allTurns - turns));
  };

  // A tie counts as luck, whatever the rounding of its sums.
  const seen = excessOfDeal((place) => place) - 1e-9;
  let asLarge = 1;
  for (let deal = 1; deal < DEALS && asLarge <= chance * DEALS; deal++)
    if (excessOfDeal((place) => uniformInt(random, place, calls.length - 1)) >= seen) asLarge++;
  return asLarge <= chance * DEALS;
}
