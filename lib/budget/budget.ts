import { z } from "zod";
import { sum } from "../base/collections";
import { STAGES, type Stage } from "../turns/turn";

export const PRESET_NAMES = ["speech_to_speech", "default", "cascade", "telephony"] as const;
export type PresetName = (typeof PRESET_NAMES)[number];

export const wholeMs = z.int("use a whole number of milliseconds, such as 200").min(0);
const limitsShape = { totalMs: wholeMs.min(1), stagesMs: z.partialRecord(z.enum(STAGES), wholeMs) };

export const budgetSchema = z.object({ name: z.string(), ...limitsShape });
export type Budget = z.infer<typeof budgetSchema>;

export const PRESETS: Record<PresetName, Budget> = {
  speech_to_speech: { name: "speech_to_speech", totalMs: 250, stagesMs: { transport: 30, llm: 140, playout: 30 } },
  default: { name: "default", totalMs: 500, stagesMs: { transport: 40, asr: 100, llm: 150, tts: 120, playout: 40 } },
  cascade: {
    name: "cascade",
    totalMs: 800,
    stagesMs: { transport: 40, endpointing: 150, asr: 100, llm: 200, tool: 100, tts: 120, playout: 40 },
  },
  telephony: {
    name: "telephony",
    totalMs: 1500,
    stagesMs: { transport: 150, endpointing: 300, asr: 150, llm: 350, tool: 200, tts: 180, playout: 70 },
  },
};

/** What is left for the stages that have no budget of their own, together. */
export const headroomMs = ({ totalMs, stagesMs }: Omit<Budget, "name">): number =>
  totalMs - sum(Object.values(stagesMs));

/** The most that a stage may take: its own budget, or all of the headroom. */
export const allowanceMs = (budget: Budget, stage: Stage): number => budget.stagesMs[stage] ?? headroomMs(budget);

export const budgetSettingSchema = z
  .union(
    [
      z.enum(PRESET_NAMES),
      z
        .strictObject({ ...limitsShape, stagesMs: limitsShape.stagesMs.default({}) })
        .refine((limits) => headroomMs(limits) >= 0, "the stages add up to more than totalMs"),
    ],
    { error: `use one of ${PRESET_NAMES.join(", ")}, or { totalMs, stagesMs } with stages from ${STAGES.join(", ")}` },
  )
  .describe("A preset, or a total and any stages' parts of it.");

export type BudgetSetting = z.infer<typeof budgetSettingSchema>;

/** What a view can ask for instead of a service's budget: a preset, or a total in milliseconds. */
export type BudgetChoice = PresetName | number;

/** The same shares of another total. */
export function scaledTo(budget: Budget, totalMs: number): Budget {
  if (totalMs === budget.totalMs) return budget;
  const scaled = Object.entries(budget.stagesMs).map(
    ([stage, ms]) => [stage, Math.floor((ms * totalMs) / budget.totalMs)] as const,
  );
  return { name: "custom", totalMs, stagesMs: Object.fromEntries(scaled) };
}

export function budgetFrom(setting: BudgetSetting | number = "default"): Budget {
  if (typeof setting === "number") return scaledTo(PRESETS[nearestPreset(setting)], setting);
  return typeof setting === "string" ? PRESETS[setting] : { name: "custom", ...setting };
}

/** The preset closest, by ratio, to a latency. */
export function nearestPreset(latencyMs: number): PresetName {
  const distance = (name: PresetName): number => Math.abs(Math.log(Math.max(latencyMs, 1) / PRESETS[name].totalMs));
  return PRESET_NAMES.reduce((nearest, name) => (distance(name) < distance(nearest) ? name : nearest));
}

/** A round total that about 95% of turns keep to, for a service that has no budget yet. */
export function proposedTotalMs(p95Ms: number): number {
  const stepMs = p95Ms <= 500 ? 50 : p95Ms <= 2000 ? 100 : 500;
  return Math.max(Math.ceil(p95Ms / stepMs), 1) * stepMs;
}

/** The total, divided among the stages that are reported as their own P95s are. */
export function proposedStagesMs(totalMs: number, spreads: Record<Stage, { p95: number | null }>): Budget["stagesMs"] {
  const own = STAGES.flatMap((stage) => (spreads[stage].p95 ? [[stage, spreads[stage].p95] as const] : []));
  const allMs = sum(own.map(([, ms]) => ms));
  return Object.fromEntries(own.map(([stage, ms]) => [stage, Math.floor((totalMs * ms) / allMs)]));
}

/** A figure, such as a budget's total, that some services have their own of. */
export interface PerService {
  own: ReadonlyMap<string, number>;
  otherwise: number;
}

export const figureOf = ({ own, otherwise }: PerService, service: string): number => own.get(service) ?? otherwise;

/** Waits that mean something to a listener, whatever the budget. */
export const TIER_LIMITS_MS = [100, 250, 500, 800] as const;

const BUDGET_ORIGINS = ["edited", "file", "default"] as const;

export const serviceBudgetSchema = z.object({
  service: z.string().describe("Empty for turns that name no service."),
  budget: budgetSchema,
  origin: z.enum(BUDGET_ORIGINS).describe("An edited budget wins over the configuration file's."),
  fileBudget: budgetSchema.nullable().describe("What the configuration file sets for the service."),
});
export type ServiceBudget = z.infer<typeof serviceBudgetSchema>;
