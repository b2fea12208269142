import { SCORE_PREFIX } from "../../../kit/convention";
import { labelAt } from "../../spans/span";
import type { Source } from "../source";
import { isPipecatSpan } from "./call";
import { pipecatFacts } from "./facts";
import { readPipecat } from "./read";

const OWN_NUMBER = /^((turn|metrics|tokens)\.\w+|tool_count|function_calls\.count|response\.output_items)$/;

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
  keepsNumber: (key) => OWN_NUMBER.test(key) || key.startsWith(SCORE_PREFIX),
  factsFromContent: pipecatFacts,
  callSpanName: "conversation",
  turnSpanName: "turn",
  conversationIdKeys: ["conversation.id"],
  callOf: (span) => labelAt(span.attributes, "conversation.id"),
  read: readPipecat,
};
