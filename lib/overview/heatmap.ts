import { z } from "zod";

/** Ten round steps to a decade, so that bands are equally tall on a log scale and their limits can be read out. */
const DECADE = [10, 12.5, 16, 20, 25, 32, 40, 50, 63, 80];

/** Each band's lower limit. The last has no upper one. */
export const BAND_STARTS_MS = [
  0,
  ...[1, 10, 100, 1000].flatMap((scale) => DECADE.map((step) => Math.round(step * scale))),
  100_000,
];

export const bandOf = (latencyMs: number): number => BAND_STARTS_MS.findLastIndex((start) => start <= latencyMs);

export const heatmapSchema = z.object({
  bucketMs: z.number(),
  bandStartsMs: z.array(z.number()).describe("A band runs up to, but not including, the next one's start."),
  points: z.array(
    z.object({
      at: z.string().describe("The bucket's start."),
      turns: z.array(z.number()).describe("How many turns fell in each band."),
      unanswered: z.number().describe("These have no latency, and so are in no band."),
    }),
  ),
});
export type Heatmap = z.infer<typeof heatmapSchema>;
