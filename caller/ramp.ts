import { setTimeout as sleep } from "node:timers/promises";

/** Works through the calls on lines that open one by one over `rampMs`. */
export async function ramp<Call>(
  calls: readonly Call[],
  { lines, rampMs, signal }: { lines: number; rampMs: number; signal: AbortSignal },
  place: (call: Call) => Promise<void>,
): Promise<void> {
  // Each line keeps a call for itself, so that every line is opened.
  const rest = calls.slice(lines).values();
  const work = async (first: Call, line: number): Promise<void> => {
    await sleep((line * rampMs) / Math.max(lines - 1, 1), undefined, { signal }).catch(() => undefined);
    for (let call: Call | undefined = first; call !== undefined && !signal.aborted; call = rest.next().value)
      await place(call);
  };
  await Promise.all(calls.slice(0, lines).map(work));
}
