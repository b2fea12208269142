import type { Readable } from "node:stream";
import { LIMITS } from "../../lib/limits";
import type { Refusal } from "./refusal";
import type { MemoryShare } from "./request-memory";

const BROKEN_OFF: Refusal = {
  refused: "bad_request",
  message: `A request was broken off, or took over ${LIMITS.uploadSeconds} s to arrive`,
};

/**
 * A request's body, of which `framingBytes` do not count towards its size. What follows a refusal is read and dropped,
 * since many senders cannot hear a reply until they have finished.
 */
export const readUpload = (request: Readable, share: MemoryShare, framingBytes = 0): Promise<Buffer | Refusal> =>
  new Promise((resolve) => {
    if (request.destroyed) return resolve(BROKEN_OFF);
    const chunks: Buffer[] = [];
    let bytes = -framingBytes;
    let refusal: Refusal | null = null;
    const timer = setTimeout(() => request.destroy(), LIMITS.uploadSeconds * 1000).unref();
    const end = (result: Buffer | Refusal): void => {
      clearTimeout(timer);
      chunks.length = 0;
      resolve(result);
    };
    request.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      refusal ??= share.growTo((bytes += chunk.length));
      if (!refusal) return;
      chunks.length = 0;
      resolve(refusal);
    });
    request.once("end", () => end(Buffer.concat(chunks))).once("close", () => end(BROKEN_OFF));
  });
