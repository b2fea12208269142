// What the reader needs out of a span's content, taken before that content is removed.
import { numberAt, type Attributes, type Span } from "../../spans/span";

const TOOL_RESULTS = "turnscope.tool_results";
const KEYPAD_TERMINATED = "turnscope.keypad_terminated";
const SENTENCE_LENGTHS = "turnscope.sentence_lengths";

/** A tool's result in each provider's message format. Quotes inside what was said are escaped, so they cannot match. */
const TOOL_RESULT =
  /"role": ?"tool"|"type": ?"(?:tool_result|function_result|function_call_output)"|"(?:function_response|toolResult)": ?\{/g;
/** How Pipecat's DTMFAggregator writes keys as a transcript. */
const KEYS = /^DTMF: [\d*#A-D]+$/;
const SENTENCE_BREAK = /(?<=[.!?。！？])\s+/;
const MOST_SENTENCES = 32;

export function pipecatFacts({ name, attributes: { input, transcript, text } }: Span): Attributes {
  if (name === "llm" && typeof input === "string") return { [TOOL_RESULTS]: input.match(TOOL_RESULT)?.length ?? 0 };
  if (name === "stt" && typeof transcript === "string" && KEYS.test(transcript))
    return { [KEYPAD_TERMINATED]: transcript.endsWith("#") };
  const lengths =
    name === "tts" && typeof text === "string" ? text.split(SENTENCE_BREAK).map(({ length }) => length) : [];
  return lengths.length > 1 && lengths.length <= MOST_SENTENCES ? { [SENTENCE_LENGTHS]: lengths } : {};
}

export const toolResultsIn = (llm: Span): number => numberAt(llm.attributes, TOOL_RESULTS) ?? 0;

export const isKeypad = (stt: Span): boolean => KEYPAD_TERMINATED in stt.attributes;
/** Keys that end with # are passed on at once. Others wait for a timeout whose length is not in the spans. */
export const endsWithLastKey = (stt: Span): boolean => stt.attributes[KEYPAD_TERMINATED] === true;

/** The length of each sentence, where one synthesis span holds several. */
export function sentenceLengths(tts: Span): number[] {
  const lengths = tts.attributes[SENTENCE_LENGTHS];
  return Array.isArray(lengths) ? lengths.filter((length) => typeof length === "number") : [];
}

/** The length of a text, whether or not it was stored. */
export function textLength(span: Span, key: string): number | null {
  const text = span.attributes[key];
  return typeof text === "string" ? text.length : (span.removed[key] ?? null);
}
