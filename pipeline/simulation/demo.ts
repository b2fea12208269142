// The demo's traffic: the reference agent, traced by the kit and sent over OTLP like anyone's.
import { MODES, STRATEGIES } from "../protocol";
import { Random } from "../random";
import { realClock, VirtualClock } from "../time";
import { Fleet } from "./fleet";
import { recordEngine, type EngineLog } from "./engine-log";
import { Pacer } from "./pacer";
import { Run } from "./run";
import { HEALTHY, SCENARIOS, type Conditions, type ScenarioName } from "./scenarios";
import { Switchboard, type KeepTape, type Traffic } from "./switchboard";

/** The main service, and two smaller ones that run the other modes. */
export const DEMO_SERVICES = {
  streaming: "demo-support",
  sequential: "demo-sequential",
  "speech-to-speech": "demo-speech-to-speech",
} as const;

const [MINUTE, HOUR] = [60_000, 3_600_000];
/** The main service gets 125 answered turns in half an hour, since a P99 needs 100. Each more slows the start. */
const PACE = { answerEveryMs: (30 * MINUTE) / 125, mostAheadMs: 4 * MINUTE };
/** While the main service is behind that pace, callers ring this far apart on average. */
const MEAN_CALL_GAP_MS = 15_000;
/** Virtual time would outrun the exporters and overflow their queues. */
const CALLS_PER_FLUSH = 50;
/** The history ends about as busy as the live calls that follow it. */
const RUN_UP = { minutes: 4, callGapMs: 20_000 };

const TRAFFIC: Traffic = {
  modes: [...Array<"streaming">(14).fill("streaming"), ...MODES],
  strategies: STRATEGIES,
  serviceOf: (mode) => DEMO_SERVICES[mode],
};

/** The day's story, in hours before now. */
const EPISODES: { from: number; to: number; scenario: ScenarioName }[] = [
  { from: 21, to: 19.5, scenario: "slow-tool" },
  { from: 16, to: 14.5, scenario: "far-region" },
  { from: 13.25, to: 10.75, scenario: "provider-outage" },
  { from: 5, to: 3, scenario: "bad-release" },
];
/** More of the main service's callers than the model server has room for. It builds up, so that the breaking point shows. */
const RUSH = { from: 9, minutes: 2.5, callsPerSecond: { first: 0.35, last: 0.95 } };
const FIXED_VERSION = "1.5.1";

function conditionsAt(hoursAgo: number): Conditions {
  const episode = EPISODES.find(({ from, to }) => hoursAgo <= from && hoursAgo > to);
  const during = episode && SCENARIOS[episode.scenario].at((episode.from - hoursAgo) / (episode.from - episode.to));
  const isFixed = EPISODES.every(({ to }) => hoursAgo <= to);
  return { ...HEALTHY, ...(isFixed && { version: FIXED_VERSION }), ...during };
}

/** The part of the day in which calls start. */
export interface HistorySlice {
  url: string;
  fromMs: number;
  toMs: number;
  nowMs: number;
}

/** Plays past calls on a virtual clock, audio and all, with no sockets. */
export async function playHistory({ url, fromMs, toMs, nowMs }: HistorySlice, keep: KeepTape): Promise<EngineLog> {
  const clock = new VirtualClock(fromMs);
  // By the slice's age, so that every fresh demo tells the same story.
  const random = new Random(Math.round((nowMs - fromMs) / MINUTE));
  const fleet = new Fleet(url, clock, () => conditionsAt((nowMs - clock.now()) / HOUR));
  const pacer = new Pacer(fromMs, PACE);
  const switchboardOf = (modes: Traffic["modes"]): Switchboard =>
    new Switchboard(fleet, clock, random.fork(), {
      ...{ ...TRAFFIC, modes, onTape: keep },
      onAnswer: (mode) => mode === "streaming" && pacer.answered(clock.now()),
    });
  const [usual, rush] = [switchboardOf(TRAFFIC.modes), switchboardOf(["streaming"])];
  const engineLog = recordEngine(fleet, clock, toMs);
  const rushFrom = nowMs - RUSH.from * HOUR;
  const runUpFrom = nowMs - RUN_UP.minutes * MINUTE;
  const isRush = (ms: number): boolean => ms >= rushFrom && ms < rushFrom + RUSH.minutes * MINUTE;
  const nextStartAfter = (ms: number): number => {
    const { first, last } = RUSH.callsPerSecond;
    if (isRush(ms)) return ms + 1000 / (first + ((last - first) * (ms - rushFrom)) / (RUSH.minutes * MINUTE));
    if (ms >= runUpFrom) return ms + RUN_UP.callGapMs;
    return Math.min(ms + random.between(0.2, 1.8) * MEAN_CALL_GAP_MS, ms < rushFrom ? rushFrom : runUpFrom);
  };
  const calls: Promise<void>[] = [];
  try {
    for (let ms = nextStartAfter(fromMs); ms < toMs; ms = nextStartAfter(ms)) {
      await clock.runUntil(ms);
      if (!isRush(ms) && ms < runUpFrom && !pacer.isBehind(ms)) continue;
      calls.push((isRush(ms) ? rush : usual).placeCall(() => clock.now() >= nowMs));
      if (calls.length % CALLS_PER_FLUSH === 0) await fleet.flush();
    }
    await clock.runUntil(Infinity);
    await Promise.all(calls);
    await fleet.flush();
    return engineLog;
  } finally {
    await fleet.shutdown();
  }
}

/** A few calls at a time, for as long as the demo runs. */
export const liveRun = (url: string, keep: KeepTape): Run =>
  new Run({
    ...TRAFFIC,
    onTape: keep,
    url,
    clock: realClock,
    scenario: { calls: 3, at: () => ({ version: FIXED_VERSION }) },
    calls: 3,
    durationMs: Infinity,
    seed: Date.now(),
  });
