import { ATTRIBUTE, SCORE_PREFIX } from "../../kit/convention";
import type { Settings } from "../settings";
import { SOURCES, sourceOf } from "../sources";
import { isEngineSpan } from "../sources/engine-spans";
import { isRecording } from "../sources/recording/span";
import type { Source } from "../sources/source";
import { tagsOf } from "../sources/tags";
import { compareText, labelAt, type Span } from "../spans/span";
import type { Turn } from "./turn";

interface Claim {
  rank: number;
  value: string;
}

/**
 * What any one span may say about its whole call. Each fact keeps its lowest-ranked claim, so folding the same
 * spans in any order, any number of times, gives the same result.
 */
export type CallFacts = ReadonlyMap<string, Claim>;

const SOURCE = "source";
const CONVERSATION_ID = "conversationId";
const CALL = "call:";
const DIMENSION = "dimension:";
const END_REASON = "endReason";
const SCORE = "score:";
const RECORDED = "recorded";

/** A larger number is a sentinel, and would overflow a sum. */
const isScoreValue = (value: unknown): boolean =>
  typeof value === "boolean" || (typeof value === "number" && Math.abs(value) <= 1e15);

/** Returns `known` itself when the spans add nothing to it. */
export function learnFacts(known: CallFacts, spans: Iterable<Span>, settings: Settings): CallFacts {
  let learned: Map<string, Claim> | undefined;
  const claim = (fact: string, rank: number, value: string | null): void => {
    const held = (learned ?? known).get(fact);
    if (value === null || (held && (held.rank - rank || compareText(held.value, value)) <= 0)) return;
    (learned ??= new Map(known)).set(fact, { rank, value });
  };
  const operatorDimensions = Object.entries(settings.dimensions);

  for (const span of spans) {
    // An engine has a pod, a region and a model name too, which are not the call's.
    if (isEngineSpan(span)) continue;
    const attribute = (key: string): string | null => labelAt(span.attributes, key) ?? labelAt(span.resource, key);
    for (const [name, key] of operatorDimensions) claim(DIMENSION + name, span.startUs, attribute(key));
    const source = sourceOf(span);
    if (!source) continue;
    if (isRecording(span)) claim(RECORDED, 0, "");
    const place = SOURCES.indexOf(source);
    claim(SOURCE, place, source.name);
    source.conversationIdKeys.forEach((key, rank) => claim(CONVERSATION_ID, place + rank / 100, attribute(key)));
    const call = source.callOf(span);
    if (call !== null) claim(`${CALL}${place}:${call}`, 0, call);
    if (span.name !== source.callSpanName) continue;
    for (const [name, value] of Object.entries(tagsOf(span))) claim(DIMENSION + name, span.startUs, value);
    // An empty reason still shows that the call is over.
    const reason = labelAt(span.attributes, ATTRIBUTE.endReason);
    claim(END_REASON, reason === null ? Number.MAX_SAFE_INTEGER : span.startUs, reason ?? "");
    for (const [key, value] of Object.entries(span.attributes)) {
      const isScore = key.startsWith(SCORE_PREFIX) && isScoreValue(value);
      if (isScore) claim(SCORE + key.slice(SCORE_PREFIX.length), span.startUs, String(Number(value)));
    }
  }
  return learned ?? known;
}

export const sourceIn = (facts: CallFacts): Source | undefined => SOURCES[facts.get(SOURCE)?.rank ?? -1];

export const conversationIdIn = (facts: CallFacts): string | null => facts.get(CONVERSATION_ID)?.value ?? null;

/** More than one call in a trace happens when they all start under one long-lived span of the caller's. */
export const holdsSeveralCalls = (facts: CallFacts, source: Source): boolean =>
  [...facts.keys()].filter((fact) => fact.startsWith(`${CALL}${SOURCES.indexOf(source)}:`)).length > 1;

export const isRecorded = (facts: CallFacts): boolean => facts.has(RECORDED);

const factsUnder = (prefix: string, facts: CallFacts): [name: string, value: string][] =>
  [...facts].filter(([fact]) => fact.startsWith(prefix)).map(([fact, { value }]) => [fact.slice(prefix.length), value]);

export const dimensionsIn = (facts: CallFacts): Record<string, string> =>
  Object.fromEntries(factsUnder(DIMENSION, facts));

/** What a call's last turn says about the call. */
export const callEndIn = (facts: CallFacts): Pick<Turn, "endsCall" | "endReason" | "scores"> => ({
  endsCall: facts.has(END_REASON),
  endReason: facts.get(END_REASON)?.value || null,
  scores: Object.fromEntries(
    factsUnder(SCORE, facts)
      .sort(([a], [b]) => compareText(a, b))
      .map(([name, value]) => [name, Number(value)]),
  ),
});
