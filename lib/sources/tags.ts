import { TAG_PREFIX } from "../../kit/convention";
import { labelAt, type Span } from "../spans/span";

/** The `voice.tag.*` attributes as dimensions. They keep a prefix, so that none can hide a built-in one. */
export function tagsOf(span: Span): Record<string, string> {
  const tags: Record<string, string> = {};
  for (const key of Object.keys(span.attributes)) {
    const value = key.startsWith(TAG_PREFIX) ? labelAt(span.attributes, key) : null;
    if (value !== null) tags[`tag.${key.slice(TAG_PREFIX.length)}`] = value;
  }
  return tags;
}
