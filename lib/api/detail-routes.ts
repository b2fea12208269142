import { z } from "zod";
import { budgetSchema } from "../budget/budget";
import { recordingSchema, waveformsSchema } from "../detail/recording";
import { transcriptSchema } from "../detail/transcript";
import { turnSpanSchema } from "../detail/turn-spans";
import { turnSchema } from "../turns/turn";
import { waterfallSchema } from "../turns/waterfall";
import { budgetParameter, download, type Route } from "./route";

export const NO_SUCH = {
  turn: "There is no turn with this id.",
  conversation: "There is no conversation with this id.",
};

// Not part of the path, where an id such as ".." or one of any length could not go.
const conversationId = z.string("give the conversation's id").describe("A turn's conversationId.");

const turnInCall = z.object({
  turn: turnSchema,
  waterfall: waterfallSchema,
  budget: budgetSchema,
  transcript: transcriptSchema,
  recording: recordingSchema.nullable().describe("Null if the service has no recordingUrl."),
});
export type TurnInCall = z.infer<typeof turnInCall>;

export const DETAIL_ROUTES = {
  turn: {
    method: "GET",
    path: "/api/v1/turns/:id",
    summary: "One turn with its waterfall and all its spans.",
    input: z.object({ id: z.string(), budget: budgetParameter }),
    reply: turnInCall.extend({
      spans: z.array(turnSpanSchema).describe("Each parent comes before its children."),
      previousId: z.string().nullable(),
      nextId: z.string().nullable(),
    }),
  },
  conversation: {
    method: "GET",
    path: "/api/v1/conversation",
    summary: "One conversation: its turns in order, each with its waterfall.",
    input: z.object({ conversationId, budget: budgetParameter }),
    reply: z.object({
      conversationId: z.string(),
      startedAt: z.string().describe("The start of the call's span, or until that arrives, of its earliest one."),
      endedAt: z.string().nullable().describe("Null until the call's span has arrived."),
      traces: z.number().describe("How many traces hold turns with this id."),
      tracesLeftOut: z.number().describe("Only the latest traces are read. The export has them all."),
      turns: z.array(turnInCall),
      waveforms: waveformsSchema.nullable().describe("Null unless a recording of the call has been imported."),
    }),
  },
  conversationExport: {
    method: "GET",
    path: "/api/v1/conversation/export",
    summary: "A conversation's stored spans as OTLP JSON. An attribute whose value was removed is an empty list.",
    input: z.object({ conversationId }),
    reply: download,
    mediaType: "application/json",
  },
} as const satisfies Record<string, Route>;
