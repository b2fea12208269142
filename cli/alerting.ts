import type { Running } from "./running";

export function startAlerting(_running: Running, _publicUrl: string): void {}
