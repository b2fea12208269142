import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

const STDIN = 0;
let detached: Promise<void> | undefined;

/**
 * Embedded ClickHouse looks for more rows on standard input at every insert. It would store what it finds there, and
 * on an open pipe one of two inserts at once can block for ever. So the process's input becomes the null device.
 */
export const detachStandardInput = (): Promise<void> => (detached ??= detach());

async function detach(): Promise<void> {
  closeSync(STDIN);
  // A file opens on the lowest free number. Another thread may hold that one for a moment.
  for (let opened = openSync(devNull, "r"); opened !== STDIN; opened = openSync(devNull, "r")) {
    closeSync(opened);
    await sleep(10);
  }
}
