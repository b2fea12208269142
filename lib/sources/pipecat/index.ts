import { labelAt } from "../../span";
import type { Source } from "../source";
import { isPipecatSpan } from "./call";
import { pipecatFacts } from "./facts";
import { readPipecat } from "./read";

export const pipecat: Source = {
  name: "pipecat",
  instrumentation: "framework",
  recognises: isPipecatSpan,
  keptStrings: [
    "voice_id",
    "language",
    "response.status",
    "service.operation",
    "function_calls.first_name",
    "gen_ai.output.type",
  ],
  factsFromContent: pipecatFacts,
  callSpanName: "conversation",
  conversationIdKeys: ["conversation.id"],
  callOf: (span) => labelAt(span.attributes, "conversation.id"),
  read: readPipecat,
};
