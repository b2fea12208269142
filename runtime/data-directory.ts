import { mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { InputError } from "../lib/base/errors";
import { fileError } from "../lib/base/file-error";
import { keepPrivate } from "./private-files";

const MARKER = "turnscope.json";
const FORMAT = 1;

const markerSchema = z.object({ format: z.int(), holds: z.enum(["real", "simulated"]) });
export type DataKind = z.infer<typeof markerSchema>["holds"];

/** What a directory holds, or null if Turnscope has never used it. */
export async function dataKindIn(directory: string): Promise<DataKind | null> {
  const file = join(directory, MARKER);
  const text = await readFile(file, "utf8").catch(() => null);
  if (text === null) return null;
  let marker: z.infer<typeof markerSchema>;
  try {
    const value: unknown = JSON.parse(text);
    // A newer format may differ in anything but its number.
    const { format } = markerSchema.pick({ format: true }).parse(value);
    marker = format > FORMAT ? { format, holds: "real" } : markerSchema.parse(value);
  } catch {
    throw new InputError(
      `${file} is damaged, or is not Turnscope's. It should read {"format":${FORMAT},"holds":"real"}.`,
    );
  }
  if (marker.format > FORMAT)
    throw new InputError(
      `${directory} was written by a newer Turnscope (format ${marker.format}). Upgrade to open it.`,
    );
  return marker.holds;
}

/** Marks a directory as holding one kind of data, so that simulated calls never mix with real ones. */
export async function claimDirectory(path: string, holds: DataKind): Promise<string> {
  const directory = resolve(path);
  const current = await dataKindIn(directory);
  if (current === holds) return keepPrivate(directory).then(() => directory);
  if (current === "real")
    throw new InputError(
      `${directory} holds real data, so the demo will not write to it. Choose another --data-dir, or none.`,
    );
  if (current === "simulated")
    throw new InputError(`${directory} holds the demo's simulated data. Choose another --data-dir for real calls.`);
  try {
    await mkdir(directory, { recursive: true });
    // Without its marker, stored data could be anybody's.
    if (holds === "simulated" && (await readdir(directory)).includes("clickhouse"))
      throw new Error("already holds ClickHouse data");
    await writeFile(join(directory, `${MARKER}.new`), `${JSON.stringify({ format: FORMAT, holds })}\n`, {
      flush: true,
    });
    await rename(join(directory, `${MARKER}.new`), join(directory, MARKER));
  } catch (error) {
    throw fileError(directory, error);
  }
  await keepPrivate(directory);
  return directory;
}
