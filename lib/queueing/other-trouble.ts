// The trouble that load did not cause, which must not count towards a breaking point.
import type { TurnFilter } from "../api/filter";
import type { Change } from "../changes/change";
import type { Stage } from "../turns/turn";
import { timeOfTick, type Ticks } from "./ticks";

/** Its load was met elsewhere if the quiet moments at nearly that load last this share of its own time. */
const ELSEWHERE = { load: 0.9, time: 0.25 };

/** `loads` has each tick's, and `stages` are the engine's. */
export function otherTrouble(
  changes: readonly Change[],
  ticks: Ticks,
  loads: readonly (number | null)[],
  stages: readonly Stage[],
): Change[] {
  const troubles = changes.filter(({ kind }) => kind !== "faster");
  const spans = troubles.map(({ from, to }) => [Date.parse(from), to === null ? Infinity : Date.parse(to)] as const);
  const moments = loads.flatMap((load, tick) => (load ? [{ load, atMs: timeOfTick(ticks, tick) }] : []));
  const isIn = ([fromMs, toMs]: (typeof spans)[number], atMs: number): boolean => atMs >= fromMs && atMs < toMs;
  const inEngine = spans.filter((_, place) => stages.some((stage) => stage === (troubles[place]?.stage ?? stage)));
  const quiet = moments.filter(({ atMs }) => !inEngine.some((span) => isIn(span, atMs)));
  return troubles.filter(({ stage, causes }, place) => {
    if (stage !== null && !stages.includes(stage)) return true;
    if (causes.some(({ name }) => name === "version")) return true;
    const own = moments.filter(({ atMs }) => isIn(spans[place] ?? [0, 0], atMs)).map(({ load }) => load);
    const usual = own.sort((a, b) => a - b)[own.length >> 1] ?? Infinity;
    return quiet.filter(({ load }) => load >= ELSEWHERE.load * usual).length >= ELSEWHERE.time * own.length;
  });
}

/** What slows an engine slows all of its turns. Trouble elsewhere takes only its own with it. */
export function turnsOfChange(
  { service, from, to, causes, basis, stage }: Change,
  stages: readonly Stage[],
): TurnFilter {
  const isApart = basis === "same_time" && stage !== null && !stages.includes(stage);
  const own = [{ name: "service", value: service }, ...(isApart ? causes : [])];
  return {
    fromMs: Date.parse(from),
    toMs: to === null ? undefined : Date.parse(to),
    dimensions: own.map(({ name, value }) => [name, [value]]),
  };
}
