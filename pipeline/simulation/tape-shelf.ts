/** The audio of the latest calls, in memory. The oldest make room for new ones. */
export class TapeShelf {
  readonly #tapes = new Map<string, Uint8Array>();

  constructor(private readonly mostBytes: number) {}

  readonly keep = (id: string, wav: Uint8Array): void => {
    this.#tapes.set(id, wav);
    let bytes = 0;
    for (const [kept, tape] of [...this.#tapes].reverse()) {
      bytes += tape.length;
      if (bytes > this.mostBytes) this.#tapes.delete(kept);
    }
  };

  readonly find = (id: string): Uint8Array | undefined => this.#tapes.get(id);
}
