// Sessions that were ended early. A cookie is valid by itself, so only these need to be stored.
import { createHash } from "node:crypto";
import { z } from "zod";
import type { Connections } from "../clickhouse/connections";
import { loadPreferences, savePreference } from "./preferences";

export const SIGN_OUT_TOPIC = "sign-out";
/** How long another process may go on honouring the cookie. */
const RELOAD_MS = 1000;

const nameOf = (session: string): string => createHash("sha256").update(session).digest("hex");

export class SignOuts {
  /** By name, when each session would have ended. */
  readonly #known = new Map<string, number>();
  #loading = Promise.resolve();
  #loadedAtMs = -Infinity;

  constructor(private readonly db: Connections) {}

  async has(session: string): Promise<boolean> {
    if (performance.now() - this.#loadedAtMs >= RELOAD_MS) {
      this.#loadedAtMs = performance.now();
      // While storage is away, no data can be read with a cookie anyway.
      this.#loading = this.#load().catch(() => undefined);
    }
    await this.#loading;
    return this.#known.has(nameOf(session));
  }

  async add(session: string, endsAtMs: number): Promise<void> {
    this.#known.set(nameOf(session), endsAtMs);
    await savePreference(this.db, SIGN_OUT_TOPIC, nameOf(session), endsAtMs);
  }

  async #load(): Promise<void> {
    for (const [name, endsAtMs] of await loadPreferences(this.db, SIGN_OUT_TOPIC, z.number()))
      if (endsAtMs > Date.now()) this.#known.set(name, endsAtMs);
  }
}
