import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { mersenne } from "pure-rand/generator/mersenne";

/** Seeded, so that a simulation can be run again. */
export class Random {
  readonly #generator: ReturnType<typeof mersenne>;

  constructor(seed: number) {
    this.#generator = mersenne(seed);
  }

  between(low: number, high: number): number {
    return low + (high - low) * uniformFloat64(this.#generator);
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  pick<Item>(items: readonly [Item, ...Item[]]): Item {
    return items[Math.floor(this.between(0, items.length))] ?? items[0];
  }

  exponential(mean: number): number {
    return -mean * Math.log(1 - this.between(0, 1));
  }

  /** A generator of its own, so that what one user draws does not shift another's draws. */
  fork(): Random {
    return new Random(Math.floor(this.between(0, 2 ** 31)));
  }

  /** Log-normal, as service times tend to be: most near the median, with a long tail. */
  around(median: number, spread: number): number {
    const normal = Math.sqrt(-2 * Math.log(1 - this.between(0, 1))) * Math.cos(this.between(0, 2 * Math.PI));
    return median * Math.exp(spread * normal);
  }
}
