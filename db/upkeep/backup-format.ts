// A backup is JSON Lines, which the command gzips:
//
//   {"turnscope":"backup","format":1,…}      the heading
//   {"table":"turns","columns":[…]}          for each table,
//   [1764579600000,"0af7…",…]                with a line for each row
//   {"sha256":"…"}                           of all the lines before
import { createHash } from "node:crypto";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { z } from "zod";
import { codeOf, InputError } from "../../lib/base/errors";
import { refuseNewer } from "../migrations/migrate";

export const BACKUP_FORMAT = 1;
const MOST_HEADING_BYTES = 4096;
const BATCH_BYTES = 8 * 2 ** 20;
const MOST_LINE_BYTES = 256 * 2 ** 20;
const [NEWLINE, RETURN, ROW_START] = [0x0a, 0x0d, 0x5b];
const LINE_END = Buffer.from([NEWLINE]);

const headingSchema = z.object({
  turnscope: z.literal("backup"),
  format: z.int(),
  schema: z.int(),
  at: z.string(),
  /** "simulated" is the demo's. "trial" is a server that has had only simulated calls so far. */
  holds: z.enum(["real", "simulated", "trial"]),
});
export type Heading = z.infer<typeof headingSchema>;

const markSchema = z.union([
  z.object({ table: z.string(), columns: z.array(z.string()).min(1) }),
  z.object({ sha256: z.string() }),
]);

export interface Batch {
  table: string;
  columns: string[];
  /** A line for each row. */
  text: string;
  rows: number;
}

const NOT_A_BACKUP = "This is not a Turnscope backup.";
const damaged = (): InputError => new InputError("The backup is cut short or damaged.");

function parsed(line: Buffer): unknown {
  try {
    return JSON.parse(line.toString());
  } catch {
    return null;
  }
}

async function* unzipped(bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const source = bytes[Symbol.asyncIterator]();
  const first = await source.next();
  if (first.done) return;
  const whole = (async function* () {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => source };
  })();
  try {
    // No JSON starts with gzip's first byte.
    yield* first.value[0] === 0x1f ? pipeline(Readable.from(whole), createGunzip(), () => undefined) : whole;
  } catch (error) {
    throw codeOf(error)?.startsWith("Z_") ? damaged() : error;
  }
}

/** A line as it was written, before any tool on Windows changed its end. */
const withOwnEnd = (line: Buffer): Buffer =>
  line.at(-2) === RETURN ? Buffer.concat([line.subarray(0, -2), LINE_END]) : line;

/** Whole lines with their newlines, a few at a time. */
async function* linesOf(bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer[]> {
  let [partial, partialBytes, isFirst]: [Buffer[], number, boolean] = [[], 0, true];
  for await (const chunk of unzipped(bytes)) {
    const lines: Buffer[] = [];
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
      const tail = chunk.subarray(from, (from = end + 1));
      const line = withOwnEnd(partialBytes > 0 ? Buffer.concat([...partial, tail]) : tail);
      if (line.length > 1) lines.push(isFirst ? Buffer.from(legacyHookDecode(line)) : line);
      [partial, partialBytes, isFirst] = [[], 0, false];
    }
    partial.push(chunk.subarray(from));
    partialBytes += chunk.length - from;
    if (isFirst && partialBytes > MOST_HEADING_BYTES) throw new InputError(NOT_A_BACKUP);
    if (partialBytes > MOST_LINE_BYTES) throw damaged();
    yield lines;
  }
  // If this one is cut short, it is no checksum, and the backup is refused for that.
  if (partialBytes > 0 && !isFirst) yield [Buffer.concat([...partial, LINE_END])];
}

function headingIn(line: Buffer): Heading {
  const value = parsed(line);
  const { format } = headingSchema.pick({ turnscope: true, format: true }).safeParse(value).data ?? {};
  if (format === undefined) throw new InputError(NOT_A_BACKUP);
  if (format > BACKUP_FORMAT)
    throw new InputError(`This backup was written by a newer Turnscope (format ${format}). Upgrade Turnscope.`);
  const heading = headingSchema.safeParse(value).data;
  if (!heading) throw damaged();
  refuseNewer("This backup", heading.schema);
  return heading;
}

/** Gives the heading, then batches of rows. It ends without an error only if the backup is whole. */
async function* readBackup(bytes: AsyncIterable<Buffer>): AsyncGenerator<Heading | Batch> {
  const hash = createHash("sha256");
  let state: "heading" | "tables" | "ended" = "heading";
  let section: Pick<Batch, "table" | "columns"> | undefined;
  let [rows, rowBytes]: [Buffer[], number] = [[], 0];
  function* flush(): Generator<Batch> {
    if (section && rows.length > 0) yield { ...section, text: Buffer.concat(rows).toString(), rows: rows.length };
    [rows, rowBytes] = [[], 0];
  }

  for await (const lines of linesOf(bytes)) {
    for (const line of lines) {
      if (state === "ended") throw damaged();
      if (state === "heading") {
        yield headingIn(line);
        state = "tables";
      } else if (line[0] === ROW_START && section) {
        rows.push(line);
        if ((rowBytes += line.length) >= BATCH_BYTES) yield* flush();
      } else {
        const mark = markSchema.safeParse(parsed(line)).data;
        if (!mark || ("sha256" in mark && mark.sha256 !== hash.copy().digest("hex"))) throw damaged();
        yield* flush();
        if ("table" in mark) section = mark;
        else state = "ended";
      }
      hash.update(line);
    }
  }
  if (state !== "ended") throw state === "heading" ? new InputError(NOT_A_BACKUP) : damaged();
}

export interface Contents {
  heading: Heading;
  /** For each table that has any. */
  rows: Record<string, number>;
}

/** Reads a backup to its end, which checks it. */
export async function checkBackup(
  bytes: AsyncIterable<Buffer>,
  onPiece?: (piece: Heading | Batch) => Promise<void>,
): Promise<Contents> {
  let heading: Heading | undefined;
  const rows = new Map<string, number>();
  for await (const piece of readBackup(bytes)) {
    await onPiece?.(piece);
    if ("table" in piece) rows.set(piece.table, (rows.get(piece.table) ?? 0) + piece.rows);
    else heading = piece;
  }
  if (!heading) throw damaged();
  return { heading, rows: Object.fromEntries(rows) };
}

/** By its start alone: it may be damaged, or newer. */
export async function isBackup(bytes: AsyncIterable<Buffer>): Promise<boolean> {
  try {
    for await (const chunk of unzipped(bytes)) return chunk.toString("utf8", 0, 32).startsWith('{"turnscope":"backup"');
  } catch {
    // It cannot be read.
  }
  return false;
}
