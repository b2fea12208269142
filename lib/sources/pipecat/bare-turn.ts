import { ATTRIBUTE } from "../../../kit/convention";
import { endMs, hadAttribute, labelAt, type Span } from "../../spans/span";
import { blankTurn, type TimelineTurn } from "../../turns/timeline";
import { spanWarnings } from "../requests";
import { isFirstTurn, reportedLatencyMs, type PipecatCall } from "./call";
import { UNMEASURED, WARNING } from "./warnings";

/** A turn span whose stages cannot be used or were never traced. Null if nothing shows that an exchange took place. */
export function readBareTurn(span: Span, call: PipecatCall, isMixed: boolean): TimelineTurn | null {
  const isRealtime = call.realtimeTurnIds.has(span.spanId);
  const botSpoke = call.botSpokeIn(span);
  if (!botSpoke && !isRealtime && !isMixed) return null;

  const children = call.tree.children(span.spanId);
  const latencyMs = reportedLatencyMs(span);
  // Every turn but the first is opened by the user's speech.
  const userSpoke = !isFirstTurn(span) || latencyMs !== null || children.some(isEvidenceOfSpeech);
  const response = children.find((child) => child.name === "llm_response");
  const llmModel = response && labelAt(response.attributes, ATTRIBUTE.model);
  const llmProvider = response && labelAt(response.attributes, ATTRIBUTE.provider);

  const warnings = spanWarnings([span]);
  if (isRealtime) warnings.push(WARNING.realtime);
  else warnings.push(isMixed ? WARNING.mixed : WARNING.noStages);

  return {
    ...blankTurn(span, userSpoke ? "user" : "agent"),
    closedAt: endMs(span),
    answered: botSpoke ? true : null,
    unmeasured: isRealtime ? UNMEASURED.realtime : UNMEASURED.missedByVad,
    reportedGapMs: latencyMs === null ? null : Math.round(latencyMs),
    dimensions: isRealtime
      ? { architecture: "speech_to_speech", ...(llmModel && { llmModel }), ...(llmProvider && { llmProvider }) }
      : {},
    warnings,
  };
}

const isEvidenceOfSpeech = (span: Span): boolean =>
  span.name === "stt" || (span.name === "llm_response" && hadAttribute(span, "input_modality"));
