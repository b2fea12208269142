import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { saveAttempt, saveDeliveries } from "../../db/alerts/outbox";
import type { Connections } from "../../db/clickhouse/connections";
import { groupBy } from "../../lib/base/collections";
import { durationMs } from "../../lib/base/duration";
import { messageOf } from "../../lib/base/errors";
import { alertsOf } from "../../lib/notify/alertmanager";
import { inIncidentOrder, isWanted, revised, toldOf, type Delivery } from "../../lib/notify/delivery";
import { backOffMs, GIVE_UP_MS, RULES } from "../../lib/notify/retries";
import type { Channel } from "../../lib/notify/settings";
import type { DeliveryMetrics } from "./delivery-metrics";
import { send, sendAlerts, type Outcome } from "./send";

const IDLE_MS = 100;
const TIMEOUT_MS = 10_000;
const SAVE_AGAIN_MS = 2000;
/** At shutdown, a request under way gets this long. One that is cut off is sent again after the restart. */
const GRACE_MS = 1000;

const isPending = ({ state }: Delivery): boolean => state === "pending";

/** Delivers to one channel, one request at a time. */
export class Courier {
  /** The live incidents' deliveries, by notification id. */
  #held = new Map<string, Delivery>();
  #unsaved = new Map<string, Delivery>();
  #unsavedAttempt: { atMs: number; error: string | null } | undefined;
  // These four are on the stopwatch, so that a clock that is set back holds up no page.
  readonly #retryAtMs = new WeakMap<Delivery, number>();
  #quietUntilMs = 0;
  #resendAtMs = 0;
  #saveAtMs = 0;
  #lastError: string | null | undefined;
  #stopping = false;
  readonly #cutOff = new AbortController();
  readonly #patience = { timeoutMs: TIMEOUT_MS, signal: this.#cutOff.signal };
  #running: Promise<void> | undefined;

  constructor(
    readonly channel: Channel,
    private readonly db: Connections,
    private readonly log: Logger,
    private readonly metrics: DeliveryMetrics,
  ) {}

  start(): void {
    this.#running ??= this.#run();
  }

  /** Takes what storage holds, except where this courier has got further. */
  update(stored: readonly Delivery[]): void {
    this.#held = new Map(
      stored.map((delivery) => {
        const held = this.#held.get(delivery.notification.id);
        return [delivery.notification.id, held && held.version >= delivery.version ? held : delivery];
      }),
    );
    this.#showBacklog();
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    const timer = setTimeout(() => this.#cutOff.abort(), GRACE_MS);
    await this.#running;
    clearTimeout(timer);
    await this.#save();
  }

  async #run(): Promise<void> {
    while (!this.#stopping) {
      try {
        const didSomething = await this.#step();
        if (performance.now() >= this.#saveAtMs) await this.#save();
        if (!didSomething) await sleep(IDLE_MS);
      } catch (error) {
        this.log.error(`Delivery to channel ${this.channel.name} broke, and will be tried again: ${messageOf(error)}`);
        await sleep(SAVE_AGAIN_MS);
      }
    }
  }

  async #step(): Promise<boolean> {
    if (performance.now() < this.#quietUntilMs) return false;
    const incidents = [...groupBy(this.#held.values(), (one) => one.notification.incidentId).values()].map(
      inIncidentOrder,
    );
    const [next] = incidents
      .flatMap((incident) => {
        const head = incident.find(isPending);
        if (!head || !this.#isDue(head)) return [];
        return { head, earlier: incident.slice(0, incident.indexOf(head)) };
      })
      // A fresh page does not wait behind retries.
      .sort((a, b) => a.head.attempts - b.head.attempts || a.head.queuedMs - b.head.queuedMs);
    if (!next) return this.#resend(incidents.filter((incident) => !incident.some(isPending)));

    if (isWanted(this.channel, next.head.notification, next.earlier)) await this.#attempt(next.head, next.earlier);
    else this.#change(next.head, { state: "skipped" });
    return true;
  }

  #isDue(delivery: Delivery): boolean {
    const retryAtMs = this.#retryAtMs.get(delivery);
    if (retryAtMs !== undefined) return performance.now() >= retryAtMs;
    return Date.now() >= delivery.notBeforeMs;
  }

  async #attempt(delivery: Delivery, earlier: Delivery[]): Promise<void> {
    const outcome = await send(this.channel, delivery.notification, toldOf(earlier), this.#patience);
    if (!this.#note(outcome)) return;
    const [nowMs, attempts] = [Date.now(), delivery.attempts + 1];
    if (outcome.delivered) {
      this.#change(delivery, { state: "delivered", attempts });
    } else if (outcome.isFinal || nowMs - delivery.queuedMs > GIVE_UP_MS) {
      this.#change(delivery, { state: "abandoned", attempts });
      this.metrics.abandoned.inc({ channel: this.channel.name });
      const { notification } = delivery;
      const what =
        notification.event === "report"
          ? `sent the report ${notification.name}`
          : `told that ${notification.slo} ${notification.event}`;
      this.log.error(`Channel ${this.channel.name} will not be ${what}. ${outcome.error}`);
    } else {
      const waiting = this.#change(delivery, { attempts, notBeforeMs: nowMs + outcome.retryAfterMs });
      const waitMs = Math.max(outcome.retryAfterMs, backOffMs(this.channel.type, attempts, Math.random()));
      this.#retryAtMs.set(waiting, performance.now() + waitMs);
    }
  }

  /** Alertmanager keeps alerts only in memory, and only for as long as they keep coming. */
  async #resend(incidents: Delivery[][]): Promise<boolean> {
    const { channel } = this;
    const nowMs = Date.now();
    if (channel.type !== "alertmanager" || performance.now() < this.#resendAtMs) return false;
    const alerts = incidents.flatMap((incident) => alertsOf(toldOf(incident), channel.labels ?? {}, nowMs));
    if (alerts.length === 0) return false;
    this.#note(await sendAlerts(channel, alerts, this.#patience));
    this.#resendAtMs = performance.now() + durationMs(channel.resendInterval);
    return true;
  }

  /** Records how a request went. False if shutdown cut it off, which says nothing about the channel. */
  #note({ delivered, error, retryAfterMs }: Outcome): boolean {
    if (!delivered && this.#cutOff.signal.aborted) return false;
    const { name, type } = this.channel;
    const atMs = Date.now();
    this.#quietUntilMs = performance.now() + Math.max(RULES[type].spacingMs, retryAfterMs);
    this.metrics.requests.inc({ channel: name, result: error === null ? "success" : "failure" });
    if (error !== null && error !== this.#lastError) this.log.warn(`Delivery to channel ${name} failed. ${error}`);
    this.#unsavedAttempt = { atMs, error };
    this.#lastError = error;
    return true;
  }

  #change(delivery: Delivery, change: Partial<Delivery>): Delivery {
    const next = revised(delivery, change, Date.now());
    this.#held.set(next.notification.id, next);
    this.#unsaved.set(next.notification.id, next);
    this.#showBacklog();
    return next;
  }

  #showBacklog(): void {
    this.metrics.pending.set({ channel: this.channel.name }, [...this.#held.values()].filter(isPending).length);
  }

  /** Delivery goes on from memory while storage is away. */
  async #save(): Promise<void> {
    try {
      await saveDeliveries(this.db, [...this.#unsaved.values()]);
      this.#unsaved = new Map();
      const attempt = this.#unsavedAttempt;
      if (attempt) await saveAttempt(this.db, this.channel.name, attempt.atMs, attempt.error);
      this.#unsavedAttempt = undefined;
    } catch (error) {
      this.#saveAtMs = performance.now() + SAVE_AGAIN_MS;
      this.log.warn(`What channel ${this.channel.name} was sent is not saved yet: ${messageOf(error)}`);
    }
  }
}
