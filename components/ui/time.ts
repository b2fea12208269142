// A `zone` of undefined is the browser's own.
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/base/duration";

const formats = new Map<string, Intl.DateTimeFormat>();

function format(
  options: Intl.DateTimeFormatOptions,
  timeZone: string | undefined,
  locale?: string,
): Intl.DateTimeFormat {
  const key = JSON.stringify([options, timeZone, locale]);
  const known = formats.get(key) ?? new Intl.DateTimeFormat(locale, { hourCycle: "h23", timeZone, ...options });
  formats.set(key, known);
  return known;
}

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(format({}, name));
  } catch {
    return false;
  }
}

const MINUTES = { hour: "2-digit", minute: "2-digit" } as const;
const SECONDS = { ...MINUTES, second: "2-digit" } as const;
const DAY = { month: "short", day: "numeric" } as const;

export const formatMoment = (at: string | number, zone: string | undefined): string =>
  format({ ...DAY, ...SECONDS }, zone).format(new Date(at));
export const formatMomentWithZone = (at: string | number, zone: string | undefined): string =>
  format({ year: "numeric", ...DAY, ...SECONDS, timeZoneName: "short" }, zone).format(new Date(at));

/** As short as the bucket width allows. */
export function tickFormatter(bucketMs: number, zone: string | undefined): (at: string | number) => string {
  const options =
    bucketMs < MINUTE_MS ? SECONDS : bucketMs < HOUR_MS ? MINUTES : bucketMs < DAY_MS ? { ...DAY, ...MINUTES } : DAY;
  return (at) => format(options, zone).format(new Date(at));
}

/** What the zone's clocks showed, as a datetime-local input has it. Swedish writes dates in that order. */
export const wallTimeOf = (ms: number, zone: string | undefined): string =>
  format({ year: "numeric", month: "2-digit", day: "2-digit", ...SECONDS }, zone, "sv-SE")
    .format(ms)
    .replace(" ", "T");

/** The moment at which the zone's clocks showed this. */
export function momentOf(wallTime: string, zone: string | undefined): number {
  const asUtc = Date.parse(`${wallTime}Z`);
  if (Number.isNaN(asUtc)) return NaN;
  const corrected = (guess: number): number => guess + asUtc - Date.parse(`${wallTimeOf(guess, zone)}Z`);
  // Twice, since the first guess can lie on the other side of a change of the clocks.
  return corrected(corrected(asUtc));
}

const relative = new Intl.RelativeTimeFormat("en");
const UNITS = [
  ["day", DAY_MS],
  ["hour", HOUR_MS],
  ["minute", MINUTE_MS],
  ["second", 1000],
] as const;

export function formatAge(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, length]) => Math.abs(ms) >= length) ?? [];
  return unit ? relative.format(-Math.trunc(ms / unitMs), unit) : "just now";
}
