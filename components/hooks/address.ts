// Changes to the query of an address.

/** Null takes a parameter away. */
export type Change = Record<string, string | number | boolean | readonly string[] | null | undefined>;
export type Conditions = [name: string, values: string[]][];

export function changed(query: Iterable<[string, string]>, change: Change): string {
  const next = new URLSearchParams([...query]);
  for (const [name, value] of Object.entries(change)) {
    if (value === undefined) continue;
    next.delete(name);
    for (const item of value === null ? [] : [value].flat()) next.append(name, String(item));
  }
  return next.size > 0 ? `?${next.toString()}` : "";
}

/** A figure is of turns that meet the conditions, so its own must not widen them. Null if no address can ask for both. */
export function narrowed(conditions: Conditions, change: Change): Change | null {
  const result = { ...change };
  for (const [name, values] of conditions) {
    const asked = Object.hasOwn(change, name) ? change[name] : undefined;
    if (asked === undefined || asked === null) continue;
    const tighter = /^min[A-Z]\w*Ms$/.test(name) ? Math.max : /^max[A-Z]\w*Ms$/.test(name) ? Math.min : null;
    const shared = [asked]
      .flat()
      .map(String)
      .filter((value) => values.includes(value));
    if (!tighter && shared.length === 0) return null;
    result[name] = tighter ? tighter(Number(asked), ...values.map(Number)) : shared;
  }
  return result;
}
