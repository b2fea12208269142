import type { TurnFilter } from "../api/filter";
import type { Slo } from "../slo/slo";
import { TEST_CALL_DIMENSION } from "../test-calls/marking";
import { alertKey, type AlertKind } from "./incident";
import type { Rule, RuleOf } from "./rules";

/** An SLO or a rule, as far as incidents care. */
export interface Subject {
  key: string;
  name: string;
  kind: AlertKind;
  engine: string | undefined;
  /** Changes when what is measured does, and not with who is told. */
  definition: string;
  channels: readonly string[];
  source: Slo | Rule;
}

function subjectOf(source: Slo | Rule, kind: AlertKind, measured: unknown, engine?: string): Subject {
  const { name, channels } = source;
  const key = alertKey({ slo: name, kind, engine });
  return { key, name, kind, engine, definition: JSON.stringify(measured), channels, source };
}

export const sloSubject = (slo: Slo): Subject =>
  subjectOf(slo, "slo", [slo.indicator, slo.objective, slo.window, slo.filter]);

const ruleSubject = (rule: Rule, engine?: string): Subject =>
  subjectOf(rule, rule.type, { ...rule, channels: [] }, engine);

export const isOnEngines = (rule: Rule): rule is RuleOf<"engine_queue" | "engine_down"> =>
  rule.type.startsWith("engine_");

/** A rule on engines is a subject for each of them, so that one in trouble cannot hide another. */
export const subjectsOf = (slos: readonly Slo[], rules: readonly Rule[], engines: readonly string[]): Subject[] => [
  ...slos.filter(({ goal }) => !goal).map(sloSubject),
  ...rules.flatMap((rule) => {
    const watched = !isOnEngines(rule) ? [] : rule.engine === undefined ? engines : [rule.engine];
    return watched.length > 0 ? watched.map((engine) => ruleSubject(rule, engine)) : [ruleSubject(rule)];
  }),
];

/** A stored SLO outlives the renaming of its channel. Nothing says what the new name is, so every channel is told. */
export function reachableChannels(named: readonly string[], configured: readonly { name: string }[]): string[] {
  const names = configured.map(({ name }) => name);
  return named.every((name) => names.includes(name)) ? [...named] : names;
}

export const dimensionsOf = (filter: Slo["filter"]): NonNullable<TurnFilter["dimensions"]> =>
  Object.entries(filter).map(([name, values]) => [name, [values].flat()]);

/** What every turn of a call has, from its start. A filter on anything else can run dry while all is well. */
const PLACES = ["service", "environment", "region"];

/**
 * For each SLO that watches for outages, by name, the turns that it watches. Where several SLOs would tell the same
 * people of the same outage, only one does.
 */
export function outageScopes(slos: readonly Slo[]): Map<string, Slo["filter"]> {
  const scopes = new Map<string, Slo["filter"]>();
  const taken = new Set<string>();
  const isLatency = ({ indicator }: Slo): number => Number(indicator.type === "latency");
  for (const { name, filter, channels, goal } of slos.toSorted((a, b) => isLatency(b) - isLatency(a))) {
    const places = PLACES.flatMap((place) => dimensionsOf(filter).filter(([dimension]) => dimension === place));
    const isPlaced = "service" in filter || places.length === Object.keys(filter).length;
    const audience = JSON.stringify([places, channels.toSorted()]);
    // Test calls stop whenever a run ends, and a probe reports a dead line as a bad turn.
    if (goal || TEST_CALL_DIMENSION in filter || !isPlaced || taken.has(audience)) continue;
    taken.add(audience);
    scopes.set(name, Object.fromEntries(places));
  }
  return scopes;
}
