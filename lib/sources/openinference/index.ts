// Pipecat as traced by Phoenix's openinference-instrumentation-pipecat. Each of Pipecat's turns is a trace of its own:
//   pipecat.conversation.turn > pipecat.stt, pipecat.llm, pipecat.tts, pipecat.tool.NAME
import type { Source } from "../source";
import { readOpenInference } from "./read";

const SPAN_NAME = /^pipecat\.(conversation\.turn$|stt$|llm$|tts$|tool\.)/;
const OWN_NUMBER = /^(llm\.token_count|metrics)\.|^(conversation|service|stt|tts)\.\w*(turn_number|latency|seconds)$/;

export const openinference: Source = {
  name: "openinference",
  recognises: ({ scope, name }) =>
    // Some exports lose the scope.
    scope === "openinference.instrumentation.pipecat" || (scope === "" && SPAN_NAME.test(name)),
  keptStrings: ["metrics.model", "llm.model_name", "llm.provider", "tool.name"],
  keepsNumber: (key) => OWN_NUMBER.test(key),
  // No span covers the call.
  callSpanName: "pipecat.conversation",
  turnSpanName: "pipecat.conversation.turn",
  conversationIdKeys: ["session.id"],
  callOf: () => null,
  read: readOpenInference,
};
