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

const MINUTES = { hour: "2-digit", minute: "2-digit" } as const;
const SECONDS = { ...MINUTES, second: "2-digit" } as const;
const DAY = { month: "short", day: "numeric" } as const;

const MOMENT = { ...DAY, ...SECONDS, timeZoneName: "short" } as const;

export const formatMoment = (at: string | number, zone: string | undefined): string =>
  format(MOMENT, zone).format(new Date(at));
export const formatMomentWithYear = (at: string | number, zone: string | undefined): string =>
  format({ year: "numeric", ...MOMENT }, zone).format(new Date(at));

/** Says the day and the zone once where both ends share them. */
export function formatStretch(from: string | number, to: string | number, zone: string | undefined): string {
  const [start, end] = [new Date(from), new Date(to)];
  const isSameDay = format(DAY, zone).format(start) === format(DAY, zone).format(end);
  const last = format(isSameDay ? { ...SECONDS, timeZoneName: "short" } : MOMENT, zone).format(end);
  const isSameZone = zoneLabel(start.getTime(), zone) === zoneLabel(end.getTime(), zone);
  return `${format(isSameZone ? { ...DAY, ...SECONDS } : MOMENT, zone).format(start)} to ${last}`;
}

/** Such as "UTC", "EST" or "GMT+5:30". */
export const zoneLabel = (atMs: number, zone: string | undefined): string =>
  format(MOMENT, zone)
    .formatToParts(atMs)
    .find(({ type }) => type === "timeZoneName")?.value ?? "";

export const timeOf = (ms: number | null | undefined): string | undefined =>
  typeof ms === "number" ? new Date(ms).toISOString() : undefined;

const TICK_STEPS_MS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * 1000, count * MINUTE_MS]),
  ...[1, 2, 3, 4, 6, 12, 24, 48, 168, 336, 720, 2160, 8760].map((count) => count * HOUR_MS),
].sort((a, b) => a - b);

/** At most so many round times on the zone's clocks. Midnight is labelled with its day. */
export function timeTicks(
  fromMs: number,
  toMs: number,
  most: number,
  zone: string | undefined,
): { atMs: number; label: string }[] {
  const stepMs = TICK_STEPS_MS.find((step) => (toMs - fromMs) / step <= most) ?? (toMs - fromMs) / most;
  const onClock = (ms: number): number => Date.parse(`${wallTimeOf(ms, zone)}Z`);
  const ticks = [];
  for (let wallMs = Math.ceil(onClock(fromMs) / stepMs) * stepMs; wallMs < onClock(toMs); wallMs += stepMs) {
    const atMs = momentOf(new Date(wallMs).toISOString().slice(0, 19), zone);
    const options = stepMs >= DAY_MS || wallMs % DAY_MS === 0 ? DAY : stepMs < MINUTE_MS ? SECONDS : MINUTES;
    ticks.push({ atMs, label: format(options, zone).format(atMs) });
  }
  return ticks;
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
