import { LRUCache } from "lru-cache";

const CHARACTERS_PER_TOKEN = 4;
const BLOCK_TOKENS = 16;
const BLOCK_CHARACTERS = BLOCK_TOKENS * CHARACTERS_PER_TOKEN;

export const tokensIn = (text: string): number => Math.ceil(text.length / CHARACTERS_PER_TOKEN);

/** Remembers prompts in blocks, as vLLM does: a block is found again only if all before it are the same too. */
export class PrefixCache {
  readonly #blocks: LRUCache<number, true>;

  constructor(capacityTokens: number) {
    this.#blocks = new LRUCache({ max: Math.ceil(capacityTokens / BLOCK_TOKENS) });
  }

  /** Stores a prompt, and returns how many of its tokens were there already. */
  admit(prompt: string): number {
    let [hash, cachedTokens, isHit] = [0x811c9dc5, 0, true];
    for (let end = BLOCK_CHARACTERS; end <= prompt.length; end += BLOCK_CHARACTERS) {
      // FNV-1a, carried on from block to block.
      for (let index = end - BLOCK_CHARACTERS; index < end; index++)
        hash = Math.imul(hash ^ prompt.charCodeAt(index), 0x01000193);
      if (this.#blocks.get(hash) && isHit) cachedTokens += BLOCK_TOKENS;
      else isHit = false;
      if (!isHit) this.#blocks.set(hash, true);
    }
    return cachedTokens;
  }
}
