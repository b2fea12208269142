// An SLO as it is being typed.
import type { ZodError } from "zod";
import { sloSchema, type Indicator, type Measure, type Slo } from "../../lib/slo/slo";
import { percentOf } from "../../lib/slo/wording";
import type { Stage } from "../../lib/turns/turn";

export interface Draft {
  /** Null follows the other fields. */
  name: string | null;
  type: Indicator["type"];
  stage: Stage;
  threshold: string;
  percent: string;
  window: string;
  filter: Record<string, string[]>;
  /** A filter that has been typed, and not added yet. It counts all the same. */
  typed: { name: string | null; value: string } | null;
  /** Null until they are chosen. */
  channels: string[] | null;
  goal: boolean;
}

/** Where a threshold starts. Those with none are missing. */
export const USUAL_MS: Partial<Record<Indicator["type"], number>> = {
  latency: 800,
  answer: 2000,
  stage: 300,
  queue: 100,
  barge_in_stop: 400,
};

export const blankDraft = (filter: Draft["filter"]): Draft => ({
  ...{ name: null, type: "latency", stage: "llm", threshold: String(USUAL_MS.latency) },
  ...{ percent: "99", window: "30d", filter, typed: null, channels: null, goal: false },
});

export const draftOf = ({ name, indicator, objective, window, filter, channels, goal }: Slo): Draft => ({
  ...{ name, window, channels, goal, typed: null },
  type: indicator.type,
  stage: "stage" in indicator ? indicator.stage : "llm",
  threshold: "thresholdMs" in indicator ? String(indicator.thresholdMs) : "",
  percent: String(percentOf(objective)),
  filter: Object.fromEntries(Object.entries(filter).map(([dimension, values]) => [dimension, [values].flat()])),
});

export function filterOf({ filter, typed }: Pick<Draft, "filter" | "typed">): Draft["filter"] {
  const [name, value] = [typed?.name, typed?.value.trim()];
  if (!name || !value) return filter;
  return { ...filter, [name]: [...new Set([...(new Map(Object.entries(filter)).get(name) ?? []), value])] };
}

export function suggestedName(draft: Draft, taken: readonly string[]): string {
  const [filter, { type, stage, goal }] = [filterOf(draft), draft];
  const words = [...Object.values(filter).flat(), type === "stage" ? stage : type.replaceAll("_", "-"), goal && "goal"];
  const name = words.filter(Boolean).join("-").slice(-90);
  let copy = 1;
  const numbered = (): string => (copy === 1 ? name : `${name}-${copy}`);
  while (taken.includes(numbered())) copy += 1;
  return numbered();
}

/** Takes "1,200" and "800 ms", as the dashboard itself writes them. */
const msIn = (text: string): number =>
  /^(\d{1,9}|\d{1,3}(,\d{3}){1,2}) ?(ms)?$/.test(text.trim()) ? Number(text.replace(/\D/g, "")) : NaN;

/** Takes "99,5" and "99.5%". */
const shareIn = (text: string): number =>
  /^\d+([.,]\d+)? ?%?$/.test(text.trim()) ? Number((parseFloat(text.replace(",", ".")) / 100).toPrecision(12)) : NaN;

const measureSchema = sloSchema.pick({ indicator: true, objective: true, window: true, filter: true });

const ADVICE = new Map<unknown, string>([
  ["indicator", "Give the threshold as a whole number of milliseconds, such as 800."],
  ["objective", "Give the objective as a percentage above 0 and below 100, such as 99."],
]);

const adviceOn = ({ issues: [issue] }: ZodError): string => ADVICE.get(issue?.path[0]) ?? issue?.message ?? "";

/** What it measures, or what stops that from being known. */
export function measureOf(draft: Draft): { measure: Measure; mistake?: never } | { measure?: never; mistake: string } {
  const { type, stage, threshold, percent, window, typed } = draft;
  if (typed && !typed.name && typed.value.trim())
    return { mistake: "Choose the dimension of the filter, or clear its value." };
  const filter = filterOf(draft);
  const indicator = {
    type,
    ...(type === "stage" && { stage }),
    ...(type in USUAL_MS && { thresholdMs: msIn(threshold) }),
  };
  const { data, error } = measureSchema.safeParse({ indicator, objective: shareIn(percent), window, filter });
  return data ? { measure: data } : { mistake: adviceOn(error) };
}
