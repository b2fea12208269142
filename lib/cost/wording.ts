// How money and usage are written.
import { HOUR_MS, MINUTE_MS } from "../base/duration";
import { countOf, formatCount, formatShare, STAGE_LABELS } from "../base/wording";
import { PROVIDER_STAGES } from "../turns/turn";
import type { Cost, CostFigures, ModelCost, Unit } from "./cost";
import { needs, PRICE_UNITS, type ModelPrice, type PriceUnit } from "./prices";
import { MEASURES, type Measure } from "./usage";

/** Below one unit of the currency it keeps three digits, so that no real amount reads as 0. */
export function formatMoney(amount: number, currency: string, isExact = false): string {
  const digits: Intl.NumberFormatOptions =
    isExact && amount !== 0
      ? { maximumSignificantDigits: 6 }
      : amount > 0 && amount < 1
        ? { minimumSignificantDigits: 3, maximumSignificantDigits: 3 }
        : amount === 0 || amount >= 1000
          ? { maximumFractionDigits: 0 }
          : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return new Intl.NumberFormat("en-US", { style: "currency", currency, ...digits }).format(amount);
}

export const atLeast = (text: string, isLowerBound: boolean): string => (isLowerBound ? `≥\u00a0${text}` : text);

const threeDigits = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

export const formatQuantity = (amount: number): string =>
  amount >= 100_000 || (amount > 0 && amount < 1) ? threeDigits.format(amount) : formatCount(amount);

export function formatDuration(ms: number): string {
  const [perUnit, unit] = ms >= 2 * HOUR_MS ? [HOUR_MS, "h"] : ms >= 2 * MINUTE_MS ? [MINUTE_MS, "min"] : [1000, "s"];
  return `${threeDigits.format(ms / perUnit)} ${unit}`;
}

export const UNIT_LABELS: Record<Unit, string> = {
  perTurn: "Per turn",
  perCallMinute: "Per call minute",
  perCleanTurn: "Per clean turn",
  total: "Total",
};

const MEASURE_LABELS: Record<Measure, string> = {
  inputTokens: "input tokens",
  cachedTokens: "cached tokens",
  audioInputTokens: "audio input tokens",
  outputTokens: "output tokens",
  audioOutputTokens: "audio output tokens",
  characters: "characters",
  audioMs: "audio length",
  runningMs: "running time",
};

const PRICE_LABELS: Record<PriceUnit, string> = {
  perMillionInputTokens: "1M in",
  perMillionCachedTokens: "1M cached",
  perMillionAudioInputTokens: "1M audio in",
  perMillionOutputTokens: "1M out",
  perMillionAudioOutputTokens: "1M audio out",
  perMillionCharacters: "1M characters",
  perAudioSecond: "audio second",
  perGpuHour: "GPU hour",
};

export const describePrice = (price: ModelPrice, currency: string): string[] =>
  PRICE_UNITS.flatMap((unit) => {
    const amount = price[unit];
    return amount === undefined
      ? []
      : `${formatMoney(amount, currency, amount < 1 || amount % 1 === 0)} / ${PRICE_LABELS[unit]}`;
  });

export const modelName = ({ model, stage }: ModelCost): string => model ?? `Unnamed ${STAGE_LABELS[stage]} model`;

/** Why some of a model's requests have no cost, or null if all have one. */
export function whyNotPriced(row: ModelCost): string | null {
  const { price, usage, requests, pricedRequests } = row;
  const missed = countOf(requests - pricedRequests, "request");
  if (row.model === null) return `${modelName(row)}: ${missed} did not report a model, so no price applies.`;
  if (!price) return `${row.model} is not in the price list: ${missed}.`;
  const missing = MEASURES.filter((measure) => needs(price, measure) && usage[measure].requests < requests);
  if (missing.length === 0) return null;
  const names = missing.map((measure) => MEASURE_LABELS[measure]).join(" or ");
  return `${row.model} has a price, but ${missed} of ${formatCount(requests)} did not report ${names}.`;
}

export const shareOf = (part: Cost | null, whole: Cost): number | null =>
  part && part.total !== null && whole.total ? Math.min(part.total / whole.total, 1) : null;

/** What a call minute costs, and where most of it goes. */
export function costVerdict({ cost, stages }: CostFigures, currency: string): string {
  if (cost.perTurn === null) return "None of these turns' usage could be priced.";
  const money = (amount: number): string => `${cost.isLowerBound ? "at least " : ""}${formatMoney(amount, currency)}`;
  const standing =
    cost.perCallMinute === null
      ? `A turn costs ${money(cost.perTurn)}.`
      : `A call minute costs ${money(cost.perCallMinute)}, and a turn ${money(cost.perTurn)}.`;
  const shares = PROVIDER_STAGES.map((stage) => ({ stage, share: shareOf(stages[stage], cost) ?? 0 }));
  const [dearest] = shares.sort((a, b) => b.share - a.share);
  if (!dearest?.share) return standing;
  const whole = cost.isLowerBound ? "what could be priced" : "it";
  return `${standing} ${STAGE_LABELS[dearest.stage]} is ${formatShare(dearest.share)} of ${whole}.`;
}

/** The units that suit what a model reported. */
function unitsFor({ stage, usage }: ModelCost): PriceUnit[] {
  const has = (measure: Measure): boolean => usage[measure].total !== null;
  if (stage === "tts" && (has("characters") || !has("audioMs"))) return ["perMillionCharacters"];
  if (has("inputTokens") && has("outputTokens")) {
    return [
      "perMillionInputTokens",
      ...(usage.cachedTokens.total ? (["perMillionCachedTokens"] as const) : []),
      ...(usage.audioInputTokens.total ? (["perMillionAudioInputTokens"] as const) : []),
      "perMillionOutputTokens",
      ...(usage.audioOutputTokens.total ? (["perMillionAudioOutputTokens"] as const) : []),
    ];
  }
  return has("audioMs") || stage !== "llm" ? ["perAudioSecond"] : ["perMillionInputTokens", "perMillionOutputTokens"];
}

/** YAML for the unpriced models. It does not load until each PRICE is filled in, so none is made free by mistake. */
export function linesToAdd(models: readonly ModelCost[], hasPrices: boolean): string | null {
  const entries = new Map<string, PriceUnit[]>();
  for (const row of models) {
    if (row.price || row.model === null) continue;
    const provider = row.provider === null ? "" : `\n      provider: ${JSON.stringify(row.provider)}`;
    const names = `    - model: ${JSON.stringify(row.model)}${provider}`;
    if (!entries.has(names)) entries.set(names, unitsFor(row));
  }
  if (entries.size === 0) return null;
  const lines = [...entries].flatMap(([names, units]) => [names, ...units.map((unit) => `      ${unit}: PRICE`)]);
  return [...(hasPrices ? [] : ["prices:", "  currency: USD", "  models:"]), ...lines].join("\n");
}
