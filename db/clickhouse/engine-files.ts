// What a full disk leaves among embedded ClickHouse's files.
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Connections } from "./connections";
import { sql } from "./sql";

const foldersIn = (folder: string): string[] =>
  readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(folder, name));

/** The engine does not open while there is one. Its mutation never began, so nothing is lost with it. */
export function removeEmptyMutations(enginePath: string): void {
  const store = join(enginePath, "store");
  if (!existsSync(store)) return;
  for (const table of foldersIn(store).flatMap(foldersIn)) {
    const files = readdirSync(table).filter((name) => /^mutation_\d+\.txt$/.test(name));
    for (const file of files.map((name) => join(table, name))) if (statSync(file).size === 0) rmSync(file);
  }
}

/** A column with a file of its own may have nothing to put in it, as when all its arrays are empty. */
const mayBeEmpty = (file: string): boolean => file.endsWith(".bin") && !file.endsWith("data.bin");

async function hasEmptyFile(part: string): Promise<boolean> {
  try {
    const files = (await readdir(part, { recursive: true })).filter((file) => !mayBeEmpty(file));
    return (await Promise.all(files.map((file) => stat(join(part, file))))).some(
      (found) => found.isFile() && found.size === 0,
    );
  } catch {
    // The part was removed meanwhile.
    return false;
  }
}

/** The check is true if a merge has committed empty files since it last ran. A query may not meet them in time. */
export function brokenMergeCheck(db: Connections): () => Promise<boolean> {
  let checked = new Set<string>();
  return async () => {
    const parts = await db.rows(
      z.object({ path: z.string(), made: z.string() }),
      sql`SELECT path, concat(path, toString(modification_time)) AS made FROM system.parts
          WHERE active AND level > 0 AND rows > 0`,
    );
    const fresh = parts.filter(({ made }) => !checked.has(made));
    checked = new Set(parts.map(({ made }) => made));
    for (const { path } of fresh) if (await hasEmptyFile(path)) return true;
    return false;
  };
}
