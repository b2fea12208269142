import { z } from "zod";
import { STAGES } from "../turns/turn";

const figure = z.number().nullable();

export const valueSchema = z.object({ name: z.string().describe("A dimension."), value: z.string() });

const figuresSchema = z.object({
  stageP50Ms: figure.describe("The stage's share of the wait. The LLM's includes its first sentence."),
  stageP95Ms: figure,
  waitP50Ms: figure,
  waitP95Ms: figure,
  queueMs: figure.describe("The mean of the turns that report it."),
  failingShare: figure.describe("The turns with a failed request or no audio. Only for the kind `failing`."),
});
export type ChangeFigures = z.infer<typeof figuresSchema>;

export const changeSchema = z.object({
  service: z.string(),
  from: z.string().describe("The time of its first turn."),
  to: z.string().nullable().describe("Just after its last turn. Null while it lasts."),
  kind: z.enum(["slower", "queueing", "failing", "faster"]),
  stage: z.enum(STAGES).nullable().describe("Never `chunking`: that time is the LLM's."),
  causes: z
    .array(valueSchema)
    .describe("One value, or two where only the pair was hit. Empty if no value and no provider can be named."),
  basis: z
    .enum(["same_time", "coincides", "provider"])
    .nullable()
    .describe(
      "Other turns at the same time were not affected; or it began and ended with the cause; or no value sets the turns apart, and the cause served them.",
    ),
  alike: z.array(valueSchema).describe("Other values that pick out much the same turns."),
  alsoIn: z.array(z.enum(STAGES)).describe("Other stages that the same cause moved at the same time."),
  onset: z.enum(["sudden", "gradual"]),
  moved: z.enum(["middle", "tail"]).describe("Whether most of its turns changed, or only some."),
  affectedShare: z.number().describe("About how many of its turns changed."),
  turns: z.number().describe("Those in its time that have its cause."),
  calls: z.number().describe("The calls among those that had a changed turn."),
  meanShiftMs: z.number().describe("How far the stage's mean moved in those turns."),
  loadRatio: figure.describe(
    "Set where traffic rose and fell with it: the turn rate, as a multiple of the rate before and after.",
  ),
  during: figuresSchema,
  usual: figuresSchema,
  exampleTurnId: z.string().nullable(),
});
export type Change = z.infer<typeof changeSchema>;

export const sampledShareSchema = z
  .number()
  .describe(
    "The share of the turns that were read, in whole calls. Below 1, counts are scaled up and figures are estimates.",
  );
