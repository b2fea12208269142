// Times are shown in the browser's own zone.
const format = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });

const MINUTES = { hour: "2-digit", minute: "2-digit" } as const;
const DAY = { month: "short", day: "numeric" } as const;
const moment = format({ ...DAY, ...MINUTES, second: "2-digit" });
const withZone = format({ year: "numeric", ...DAY, ...MINUTES, second: "2-digit", timeZoneName: "short" });

export const formatMoment = (at: string): string => moment.format(new Date(at));
export const formatMomentWithZone = (at: string): string => withZone.format(new Date(at));

/** As short as the bucket width allows. */
export function tickFormatter(bucketMs: number): (at: string) => string {
  const options =
    bucketMs < 60_000
      ? { ...MINUTES, second: "2-digit" as const }
      : bucketMs < 3_600_000
        ? MINUTES
        : bucketMs < 86_400_000
          ? { ...DAY, ...MINUTES }
          : DAY;
  const ticks = format(options);
  return (at) => ticks.format(new Date(at));
}

const relative = new Intl.RelativeTimeFormat("en");
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;

export function formatAge(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, length]) => Math.abs(ms) >= length) ?? [];
  return unit ? relative.format(-Math.trunc(ms / unitMs), unit) : "just now";
}
