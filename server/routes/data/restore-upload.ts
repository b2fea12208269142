import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import type { DataKeeping } from "../../../lib/api/data-routes";
import { InputError } from "../../../lib/base/errors";

const ABANDONED_AFTER_MS = 60_000;

/** Joins the pieces of an upload into the stream that a restore reads. A piece is answered once it has been taken. */
export class RestoreUpload {
  readonly id = randomUUID();
  readonly outcome: Promise<Record<string, number>>;
  readonly #bytes = new PassThrough().on("error", () => undefined);
  #received = 0;
  #idle: NodeJS.Timeout | undefined;

  constructor(data: DataKeeping, replace: boolean) {
    this.outcome = data.restore(this.#bytes, replace);
    this.outcome.catch(() => undefined);
    this.#expectMore();
  }

  /** Resolves with the number of bytes so far. */
  async add(offset: number, piece: Buffer): Promise<number> {
    if (offset + piece.length <= this.#received) return this.#received;
    if (offset !== this.#received || this.#bytes.writableEnded)
      throw new InputError(`The piece at ${offset} is out of order: ${this.#received} bytes have arrived.`);
    clearTimeout(this.#idle);
    this.#received += piece.length;
    const failure = await Promise.race([new Promise((taken) => this.#bytes.write(piece, taken)), this.#ended()]);
    // The restore has stopped reading, and its outcome says why.
    if (failure) await this.outcome;
    this.#expectMore();
    return this.#received;
  }

  end(): void {
    clearTimeout(this.#idle);
    this.#bytes.end();
  }

  #ended(): Promise<true> {
    return this.outcome.then(() => true);
  }

  #expectMore(): void {
    const giveUp = (): void => void this.#bytes.destroy(new InputError("The upload stopped, so nothing was restored."));
    this.#idle = setTimeout(giveUp, ABANDONED_AFTER_MS).unref();
  }
}
