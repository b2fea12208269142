import { lookup } from "node:dns/promises";
import { isIPv6 } from "node:net";
import { durationMs } from "../../lib/base/duration";
import { codeOf } from "../../lib/base/errors";
import type { StoredSample } from "../../lib/engines/sample";
import { downSample, type Origin } from "../../lib/engines/samples-from";
import { leaveWithinMsOf, timeoutMsOf, type EngineSettings } from "../../lib/engines/settings";
import { repeat, ReplicaScraper } from "./replica-scraper";
import { explainFault } from "./scrape";

export type Resolve = (hostName: string) => Promise<string[]>;

const NO_ADDRESS_CODES = ["ENOTFOUND", "ENODATA"];
const NOT_FOUND = "Its host name was not found in DNS.";
const NEVER_LISTED = `${NOT_FOUND} The name is wrong, no replica is ready, or the pool is scaled to zero.`;
const STOPPED_THEN_LEFT =
  "Its replicas stopped answering and then left DNS. They crashed, or were scaled to zero without draining.";

/** The system's resolver, so that search domains and the hosts file apply. */
const systemResolve: Resolve = async (hostName) =>
  (await lookup(hostName, { all: true })).map(({ address }) => address);

/** Scrapes one configured engine: its one address, or each replica that DNS lists. */
export class PoolScraper {
  readonly #url: URL;
  readonly #replicas = new Map<string, ReplicaScraper>();
  readonly #stopper = new AbortController();
  /** With no replica to its name, a pool that DNS does not know is written as down under its host name. */
  #isDownAsPool = false;
  #wasListed = false;
  /** Set while DNS answers that the name has no address. */
  #unlisted: { sinceMs: number; wasDrained: boolean } | undefined;

  constructor(
    private readonly engine: EngineSettings & { url: string },
    private readonly write: (samples: StoredSample[]) => void,
    private readonly warn: (message: string) => void,
    private readonly resolve = systemResolve,
  ) {
    this.#url = new URL(engine.url);
    if (!engine.discover) this.#add(undefined, this.#url.host);
    else void this.#followDns();
  }

  /** A lookup cannot be cancelled, and is not waited for. */
  async stop(): Promise<void> {
    this.#stopper.abort();
    await Promise.all([...this.#replicas.values()].map((replica) => replica.stop()));
  }

  #origin(replica: string): Origin {
    return { pool: this.engine.name, replica, intervalMs: durationMs(this.engine.interval) };
  }

  #add(address: string | undefined, name: string): void {
    const { engine } = this;
    // With no replica left to answer, it is an outage, unless DNS had already let them go.
    const isServed = (): boolean => [...this.#replicas.values()].some(({ isUp }) => isUp !== false);
    const scraper = new ReplicaScraper({
      origin: this.#origin(name),
      target: { url: this.#url, address, token: engine.token, timeoutMs: timeoutMsOf(engine) },
      write: this.write,
      graceMs: () => (isServed() || this.#isScalingToZero() ? leaveWithinMsOf(engine) : 0),
    });
    this.#replicas.set(address ?? name, scraper);
  }

  #followDns(): Promise<void> {
    const { signal } = this.#stopper;
    let lastFault: string | undefined;
    return repeat(durationMs(this.engine.interval), signal, async () => {
      const found = await this.resolve(this.#url.hostname.replace(/^\[|\]$/g, "")).catch((error: unknown) =>
        NO_ADDRESS_CODES.includes(codeOf(error) ?? "") ? [] : explainFault(error),
      );
      if (signal.aborted) return;
      if (typeof found !== "string" && found.length > 0) {
        lastFault = undefined;
        return this.#keepOnly(found);
      }
      const fault = typeof found === "string" ? found : NOT_FOUND;
      if (fault !== lastFault) this.warn(`Cannot list the replicas of the engine ${this.engine.name}. ${fault}`);
      lastFault = fault;
      if (typeof found !== "string") return this.#takeAsUnlisted();
      // A failed lookup is not a scale-down: the replicas that are known stay.
      if (this.#replicas.size === 0) this.#writeForPool(found);
    });
  }

  /** A replica that is taken away leaves DNS and then stops. One that crashes stops first. */
  #isScalingToZero(): boolean {
    const unlisted = this.#unlisted;
    if (!unlisted) return false;
    unlisted.wasDrained ||= [...this.#replicas.values()].some((one) => one.answeredAskedMs > unlisted.sinceMs);
    return unlisted.wasDrained || this.engine.scalesToZero === true;
  }

  /** DNS answered, with no address. The known replicas stay for as long as they answer. */
  async #takeAsUnlisted(): Promise<void> {
    this.#unlisted ??= { sinceMs: performance.now(), wasDrained: false };
    const isScaleDown = this.#isScalingToZero();
    const stopped = [...this.#replicas].filter(([, { isUp }]) => isUp === false);
    // Before they leave, so that an outage never reads as an empty pool.
    if (stopped.length === this.#replicas.size)
      this.#writeForPool(isScaleDown ? null : this.#wasListed ? STOPPED_THEN_LEFT : NEVER_LISTED);
    await this.#drop(stopped);
  }

  /** With no reason, the pool is empty and not down. */
  #writeForPool(downReason: string | null): void {
    const sample = downSample(this.#origin(this.#url.host), Date.now(), null, downReason);
    this.#isDownAsPool = downReason !== null;
    this.write([this.#isDownAsPool ? sample : { ...sample, gone: true }]);
  }

  async #drop(leavers: readonly (readonly [string, ReplicaScraper])[]): Promise<void> {
    for (const [address] of leavers) this.#replicas.delete(address);
    await Promise.all(leavers.map(([, replica]) => replica.leave()));
  }

  async #keepOnly(listed: readonly string[]): Promise<void> {
    if (this.#isDownAsPool) this.#writeForPool(null);
    this.#unlisted = undefined;
    this.#wasListed = true;
    // A dual-stack replica has an address of each family, and must count once.
    const fours = listed.filter((address) => !isIPv6(address));
    const addresses = new Set(fours.length > 0 ? fours : listed);
    const port = this.#url.port || (this.#url.protocol === "https:" ? "443" : "80");
    for (const address of addresses) {
      if (this.#replicas.has(address)) continue;
      this.#add(address, `${isIPv6(address) ? `[${address}]` : address}:${port}`);
    }
    await this.#drop([...this.#replicas].filter(([address]) => !addresses.has(address)));
  }
}
