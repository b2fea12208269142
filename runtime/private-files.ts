import { chmod, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { fileError } from "../lib/base/file-error";

const OF_OTHERS = 0o077;
const OWN_ENTRY = /^(clickhouse|engine\.xml|schema|turnscope\.json)(\.new)?$/;

/** Lets only the owner read a data directory, and whatever this process goes on to write there. */
export async function keepPrivate(directory: string): Promise<void> {
  process.umask(OF_OTHERS);
  try {
    const names = await readdir(directory);
    for (const name of names.filter((entry) => OWN_ENTRY.test(entry))) await closeTree(join(directory, name));
    // A folder that holds other things, such as /tmp, is not Turnscope's to close.
    if (names.every((name) => OWN_ENTRY.test(name))) await close(directory);
  } catch (error) {
    throw fileError(directory, error);
  }
}

/** The top goes last, so that it shows whether the rest has been done. */
async function closeTree(path: string): Promise<void> {
  const found = await stat(path);
  if (found.isDirectory() && found.mode & OF_OTHERS)
    for (const entry of await readdir(path, { withFileTypes: true }))
      if (!entry.isSymbolicLink()) await closeTree(join(path, entry.name));
  await close(path);
}

/** A mounted volume may belong to root, and only its owner can change it. */
async function close(path: string): Promise<void> {
  const { mode, uid } = await stat(path);
  if (mode & OF_OTHERS && [0, uid].includes(process.getuid?.() ?? uid)) await chmod(path, mode & ~OF_OTHERS);
}
