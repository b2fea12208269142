import type { Running } from "./running";

export function startDelivery(_running: Running): void {}
