import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";

const FREE_GUESSES = 10;
const GUESS_EVERY_MS = 500;
const LONGEST_WAIT_MS = 3000;

/**
 * Paces each address's guesses at a secret. A new secret waits its turn even if it is right, or a quick reply would
 * tell. One that the address has shown before is no guess, so a guesser behind the same proxy holds up no exporter.
 */
export class GuessLimiter {
  readonly #shown = new LRUCache<string, true>({ max: 50_000 });
  readonly #nextAtMs = new LRUCache<string, number>({ max: 50_000 });

  /** False if too many are waiting already. */
  async takeTurn(address: string, secret: string, isRight: boolean): Promise<boolean> {
    const key = createHash("sha256").update(`${address} ${secret}`).digest("base64");
    if (this.#shown.get(key)) return true;
    const nowMs = performance.now();
    const atMs = Math.max(this.#nextAtMs.get(address) ?? -Infinity, nowMs - FREE_GUESSES * GUESS_EVERY_MS);
    if (atMs - nowMs > LONGEST_WAIT_MS) return false;
    if (!isRight || atMs > nowMs) this.#nextAtMs.set(address, atMs + GUESS_EVERY_MS);
    if (atMs > nowMs) await sleep(atMs - nowMs);
    this.#shown.set(key, true);
    return true;
  }
}
