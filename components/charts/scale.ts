/** The round step that cuts a length into at most so many parts. */
export function roundStep(length: number, count: number): number {
  const rough = length / count;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  return magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= rough * (1 - 1e-9)) ?? 10);
}

export function multiplesBetween(from: number, to: number, step: number): number[] {
  const first = Math.ceil(from / step - 1e-9);
  const length = Math.floor(to / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, position) => Number(((first + position) * step).toPrecision(12)) + 0);
}

/** An axis from a round value to a round value, which takes in 0 and all of these. */
export function axisFor(
  values: number[],
  count: number,
  leastStep = 0,
): { low: number; high: number; ticks: number[] } {
  const [least, most] = [Math.min(...values, 0), Math.max(...values, 0)];
  const step = Math.max(roundStep(most - least || 1, count), leastStep);
  const [low, high] = [Math.floor(least / step + 1e-9) * step, Math.max(Math.ceil(most / step - 1e-9), 1) * step];
  return { low, high, ticks: multiplesBetween(low, high, step) };
}
