import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { liveDeliveries, pendingDigest } from "../../db/alerts/outbox";
import type { Connections } from "../../db/clickhouse/connections";
import { messageOf } from "../../lib/base/errors";
import { REPEAT_END_MS } from "../../lib/notify/alertmanager";
import type { Channel } from "../../lib/notify/settings";
import { Courier } from "./courier";
import { deliveryMetrics } from "./delivery-metrics";

const POLL_MS = 300;

/** Follows the outbox, and hands each channel's share to a courier of its own, so that none waits for another. */
export class Dispatcher {
  readonly #couriers: Courier[];
  readonly #names: string[];
  #digest: string | undefined;
  #failing = false;
  #stopping = false;
  #running: Promise<void> | undefined;

  constructor(
    private readonly db: Connections,
    channels: readonly Channel[],
    private readonly log: Logger,
    registry: Registry,
  ) {
    this.#names = channels.map(({ name }) => name);
    const metrics = deliveryMetrics(registry, this.#names);
    this.#couriers = channels.map((channel) => new Courier(channel, db, log, metrics));
  }

  start(): void {
    for (const courier of this.#couriers) courier.start();
    this.#running ??= this.#run();
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    await Promise.all([this.#running, ...this.#couriers.map((courier) => courier.stop())]);
  }

  async #run(): Promise<void> {
    while (!this.#stopping) {
      try {
        await this.#poll();
        this.#failing = false;
      } catch (error) {
        if (!this.#failing)
          this.log.error(`The outbox could not be read, and will be tried again: ${messageOf(error)}`);
        this.#failing = true;
      }
      await sleep(POLL_MS);
    }
  }

  async #poll(): Promise<void> {
    const digest = await pendingDigest(this.db);
    if (digest === this.#digest) return;
    const stored = await liveDeliveries(this.db, this.#names, Date.now() - REPEAT_END_MS);
    for (const courier of this.#couriers)
      courier.update(stored.filter(({ channel }) => channel === courier.channel.name));
    this.#digest = digest;
  }
}
