import { z } from "zod";
import { download, type Route } from "./route";

/** In base64, a piece fits the API's limit of 1 MiB for a body. */
export const RESTORE_PIECE_BYTES = 512 * 1024;

const erasedSchema = z.object({
  spans: z.number(),
  turns: z.number(),
  detachedParts: z
    .number()
    .describe("Damaged parts that ClickHouse has set aside. Erasing does not remove data from them."),
});
export type Erased = z.infer<typeof erasedSchema>;

/** What these routes need done. */
export interface DataKeeping {
  backup(): AsyncIterable<string>;
  /** Resolves with the rows of each table. */
  restore(bytes: AsyncIterable<Buffer>, replace: boolean): Promise<Record<string, number>>;
  erase(conversationId: string): Promise<Erased>;
}

const STILL_RUNNING = "Null while it is still running: send the same request again.";
const restoreId = z.object({ id: z.string().describe("From the request that began the restore.") });

export const DATA_ROUTES = {
  builder: {
    method: "GET",
    path: "/api/v1/builder",
    summary: "The builder's progress, and which traces this process builds and rebuilds.",
    input: z.object({}),
    reply: z.object({
      shard: z.object({ index: z.number(), count: z.number() }).nullable().describe("Null without the builder role."),
      now: z.string().describe("By the server's clock."),
      builtUntil: z
        .string()
        .nullable()
        .describe("Spans accepted before this time have been built into turns. Null until known."),
    }),
  },
  backup: {
    method: "GET",
    path: "/api/v1/backup",
    summary: "All the data, as JSON Lines. The last line is a checksum.",
    role: "admin",
    input: z.object({}),
    reply: download,
    mediaType: "application/x-ndjson",
  },
  beginRestore: {
    method: "POST",
    path: "/api/v1/restores",
    summary: "Begins to restore a backup. Send its pieces to this same process, then finish it.",
    input: z.object({}),
    body: z.object({ replace: z.boolean().default(false).describe("Delete the existing data.") }),
    reply: restoreId,
  },
  sendRestorePiece: {
    method: "PUT",
    path: "/api/v1/restores/:id",
    summary: "The next piece of the backup, gzipped or not. Sending a piece twice does no harm.",
    input: restoreId,
    body: z.object({
      offset: z.int().min(0).describe("Where in the file it starts."),
      bytes: z.base64().describe("Up to 512 KiB of the file."),
    }),
    reply: z.object({ received: z.number().describe("Bytes so far.") }),
  },
  finishRestore: {
    method: "POST",
    path: "/api/v1/restores/:id/finish",
    summary: "Checks that the backup is complete, and only then changes the data.",
    input: restoreId,
    reply: z.object({ rows: z.record(z.string(), z.number()).nullable().describe(`By table. ${STILL_RUNNING}`) }),
  },
  erase: {
    method: "POST",
    path: "/api/v1/erase",
    summary: "Removes one conversation from every table, and from the files on disk.",
    input: z.object({}),
    body: z.object({ conversationId: z.string().min(1).max(4096) }),
    reply: z.object({ erased: erasedSchema.nullable().describe(STILL_RUNNING) }),
  },
} as const satisfies Record<string, Route>;
