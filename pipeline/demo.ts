// The demo's traffic: the reference agent, traced by the kit and sent over OTLP like anyone's.
import { ATTRIBUTE, startTurnscope, type Clock, type Turnscope } from "@turnscope/kit";
import { playCall } from "./call";
import { Random } from "./random";
import { simulatedEngines, type Conditions } from "./simulated-engines";
import { realClock, VirtualClock } from "./time";

export const DEMO_SERVICE = "demo-support";

interface Region {
  name: string;
  networkMs: number;
}

const [MINUTE, HOUR] = [60_000, 3_600_000];
const MEAN_CALL_GAP_MS = 2 * MINUTE;
/** No call starts later than this before the history's end, so that all are over by then. */
const LONGEST_CALL_MS = 3 * MINUTE;
const LIVE_CALLS = 3;
const REGIONS: [Region, Region] = [
  { name: "eu-west", networkMs: 12 },
  { name: "us-east", networkMs: 20 },
];

const HEALTHY: Conditions = { llmQueueMs: 8, llmPrefillMs: 135, llmFailureRate: 0.002 };

/** The day's story, by hours before now: the GPUs run short of slots for a while, and later a release goes out. */
function conditionsAt(hoursAgo: number): Conditions {
  const crowding = Math.max(1 - Math.abs(hoursAgo - 9) / 1.5, 0);
  return {
    ...HEALTHY,
    llmQueueMs: HEALTHY.llmQueueMs + 420 * crowding,
    llmFailureRate: HEALTHY.llmFailureRate + 0.02 * crowding,
  };
}
const versionAt = (hoursAgo: number): string => (hoursAgo > 5 ? "1.4.0" : "1.5.0");

/** The demo's agents: one for each release and region, since those belong to the resource. */
class Fleet {
  readonly #agents = new Map<string, Turnscope>();

  constructor(
    private readonly url: string,
    private readonly clock: Clock,
    private readonly random: Random,
    private readonly hoursAgo: () => number,
  ) {}

  takeCall(signal?: AbortSignal): Promise<void> {
    const { url, clock, random } = this;
    const [region, version] = [random.pick(REGIONS), versionAt(this.hoursAgo())];
    const turnscope =
      this.#agents.get(region.name + version) ??
      startTurnscope({
        service: DEMO_SERVICE,
        version,
        region: region.name,
        environment: "demo",
        resource: { [ATTRIBUTE.simulated]: true },
        url,
        clock,
      });
    this.#agents.set(region.name + version, turnscope);
    const id = `call-${Math.floor(random.between(2 ** 40, 2 ** 41))
      .toString(16)
      .slice(1)}`;
    const engines = simulatedEngines(clock, random, () => conditionsAt(this.hoursAgo()));
    return playCall({
      id,
      turnscope,
      engines,
      clock,
      random,
      networkMs: Math.round(random.around(region.networkMs, 0.35)),
      signal,
    });
  }

  async flush(): Promise<void> {
    const sent = await Promise.all([...this.#agents.values()].map((agent) => agent.flush()));
    if (sent.includes(false)) throw new Error(`The simulated calls could not be sent to ${this.url}`);
  }

  async shutdown(): Promise<void> {
    await Promise.all([...this.#agents.values()].map((agent) => agent.shutdown()));
  }
}

/** Plays the calls between two past moments on a virtual clock. */
export async function playHistory(url: string, fromMs: number, toMs: number, signal: AbortSignal): Promise<void> {
  const clock = new VirtualClock(fromMs);
  const random = new Random(Math.floor(fromMs / 1000));
  const fleet = new Fleet(url, clock, random, () => (toMs - clock.now()) / HOUR);
  const calls: Promise<void>[] = [];
  try {
    for (
      let startMs = fromMs + MINUTE;
      startMs < toMs - LONGEST_CALL_MS && !signal.aborted;
      startMs += random.between(0, 2 * MEAN_CALL_GAP_MS)
    ) {
      await clock.runUntil(startMs);
      // Virtual time would outrun the exporter and overflow its queue.
      if (calls.push(fleet.takeCall()) % 50 === 0) await fleet.flush();
    }
    await clock.runUntil(Infinity);
    await Promise.all(calls);
    await fleet.flush();
  } finally {
    await fleet.shutdown();
  }
}

/** Keeps a few calls going in real time, until the signal. */
export async function playLive(url: string, signal: AbortSignal): Promise<void> {
  const fleet = new Fleet(url, realClock, new Random(Date.now()), () => 0);
  const callAfterCall = async (): Promise<void> => {
    while (!signal.aborted) await fleet.takeCall(signal);
  };
  await Promise.all(Array.from({ length: LIVE_CALLS }, callAfterCall));
  await fleet.shutdown();
}
