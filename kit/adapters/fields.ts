// Vendors' messages are read field by field, so that a wrong shape gives `undefined` and not an exception.

/** Takes a parsed message, or its JSON as text or bytes. */
export function parsed(message: unknown): unknown {
  const json = message instanceof Uint8Array || message instanceof ArrayBuffer ? UTF8.decode(message) : message;
  return typeof json === "string" ? JSON.parse(json) : json;
}

const UTF8 = new TextDecoder();

export function field(value: unknown, ...path: string[]): unknown {
  for (const key of path) {
    if (typeof value !== "object" || value === null) return undefined;
    value = (value as Record<string, unknown>)[key];
  }
  return value;
}

export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = field(value, ...path);
  return typeof found === "string" ? found : undefined;
}

/** A finite number of 0 or more. */
export function amountAt(value: unknown, ...path: string[]): number | undefined {
  const found = field(value, ...path);
  return typeof found === "number" && Number.isFinite(found) && found >= 0 ? found : undefined;
}

/** A lone item counts as a list of one, as it does for the vendors' SDKs. */
export function listAt(value: unknown, ...path: string[]): unknown[] {
  const found = field(value, ...path) ?? [];
  return Array.isArray(found) ? found : [found];
}

export const countWords = (text: string): number =>
  text.split(/\s+/).filter((word) => /[\p{L}\p{N}]/u.test(word)).length;
