import { setTimeout as sleep } from "node:timers/promises";
import type { DATA_ROUTES, Erased } from "../../../lib/api/data-routes";
import { InputError } from "../../../lib/base/errors";
import { ApiError } from "../../http/errors";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { RestoreUpload } from "./restore-upload";

/** Shorter than the patience of proxies and clients. */
const ANSWER_WITHIN_MS = 20_000;

function asRefusal(error: unknown): never {
  throw error instanceof InputError ? new ApiError("invalid_request", error.message) : error;
}

const ifDoneSoon = <Result>(work: Promise<Result>): Promise<Result | null> =>
  Promise.race([work.catch(asRefusal), sleep(ANSWER_WITHIN_MS, null, { ref: false })]);

export function dataHandlers(parts: ApiParts): HandlersOf<typeof DATA_ROUTES> {
  const uploads = new Map<string, RestoreUpload>();
  const erasures = new Map<string, Promise<Erased>>();
  const uploadOf = (id: string): RestoreUpload => {
    const upload = uploads.get(id);
    if (upload) return upload;
    throw new ApiError("not_found", "This process knows no such restore. Send all of one to the same process.");
  };
  const beginErasure = (conversationId: string): Promise<Erased> => {
    const erasure = parts.data.erase(conversationId);
    erasures.set(conversationId, erasure);
    // An outcome that nobody came back for must not answer a later request, when the call may be here again.
    const forget = (): boolean => erasures.get(conversationId) === erasure && erasures.delete(conversationId);
    const forgetSoon = (): unknown => setTimeout(forget, ANSWER_WITHIN_MS).unref();
    erasure.then(forgetSoon, forgetSoon);
    return erasure;
  };

  return {
    async builder() {
      const now = new Date().toISOString();
      const builtMs = await parts.builtUntilMs();
      return { shard: parts.shard ?? null, now, builtUntil: builtMs > 0 ? new Date(builtMs).toISOString() : null };
    },

    backup: () => Promise.resolve({ fileName: "turnscope-backup.jsonl", content: parts.data.backup() }),

    beginRestore(_, { replace }) {
      const upload = new RestoreUpload(parts.data, replace);
      uploads.set(upload.id, upload);
      const forgetLater = (): unknown => setTimeout(() => uploads.delete(upload.id), 10 * ANSWER_WITHIN_MS).unref();
      upload.outcome.then(forgetLater, forgetLater);
      return Promise.resolve({ id: upload.id });
    },

    sendRestorePiece: async ({ id }, { offset, bytes }) => ({
      received: await uploadOf(id).add(offset, Buffer.from(bytes, "base64")).catch(asRefusal),
    }),

    async finishRestore({ id }) {
      uploadOf(id).end();
      return { rows: await ifDoneSoon(uploadOf(id).outcome) };
    },

    async erase(_, { conversationId }) {
      const erasure = erasures.get(conversationId) ?? beginErasure(conversationId);
      const erased = await ifDoneSoon(erasure).catch((error: unknown) => {
        erasures.delete(conversationId);
        throw error;
      });
      if (erased) erasures.delete(conversationId);
      return { erased };
    },
  };
}
