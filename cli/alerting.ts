import { setTimeout as sleep } from "node:timers/promises";
import { durationMs } from "../lib/duration";
import { messageOf } from "../lib/errors";
import { Evaluator } from "../server/alerts/evaluator";
import { Heartbeat } from "../server/alerts/heartbeat";
import type { Running } from "./running";

/** With a very short interval, evaluations that follow each other at once would leave storage no time for others. */
const LEAST_REST_MS = 50;

export function startAlerting({ db, settings, log, onClose }: Running, publicUrl: string): void {
  const evaluator = new Evaluator({ db: db.alerts, settings }, publicUrl, log);
  const heartbeat = settings.alerting.heartbeat && new Heartbeat(settings.alerting.heartbeat, log);
  const stopping = new AbortController();

  async function run(): Promise<void> {
    let lastFailure: string | null = null;
    while (!stopping.signal.aborted) {
      const nowMs = Date.now();
      const failure = await evaluator.evaluate(nowMs).then(() => null, messageOf);
      if (failure === null) heartbeat?.beat(nowMs);
      else if (failure !== lastFailure) log.error(`Evaluating alerts failed, and will be tried again: ${failure}`);
      lastFailure = failure;
      const intervalMs = durationMs(settings.alerting.interval);
      const restMs = Math.min(Math.max(nowMs + intervalMs - Date.now(), LEAST_REST_MS), intervalMs);
      await sleep(restMs, null, { signal: stopping.signal }).catch(() => null);
    }
  }

  const running = run();
  onClose(async () => {
    stopping.abort();
    await running;
    heartbeat?.close();
  });
}
