// Types do not bind JavaScript callers or clients, and one NaN in a span would cost the whole batch it is sent in.

const LONGEST_LABEL = 256;
/** OTLP's nanoseconds overflow a signed 64-bit integer a little later. */
const LATEST_MS = 9e12;
const NO_FIELDS = Object.freeze({});

export type Fields = Readonly<Record<string, unknown>>;

export const fieldsOf = (value: unknown): Fields =>
  typeof value === "object" && value !== null ? (value as Fields) : NO_FIELDS;

/** A count or a duration. */
export const amount = (value: unknown, most = Number.MAX_SAFE_INTEGER): number | undefined =>
  typeof value === "number" && value >= 0 && value <= most ? value : undefined;

export const moment = (value: unknown): number | undefined =>
  amount(value instanceof Date ? value.getTime() : value, LATEST_MS);

export const flag = (value: unknown): boolean | undefined => (typeof value === "boolean" ? value : undefined);

export function label(value: unknown): string | undefined {
  if (typeof value === "string") return value.slice(0, LONGEST_LABEL);
  return Number.isFinite(value) ? String(value) : undefined;
}
