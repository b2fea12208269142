export interface Interval {
  from: number;
  to: number;
}

export type Group<Part extends Interval = Interval> = Interval & { parts: Part[] };

/** Joins intervals, in order, that are less than `gap` apart. */
export function groupNear<Part extends Interval>(intervals: readonly Part[], gap: number): Group<Part>[] {
  const groups: Group<Part>[] = [];
  for (const part of intervals) {
    const last = groups.at(-1);
    if (last && part.from - last.to < gap) {
      last.parts.push(part);
      last.to = Math.max(last.to, part.to);
    } else groups.push({ from: part.from, to: part.to, parts: [part] });
  }
  return groups;
}

/** What lies between intervals that are in order. */
export const gapsBetween = (intervals: readonly Interval[]): Interval[] =>
  intervals.slice(1).map((next, place) => ({ from: intervals[place]?.to ?? next.from, to: next.from }));

export const lengthOf = ({ from, to }: Interval): number => to - from;
