// Prices a turn's stored usage as it is read. Each "line" is one item of the usage_* arrays.
import { needs, ratesOf, type ModelPrice, type Prices } from "../../../lib/cost/prices";
import { MEASURES, type Measure } from "../../../lib/cost/usage";
import type { Settings } from "../../../lib/settings";
import type { ProviderStage } from "../../../lib/turns/turn";
import { allOf, raw, sql, type Sql } from "../../clickhouse/sql";
import { dimensionOf } from "../../turns/filter";
import { usageColumn } from "../../turns/rows";

const everyLine = (value: Sql): Sql => sql`arrayMap(line -> ${value}, usage_requests)`;

/** An array with a value for each line. `value` can read the line's measures, and look things up in its price. */
function overLines(
  { models }: Prices,
  measures: readonly Measure[],
  value: (ofPrice: (figure: (entry: ModelPrice) => number) => Sql, amount: (measure: Measure) => Sql) => Sql,
): Sql {
  // With those for one provider last, the greater of two positions is the closer match.
  const entries = models.toSorted((a, b) => Number(a.provider !== undefined) - Number(b.provider !== undefined));
  const positionOf = (key: string, keyOf: (entry: ModelPrice) => string | undefined): Sql => {
    const listed = entries.flatMap((entry, at) =>
      keyOf(entry) === undefined ? [] : { key: keyOf(entry) ?? "", position: at + 1 },
    );
    if (listed.length === 0) return raw("0");
    return sql`transform(${raw(key)}, [${listed.map(({ key }) => key)}], [${listed.map(({ position }) => position)}], 0)`;
  };
  const ofAnyProvider = positionOf("line_model", ({ provider, model }) => (provider === undefined ? model : undefined));
  const ofProvider = positionOf(
    "concat(line_provider, char(10), line_model)",
    ({ provider, model }) => provider && `${provider}\n${model}`,
  );
  const positions = sql`arrayMap((line_provider, line_model) -> toUInt32(greatest(${ofProvider}, ${ofAnyProvider})),
    usage_providers, usage_models)`;
  const amount = (measure: Measure): Sql => raw(`line_${measure}`);
  // A line with no price is at position 0, where an array gives 0.
  const ofPrice = (figure: (entry: ModelPrice) => number): Sql =>
    sql`CAST([${entries.map((entry) => raw(figure(entry).toExponential()))}], 'Array(Float64)')[line_price]`;
  return sql`arrayMap((${[raw("line_price"), ...measures.map(amount)]}) -> ${value(ofPrice, amount)},
    ${[positions, ...measures.map(usageColumn)]})`;
}

/** What is known of each line's cost, for some measures or all: what is unpriced or not reported adds nothing. */
export function lineCosts(prices: Prices, measures: readonly Measure[] = MEASURES): Sql {
  const charged = measures.filter((measure) => prices.models.some((entry) => ratesOf(entry)[measure] !== 0));
  if (charged.length === 0) return everyLine(raw("toFloat64(0)"));
  return overLines(prices, charged, (ofPrice, amount) =>
    charged
      .map((measure) => sql`${ofPrice((entry) => ratesOf(entry)[measure])} * ifNull(${amount(measure)}, 0)`)
      .reduce((total, term) => sql`${total} + ${term}`),
  );
}

/** For each line, whether its model has a price, and all that the price needs was reported. */
export function linesPriced(prices: Prices): Sql {
  if (prices.models.length === 0) return everyLine(raw("toUInt8(0)"));
  const needed = MEASURES.filter((measure) => prices.models.some((entry) => needs(entry, measure)));
  return overLines(prices, needed, (ofPrice, amount) =>
    allOf([
      raw("line_price > 0"),
      ...needed.map(
        (measure) => sql`${ofPrice((entry) => Number(needs(entry, measure)))} = 0 OR isNotNull(${amount(measure)})`,
      ),
    ]),
  );
}

/** A turn with no usage at all is not a free one. */
export const allPriced = (lines: Sql): Sql => sql`(notEmpty(usage_requests) AND NOT has(${lines}, 0))`;

/** The sum of one stage's items in an array of lines. */
export const stageSum = (lines: Sql, stage: ProviderStage): Sql =>
  sql`arraySum((line, stage) -> if(stage = ${stage}, line, 0), ${lines}, usage_stages)`;

/** How many turns each stored one stands for. */
export function sampleWeight({ services }: Settings): Sql {
  const cases = Object.entries(services).flatMap(([name, { sampleRate = 1 }]) =>
    sampleRate === 1 ? [] : sql`${dimensionOf("service")} = ${name}, ${1 / sampleRate}`,
  );
  return sql`toFloat64(${cases.length > 0 ? sql`multiIf(${cases}, 1)` : 1})`;
}
