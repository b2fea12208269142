// A service's day, made up from a seed, with the changes that were planted in it. It shares no code with the search.
import { Random } from "../pipeline/random";

const [MINUTE, HOUR] = [60_000, 3_600_000];
export const DAY_START_MS = Date.UTC(2026, 10, 2);
const TIMED = ["transport", "endpointing", "asr", "llm", "tool", "chunking", "tts"] as const;
type Timed = (typeof TIMED)[number];
type Values = Record<string, string>;

export interface Planted {
  type: string;
  kind: "slower" | "queueing" | "failing" | "faster";
  stage: Timed;
  /** The turns that it falls on. */
  only: Values;
  /** What a right answer names. Empty for a stage that has no provider. */
  causes: Values;
  fromMs: number;
  toMs: number;
  addMs: number;
  /** The share of those turns. */
  chance: number;
  isRamp: boolean;
  /** The service's turns in its time, and how far it moved their P95. */
  turns: number;
  p95Rise: number;
}

export const TYPES = ["provider", "tail", "drift", "value", "pod", "pair", "release", "canary", "campaign"].concat(
  ...["queue", "failing", "improvement", "tokens"],
);

const p95 = (values: number[]) => values.sort((a, b) => a - b)[Math.ceil(0.95 * values.length) - 1] ?? NaN;

/** A normal variate with the heavy tails of Student's t. */
function heavy(random: Random, degrees: number) {
  const normal = () => Math.log(random.around(1, 1));
  return normal() / Math.sqrt(Array.from({ length: degrees }, normal).reduce((sum, x) => sum + x * x, 0) / degrees);
}

function makeService(random: Random, days: number) {
  const isClosedAtNight = random.chance(0.4);
  const peakHour = random.between(11, 16);
  const depth = random.between(0.3, 0.9);
  const hourOf = (ms: number) => ((ms - DAY_START_MS) / HOUR) % 24;
  const wave = (ms: number) => Math.cos((2 * Math.PI * (hourOf(ms) - peakHour)) / 24);
  const traffic = (ms: number) =>
    isClosedAtNight && (hourOf(ms) < 7 || hourOf(ms) >= 21) ? 0 : (1 + depth * wave(ms)) / (1 + depth);
  const moment = () => {
    for (;;) {
      const ms = DAY_START_MS + random.between(0, 24 * days) * HOUR;
      if (random.chance(traffic(ms))) return ms;
    }
  };
  const mediansMs = { transport: 50, endpointing: 220, asr: 130, llm: 330, tool: 350, chunking: 45, tts: 140 };
  for (const stage of TIMED) mediansMs[stage] *= random.between(0.6, 1.5);
  return {
    ...{ moment, wave, mediansMs },
    spread: random.between(0.12, 0.35),
    callSpread: random.between(0.03, 0.18),
    degrees: random.pick([4, 6, 12]),
    oddCalls: random.pick([0, 0.003, 0.01]),
    rhythm: random.between(0, 0.12),
    toolShare: random.between(0, 0.25),
    meanTurns: random.between(5, 14),
    farMs: random.pick([0, 60, 150]),
    farAtNight: random.between(0, 0.3),
    largeModel: random.between(1, 1.5),
    vendors: random.pick([1, 1, 2]),
    pods: random.pick([3, 4, 6]),
    podLifeMs: random.between(2, 9) * HOUR,
  };
}

function plant(random: Random, type: string, starts: number[], turnsPerCall: number, taken: Planted[]): Planted {
  const calls = Math.ceil(Math.min(random.around(1200, 1.3) + 220, (starts.length * turnsPerCall) / 3) / turnsPerCall);
  const isLasting = type === "drift" || type === "improvement" || random.chance(0.15);
  const share = isLasting ? random.between(0.3, 0.75) : random.between(0.12, 0.95 - calls / starts.length);
  const first = Math.floor(share * starts.length);
  const stages = type === "value" || type === "pod" ? ["transport", "asr", "llm", "tts"] : ["asr", "llm", "tts"];
  if (type === "release" || type === "canary") stages.push("endpointing");
  const stage = (
    type === "queue" || type === "improvement" ? "llm" : type === "tokens" ? "chunking" : random.pick(stages as never)
  ) as Timed;
  const named = `${type}-${taken.length}`;
  const only: Values =
    {
      value: random.pick<Values>([{ region: "us" }, { "tag.customer": "acme" }, { llmModel: "large" }]),
      pod: { instance: named },
      pair: { region: "eu", llmModel: "large" },
      release: { version: named },
      canary: { version: named },
      improvement: { version: named },
      campaign: { "tag.campaign": named },
    }[type] ?? {};
  const provided = stage === "chunking" ? "llm" : stage;
  const provider = { [`${provided}Provider`]: `${provided}-a` };
  const isProviders = Object.keys(only).length === 0;
  return {
    ...{ type, stage, turns: 0, p95Rise: 0 },
    only: isProviders ? provider : only,
    causes: isProviders ? provider : only,
    kind: type === "queue" ? "queueing" : type === "failing" ? "failing" : type === "improvement" ? "faster" : "slower",
    fromMs: starts[first] ?? 0,
    toMs: isLasting ? Infinity : (starts[first + calls] ?? Infinity),
    addMs: random.between(300, 1100) * (type === "tail" || type === "drift" ? 1.7 : 1),
    chance: type === "tail" ? random.between(0.07, 0.3) : type === "failing" ? random.between(0.1, 0.6) : 1,
    isRamp: type === "drift",
  };
}

const isOn = ({ fromMs, toMs }: { fromMs: number; toMs: number }, ms: number) => ms >= fromMs && ms < toMs;
const overlaps = (a: Planted, b: Planted) => a.fromMs < b.toMs && b.fromMs < a.toMs;

export interface DayPlan {
  turns?: number;
  /** By default up to three, of any type. */
  types?: string[];
  days?: number;
  service?: string;
}

export function makeDay(seed: number, plan: DayPlan = {}) {
  const random = new Random(seed);
  const { turns: wanted = Math.round(2000 * 100 ** random.between(0, 1)), days = 1, service = `day-${seed}` } = plan;
  const { types = Array.from({ length: random.pick([0, 0, 1, 2, 3]) }, () => random.pick(TYPES as never)) } = plan;
  const world = makeService(random, days);
  const starts = Array.from({ length: wanted / world.meanTurns }, world.moment).sort((a, b) => a - b);
  const planted: Planted[] = [];
  for (const type of types) {
    // Two releases cannot both take the calls, and two changes to one stage of the same turns are one change.
    const clashes = (a: Planted, b: Planted) =>
      overlaps(a, b) &&
      (("version" in a.only && "version" in b.only) || JSON.stringify(a.only) === JSON.stringify(b.only));
    const tries = Array.from({ length: 5 }, () => plant(random, type, starts, world.meanTurns, planted));
    planted.push(...tries.filter((one) => !planted.some((other) => clashes(one, other))).slice(0, 1));
  }
  const releasesMs = Array.from({ length: random.pick([0, 1, 2, 3]) * days }, world.moment);
  // Campaigns that have nothing to do with it, some of them at about the time of a change.
  const campaigns = [...planted.filter(() => random.chance(0.5)), null, null].map((beside, number) => {
    const fromMs = beside ? beside.fromMs + random.between(-20, 20) * MINUTE : world.moment();
    const toMs = beside ? beside.toMs + random.between(-20, 20) * MINUTE : fromMs + random.between(0.5, 4) * HOUR;
    return { name: `spring-${number}`, fromMs, toMs, share: random.between(0.15, 0.7) };
  });

  const dimensionsAt = (ms: number, call: number): Values => {
    const farShare = 0.15 + (world.farAtNight * (1 - world.wave(ms))) / 2;
    const pod = Math.floor(random.between(0, world.pods));
    const values: Values = {
      service,
      version: `1.${releasesMs.filter((at) => at <= ms).length}`,
      region: random.chance(farShare) ? "ap" : random.pick(["eu", "us"]),
      instance: `pod-${pod}-${Math.floor((ms - DAY_START_MS) / world.podLifeMs + pod / world.pods)}`,
      llmModel: random.pick(["small", "large"]),
      asrProvider: "asr-a",
      llmProvider: "llm-a",
      ttsProvider: world.vendors > 1 && random.chance(0.4) ? "tts-b" : "tts-a",
      "tag.customer": random.chance(0.3) ? "acme" : `customer-${Math.floor(random.exponential(12))}`,
      "tag.shift": String(Math.floor(((ms - DAY_START_MS) / HOUR / 8 + 0.25) % 3)),
      "tag.caller": `caller-${call}`,
    };
    for (const { name, share, ...time } of campaigns)
      if (isOn(time, ms) && random.chance(share)) values["tag.campaign"] = name;
    for (const one of planted) {
      const share = { release: 1, improvement: 1, canary: 0.4, pod: 0.3, campaign: 0.4 }[one.type] ?? 0;
      if (isOn(one, ms) && random.chance(share)) Object.assign(values, one.only);
    }
    return values;
  };

  const waits = planted.map(() => ({ real: [] as number[], otherwise: [] as number[] }));
  const turns = starts.flatMap((startMs, call) => {
    const dimensions = dimensionsAt(startMs, call);
    const paces = Object.fromEntries(TIMED.map((stage) => [stage, random.around(1, world.callSpread)]));
    if (random.chance(world.oddCalls)) paces[random.pick(TIMED as never)] *= random.between(3, 8);
    if (dimensions.llmModel === "large") paces.llm *= world.largeModel;
    let atMs = startMs;
    return Array.from({ length: 1 + Math.round(random.exponential(world.meanTurns - 1)) }, () => {
      atMs += random.between(6000, 16_000);
      const ms = Object.fromEntries(
        TIMED.map((stage) => {
          const scatter = Math.min(Math.exp(world.spread * heavy(random, world.degrees)), 25);
          return [stage, world.mediansMs[stage] * paces[stage] * scatter];
        }),
      ) as Record<Timed, number>;
      ms.llm *= 1 + world.rhythm * world.wave(atMs);
      if (dimensions.region === "ap") ms.transport += world.farMs;
      const hasTool = random.chance(world.toolShare);
      if (!hasTool) ms.tool = 0;
      let [queueMs, stuck] = [random.exponential(8), random.chance(0.002) ? ("llm" as Timed) : null];
      const addedMs = planted.map((one) => {
        const isTagged = ["release", "canary", "improvement", "pod", "campaign"].includes(one.type);
        const hasValues = Object.entries(one.only).every(([name, value]) => dimensions[name] === value);
        if (!hasValues || !(isTagged || isOn(one, atMs)) || !random.chance(one.chance)) return 0;
        if (one.kind === "failing") return ((stuck = one.stage), 0);
        const progress = one.isRamp ? (atMs - one.fromMs) / ((starts.at(-1) ?? 0) - one.fromMs) : 1;
        const addMs = one.kind === "faster" ? -0.5 * ms[one.stage] : one.addMs * progress * random.around(1, 0.25);
        ms[one.stage] += addMs;
        if (one.kind === "queueing") queueMs += addMs;
        return addMs;
      });
      for (const stage of TIMED) ms[stage] = Math.round(ms[stage]);
      const latencyMs = Object.values(ms).reduce((a, b) => a + b);
      planted.forEach((one, place) => {
        if (!isOn(one, atMs)) return;
        waits[place].real.push(one.kind === "failing" && stuck === one.stage ? 8000 : latencyMs);
        waits[place].otherwise.push(latencyMs - addedMs[place]);
      });
      const stagesMs = { ...ms, tool: hasTool ? ms.tool : null, playout: null, other: 0 };
      const own = hasTool ? { ...dimensions, tool: random.pick(["lookup", "book"]) } : dimensions;
      return {
        call: `${service}-${call}`,
        atMs: Math.round(atMs),
        latencyMs,
        stagesMs,
        queueMs,
        stuck,
        dimensions: own,
      };
    });
  });
  planted.forEach((one, place) => {
    one.turns = waits[place].real.length;
    one.p95Rise = p95(waits[place].real) / p95(waits[place].otherwise) - 1;
  });
  return { service, planted, turns };
}

export type Day = ReturnType<typeof makeDay>;

/** The fields of a turn that a made-up one decides. */
export const fieldsOf = ({ call, atMs, latencyMs, stagesMs, queueMs, stuck, dimensions }: Day["turns"][number]) => ({
  conversationId: call,
  at: new Date(atMs).toISOString(),
  dimensions,
  stagesMs: stuck ? (Object.fromEntries(Object.keys(stagesMs).map((stage) => [stage, null])) as never) : stagesMs,
  latencyMs: stuck ? null : latencyMs,
  waitMs: stuck ? 8000 : latencyMs,
  queueMs: stuck ? null : Math.round(queueMs),
  noAudio: stuck !== null,
  failed: stuck !== null,
  abandonedStage: stuck,
  outcome: stuck ? ("unanswered" as const) : ("clean" as const),
  asrIncludesSilence: false,
});

interface Listed {
  from: string;
  to: string | null;
  kind: string;
  stage: string | null;
  causes: { name: string; value: string }[];
}

/** Holds what was found against what was planted. */
export function judgeDay({ planted }: Pick<Day, "planted">, changes: Listed[]) {
  const isAbout = (change: Listed, one: Planted) =>
    isOn(
      { fromMs: Date.parse(change.from) - (one.toMs - one.fromMs), toMs: Date.parse(change.to ?? "9999") },
      one.fromMs,
    ) ||
    (Date.parse(change.from) < one.toMs && Date.parse(change.to ?? "9999") > one.fromMs);
  const isRight = (change: Listed, one: Planted) =>
    Date.parse(change.from) < one.toMs &&
    isAbout(change, one) &&
    change.kind === one.kind &&
    change.stage === (one.stage === "chunking" ? "llm" : one.stage) &&
    change.causes.length === Object.keys(one.causes).length &&
    change.causes.every(({ name, value }) => one.causes[name] === value);
  const due = planted.filter(({ turns, p95Rise }) => turns >= 200 && p95Rise >= 0.25);
  return {
    due,
    missed: due.filter((one) => !changes.some((change) => isRight(change, one))),
    innocent: changes.filter((change) =>
      change.causes.some(
        ({ name, value }) => !planted.some((one) => one.causes[name] === value && isAbout(change, one)),
      ),
    ),
  };
}
