import { createReadStream } from "node:fs";
import { checkBackup, type Contents } from "../../db/upkeep/backup-format";
import { RESTORE_PIECE_BYTES } from "../../lib/api/data-routes";
import { fileError } from "../../lib/base/file-error";
import { countOf } from "../../lib/base/wording";

export const bytesOf = (file: string): AsyncIterable<Buffer> =>
  createReadStream(file, { highWaterMark: RESTORE_PIECE_BYTES });

export const checkBackupFile = (file: string): Promise<Contents> =>
  checkBackup(bytesOf(file)).catch((error: unknown) => Promise.reject(fileError(file, error)));

/** Rows of turns are not counted, since some of them only mark a turn as gone. */
export const describeBackup = ({ heading, rows }: Contents): string =>
  `${countOf(rows.spans ?? 0, heading.holds === "real" ? "span" : "simulated span")} and ${countOf(
    Object.entries(rows).reduce((total, [table, count]) => total + (table === "spans" ? 0 : count), 0),
    "other row",
  )}`;
