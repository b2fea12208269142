import { labelAt, type Attributes, type Span } from "../../span";
import type { Source } from "../source";
import { TOOL_RESULTS } from "./call";
import { readPipecat } from "./read";

const SPAN_NAMES = new Set(["stt", "llm", "tts"]);
/** A tool's result in each provider's message format. Quotes inside what was said are escaped, so they cannot match. */
const TOOL_RESULT =
  /"role": ?"tool"|"type": ?"(?:tool_result|function_result|function_call_output)"|"(?:function_response|toolResult)": ?\{/g;

export const pipecat: Source = {
  name: "pipecat",
  recognises: (span) =>
    span.scope === "pipecat" ||
    span.scope === "pipecat.turn" ||
    // Some exports lose the scope.
    (span.scope === "" &&
      (SPAN_NAMES.has(span.name) || "turn.number" in span.attributes || "conversation.type" in span.attributes)),
  keptStrings: ["voice_id", "language", "response.status", "service.operation", "function_calls.first_name"],
  factsFromContent: countToolResults,
  callSpanName: "conversation",
  conversationIdKeys: ["conversation.id"],
  callOf: (span) => labelAt(span.attributes, "conversation.id"),
  read: readPipecat,
};

/** A cascade has no tool span: the only trace of a tool is its result in the next prompt. */
function countToolResults({ name, attributes: { input } }: Span): Attributes {
  return name === "llm" && typeof input === "string" ? { [TOOL_RESULTS]: input.match(TOOL_RESULT)?.length ?? 0 } : {};
}
