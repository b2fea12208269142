// What the settings' schema expects at each place in the file.
import { z } from "zod";
import { settingsSchema } from "../../lib/settings";

type Schema = z.core.JSONSchema.JSONSchema;

const NUMBER = /^-?\d{1,15}(\.\d+)?$/;

const isSchema = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const entryOf = (value: unknown, key: PropertyKey): unknown =>
  typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined;

/** The alternatives of a union, without those for another `type` than the value's. */
function formsOf(schema: unknown, value: unknown): Schema[] {
  if (!isSchema(schema)) return [];
  const alternatives = schema.anyOf ?? schema.oneOf;
  if (alternatives) return alternatives.flatMap((alternative) => formsOf(alternative, value));
  const tag = schema.properties?.type;
  const tags: unknown[] | undefined = isSchema(tag) ? (tag.enum ?? [tag.const]) : undefined;
  return !tags || tags.includes(entryOf(value, "type")) ? [schema] : [];
}

const formsUnder = (forms: Schema[], key: PropertyKey, value: unknown): Schema[] =>
  forms.flatMap((form) => formsOf(form.properties?.[String(key)] ?? form.items ?? form.additionalProperties, value));

const rootForms = (): Schema[] => [z.toJSONSchema(settingsSchema, { io: "input" })];

export function keysKnownAt(file: unknown, path: readonly PropertyKey[]): string[] {
  let [forms, value] = [rootForms(), file];
  for (const key of path) {
    value = entryOf(value, key);
    forms = formsUnder(forms, key, value);
  }
  return forms.flatMap((form) => Object.keys(form.properties ?? {}));
}

/** A variable is always text, so text becomes a number or a switch where the setting is one. */
export function withSchemaTypes(value: unknown, forms = rootForms()): unknown {
  const takes = (type: Schema["type"]): boolean => forms.some((form) => form.type === type);
  if (typeof value === "string") {
    const text = value.trim();
    if ((takes("number") || takes("integer")) && NUMBER.test(text)) return Number(text);
    return takes("boolean") && /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : value;
  }
  if (Array.isArray(value) && takes("array"))
    return value.map((item: unknown, position) => withSchemaTypes(item, formsUnder(forms, position, item)));
  if (!isSchema(value) || !takes("object")) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, entry]) => {
      const own = formsUnder(forms, key, entry);
      return entry === null && isHeading(own) ? [] : [[key, withSchemaTypes(entry, own)]];
    }),
  );
}

/** A heading whose entries are all commented out is the same as none. A value that is left blank is a mistake. */
const isHeading = (forms: Schema[]): boolean =>
  forms.some(({ type }) => type === "object") || (forms.length === 1 && forms[0]?.type === "array");
