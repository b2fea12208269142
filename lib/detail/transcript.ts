import { z } from "zod";
import { ATTRIBUTE, SPAN } from "../../kit/convention";
import { hadAttribute, type Span } from "../spans/span";
import type { OwnedSpan } from "./span-owners";

export const transcriptSchema = z.object({
  user: z.string().nullable(),
  agent: z.string().nullable().describe("What it set out to say. A user who interrupted heard less."),
  wasRemoved: z.boolean().describe("Text was sent, but content.store was off."),
});
export type Transcript = z.infer<typeof transcriptSchema>;

type Place = [spanName: string, ...keys: string[]];

const USER_TEXT: Place[] = [
  ["stt", "transcript"],
  ["user_turn", "lk.pii.user_transcript", "lk.user_transcript"],
];
/** The same words are in several places, so only the first that has any is used. */
const AGENT_TEXT: Place[] = [
  [SPAN.tts, ATTRIBUTE.text],
  ["tts", "text"],
  ["llm", "output"],
  ["llm_response", "output"],
  ["agent_turn", "lk.pii.response.text", "lk.response.text"],
  ["tts_request", "lk.pii.input_text", "lk.input_text"],
];

function textAt(spans: readonly Span[], [name, ...keys]: Place): string {
  return spans
    .filter((span) => span.name === name && span.attributes.is_final !== false)
    .map((span) => keys.map((key) => span.attributes[key]).find((value) => typeof value === "string") ?? "")
    .map((text) => text.trim())
    .filter(Boolean)
    .join(" ");
}

export function transcriptOf(owned: readonly OwnedSpan[]): Transcript {
  const spans = owned.filter(({ isNearby }) => !isNearby).map(({ span }) => span);
  const firstIn = (places: Place[]): string | null => places.map((place) => textAt(spans, place)).find(Boolean) ?? null;
  const lost = (span: Span, key: string): boolean =>
    hadAttribute(span, key) && typeof span.attributes[key] !== "string";
  return {
    user: firstIn(USER_TEXT),
    agent: firstIn(AGENT_TEXT),
    wasRemoved: [...USER_TEXT, ...AGENT_TEXT].some(([name, ...keys]) =>
      spans.some((span) => span.name === name && keys.some((key) => lost(span, key))),
    ),
  };
}
