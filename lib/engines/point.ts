export type Labels = Record<string, string>;

/** One series' value, scraped or pushed. */
export interface Point {
  /** As the catalogue spells it. */
  name: string;
  /** A label with an empty value is left out, as in Prometheus. */
  labels: Labels;
  /** Null for NaN and the infinities. */
  value: number | null;
  /** The value is the increase since the point before, and not a running total. */
  isDelta?: boolean;
  /** When a pushed total began to count, where the sender says. */
  startMs?: number;
}

/** The points of one replica at one moment. */
export interface Reading {
  atMs: number;
  points: readonly Point[];
}

export const labelsKey = (labels: Labels, without: readonly string[] = []): string =>
  JSON.stringify(
    Object.entries(labels)
      .filter(([name]) => !without.includes(name))
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );

export const seriesKey = ({ name, labels }: Pick<Point, "name" | "labels">): string => name + labelsKey(labels);

/** The last point of each series. */
export const bySeries = <Item extends Point>(points: readonly Item[]): Map<string, Item> =>
  new Map(points.map((point) => [seriesKey(point), point]));

export const modelOf = ({ labels }: Point): string => labels.model_name ?? labels.model ?? "";
