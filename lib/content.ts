// Frameworks put transcripts under keys that nothing marks, so text is kept only if something names it.
import { ATTRIBUTE, TAG_PREFIX } from "../kit/convention";
import { LOOKUP_ATTRIBUTE, lookupRemover, storedSpellings, type LookupHash } from "./lookup";
import type { Settings } from "./settings";
import { sharedText } from "./shared-text";
import { SOURCES, sourceOf } from "./sources";
import { ENGINE_STRINGS, isEngineSpan } from "./sources/engine-spans";
import type { Source } from "./sources/source";
import type { Attributes, AttributeValue, Span } from "./span";
import { RESOURCE_DIMENSIONS } from "./turns/dimensions";

const KEPT_EVERYWHERE = [
  ...Object.values(RESOURCE_DIMENSIONS).flat(),
  ATTRIBUTE.conversationId,
  ATTRIBUTE.provider,
  ATTRIBUTE.model,
  ATTRIBUTE.toolName,
  ATTRIBUTE.errorType,
  "exception.type",
  "gen_ai.system",
  "gen_ai.operation.name",
  "gen_ai.response.model",
  "service.namespace",
  "host.name",
  "k8s.pod.name",
  "telemetry.sdk.language",
  "telemetry.sdk.name",
  "telemetry.sdk.version",
];

/** A longer list of numbers is an embedding, token ids or audio. */
const LONGEST_KEPT_LIST = 4;
/** Numbers here are content too: a card number passed to a tool, say. */
const CONTENT_KEY =
  /(^|\.)pii\.|^gen_ai\.(tool\.call\.(arguments|result)|(input|output)\.messages)|^tool\.(arguments|result)(\.|$)/;
/** Log bridges use the log line as the event's name. */
const EVENT_NAME = /^[\w.:/-]{0,80}$/;

export type ContentFilter = (span: Span) => Span;

/** Lookup keys go first, whatever else would keep them. Without a hash, nothing is left of them. */
export function contentFilter(settings: Settings, hash?: LookupHash): ContentFilter {
  const removeText = textFilter(settings);
  if (settings.lookupKeys.length === 0) return removeText;
  const removeKeys = lookupRemover(settings.lookupKeys);
  return (received) => {
    const { span, values } = removeKeys(received);
    const kept = removeText(span);
    const hashes = hash ? [...new Set(values.flatMap(storedSpellings))].map(hash) : [];
    return hashes.length > 0 ? { ...kept, attributes: { ...kept.attributes, [LOOKUP_ATTRIBUTE]: hashes } } : kept;
  };
}

function textFilter(settings: Settings): ContentFilter {
  const chosen = [...Object.values(settings.dimensions), ...settings.content.keep];
  const allowedFor = (source?: Source): Set<string> =>
    new Set([...KEPT_EVERYWHERE, ...chosen, ...(source?.keptStrings ?? []), ...(source?.conversationIdKeys ?? [])]);
  const allowLists = new Map([undefined, ...SOURCES].map((source) => [source, allowedFor(source)]));
  const allowedOnEngines = new Set([...allowedFor(), ...ENGINE_STRINGS]);
  const allowedOnResources = new Set([...allowLists.values()].flatMap((keys) => [...keys]));
  // Spans of one request share their resource, and keep sharing it.
  const resources = new WeakMap<Attributes, Attributes>();

  return (span) => {
    const source = sourceOf(span);
    const facts = source?.factsFromContent?.(span);
    if (settings.content.store) return { ...span, attributes: { ...span.attributes, ...facts } };

    const allowed = isEngineSpan(span) ? allowedOnEngines : (allowLists.get(source) ?? new Set());
    const resource = resources.get(span.resource) ?? keep(span.resource, allowedOnResources);
    resources.set(span.resource, resource);
    const removed = { ...span.removed };
    const attributes = keep(span.attributes, allowed, removed);
    const events = span.events.map(({ name, timeUs, attributes }) => ({
      name: EVENT_NAME.test(name) ? sharedText(name) : "event",
      timeUs,
      attributes: keep(attributes, allowed),
    }));
    return {
      ...span,
      name: sharedText(span.name),
      attributes: facts ? { ...attributes, ...facts } : attributes,
      removed: Object.keys(removed).length > 0 ? removed : NOTHING,
      events,
      resource,
    };
  };
}

/** Shared by the many spans and events that have no attribute left. */
const NOTHING = Object.freeze({});

function keep(attributes: Attributes, allowed: ReadonlySet<string>, removed?: Record<string, number>): Attributes {
  let kept: Attributes | undefined;
  for (const [key, value] of Object.entries(attributes)) {
    if (allowed.has(key) || key.startsWith(TAG_PREFIX) || (isMeasurement(value) && !CONTENT_KEY.test(key)))
      (kept ??= {})[key] = typeof value === "string" ? sharedText(value) : value;
    else if (removed) removed[key] = typeof value === "string" || Array.isArray(value) ? value.length : 1;
  }
  return kept ?? NOTHING;
}

const isMeasurement = (value: AttributeValue): boolean =>
  Array.isArray(value)
    ? value.length <= LONGEST_KEPT_LIST && value.every((item) => typeof item !== "string")
    : typeof value !== "string";
