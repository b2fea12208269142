import { LRUCache } from "lru-cache";
import { renderWav, type TapeScript } from "../callers/tape-script";

/** A browser asks for one file in several ranges. A minute of audio is about 4 MB. */
const RENDERED_CALLS = 3;

/** The audio of the latest calls, in memory as scripts and rendered on request. The least recently used make room. */
export class TapeShelf {
  readonly #scripts: LRUCache<string, TapeScript>;
  readonly #wavs = new LRUCache<string, Uint8Array>({ max: RENDERED_CALLS });

  constructor(mostCalls: number) {
    this.#scripts = new LRUCache({ max: mostCalls });
  }

  readonly keep = (id: string, script: TapeScript): void => void this.#scripts.set(id, script);

  /** A WAV file. */
  readonly find = (id: string): Uint8Array | undefined => {
    const script = this.#scripts.get(id);
    if (!script) return undefined;
    const wav = this.#wavs.get(id) ?? renderWav(script);
    this.#wavs.set(id, wav);
    return wav;
  };
}
