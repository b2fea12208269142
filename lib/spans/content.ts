// Frameworks put transcripts under keys that nothing marks, and a number can be a card's. So a value is kept only if
// something names it.
import { ATTRIBUTE, TAG_PREFIX } from "../../kit/convention";
import type { Settings } from "../settings";
import { SOURCES, sourceOf } from "../sources";
import { ENGINE_STRINGS, isEngineSpan } from "../sources/engine-spans";
import { CALLER_NUMBER, REPORT_SPAN } from "../sources/platform-report";
import type { Source } from "../sources/source";
import { RESOURCE_DIMENSIONS } from "../turns/dimensions";
import { LOOKUP_ATTRIBUTE, lookupRemover, type LookupHash } from "./lookup";
import { maskKey, maskLabel, maskName } from "./masking";
import type { Attributes, AttributeValue, Span } from "./span";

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

/** The measurements of OpenTelemetry's conventions, and what Turnscope itself took out of content. */
const CONVENTIONAL_NUMBER = new RegExp(
  [
    /^gen_ai\.latency\.(e2e|time_\w+)$/,
    /^gen_ai\.(usage|request|response)\.[\w.]*(tokens|seconds|characters|time_to_first_chunk)$/,
    /^gen_ai\.request\.(temperature|top_[pk]|n|choice\.count|\w+_penalty)$/,
    /^(http|rpc|db)\.[\w.]*(status_code|size|length|count|returned_rows)$/,
    /^(server|client|network\.(peer|local)|net\.(peer|host))\.port$/,
    /^(process\.(parent_)?pid|thread\.id|code\.(lineno|line\.number))$/,
    /^turnscope\./,
  ]
    .map(({ source }) => source)
    .join("|"),
);
/** These are meant for a word from a short list, but programs put a message or the keys pressed there. */
const MASKS = new Map<string, (text: string) => string>([
  [ATTRIBUTE.errorType, maskLabel],
  ["exception.type", maskLabel],
  [ATTRIBUTE.input, maskName],
]);
/** A longer list of numbers is an embedding, token ids or audio. */
const LONGEST_KEPT_LIST = 4;
/** Not even a flag is kept under these, nor a number that lies among a framework's own. */
const CONTENT_KEY = /(^|\.)(pii|sip|arguments|result|messages|prompt)\.|dtmf|tool\.(call\.)?(arguments|result|output)/i;
const EXPORTED_LENGTH = /^\d{1,9} removed$/;
/** Log bridges use the log line as the event's name. */
const EVENT_NAME = /^[\w.:/#-]{0,80}$/;

export type ContentSettings = Pick<Settings, "dimensions" | "content" | "lookupKeys">;
export type ContentFilter = (span: Span) => Span;

/** Lookup keys go first, whatever else would keep them. Without a hash, nothing is left of them. */
export function contentFilter(settings: ContentSettings, hash?: LookupHash): ContentFilter {
  const removeText = textFilter(settings);
  const removeKeys = lookupRemover([...settings.lookupKeys, CALLER_NUMBER]);
  return (received) => {
    if (settings.lookupKeys.length === 0 && received.name !== REPORT_SPAN) return removeText(received);
    const { span, spellings } = removeKeys(received);
    const kept = removeText(span);
    const hashes = hash ? [...new Set(spellings)].map(hash) : [];
    return hashes.length > 0 ? { ...kept, attributes: { ...kept.attributes, [LOOKUP_ATTRIBUTE]: hashes } } : kept;
  };
}

function textFilter(settings: ContentSettings): ContentFilter {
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
    const attributes = keep(span.attributes, allowed, source, removed);
    const events = span.events.map(({ name, timeUs, attributes }) => ({
      name: EVENT_NAME.test(name) ? maskName(name) : "event",
      timeUs,
      attributes: keep(attributes, allowed, source),
    }));
    return {
      ...span,
      name: maskName(span.name),
      scope: maskScope(span.scope),
      attributes: facts ? { ...attributes, ...facts } : attributes,
      removed: Object.keys(removed).length > 0 ? removed : NOTHING,
      events,
      resource,
    };
  };
}

/** Shared by the many spans and events that have no attribute left. */
const NOTHING = Object.freeze({});

function keep(
  attributes: Attributes,
  allowed: ReadonlySet<string>,
  source?: Source,
  removed?: Record<string, number>,
): Attributes {
  let kept: Attributes | undefined;
  for (const [key, value] of Object.entries(attributes)) {
    const isTag = key.startsWith(TAG_PREFIX);
    if (isTag || allowed.has(key))
      (kept ??= {})[isTag ? TAG_PREFIX + maskLabel(key.slice(TAG_PREFIX.length)) : key] = keptForm(key, value);
    else if (isMeasurement(key, value, source)) (kept ??= {})[maskKey(key)] = value;
    else if (removed) removed[maskKey(key)] = lengthOf(value);
  }
  return kept ?? NOTHING;
}

function keptForm(key: string, value: AttributeValue): AttributeValue {
  const mask = MASKS.get(key);
  return mask ? mask(String(value)) : value;
}

/** An npm package's name starts with "@", or has one before its version. */
const maskScope = (scope: string): string => (/\w@[a-z]/i.test(scope) ? maskLabel(scope) : scope);

function isMeasurement(key: string, value: AttributeValue, source?: Source): boolean {
  if (typeof value === "string" || CONTENT_KEY.test(key)) return false;
  if (typeof value === "boolean") return true;
  if (Array.isArray(value) && (value.length > LONGEST_KEPT_LIST || value.some((item) => typeof item === "string")))
    return false;
  return source?.keepsNumber(key) === true || CONVENTIONAL_NUMBER.test(key);
}

function lengthOf(value: AttributeValue): number {
  if (typeof value === "string") return value.length;
  if (!Array.isArray(value)) return 1;
  // An export gives a removed value as its length, which must survive an import.
  const [only] = value;
  return value.length === 1 && typeof only === "string" && EXPORTED_LENGTH.test(only) ? parseInt(only) : value.length;
}
