type Listener = (reason: unknown) => void;

/** One listener for each signal: Node warns of a leak at the eleventh, and an answer can have more sentences. */
const listenersOf = new WeakMap<AbortSignal, Set<Listener>>();

/** Calls back at once if the signal is aborted already. Returns a function that stops listening. */
export function onAbort(signal: unknown, listener: Listener): (() => void) | undefined {
  if (!(signal instanceof AbortSignal)) return undefined;
  if (signal.aborted) return void listener(signal.reason);
  const listeners = (listenersOf.get(signal) ?? listenTo(signal)).add(listener);
  return () => listeners.delete(listener);
}

function listenTo(signal: AbortSignal): Set<Listener> {
  const listeners = new Set<Listener>();
  listenersOf.set(signal, listeners);
  signal.addEventListener("abort", () => listeners.forEach((listener) => listener(signal.reason)), { once: true });
  return listeners;
}
