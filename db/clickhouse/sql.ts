// Values become literals here and nowhere else. Query parameters are not used, because embedded ClickHouse runs
// queries that have them one at a time across the whole process.

/** SQL text that is safe to run. A plain string is always a value, never SQL. */
export class Sql {
  constructor(readonly text: string) {}
}

type Value = Sql | string | number | readonly Value[];

/** A list becomes its items with commas between. */
export function sql(parts: TemplateStringsArray, ...values: Value[]): Sql {
  return new Sql(parts.reduce((text, part, position) => text + literal(values[position - 1] ?? []) + part));
}

/** For text written in this folder: a column name from a closed list, or a migration. */
export const raw = (text: string): Sql => new Sql(text);

/** The column for a field. */
export const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

export const allOf = (conditions: readonly Sql[]): Sql =>
  raw(conditions.map(({ text }) => `(${text})`).join(" AND ") || "true");

export const anyOf = (conditions: readonly Sql[]): Sql =>
  raw(conditions.map(({ text }) => `(${text})`).join(" OR ") || "false");

/** The bytes of a trace or span id. */
export function idBytes(hex: string): Sql {
  if (!/^(?:[0-9a-f]{2})+$/.test(hex)) throw new TypeError("An id must be lower-case hex");
  return raw(`toFixedString(unhex('${hex}'), ${hex.length / 2})`);
}

const LAST_DATE_MS = Date.UTC(2149, 5, 6);

/** A time to compare `received` with. Outside the range of a Date, some servers wrap it and skip every partition. */
export const moment = (ms: number): Sql =>
  sql`fromUnixTimestamp64Milli(toInt64(${Math.min(Math.max(ms, 0), LAST_DATE_MS)}), 'UTC')`;

function literal(value: Value): string {
  if (value instanceof Sql) return value.text;
  // Hex needs no escaping, whatever the text holds.
  if (typeof value === "string") return `unhex('${Buffer.from(value).toString("hex")}')`;
  if (typeof value !== "number") return value.map(literal).join(", ");
  if (!Number.isFinite(value)) throw new TypeError(`${value} cannot be written in SQL`);
  // After a minus sign, a bare negative number would start a comment.
  return value < 0 ? `(${value})` : String(value);
}
