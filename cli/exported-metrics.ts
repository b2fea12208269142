import type { Running } from "./running";

export function exportMetrics(_running: Running): void {}
