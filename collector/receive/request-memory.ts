import { createUnzip } from "node:zlib";
import type { Type } from "protobufjs";
import { messageOf } from "../../lib/base/errors";
import { LIMITS, MIB, stated } from "../../lib/limits";
import { hasTooManyFields } from "../../lib/otlp/wire";
import type { Refusal } from "./refusal";

/** Large requests leave this much free, so that they cannot crowd out everyone else's. */
const KEPT_FOR_SMALL_BYTES = 32 * MIB;
const SMALL_BYTES = MIB;

export const tooLarge = (fault: string): Refusal => ({
  refused: "too_large",
  message: `The request ${fault}. Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE, or a Collector's send_batch_max_size.`,
});

export const OVER_SIZE = tooLarge(`is over ${LIMITS.requestBytes / MIB} MiB`);
const NO_ROOM: Refusal = { refused: "overloaded", message: "Too much is arriving at once" };

export const refusalOfFields = (body: Buffer, format: Type | "json"): Refusal | null =>
  hasTooManyFields(body, format) ? tooLarge(`has over ${stated(LIMITS.fieldsPerRequest)} fields`) : null;

/** By every listener of this process, for traces and metrics alike. */
let heldBytes = 0;

/** One request's part of the memory that all share. It grows as bytes arrive, whatever length was announced. */
export class MemoryShare {
  #bytes = 0;
  #isReleased = false;

  /** Makes room for a body of this size, or says why not and gives back what it had. */
  growTo(bytes: number): Refusal | null {
    const more = Math.max(bytes - this.#bytes, 0);
    const room = LIMITS.bytesAtOnce - (bytes > SMALL_BYTES ? KEPT_FOR_SMALL_BYTES : 0) - heldBytes;
    if (this.#isReleased || bytes > LIMITS.requestBytes || more > Math.max(room, 0)) {
      this.release();
      return bytes > LIMITS.requestBytes ? OVER_SIZE : NO_ROOM;
    }
    this.#bytes += more;
    heldBytes += more;
    return null;
  }

  release(): void {
    heldBytes -= this.#bytes;
    [this.#bytes, this.#isReleased] = [0, true];
  }

  /** Takes gzip and deflate. */
  async unzip(zipped: Buffer): Promise<Buffer | Refusal> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    try {
      for await (const chunk of createUnzip({ chunkSize: 65_536 }).end(zipped) as AsyncIterable<Buffer>) {
        const refusal = this.growTo((bytes += chunk.length));
        if (refusal) return refusal;
        chunks.push(chunk);
      }
    } catch (error) {
      return { refused: "bad_request", message: `Cannot unzip the request: ${messageOf(error)}` };
    }
    return Buffer.concat(chunks);
  }
}
