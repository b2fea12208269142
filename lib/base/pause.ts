const SLICE_MS = 20;
let resumedAt = 0;

/** Lets requests and timers in between the steps of a long calculation. */
export async function pause(): Promise<void> {
  if (performance.now() - resumedAt < SLICE_MS) return;
  await new Promise((resolve) => setImmediate(resolve));
  resumedAt = performance.now();
}
