// Early commits against the wait from the end of speech to the commit.
import { z } from "zod";
import { spreadSchema } from "../overview/summary";
import { bandSchema } from "./outcomes";

export const WAIT_EDGES_MS = [100, 200, 300, 400, 500, 600, 800, 1000, 1500];

const longerWaitSchema = z.object({
  waitMs: z.number().describe("Assumes that no end-of-turn decision came sooner than this."),
  saved: z.number().describe("Early end-of-turn decisions where the user had spoken again by then."),
  earlyShare: z.number().nullable().describe("Of the turns that remain: a saved one would have joined the next."),
  addedMs: z.number().nullable().describe("The mean further wait of the turns that remain."),
});

/** None is under `SHORTEST_PAUSE_MS`, since no source reports a shorter pause. */
export const SHORTER_WAITS_MS = [100, 150, 200, 250, 300, 400, 500, 600, 800, 1000, 1500, 2000];

const countsSchema = z.object({ turns: z.number(), calls: z.number() });

const shorterWaitSchema = z.object({
  waitMs: z.number().describe("Assumes that any silence this long ends the user's turn."),
  cutOff: countsSchema.describe("With a pause this long, or cut off already."),
  savedMs: z
    .object({ least: z.number(), most: z.number() })
    .nullable()
    .describe(
      "How much sooner the mean end-of-turn decision comes: `least` leaves out the time in which the recogniser was at work. Null if no decision is timed.",
    ),
});

const pausesSchema = z.object({
  reported: countsSchema.describe("The turns that report the user's pauses, and their calls. Shares are of these."),
  cutOff: countsSchema.describe("Those that were cut off as it is."),
  shorter: z
    .array(shorterWaitSchema)
    .describe("Only waits below the median one. Where a turn's decision is not timed, its gap stands in."),
});
export type Pauses = z.infer<typeof pausesSchema>;

export const endpointingSchema = z.object({
  waitMs: spreadSchema.describe(
    "From the end of speech to the end-of-turn decision, of turns known to be early or not.",
  ),
  early: z.number(),
  seen: z.array(bandSchema.extend({ turns: z.number(), early: z.number() })).describe("Only the waits that occurred."),
  longer: z.array(longerWaitSchema).describe("Only waits above the median one."),
  pauses: pausesSchema,
});
export type Endpointing = z.infer<typeof endpointingSchema>;

const MOST_WAITS_TRIED = 10;

/** Round waits up to the longest pause that still makes a commit early. */
export function waitsToTry(cutOffPauseMs: number): number[] {
  const stepMs = Math.max(Math.ceil(cutOffPauseMs / MOST_WAITS_TRIED / 100), 1) * 100;
  return Array.from({ length: Math.floor(cutOffPauseMs / stepMs) }, (_, position) => (position + 1) * stepMs);
}
