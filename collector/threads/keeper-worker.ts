import { workerData } from "node:worker_threads";
import { messageOf } from "../../lib/base/errors";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import type { Shard } from "../../lib/spans/shard";
import { withTurnSettings, type TurnSettings } from "../../lib/turns/derivation";
import type { KeeperStorage } from "../build/keeper-storage";
import { TurnKeeper, type Keeper } from "../build/turn-keeper";
import { TurnCounter, type CountedTurn, type Fact } from "../metrics/turn-counter";
import { serveMainThread } from "./thread";

export interface MainThread extends KeeperStorage {
  onNotBuilt: (traceId: string, message: string) => void;
  count: (facts: [Fact, CountedTurn][]) => void;
}

export interface KeeperThread extends Keeper {
  /** Forgets every call. */
  reset(settings: TurnSettings): void;
}

const SETTLE_EVERY_MS = 1000;

const facts: [Fact, CountedTurn][] = [];
const counter = new TurnCounter((...fact) => facts.push(fact));
let keeper: TurnKeeper;

const main = serveMainThread<MainThread>({
  reset(settings) {
    keeper = new TurnKeeper(main, workerData as Shard, {
      settings: withTurnSettings(DEFAULT_SETTINGS, settings),
      onNotBuilt: (traceId, error) => void main.onNotBuilt.asEvent(traceId, messageOf(error)),
      counter,
    });
  },
  absorb: (handover) => keeper.absorb(handover),
  idle: () => keeper.idle(),
  rebuild: (traceIds) => keeper.rebuild(traceIds),
  correct: (traceIds) => keeper.correct(traceIds),
} satisfies KeeperThread);

setInterval(() => {
  counter.settle(Date.now());
  if (facts.length > 0) void main.count.asEvent(facts.splice(0));
}, SETTLE_EVERY_MS);
