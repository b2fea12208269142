// How each stage's providers and models fared. docs/methods/changes.md gives the rules.
import { z } from "zod";
import { groupBy } from "../base/collections";
import { spreadOf, type Spread } from "../base/percentile";
import { changeSchema, sampledShareSchema } from "../changes/change";
import { scaledTurns } from "../changes/describe";
import { isTrouble, type History } from "../changes/find";
import { reporting } from "../changes/signal";
import { abandonedStageAt, commonest, dimensionReader, hasFlag, isAmong, timeAt } from "../changes/turn-table";
import type { Column, Rows, TurnTable } from "../changes/turn-table";
import { spreadSchema } from "../overview/summary";
import { PLATFORM_TYPES } from "../platforms";
import { PROVIDER_STAGES, type ProviderStage } from "../turns/turn";
import { providerBehind } from "./degraded";

const figuresSchema = z.object({
  turns: z.number().describe("Those that asked it for something."),
  ownMs: spreadSchema.describe(
    "Provider latency: the time to its first output, queue included. For Retell, it is of all requests and not one for each turn.",
  ),
  firstSentenceMs: spreadSchema.describe("For an LLM: from its first token until there is enough to speak."),
  errors: z.number().describe("Turns in which a request to it failed before any output."),
  retries: z.number().describe("Those of them that it then answered."),
  fallbacks: z.number().describe("Turns that fell back from it to another provider."),
});
export type ProviderFigures = z.infer<typeof figuresSchema>;

const providerSchema = figuresSchema.extend({
  stage: z.enum(PROVIDER_STAGES),
  provider: z.string().nullable().describe("Null where the spans name none, as is `model`."),
  model: z.string().nullable(),
  reportsErrors: z
    .boolean()
    .describe("False where all its turns are from hosted platforms, which list no failed requests."),
  usual: figuresSchema.describe("In the range and the days before it, less the turns of any trouble."),
  changes: z.array(changeSchema).describe("The changes in the range that are its own."),
  points: z.array(figuresSchema.extend({ at: z.string() })),
});
export type Provider = z.infer<typeof providerSchema>;

export const providersSchema = z.object({
  bucketMs: z.number(),
  providers: z.array(providerSchema).describe("By stage, the busiest first. At most 20 a stage."),
  sharedChanges: z.array(changeSchema).describe("Trouble in ASR, LLM or TTS that hit several providers alike."),
  providersLeftOut: z.number().describe("How many more there are."),
  unplacedErrors: z
    .number()
    .describe("Turns with a failure that is no provider's here: a tool's, or one after output began."),
  sampledShare: sampledShareSchema,
});

const MOST_PER_STAGE = 20;

/** Turns stand for unequal numbers where services are thinned differently, so each counts as often as it stands. */
function weightedSpread(table: TurnTable, column: Column, all: Rows): Spread {
  const rows = reporting(column, all).toSorted((a, b) => (column[a] ?? 0) - (column[b] ?? 0));
  const count = scaledTurns(table, rows);
  const at = (share: number): number | null => {
    let left = Math.ceil(share * count - 1e-9);
    return column[rows.find((row) => (left -= table.weights[row] ?? 1) <= 0) ?? -1] ?? null;
  };
  return count === 0 ? spreadOf([]) : { count, p50: at(0.5), p95: at(0.95), p99: at(0.99), max: at(1) };
}

interface Use {
  row: number;
  provider: string;
  model: string;
  /** The turn went on to another provider, whose time it shows. */
  fellBack: boolean;
}

function usesOf(table: TurnTable, stage: ProviderStage): Use[] {
  const ownMs = table.more[stage] ?? [];
  const [providerAt, modelAt] = [dimensionReader(table, `${stage}Provider`), dimensionReader(table, `${stage}Model`)];
  const fellBackFrom = dimensionReader(table, "fallbackFrom");
  const uses = table.rows
    .filter((row) => ownMs[row] !== null || providerAt(row) || modelAt(row) || abandonedStageAt(table, row) === stage)
    .map((row) => ({ row, provider: providerAt(row), model: modelAt(row), fellBack: false }));
  // A turn does not say which model it fell back from, so it counts for the one that the provider serves most.
  const models = new Map(
    [...groupBy(uses, ({ provider }) => provider)].map(([provider, own]) => [
      provider,
      commonest(
        own.map(({ row }) => row),
        modelAt,
      )?.value ?? "",
    ]),
  );
  const fallbacks = uses.flatMap(({ row, provider }): Use[] => {
    const [from, failedIn] = [fellBackFrom(row), abandonedStageAt(table, row)];
    const isHere = from !== "" && from !== provider && (failedIn === null ? models.has(from) : failedIn === stage);
    return isHere ? [{ row, provider: from, model: models.get(from) ?? "", fellBack: true }] : [];
  });
  return [...uses, ...fallbacks];
}

function figuresOf(table: TurnTable, stage: ProviderStage, uses: readonly Use[]): ProviderFigures {
  const ownMs = table.more[stage] ?? [];
  const fellBackFrom = dimensionReader(table, "fallbackFrom");
  const count = (some: readonly Use[]): number =>
    scaledTurns(
      table,
      some.map(({ row }) => row),
    );
  const answered = uses.filter(({ fellBack }) => !fellBack).map(({ row }) => row);
  const errors = uses.filter(({ row, provider, fellBack }) => {
    if (!hasFlag(table, row, "failed") || abandonedStageAt(table, row) !== stage) return false;
    // The one that stood in failed too only if it gave nothing.
    return fellBack || [provider, ""].includes(fellBackFrom(row)) || ownMs[row] === null;
  });
  return {
    turns: count(uses),
    ownMs: weightedSpread(table, ownMs, answered),
    firstSentenceMs: weightedSpread(table, table.stagesMs.chunking, stage === "llm" ? answered : []),
    errors: count(errors),
    retries: count(errors.filter(({ row, fellBack }) => !fellBack && ownMs[row] !== null)),
    fallbacks: count(uses.filter(({ fellBack }) => fellBack)),
  };
}

/** The table must have each stage's own time in `more`. */
export function providersOf(
  { table, rows, found, inRange }: History,
  { bucketMs, starts }: { bucketMs: number; starts: number[] },
): Omit<z.infer<typeof providersSchema>, "sampledShare"> {
  const isInRange = isAmong(table, [rows]);
  const blamed = inRange.map((one) => ({ change: one.change, served: providerBehind(table, one) }));
  const sourceAt = dimensionReader(table, "source");
  const lastRow = rows.at(-1) ?? -1;
  const byStage = PROVIDER_STAGES.map((stage) => {
    const isTroubled = isAmong(
      table,
      found.filter((one) => isTrouble(one) && one.change.stage === stage).map((one) => one.rows),
    );
    return [...groupBy(usesOf(table, stage), ({ provider, model }) => `${provider}\n${model}`).values()]
      .map((all) => ({ all, uses: all.filter(({ row }) => isInRange(row)) }))
      .filter(({ uses }) => uses.length > 0)
      .sort((a, b) => b.uses.length - a.uses.length)
      .map(({ all, uses }) => (): Provider => {
        const { provider = "", model = "" } = uses[0] ?? {};
        const inBucket = groupBy(uses, ({ row }) => Math.floor(timeAt(table, row) / bucketMs) * bucketMs);
        return {
          ...{ stage, provider: provider || null, model: model || null, ...figuresOf(table, stage, uses) },
          reportsErrors: uses.some(({ row }) => !PLATFORM_TYPES.includes(sourceAt(row))),
          usual: figuresOf(
            table,
            stage,
            all.filter(({ row }) => row <= lastRow && !isTroubled(row)),
          ),
          changes: blamed
            .filter(
              ({ served }) =>
                served?.stage === stage && served.provider === provider && (served.model ?? model) === model,
            )
            .map(({ change }) => change),
          points: starts.map((ms) => ({
            at: new Date(ms).toISOString(),
            ...figuresOf(table, stage, inBucket.get(ms) ?? []),
          })),
        };
      });
  });
  const isPlaced = (row: number): boolean => PROVIDER_STAGES.some((stage) => stage === abandonedStageAt(table, row));
  return {
    bucketMs,
    providers: byStage.flatMap((own) => own.slice(0, MOST_PER_STAGE).map((describe) => describe())),
    sharedChanges: blamed
      .filter(({ change, served }) => !served && change.causes.length === 0 && change.kind !== "faster")
      .map(({ change }) => change)
      .filter((change) => PROVIDER_STAGES.some((stage) => stage === change.stage)),
    providersLeftOut: byStage.flatMap((own) => own.slice(MOST_PER_STAGE)).length,
    unplacedErrors: scaledTurns(
      table,
      rows.filter((row) => hasFlag(table, row, "failed") && !isPlaced(row)),
    ),
  };
}
