import { lookup } from "node:dns/promises";
import { isIPv6 } from "node:net";
import { durationMs } from "../lib/duration";
import type { StoredSample } from "../lib/engines/sample";
import { downSample, type Origin } from "../lib/engines/samples-from";
import { leaveWithinMsOf, timeoutMsOf, type EngineSettings } from "../lib/engines/settings";
import { explainFault } from "./fetch-dump";
import { repeat, ReplicaScraper } from "./replica-scraper";

export type Resolve = (hostName: string) => Promise<string[]>;

/** The system's resolver, so that search domains and the hosts file apply. */
const systemResolve: Resolve = async (hostName) =>
  (await lookup(hostName, { all: true })).map(({ address }) => address);

/** Scrapes one configured engine: its one address, or each replica that DNS lists. */
export class PoolScraper {
  readonly #url: URL;
  readonly #replicas = new Map<string, ReplicaScraper>();
  readonly #stopper = new AbortController();
  /** With no replica to its name, a pool that DNS does not know is written as down under its host name. */
  #isUnresolved = false;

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
    // With no replica left to answer, it is an outage whatever DNS goes on to say.
    const isServed = (): boolean => [...this.#replicas.values()].some(({ isUp }) => isUp !== false);
    const scraper = new ReplicaScraper({
      origin: this.#origin(name),
      target: { url: this.#url, address, token: engine.token, timeoutMs: timeoutMsOf(engine) },
      write: this.write,
      graceMs: () => (isServed() ? leaveWithinMsOf(engine) : 0),
    });
    this.#replicas.set(address ?? name, scraper);
  }

  #followDns(): Promise<void> {
    const { signal } = this.#stopper;
    let lastFault: string | undefined;
    return repeat(durationMs(this.engine.interval), signal, async () => {
      const found = await this.resolve(this.#url.hostname.replace(/^\[|\]$/g, "")).then(
        (addresses) => (addresses.length > 0 ? addresses : "DNS lists no address for it."),
        explainFault,
      );
      if (signal.aborted) return;
      if (typeof found !== "string") {
        lastFault = undefined;
        return this.#keepOnly(found);
      }
      // A failed lookup is not a scale-down: the replicas that are known stay.
      if (found !== lastFault) this.warn(`Cannot list the replicas of the engine ${this.engine.name}. ${found}`);
      lastFault = found;
      this.#isUnresolved = this.#replicas.size === 0;
      if (this.#isUnresolved) this.write([downSample(this.#origin(this.#url.host), Date.now(), null, found)]);
    });
  }

  async #keepOnly(listed: readonly string[]): Promise<void> {
    if (this.#isUnresolved) {
      this.write([{ ...downSample(this.#origin(this.#url.host), Date.now(), null, null), gone: true }]);
      this.#isUnresolved = false;
    }
    // A dual-stack replica has an address of each family, and must count once.
    const fours = listed.filter((address) => !isIPv6(address));
    const addresses = new Set(fours.length > 0 ? fours : listed);
    const port = this.#url.port || (this.#url.protocol === "https:" ? "443" : "80");
    for (const address of addresses) {
      if (this.#replicas.has(address)) continue;
      this.#add(address, `${isIPv6(address) ? `[${address}]` : address}:${port}`);
    }
    const leavers = [...this.#replicas].filter(([address]) => !addresses.has(address));
    for (const [address] of leavers) this.#replicas.delete(address);
    await Promise.all(leavers.map(([, replica]) => replica.leave()));
  }
}
