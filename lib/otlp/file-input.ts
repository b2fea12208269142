import { getBOMEncoding } from "@exodus/bytes/encoding.js";
import { InputError } from "../base/errors";
import { MIB } from "../limits";

const PIECE_BYTES = 16 * MIB;
/** The longest text that V8 holds. */
const MOST_UNREAD_BYTES = 512 * MIB;

/** A reader yields this when it has used all the whole records that there are, and the file goes on. */
export const MORE = Symbol("more");

/** The part of a file that has come and is not read yet. Text with a byte-order mark is held as plain UTF-8. */
export class FileInput {
  bytes: Buffer = Buffer.alloc(0);
  /** Where `bytes` begins in the file. */
  offset = 0;
  hasEnded = false;
  #decoder: TextDecoder | null | undefined;

  drop(count: number): void {
    this.bytes = this.bytes.subarray(count);
    this.offset += count;
  }

  add(piece: Buffer, isLast: boolean): this {
    if (this.#decoder === undefined) {
      const encoding = getBOMEncoding(piece);
      this.#decoder = encoding && new TextDecoder(encoding);
    }
    const plain = this.#decoder ? Buffer.from(this.#decoder.decode(piece, { stream: !isLast })) : piece;
    this.bytes = this.bytes.length > 0 ? Buffer.concat([this.bytes, plain]) : plain;
    this.hasEnded = isLast;
    return this;
  }

  /** At least doubles what is unread, so that a long record is not looked through many times. */
  async fill(chunks: AsyncIterator<Buffer>, pieceBytes = PIECE_BYTES): Promise<void> {
    if (this.bytes.length >= MOST_UNREAD_BYTES)
      throw new InputError("one record is over 512 MB; split it into smaller ones");
    const piece: Buffer[] = [];
    for (let wanted = Math.max(pieceBytes, this.bytes.length); wanted > 0;) {
      const next = await chunks.next();
      if (next.done) return void this.add(Buffer.concat(piece), true);
      piece.push(next.value);
      wanted -= next.value.length;
    }
    this.add(Buffer.concat(piece), false);
  }
}
