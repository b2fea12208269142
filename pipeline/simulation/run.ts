import type { Clock } from "@turnscope/kit";
import { Random } from "../random";
import { sleep } from "../time";
import { Fleet } from "./fleet";
import { HEALTHY, type Scenario } from "./scenarios";
import { Switchboard, type Line, type Traffic } from "./switchboard";

/** Callers who all rang at once would speak in step, and queue behind each other for no good reason. */
const FIRST_CALLS_WITHIN_MS = 3000;
const LOOK_AGAIN_MS = 250;

export interface RunPlan extends Traffic {
  url: string;
  clock: Clock;
  scenario: Scenario;
  /** Callers at once, at full load. */
  calls: number;
  durationMs: number;
  seed: number;
}

/** A scenario, played for a time. When a caller hangs up, another rings. */
export class Run {
  readonly fleet: Fleet;
  readonly switchboard: Switchboard;
  readonly #random: Random;
  #startedAt: number;

  constructor(private readonly plan: RunPlan) {
    const { url, clock, scenario, durationMs } = plan;
    this.#startedAt = clock.now();
    this.#random = new Random(plan.seed);
    this.fleet = new Fleet(url, clock, () => ({
      ...HEALTHY,
      ...scenario.at(Math.min((clock.now() - this.#startedAt) / durationMs, 1)),
    }));
    this.switchboard = new Switchboard(this.fleet, clock, this.#random.fork(), plan);
  }

  /** Resolves when the time is up, or after the signal, once every caller has hung up. */
  async play(line?: Line, signal?: AbortSignal): Promise<void> {
    const { clock, calls, durationMs } = this.plan;
    this.#startedAt = clock.now();
    const mustLeave = (): boolean => signal?.aborted === true || clock.now() >= this.#startedAt + durationMs;
    const keepBusy = async (seat: number): Promise<void> => {
      await sleep(clock, seat === 0 ? 0 : this.#random.between(0, Math.min(FIRST_CALLS_WITHIN_MS, durationMs / 10)));
      while (!mustLeave()) {
        if (seat < calls * this.fleet.conditions().load) await this.switchboard.placeCall(mustLeave, line);
        else await sleep(clock, LOOK_AGAIN_MS);
      }
    };
    await Promise.all(Array.from({ length: calls }, (_, seat) => keepBusy(seat)));
  }
}
