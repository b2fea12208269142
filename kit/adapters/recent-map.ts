const MOST_ENTRIES = 64;

/** A map that forgets its oldest entry, since the message that would remove one may never come. */
export class RecentMap<Value> extends Map<string, Value> {
  override set(key: string, value: Value): this {
    super.set(key, value);
    const [oldest] = this.keys();
    if (this.size > MOST_ENTRIES && oldest !== undefined) this.delete(oldest);
    return this;
  }

  take(key: string): Value | undefined {
    const value = this.get(key);
    this.delete(key);
    return value;
  }
}
